"""Looks at every copy that the new packages want, or the old ones left, and decides what each would need."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.installer.actions import Action, decide
from skillpm.installer.copies import Copy, CopyState, Disk
from skillpm.installer.ownership import own_receipts, tracked_paths
from skillpm.installer.stat_cache import StatCache
from skillpm.model.package import Package
from skillpm.project.layers import State
from skillpm.project.request import Goal, Install, Keep, Request, Trigger
from skillpm.project.resolution import Resolution


class Scan(NamedTuple):
    actions: Sequence[Action]
    """One for each copy, as if no package were held."""
    disk: Disk
    tracked: Collection[Path]
    """The copies that git tracks, among those that are not simply in order. None do, where that is as it should be."""


def scan(
    state: State,
    placement: Placement,
    request: Request,
    resolution: Resolution,
    *,
    forced: Callable[[str], bool],
    read_all: bool,
    trigger: Trigger,
) -> Scan:
    """Look at each copy, and decide on its action.

    `forced` says whether a package may displace the user's files.
    """
    locked = state.lock.packages.values()
    packages = resolution.in_force()
    # A clone's copies have no receipts, so the places that the old lock wanted are looked at too.
    going = [old for old in locked if not _has_the_same_places(old, packages.get(old.name))]
    others = [*own_receipts(state, placement), *placement.places([*going, *placement.disabled(locked)])]
    disk = Disk(state.scope, state.receipts, locked, StatCache(state.scope, doubt=read_all), packages.values())
    copies = disk.survey(placement.wanted(packages.values()), others, _recorded_places(request))

    tracked = _tracked(state, copies, trigger)
    actions = []
    for copy in copies:
        adopt = _is_recorded(request.goal(copy.name), disk, copy.path)
        spare = trigger.spares_tracked_files and copy.path in tracked
        actions.append(decide(copy, force=forced(copy.name), adopt=adopt, spare=spare))
    return Scan(actions, disk, tracked)


def open_disk(state: State) -> Disk:
    """Return a view of a scope's copies. One whose files have their old sizes and times is taken as unchanged."""
    return Disk(state.scope, state.receipts, state.lock.packages.values(), StatCache(state.scope))


def locked_copies(state: State, placement: Placement, disk: Disk) -> list[Copy]:
    """Return each copy that the lock wants or a receipt records."""
    return disk.survey(placement.wanted(state.lock.packages.values()), own_receipts(state, placement))


def _has_the_same_places(old: Package, new: Package | None) -> bool:
    return new is old or (new is not None and new.agents == old.agents and new == old)


def _tracked(state: State, copies: Sequence[Copy], trigger: Trigger) -> set[Path]:
    """Ask git about the doubtful copies. A scope that is in order has none, so an idle sync starts no process."""
    vendor = state.manifest.vendor
    doubtful = []
    for copy in copies:
        is_new_here = copy.path not in state.receipts and not vendor
        if copy.found and (copy.state is not CopyState.OK or (is_new_here and copy.receipt)):
            doubtful.append(copy.path)
    if not doubtful:
        return set()
    tracked = tracked_paths(state.scope, doubtful)
    return set() if vendor and trigger is not Trigger.START else tracked


def _recorded_places(request: Request) -> set[Path]:
    """Return the folders that the request takes over. One that is not where its skill belongs has to go."""
    return {path for goal in (request.goals or {}).values() if isinstance(goal, Install) for path in goal.recorded}


def _is_recorded(goal: Goal | None, disk: Disk, path: Path) -> bool:
    """Return True if the folder still has the hash that this command recorded."""
    if not isinstance(goal, Keep | Install) or path not in goal.recorded:
        return False
    content = disk.content(path)
    return content is not None and content.hash == goal.recorded[path]
