"""What a reviewer needs to know of a pin that comes, goes or moves. All of it is read from the files themselves."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import field, replace
from pathlib import Path
from typing import Literal

from skillpm.agents.placement import Placement
from skillpm.content.files import Content, folders_of
from skillpm.content.lint.audit import hidden_text, risks
from skillpm.content.lint.rules import Finding
from skillpm.content.patch_writer import changed_paths, make_patch
from skillpm.content.pinned import PinnedTree
from skillpm.content.programs import is_code, is_source_or_recipe
from skillpm.content.readings import parsed_files, unescape
from skillpm.installer.copies import differences
from skillpm.installer.plan import Plan
from skillpm.model.names import SKILL_FILE
from skillpm.model.package import Package, Pin
from skillpm.model.report import ChangeAction, Origin, origin
from skillpm.ops.common.comparison import Comparison, compare_conflicts, compare_update
from skillpm.ops.common.declared import DeclaredChange, declared_changes, read_declared
from skillpm.ops.select.updates import named_moves
from skillpm.ops.session import ScopeSession
from skillpm.policy.autorun import Autorun, autoruns_of, joined_autorun
from skillpm.project.receipts import receipt_for
from skillpm.project.scope import Scope
from skillpm.sources.kinds import resolver_type
from skillpm.util.diagnostics import Outcome
from skillpm.util.frozen import frozen

Role = Literal["runs", "instructs", "supports", "other", "documents"]
"""What a file is for, from what a reviewer most needs to read to what they least need to."""

_ROLES_OF_FOLDERS: dict[str, Role] = {
    "hooks": "runs",
    "bin": "runs",
    "monitors": "runs",
    "commands": "instructs",
    "agents": "instructs",
    "docs": "documents",
}


@frozen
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


@frozen
class Review(Outcome):
    skills: list[Reviewed]
    base: str | None = None
    """The commit that the lock is compared with. None for an update that has not been taken."""


def member_path(root: Scope, scope: Scope) -> str | None:
    return None if scope.root == root.root else Path(os.path.relpath(scope.root, root.root)).as_posix()


def label_of(member: str | None, name: str) -> str:
    return f"{member}/{name}" if member else name


def review_update(session: ScopeSession, plan: Plan, member: str | None) -> list[Reviewed]:
    """Review each move of a previewed update. A package whose new version could not be loaded is left out."""
    troubled = {error.package for error in session.diagnostics.errors}
    comparisons = [*compare_update(session.store, plan, named_moves(plan)), *compare_conflicts(session.store, plan)]
    rows = []
    for comparison in comparisons:
        row = review(session.placement, comparison, member)
        rows.append(replace(row, action="held") if comparison.new and comparison.key.name in troubled else row)
    return rows


def review(placement: Placement, comparison: Comparison, member: str | None) -> Reviewed:
    """Describe one comparison. A version that cannot be had counts as one that could do nothing."""
    key, old, new, old_tree, new_tree, unavailable = comparison
    before, after = (tree.shipped if tree else Content({}) for tree in (old_tree, new_tree))
    can_before, can_after = (tree.can if tree else () for tree in (old_tree, new_tree))
    skills_before, skills_after = (_parts(package) for package in (old, new))
    action: ChangeAction = "updated"
    if old is None or new is None:
        action = "added" if new else "removed"
    runs = _autorun(placement, new_tree).news_since(_autorun(placement, old_tree))
    pins = [package.pins.get(key, package.pin) for package in (old, new) if package]
    new_origin = origin(new, key.build)
    return Reviewed(
        name=str(key),
        member=member,
        action=action,
        before=origin(old, key.build),
        after=new_origin and replace(new_origin, can=can_after),
        comparison=_upstream_page(*pins) if old and new else None,
        gains=[capability for capability in can_after if capability not in can_before],
        runs=runs,
        findings=[*hidden_text(after), *risks(after)],
        unavailable=unavailable,
        files=differences(receipt_for(after), receipt_for(before)),
        text=make_patch(before, after, readable=f"{label_of(member, str(key))}/"),
        skills_gained=sorted(skills_after - skills_before),
        skills_lost=sorted(skills_before - skills_after),
        declared=declared_changes(read_declared(old_tree), read_declared(new_tree)) if old_tree and new_tree else [],
        roles=_roles(before, after, pins, runs),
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


def _autorun(placement: Placement, tree: PinnedTree | None) -> Autorun:
    """Return what would run in the copies that the agents here get of a tree."""
    if tree is None:
        return Autorun()
    placed = [artifact for artifact in placement.places([tree.package]).values() if artifact.key == tree.key]
    return joined_autorun(autoruns_of(placed if tree.pin.layout else tree.artifacts, {tree.key: tree}))


def _parts(package: Package | None) -> set[str]:
    return {artifact.name for artifact in package.artifacts if artifact.is_part} if package else set()


def _roles(before: Content, after: Content, pins: Iterable[Pin], runs: Iterable[str]) -> dict[str, Role]:
    files = {**before.files, **after.files}
    settings = {path for path, undo in parsed_files(Content(files)).items() if undo is unescape}
    commands = "\n".join(runs)
    skill_folders = {folder for pin in pins for folder in (pin.layout.folders if pin.layout else ["."])}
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


def _upstream_page(old: Pin, new: Pin) -> str | None:
    if old.source != new.source or old.revision.id == new.revision.id:
        return None
    return resolver_type(new.source).comparison(new.source, old.revision, new.revision)
