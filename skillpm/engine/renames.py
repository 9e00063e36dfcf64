"""Recognising a skill that its source has renamed, by its content."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from skillpm.engine.earlier import earlier_locks
from skillpm.engine.session import Job
from skillpm.engine.upstream import source_as_typed
from skillpm.errors import SkillpmError
from skillpm.resolvers.base import Snapshot
from skillpm.scope.pin import Pin
from skillpm.scope.requirement import Requirement
from skillpm.scope.scope import Scope
from skillpm.scope.tables import quote_key
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.frontmatter import Frontmatter, parse_frontmatter
from skillpm.skill.names import skill_name

if TYPE_CHECKING:
    from skillpm.engine.plan import Assessment

T = TypeVar("T")

_ALIKE = 0.75
"""The share of their text that two versions of one skill have in common, at the least."""


def renamed_to(job: Job, name: str, old: Pin, snapshot: Snapshot, skills: Sequence[Skill]) -> Skill | None:
    """The one of `skills` that is the locked skill under a new name. None where it is not plain which."""
    try:
        before = job.store.source(name, old)
        text = _phrases(_head(before), old.select.skill or skill_name(name))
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
    return _only_best(scores)


def renamed_in_sets(assessment: "Assessment", names: Sequence[str]) -> dict[str, str]:
    """Of skills that are gone, each one's name among the members that its set has gained since."""
    job = assessment.job
    written = {action.key for action in assessment.survey.actions if action.writes}
    arriving = {
        key: skill.pin
        for key, skill in assessment.resolution.resolved().items()
        if skill.pin.set and not skill.pin.build and key in written and key not in job.state.written
    }
    renamed = {}
    for name in names if arriving else ():
        # After a pull, only git still has the lock that pinned it.
        locks = chain([job.state.lock], earlier_locks(job.scope, f"[skills.{quote_key(name)}]"))
        lock = next((lock for lock in locks if name in lock.skills), None)
        if lock is None:
            continue
        old = lock.skills[name]
        gained = {key: pin for key, pin in arriving.items() if pin.set == old.set and key not in lock.skills}
        new = _most_alike(job, name, old, gained) if gained else None
        if new:
            renamed[name] = new
    return renamed


def _most_alike(job: Job, name: str, old: Pin, pins: Mapping[str, Pin]) -> str | None:
    scores = {}
    try:
        before = job.store.source(name, old)
        text = _phrases(_head(before), old.select.skill or name)
        for key, pin in pins.items():
            after = job.store.source(key, pin)
            likeness = _likeness(text, _phrases(_head(after), pin.select.skill or key))
            if likeness >= _ALIKE:
                scores[key] = likeness + _likeness(_files(before), _files(after))
    except (SkillpmError, OSError):
        return None
    return _only_best(scores)


def _only_best(scores: Mapping[T, float]) -> T | None:
    best = [key for key, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _head(content: Content) -> Frontmatter:
    return parse_frontmatter(content.files[SKILL_FILE].head if SKILL_FILE in content.files else b"")


def how_to_follow(scope: Scope, requirement: Requirement, new: Skill) -> str:
    """Under its old name it keeps its patch, its agents, and whatever people have disabled."""
    name, select = skill_name(requirement.name), requirement.select
    words = [
        source_as_typed(scope, requirement.source),
        "-s",
        f"./{new.path}" if select.path else new.name,
        "--as",
        name,
    ]
    if select.version:
        words += ["--version", select.version]
    elif select.ref:
        words += ["--ref", select.ref]
    return scope.command("install", *words)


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
