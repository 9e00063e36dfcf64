"""Builds, expanded into requirements: for each folder, the tree that the source made for it.

A skill's own pin serves every folder that has no other. Each other build is one more pin, under a key like `x@claude`.
"""

import os
import posixpath
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.agents.builds import build_folders
from skillpm.engine.pinning import pin_all, snapshot_around
from skillpm.engine.request import Goal, Install, Mode
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Pinned, Resolved, Wanted, hold
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.base import Snapshot
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.requirement import Requirement
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Finder
from skillpm.skill.extract import prefetch
from skillpm.skill.names import build_key, build_of, skill_name
from skillpm.skill.tree import join
from skillpm.source import Selection


class _Skill(NamedTuple):
    wanted: Wanted
    resolved: Resolved
    goal: Goal | None
    locked: Pin | None
    locked_builds: Mapping[str, Pin]
    """By key."""

    @property
    def name(self) -> str:
        return self.resolved.name

    @property
    def under(self) -> str:
        return self.wanted.requirement.select.path or "."


def with_builds(job: Job, old: Lock, pinned: Pinned) -> Pinned:
    locked_builds: dict[str, dict[str, Pin]] = {}
    for key, pin in old.skills.items():
        if pin.build:
            locked_builds.setdefault(skill_name(key), {})[key] = pin
    held: dict[str, Resolved | Held] = {}
    wanted: list[Wanted] = []
    for name, resolved in pinned.skills.items():
        builds = locked_builds.get(name, {})
        if isinstance(resolved, Held):
            held.update({key: Held(key) for key in builds})
            continue
        if resolved.pin.plugin:
            continue
        if pinned.wanted[name].pin:
            continue  # another lock has pinned its own builds
        skill = _Skill(pinned.wanted[name], resolved, pinned.goals.get(name), old.skills.get(name), builds)
        try:
            wanted += _requirements(job, skill)
        except (SkillpmError, OSError) as error:
            held.update({key: Held(key) for key in builds})
            held[name] = hold(name, error)
    found = pin_all(job, old, [want for want in wanted if want.requirement.name not in job.request.skip])
    pinned = pinned | _like_their_skills(pinned, found) | Pinned(held)
    return pinned | Pinned(_unsure_patches(job, old, pinned))


def _unsure_patches(job: Job, old: Lock, pinned: Pinned) -> dict[str, Resolved]:
    """Only the lock says which build the patch with the skill's plain name was made for."""
    with_builds = {skill_name(key) for key in pinned.skills if build_of(key)}
    warned = {}
    for name in with_builds.intersection(job.manifest.patches) - old.skills.keys():
        skill = pinned.skills[name]
        if isinstance(skill, Resolved):
            warning = f"{name} has several builds and was not locked, so its patch is taken to be for {skill.pin.path}"
            warned[name] = skill._replace(warnings=[*skill.warnings, warning])
    return warned


def _like_their_skills(pinned: Pinned, found: Mapping[str, Resolved | Held]) -> Pinned:
    """A build goes where its skill goes, and for the same reason."""
    skills = dict(found)
    goals = {}
    for key, build in found.items():
        name = skill_name(key)
        skill = pinned.skills[name]
        if isinstance(build, Resolved) and isinstance(skill, Resolved):
            pin = replace(build.pin, agents=skill.pin.agents, needed_by=skill.pin.needed_by if key == name else ())
            skills[key] = build._replace(pin=pin, warnings=())
        if name in pinned.goals:
            goals[key] = pinned.goals[name]
    return Pinned(skills, goals=goals)


def _requirements(job: Job, skill: _Skill) -> list[Wanted]:
    """For the other builds, and for the skill itself if another tree should serve as its own."""
    if isinstance(skill.goal, Install) and (skill.goal.hash or skill.goal.recorded):
        return []  # exactly these bytes were asked for
    if not skill.locked_builds and _is_shared_by_all(skill.resolved.pin.path, skill.under):
        return []
    if not skill.resolved.problem and _is_looked_at_anew(job, skill):
        return _chosen_anew(job, skill, keep_served=bool(skill.locked and _patched_keys(job, skill)))
    if not skill.resolved.problem and _gets_a_new_folder(job, skill):
        try:
            return _chosen_anew(job, skill, keep_served=True)
        except SkillpmError as error:
            # Most skills have no builds, and adding an agent to those needs no network.
            if skill.locked_builds or error.kind not in (ErrorKind.UNREACHABLE, ErrorKind.MISSING):
                raise
    set_name = skill.wanted.requirement.set
    return [Wanted(Requirement(key, pin.source, pin.select, set=set_name)) for key, pin in skill.locked_builds.items()]


def _is_shared_by_all(path: str, under: str) -> bool:
    """A copy at the top or in `skills/` is the skill, and any other is a mirror of it."""
    inner = path.removeprefix(f"{under}/")
    return path == under or "/" not in inner or inner.startswith("skills/")


def _is_looked_at_anew(job: Job, skill: _Skill) -> bool:
    """Never while the source is where it was pinned, so that an upgrade of skillpm alone changes nothing."""
    if skill.resolved.snapshot or isinstance(skill.goal, Install):
        return True
    if not skill.wanted.moves:
        return False
    pin = skill.resolved.pin
    has_moved_on = snapshot_around(job, skill.wanted, skill.resolved).revision_of(pin.path) != pin.revision
    return has_moved_on or bool(skill.locked_builds)


def _patched_keys(job: Job, skill: _Skill) -> list[str]:
    return [key for key in job.manifest.patches if skill_name(key) == skill.name]


def _patched_paths(job: Job, skill: _Skill, snapshot: Snapshot) -> dict[str, str]:
    """By build, each tree that has a patch of its own. A patch stays with its tree, which must still be there."""
    paths = {}
    for key in _patched_keys(job, skill):
        build = build_of(key)
        locked = skill.locked_builds.get(key) if build else skill.locked
        path = locked.path if locked else _offered(snapshot, skill.under, skill.resolved.pin.path).get(build or "")
        if path and skill.locked_builds and join(path, SKILL_FILE) not in snapshot.tree.entries:
            raise SkillpmError(
                f"you patched {path}, which is no longer in {snapshot.source.label}, so {skill.name} stays as it was",
                f"{job.scope.command('patch', key, '--drop')} discards the patch",
                kind=ErrorKind.CONFLICT,
            )
        if build and path:
            paths[build] = path
    return paths


def _gets_a_new_folder(job: Job, skill: _Skill) -> bool:
    """By this command, or by an edit to the manifest since this machine last synced."""
    if job.request.mode is Mode.LOCKED or job.run.automatic or skill.locked is None:
        return False
    state = job.state
    before = state.placement.paths(skill.name, skill.locked)
    for path in job.placement.paths(skill.name, skill.resolved.pin):
        was_never_written = skill.name in state.written and path not in state.receipts and not os.path.lexists(path)
        if path not in before or was_never_written:
            return True
    return False


def _chosen_anew(job: Job, skill: _Skill, *, keep_served: bool) -> list[Wanted]:
    """With `keep_served`, the folders that the skill's own pin has served go on getting it."""
    snapshot = snapshot_around(job, skill.wanted, skill.resolved)
    own_path = skill.resolved.pin.path
    if keep_served and skill.locked and join(skill.locked.path, SKILL_FILE) in snapshot.tree.entries:
        own_path = skill.locked.path
    paths = _paths_by_build(job, skill, snapshot, own_path)
    if keep_served:
        paths.update(dict.fromkeys(_served_by_own_pin(job, skill) & paths.keys(), own_path))
    else:
        own_path = _own_path(paths, own_path)

    wanted = []
    if own_path != skill.resolved.pin.path:
        wanted.append(_own_pin_at(skill, snapshot, own_path))
    patched = _patched_paths(job, skill, snapshot)
    wanted += [_build_at(skill, snapshot, build, path) for build, path in patched.items()]
    for build, path in paths.items():
        if build is None or build in patched:
            continue
        if path != own_path and snapshot.content(path).hash != snapshot.content(own_path).hash:
            wanted.append(_build_at(skill, snapshot, build, path))
    return wanted


def _own_path(paths: Mapping[str | None, str], current: str) -> str:
    """The skill's own pin is one that some folder gets. With one agent, the lock then needs nothing new."""
    if None in paths:
        return paths[None]
    return current if current in paths.values() else next(iter(paths.values()))


def _own_pin_at(skill: _Skill, snapshot: Snapshot, path: str) -> Wanted:
    requirement = skill.wanted.requirement
    select = requirement.select._replace(ref=snapshot.select.ref)
    return Wanted(requirement._replace(select=select), moves=True, path=path, revision=snapshot.revision)


def _build_at(skill: _Skill, snapshot: Snapshot, build: str, path: str) -> Wanted:
    own = skill.wanted.requirement
    select = Selection(ref=snapshot.select.ref, path=path, skill=own.upstream_name, version=snapshot.select.version)
    requirement = Requirement(build_key(skill.name, build), own.source, select, set=own.set)
    moves = skill.wanted.moves or skill.resolved.snapshot is not None
    return Wanted(requirement, moves, revision=snapshot.revision)


def _served_by_own_pin(job: Job, skill: _Skill) -> set[str | None]:
    state = job.state
    builds = job.placement.builds(skill.name, skill.resolved.pin)
    before = state.placement.paths(skill.name, skill.locked)
    has_receipts = skill.name in state.written
    served = {build for path, build in builds.items() if path in (state.receipts if has_receipts else before)}
    return served - {pin.build for pin in skill.locked_builds.values()}


def _paths_by_build(job: Job, skill: _Skill, snapshot: Snapshot, own_path: str) -> dict[str | None, str]:
    """What each of the skill's folders should get. None stands for those that are no agent's."""
    wanted = list(dict.fromkeys(job.placement.builds(skill.name, skill.resolved.pin).values()))
    finder = Finder(snapshot.tree, skill.under)
    offered = _offered(snapshot, skill.under, own_path)
    if len(offered) < 2 and not skill.locked_builds:
        return dict.fromkeys(wanted, own_path)
    prefetch(snapshot.tree, [path for build, path in offered.items() if build in wanted])
    name = skill.wanted.requirement.upstream_name
    usual = _usual_choice(finder, name, own_path)
    made_for = {build: path for build, path in offered.items() if build in wanted and _holds(finder, path, name)}
    if not _is_shared_by_all(usual, skill.under) and _are_builds(snapshot, usual, made_for, offered):
        return {build: made_for.get(build or "", usual) for build in wanted}
    return dict.fromkeys(wanted, usual if skill.locked_builds else own_path)


def _offered(snapshot: Snapshot, under: str, like: str) -> dict[str, str]:
    """By build, the skill in that agent's folder of the source whose folder is named like this one."""
    name = posixpath.basename(like)
    paths = {build: join(under, f"{folder}/{name}") for build, folder in build_folders().items()}
    return {build: path for build, path in paths.items() if join(path, SKILL_FILE) in snapshot.tree.entries}


def other_builds(snapshot: Snapshot, under: str, path: str) -> list[str]:
    """The further trees that an install of the skill at `path` could bring, for one agent or another."""
    if _is_shared_by_all(path, under):
        return []
    others = [other for other in _offered(snapshot, under, path).values() if other != path]
    prefetch(snapshot.tree, others)
    return others


def _usual_choice(finder: Finder, name: str, own_path: str) -> str:
    try:
        return finder.find(name).path
    except SkillpmError as error:
        if error.kind is not ErrorKind.CHOICE:
            raise
        return own_path


def _holds(finder: Finder, path: str, name: str) -> bool:
    skill = finder.at(path)
    return skill is not None and skill.name == name


def _are_builds(snapshot: Snapshot, usual: str, made_for: Mapping[str, str], offered: Mapping[str, str]) -> bool:
    """Whether two agents' folders hold different trees. Those of other agents are fetched only if they must decide."""
    hashes = {snapshot.content(path).hash for path in made_for.values()}
    if hashes <= {snapshot.content(usual).hash}:
        return False  # it would make no difference
    if len(hashes) > 1:
        return True
    others = sorted(offered.values(), key=lambda path: path != usual)
    return any(snapshot.content(path).hash not in hashes for path in others)
