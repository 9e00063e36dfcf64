"""Recognising a skill that its source has renamed, by its content."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.engine.session import Job
from skillpm.errors import SkillpmError
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.kinds import editable_path
from skillpm.scope.pin import Pin
from skillpm.scope.requirement import Requirement
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.frontmatter import Frontmatter, parse_frontmatter
from skillpm.skill.names import skill_name

_ALIKE = 0.75
"""The share of their text that two versions of one skill have in common, at the least."""


def renamed_to(job: Job, name: str, old: Pin, snapshot: Snapshot, skills: Sequence[Skill]) -> Skill | None:
    """The one of `skills` that is the locked skill under a new name. None where it is not plain which."""
    try:
        before = job.store.source(name, old)
        head = parse_frontmatter(before.files[SKILL_FILE].head)
        text = _phrases(head, old.select.skill or skill_name(name))
        alike = {}
        for skill in skills:
            likeness = _likeness(text, _phrases(snapshot.finder.frontmatter(skill), skill.name))
            if likeness >= _ALIKE:
                alike[skill] = likeness
        siblings = _siblings(job, old) if alike else set()
        scores = {
            skill: likeness + _likeness(_files(before), _files(snapshot.content(skill.path)))
            for skill, likeness in alike.items()
            if skill.name not in siblings
        }
    except (SkillpmError, OSError):
        return None
    best = [skill for skill, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def how_to_follow(scope: Scope, requirement: Requirement, new: Skill) -> str:
    """Under its old name it keeps its patch, its agents, and whatever people have disabled."""
    name, select = skill_name(requirement.name), requirement.select
    words = [_as_typed(scope, requirement), "-s", f"./{new.path}" if select.path else new.name, "--as", name]
    if select.version:
        words += ["--version", select.version]
    elif select.ref:
        words += ["--ref", select.ref]
    return scope.command("install", *words)


def _as_typed(scope: Scope, requirement: Requirement) -> str:
    """A relative path in a manifest starts there, and one in a command starts at the current folder."""
    source = requirement.source
    folder = editable_path(source, scope.base)
    if folder is None or not source.label.startswith(".") or scope.cwd == scope.base:
        return source.label
    relative = Path(os.path.relpath(folder, scope.cwd)).as_posix()
    return relative if relative.partition("/")[0] in (".", "..") else f"./{relative}"


def _siblings(job: Job, old: Pin) -> set[str]:
    """The skills that were there beside it. Many sources make theirs from one template."""
    locked = job.state.lock.skills.items()
    names = {pin.select.skill or skill_name(key) for key, pin in locked if pin.source == old.source}
    if old.source.has_refs:
        with suppress(SkillpmError):
            then = job.fetcher.open(old.source, old.select._replace(path=None, version=None), old.revision)
            return set(Finder(then.tree).named)
    return names


def _phrases(head: Frontmatter, name: str) -> Counter[str]:
    """Each pair of neighbouring words, with the skill's own name left out."""
    words = f"{head.text('description')} {head.body}".replace(name, "").split()
    return Counter(f"{first} {second}" for first, second in zip(words, [*words[1:], ""], strict=False))


def _files(content: Content) -> Counter[str]:
    return Counter(digest for path, digest in content.digests.items() if path != SKILL_FILE)


def _likeness(first: Counter[str], second: Counter[str]) -> float:
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0
