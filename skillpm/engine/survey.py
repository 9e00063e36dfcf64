"""Looking at every copy that the new pins want, or the old ones left, and what each would need."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.engine.actions import Action, decide
from skillpm.engine.request import Goal, Install, Keep, Mode
from skillpm.engine.run import Trigger
from skillpm.engine.session import Job
from skillpm.engine.state import tracked_paths
from skillpm.engine.values import Resolution, Resolved
from skillpm.scope.copies import Copy, CopyState, Disk
from skillpm.scope.pin import Pin


class Surveyed(NamedTuple):
    actions: Sequence[Action]
    """One for each copy, as if no skill were held."""
    disk: Disk
    tracked: Collection[Path]
    """The copies that git tracks, among those that are not simply in order. None do, where that is as it should be."""
    focus: Collection[str] | None
    """The skills and sets that the command is about. None is all of them."""


def survey(job: Job, resolution: Resolution) -> Surveyed:
    locked = job.state.lock.skills
    pins = _pins(locked, resolution)
    # A clone's copies have no receipts, so the places that the old lock wanted are looked at too.
    going = {name: pin for name, pin in locked.items() if not _has_the_same_places(pin, pins.get(name))}
    going.update(job.placement.disabled(locked))
    disk = job.state.disk(pins, read_all=job.request.mode is Mode.LOCKED or job.run.force)
    copies = disk.survey(job.placement.wanted(pins), [*job.state.receipts, *job.placement.places(going)])
    tracked = _tracked(job, copies)
    focus = _focus(job, resolution)
    actions = []
    for copy in copies:
        goal = job.request.goal(copy.name)
        force = job.run.force and (focus is None or copy.name in focus)
        adopt = _is_recorded(goal, disk, copy.path)
        spare = job.run.trigger is Trigger.HOOK and copy.path in tracked
        actions.append(decide(copy, force=force, adopt=adopt, spare=spare))
    return Surveyed(actions, disk, tracked, focus)


def _has_the_same_places(old: Pin, new: Pin | None) -> bool:
    return new is not None and (new.agents, new.plugin) == (old.agents, old.plugin)


def _pins(locked: Mapping[str, Pin], resolution: Resolution) -> dict[str, Pin]:
    pins = {}
    for name, skill in resolution.skills.items():
        if isinstance(skill, Resolved):
            pins[name] = skill.pin
        elif name in locked:
            pins[name] = locked[name]
    return pins


def _tracked(job: Job, copies: Sequence[Copy]) -> set[Path]:
    """Git is not asked about a scope that is in order, so that a sync with nothing to do starts no process."""
    vendor = job.manifest.vendor
    doubtful = []
    for copy in copies:
        is_new_here = copy.path not in job.state.receipts and not vendor
        if copy.found and (copy.state is not CopyState.OK or (is_new_here and copy.receipt)):
            doubtful.append(copy.path)
    if not doubtful:
        return set()
    tracked = tracked_paths(job.scope, doubtful)
    return set() if vendor else tracked


def _focus(job: Job, resolution: Resolution) -> set[str] | None:
    goals = job.request.goals
    if goals is None:
        return None
    focus = {*goals, *resolution.goals}
    focus.update(name for name, pin in job.state.lock.skills.items() if pin.set in goals)
    for name, entry in job.manifest.sets.items():
        if name in goals and name in resolution.sets:
            focus.update(entry.included(resolution.sets[name].skills))
    return focus


def _is_recorded(goal: Goal | None, disk: Disk, path: Path) -> bool:
    """Only the very files that the command read: an edit that was saved since is the user's again."""
    if not isinstance(goal, Keep | Install) or path not in goal.recorded:
        return False
    content = disk.content(path)
    return content is not None and content.hash == goal.recorded[path]
