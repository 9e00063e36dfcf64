"""`list --lock`: what other projects' locks pin, and which of those pins a policy denies."""

import os
from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path

from skillpm.content.files import Content
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.model.report import Origin, origin
from skillpm.ops.run import Run
from skillpm.policy.denylist import denied_pin
from skillpm.policy.rules import Policies, Policy
from skillpm.project.lockfile import read_lock
from skillpm.project.scope import LOCK, MANIFEST
from skillpm.sources import cache
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.frozen import frozen

_WAY_OUT = "in a repository that pins a denied version, `skillpm sync` names the command that replaces or removes it"


@frozen
class DeniedBy:
    policy: str
    reason: str | None
    skill: str | None
    """The one inside a plugin, where the whole is not denied."""


@frozen
class LockedPin:
    repository: str
    """The lock's folder as it was typed, or the file itself where it has a name of its own."""
    lock: str
    name: str
    build: str | None
    hash: str | None
    """As its source has it, which is what a policy would deny. None for an editable skill."""
    origin: Origin | None
    skills: dict[str, str | None]
    """Of a plugin, with the hash of each."""
    denied: DeniedBy | None


@frozen
class Locks(Outcome):
    locks: list[str] = field(default_factory=list)
    """Those that could be read."""
    pins: list[LockedPin] = field(default_factory=list)
    policies: list[str] = field(default_factory=list)


def list_locks(run: Run, files: Sequence[Path]) -> Locks:
    """List the pins of each lock, judged by the policies here and by that of a manifest beside it."""
    run = replace(run, refreshes_policies=True)
    result = Locks()
    policies_here = run.policies
    applied = list(policies_here)
    unchecked = []
    for typed in dict.fromkeys(fs.expand_patterns(run.scope.cwd, files)):
        file = run.scope.cwd / typed
        if os.path.isdir(file):
            typed, file = typed / LOCK, file / LOCK
        try:
            lock = _read(file, typed.as_posix())
        except (SkillpmError, OSError) as error:
            result.diagnostics.error(error)
            continue
        policies = [*policies_here, *_policies_beside(run, file, result)]
        applied += policies
        result.locks.append(typed.as_posix())
        result.pins.extend(
            _row(typed, each, key, policies, result) for each in _every_package(lock) for key in each.pins
        )
        if lock.merge_conflicts is not None:
            result.diagnostics.warn(f"{typed.as_posix()} has a merge conflict, so the pins of both sides are listed")
        if not policies:
            unchecked.append(_repository(typed))
    result.policies.extend(dict.fromkeys(policy.file for policy in applied))
    result.diagnostics.warn(*dict.fromkeys(policy.warning for policy in applied if policy.warning))
    if unchecked:
        result.diagnostics.hint(f"no policy applies to {some(unchecked)}; run this in a project that has one")
    return result


def _read(file: Path, label: str) -> Lock:
    if not file.is_file():
        raise SkillpmError(f"{label} is not a file", f"give --lock the path of a {LOCK}", kind=ErrorKind.NOT_FOUND)
    return read_lock(file.read_bytes(), label)


def _policies_beside(run: Run, lock: Path, result: Locks) -> Sequence[Policy]:
    manifest = lock.with_name(MANIFEST)
    try:
        return run.policies_of([manifest]) if manifest.is_file() else []
    except (SkillpmError, OSError) as error:
        result.diagnostics.error(error)
        return []


def _every_package(lock: Lock) -> list[Package]:
    return [*lock.packages.values(), *(theirs for _, theirs in (lock.merge_conflicts or {}).values())]


def _row(file: Path, package: Package, key: PinKey, policies: Sequence[Policy], result: Locks) -> LockedPin:
    name, denied_by = package.name, None
    try:
        Policies(policies).require_fixed_content(package)
        denied = denied_pin(policies, package, key, partial(_cached_tree, file))
        if denied:
            denied_by = DeniedBy(denied.denial.file, denied.denial.reason, denied.inner)
            error = failure(denied.error(name, _WAY_OUT), name)
            if error not in result.diagnostics.items:
                result.diagnostics.add(error)
    except SkillpmError as unchecked:
        result.diagnostics.error(unchecked, name)
    skills: dict[str, str | None] = {artifact.name: artifact.hash for artifact in package.artifacts if artifact.is_part}
    hash, pinned = package.pins[key].hash or None, origin(package, key.build)
    return LockedPin(_repository(file), file.as_posix(), name, key.build or None, hash, pinned, skills, denied_by)


def _cached_tree(file: Path, key: PinKey, pin: Pin) -> Content:
    tree = cache.recall(pin.hash)
    if tree is None:
        message = f"could not check the skills of {key} in {file.as_posix()}: it is patched, and not cached"
        raise SkillpmError(message, "`skillpm sync` in that project checks them", kind=ErrorKind.UNREACHABLE)
    return tree


def _repository(lock: Path) -> str:
    return (lock.parent if lock.name == LOCK else lock).as_posix()
