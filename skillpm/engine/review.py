"""What a reviewer needs to know of a pin that comes, goes or moves. All of it is read from the files themselves."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from skillpm.engine.abilities import capabilities_of, installed_files
from skillpm.engine.declared import DeclaredChange, declared_changes, read_declared
from skillpm.engine.plan import Assessment
from skillpm.engine.report import ChangeAction, Origin, origin
from skillpm.engine.running import Running, running_in
from skillpm.engine.session import ScopeSession
from skillpm.engine.updating import is_named
from skillpm.engine.values import Held, Loaded
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, problem
from skillpm.resolvers.kinds import resolver_type
from skillpm.scope.copies import differences
from skillpm.scope.pin import Pin
from skillpm.scope.receipts import receipt_for
from skillpm.scope.scope import Scope
from skillpm.skill.audit import hidden_text, risks
from skillpm.skill.content import SKILL_FILE, Content, folders_of
from skillpm.skill.names import skill_name
from skillpm.skill.patch import changed_paths, make_patch
from skillpm.skill.programs import is_code, is_source_or_recipe
from skillpm.skill.readings import parsed_files, unescape
from skillpm.skill.rules import Finding

Role = Literal["runs", "instructs", "supports", "other", "documents"]
"""What a file is for, from what a reviewer most needs to read to what they least need to."""

_NOTHING = Content({})
_ROLES_OF_FOLDERS: dict[str, Role] = {
    "hooks": "runs",
    "bin": "runs",
    "monitors": "runs",
    "commands": "instructs",
    "agents": "instructs",
    "docs": "documents",
}


@dataclass(frozen=True)
class Reviewed:
    """These fields are JSON output."""

    name: str
    """A skill's or a plugin's, or the key of a build."""
    member: str | None
    action: ChangeAction
    before: Origin | None
    after: Origin | None
    comparison: str | None
    """The address of upstream's own page for the move."""
    gains: list[str]
    runs: list[str]
    """What will run by itself, and did not before."""
    findings: list[Finding]
    """Those of the new version."""
    unavailable: str | None
    """Why the old text cannot be had."""
    files: list[str]
    text: str
    folder: None = None
    skills_gained: list[str] = field(default_factory=list)
    """Those of a plugin, as `skills_lost` are."""
    skills_lost: list[str] = field(default_factory=list)
    declared: list[DeclaredChange] = field(default_factory=list)
    roles: dict[str, Role] = field(default_factory=dict)
    """Of each file in `text`, in its order."""


@dataclass(frozen=True)
class Review(Outcome):
    skills: list[Reviewed]
    base: str | None = None
    """The commit that the lock is compared with. None for an update that has not been taken."""


class Side(NamedTuple):
    pin: Pin
    content: Content | None
    """None where it cannot be had."""
    why_not: str | None = None


def side_of(pin: Pin, load: Callable[[], Content]) -> Side:
    try:
        return Side(pin, load())
    except (SkillpmError, OSError) as error:
        # The store words its failures for an install.
        return Side(pin, None, problem(error).message.removesuffix(", so it was not installed"))


def member_path(root: Scope, scope: Scope) -> str | None:
    return None if scope.root == root.root else Path(os.path.relpath(scope.root, root.root)).as_posix()


def label_of(member: str | None, name: str) -> str:
    return f"{member}/{name}" if member else name


def review_update(assessment: Assessment, member: str | None) -> list[Reviewed]:
    """A skill whose new version could not be loaded has a problem, and is left out."""
    job = assessment.job
    locked = job.state.lock.skills
    keys = [key for key in assessment.moved() if is_named(assessment, key)]
    job.store.fetch({key: locked[key] for key in keys if key in locked})
    resolved = assessment.resolution.resolved()
    # A gain is shown beside its update, and only waits for a yes.
    held = {found.skill for found in assessment.problems() if found.kind is not ErrorKind.CAPABILITY}
    rows = []
    for key in keys:
        loaded = assessment.contents.get(key)
        if key not in resolved:
            rows.append(review(job, key, _locked_side(job, key), None, member))
        elif isinstance(loaded, Loaded):
            row = review(job, key, _locked_side(job, key), Side(resolved[key].pin, loaded.content), member)
            rows.append(replace(row, action="held") if skill_name(key) in held else row)
    return [*rows, *_conflicts(assessment, member)]


def review(session: ScopeSession, key: str, old: Side | None, new: Side | None, member: str | None) -> Reviewed:
    before, after = _files(key, old), _files(key, new)
    can_before, can_after = _capabilities(key, old), _capabilities(key, new)
    action: ChangeAction = "updated"
    if old is None or new is None:
        action = "added" if new else "removed"
    runs = _running(session, key, new).news_since(_running(session, key, old))
    skills_before, skills_after = _plugin_skills(old), _plugin_skills(new)
    return Reviewed(
        name=key,
        member=member,
        action=action,
        before=origin(old.pin) if old else None,
        after=origin(replace(new.pin, can=can_after)) if new else None,
        comparison=_comparison(old.pin, new.pin) if old and new else None,
        gains=[capability for capability in can_after if capability not in can_before],
        runs=runs,
        findings=[*hidden_text(after), *risks(after)],
        unavailable=old.why_not if old else None,
        files=differences(receipt_for(after), receipt_for(before)),
        text=make_patch(before, after, readable=f"{label_of(member, key)}/"),
        skills_gained=sorted(skills_after - skills_before),
        skills_lost=sorted(skills_before - skills_after),
        declared=_declared(old, new),
        roles=_roles(before, after, [side.pin for side in (old, new) if side], runs),
    )


def warnings_for(rows: Iterable[Reviewed]) -> list[str]:
    warnings = []
    for row in rows:
        if row.unavailable:
            shown = ", so all its files show as new" if row.after else ""
            warnings.append(
                f"{label_of(row.member, row.name)}: the old text is not available{shown}: {row.unavailable}"
            )
    return warnings


def _locked_side(session: ScopeSession, key: str) -> Side | None:
    """A build that is new takes the place of the skill's own pin."""
    locked = session.state.lock.skills
    old_key = key if key in locked else skill_name(key)
    if old_key not in locked:
        return None
    pin = locked[old_key]
    return side_of(pin, lambda: session.store.locked(old_key) or session.store.installed(old_key, pin))


def _conflicts(assessment: Assessment, member: str | None) -> Iterator[Reviewed]:
    """Upstream's own change, for each skill whose patch it conflicts with."""
    job = assessment.job
    for key, skill in assessment.resolution.skills.items():
        if isinstance(skill, Held) and skill.merge and key in job.state.lock.skills:
            old, new = (Side(pin, job.store.base(key, pin)) for pin in (job.state.lock.skills[key], skill.merge.pin))
            yield replace(review(job, key, old, new, member), action="held")


def _files(key: str, side: Side | None) -> Content:
    if side is None or side.content is None:
        return _NOTHING
    return installed_files(key, side.pin, side.content)


def _capabilities(key: str, side: Side | None) -> tuple[str, ...]:
    """A version that cannot be had counts as one that could do nothing."""
    if side is None or side.content is None:
        return ()
    return capabilities_of(key, side.pin, side.content)


def _running(session: ScopeSession, key: str, side: Side | None) -> Running:
    if side is None or side.content is None:
        return Running()
    return running_in(session.state.placement, key, side.pin, side.content)


def _plugin_skills(side: Side | None) -> set[str]:
    if side is None or side.pin.plugin is None:
        return set()
    return {member.name for member in side.pin.plugin.included}


def _declared(old: Side | None, new: Side | None) -> list[DeclaredChange]:
    if old is None or new is None or old.content is None or new.content is None:
        return []
    return declared_changes(read_declared(old.pin, old.content), read_declared(new.pin, new.content))


def _roles(before: Content, after: Content, pins: Iterable[Pin], runs: Iterable[str]) -> dict[str, Role]:
    files = {**before.files, **after.files}
    settings = {path for path, undo in parsed_files(Content(files)).items() if undo is unescape}
    commands = "\n".join(runs)
    skill_folders = {folder for pin in pins for folder in (pin.plugin.folders if pin.plugin else ["."])}
    roles: dict[str, Role] = {}
    for path in changed_paths(before, after):
        file = files[path]
        is_program = file.executable or is_code(path, file.head) or is_source_or_recipe(path)
        if is_program or path in settings or path in commands:
            roles[path] = "runs"
        elif posixpath.basename(path) == SKILL_FILE:
            roles[path] = "instructs"
        else:
            is_of_a_skill = not skill_folders.isdisjoint({".", *folders_of([path])})
            roles[path] = _ROLES_OF_FOLDERS.get(path.partition("/")[0], "supports" if is_of_a_skill else "other")
    return roles


def _comparison(old: Pin, new: Pin) -> str | None:
    if old.source != new.source or old.revision.id == new.revision.id:
        return None
    return resolver_type(new.source).comparison(new.source, old.revision, new.revision)
