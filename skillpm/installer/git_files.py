"""A project's ignore files and the like. They are worked out afresh on each run, and never recorded."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.overrides import Overrides, overrides
from skillpm.agents.placement import Placement
from skillpm.installer.ignore_rules import is_ignored_beside, stale_git_files, write_git_files
from skillpm.model.names import TEAM
from skillpm.model.package import Artifact, Lock
from skillpm.project.exclude import find_exclude, stale_exclude
from skillpm.project.layers import State
from skillpm.project.receipts import Receipt, with_changes
from skillpm.project.request import Trigger
from skillpm.project.scope import Scope
from skillpm.sources.git.checkout import tracked_files
from skillpm.util import fs
from skillpm.util.errors import some


class GitFiles(NamedTuple):
    stale: Mapping[Path, bytes]
    """What each file that is out of date should hold. Empty means that it should go."""
    warnings: Sequence[str]


class Team(NamedTuple):
    """For a project with personal choices, which must not show in any file that git tracks."""

    copies: Mapping[Path, Artifact]
    """Those that every teammate has."""
    is_changing: bool


def team_of(state: State, lock: Lock, *, is_changing: bool) -> Team:
    """Describe the copies that the first layer has with this lock."""
    return Team(Placement(state.only(TEAM)).places(lock.packages.values()), is_changing)


def git_files(
    state: State,
    placement: Placement,
    changes: Mapping[Path, Receipt | None],
    team: Team | None,
    trigger: Trigger,
    settings: Collection[Path],
) -> GitFiles:
    """Return the files as they should be once the receipts have changed so. `settings` are generated files."""
    scope, vendor = state.scope, state.manifest.vendor
    if scope.kind != "project":
        return GitFiles({}, [])
    managed = with_changes(state.receipts, changes)
    shared, personal = _shared_and_personal(scope, managed, team)
    if team and not vendor:
        # A disabled skill keeps its line.
        absent = {path: Receipt(link=each.path if each.pin.editable else "") for path, each in team.copies.items()}
        shared = absent | shared
    most_files = _most_files(managed)
    folders = {*placement.folders(), *most_files, *fs.by_folder(changes)}
    for_agents = overrides(scope.root, folders, _most_files(personal) if vendor else most_files)
    if team and not team.is_changing:
        for_agents = _untracked_only(scope.root, for_agents)
    for_git = stale_git_files(scope.root, folders, shared, vendor, for_agents.generated)
    uncovered = [path for path in for_agents.generated if not is_ignored_beside(path, for_git)]

    # In this order, a kill between two writes leaves no new file in `git status`.
    stale = {**stale_exclude(scope.root, [*uncovered, *personal, *settings]), **for_git, **for_agents.stale}
    if not changes:
        # An idle run must succeed in a sandbox, where the project is read-only.
        stale = {path: data for path, data in stale.items() if fs.can_write_in(path.parent)}
    if trigger.spares_tracked_files:
        return _leaving_tracked(scope, stale, _tracked(scope.root, [*for_git, *for_agents.stale]))
    return GitFiles(stale, _reminder_to_commit(_tracked(scope.root, list(for_agents.stale))))


def _shared_and_personal(
    scope: Scope, managed: dict[Path, Receipt], team: Team | None
) -> tuple[dict[Path, Receipt], dict[Path, Receipt]]:
    """Split the receipts into the team's and the personal ones, if git has an exclude file to list those in."""
    if team is None or not find_exclude(scope.root):
        return managed, {}
    shared = {path: receipt for path, receipt in managed.items() if path in team.copies}
    personal = {path: receipt for path, receipt in managed.items() if path not in team.copies}
    return shared, personal


def _leaving_tracked(scope: Scope, stale: Mapping[Path, bytes], tracked: Collection[Path]) -> GitFiles:
    """Replace each write to a tracked file with a warning, since a git hook must not change one."""
    sync = scope.command("sync")
    warnings = [f"git tracks {fs.pretty(path)}, so it was left out of date; {sync} updates it" for path in tracked]
    return GitFiles({path: data for path, data in stale.items() if path not in tracked}, warnings)


def _reminder_to_commit(tracked: Collection[Path]) -> list[str]:
    if not tracked:
        return []
    files = some([fs.pretty(path) for path in tracked])
    reason = "skillpm's block there lets an agent read the skills that git ignores"
    return [f"git tracks {files}, so commit the change to it; {reason}"]


def _most_files(copies: Mapping[Path, Receipt]) -> dict[Path, int]:
    most = {}
    for folder, receipts in fs.by_folder(copies).items():
        # A link's folder may gain a second file at any moment.
        most[folder] = max(2 if receipt.link else len(receipt.digests) for receipt in receipts.values())
    return most


def _untracked_only(root: Path, files: Overrides) -> Overrides:
    tracked = _tracked(root, list(files.stale))
    stale = {path: data for path, data in files.stale.items() if path not in tracked}
    return Overrides(stale, [path for path in files.generated if path not in tracked])


def vacate(scope: Scope, emptied: set[Path]) -> None:
    """Take skillpm's lines out of folders that have no copy left, where no later sync would look."""
    if scope.kind != "project" or not emptied:
        return
    if fs.read_bytes(scope.personal.manifest):
        return  # their skills may be only disabled, and so keep their lines
    scope = scope.team
    folders = set(filter(fs.is_real, emptied))
    for_agents = overrides(scope.root, folders, {}).stale
    if scope.manifest.exists():
        write_git_files({path: data for path, data in for_agents.items() if path.parent in folders})
    else:
        write_git_files({**for_agents, **stale_exclude(scope.root, [])})
    write_git_files(stale_git_files(scope.root, folders, {}, vendor=False))


def _tracked(root: Path, files: list[Path]) -> list[Path]:
    """Return the files that git tracks.

    Git is not asked about a new file, so that a restore from the cache starts no process.
    """
    existing = [file for file in files if os.path.isfile(file)]
    if not existing:
        return []

    return sorted(tracked_files(root, existing))
