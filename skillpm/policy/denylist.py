"""`[policy] deny`: whether a pin or some files are a version that was recalled, and the way out."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skillpm.content.files import Content, hash_of
from skillpm.content.plugin.cut import artifact_content
from skillpm.model.names import SKILL_FILE, PinKey
from skillpm.model.package import Package, Pin
from skillpm.model.source import Source
from skillpm.policy.rules import Denial, Policy
from skillpm.project.layers import State
from skillpm.sources.kinds import is_fixed, is_followed
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import paths_below

_NO_WAY_IN = "choose another version, or ask the policy's owner"


class Denied(NamedTuple):
    denial: Denial
    inner: str | None = None
    """The skill inside it that is denied, where the whole is not."""

    def message(self, name: str) -> str:
        subject = f"{name} has the skill {self.inner}, which" if self.inner else name
        return f"{subject} {self.denial.verdict}"

    def error(self, name: str, hint: str = _NO_WAY_IN) -> SkillpmError:
        return SkillpmError(self.message(name), hint, kind=ErrorKind.POLICY)


Upstream = Callable[[PinKey, Pin], Content]
"""Gives a pin's files as its source has them. It is called only for a tree of several skills that was patched."""


def denied_package(policies: Sequence[Policy], package: Package, upstream: Upstream) -> Denied | None:
    return next(filter(None, (denied_pin(policies, package, key, upstream) for key in package.pins)), None)


def denied_pin(policies: Sequence[Policy], package: Package, key: PinKey, upstream: Upstream) -> Denied | None:
    for policy in policies:
        for source in package.sources:
            denial = policy.denial_of_source(source)
            if denial:
                return Denied(denial)
    return _denied_hash(policies, _hashes_of_pin(package, key, upstream))


def denied_content(policies: Sequence[Policy], content: Content) -> Denied | None:
    """Return the denial of these files, or of a skill among them. They need have no pin."""
    return _denied_hash(policies, _hashes_of_content(content))


def denial_error(state: State, package: Package, denied: Denied, *, was_updated: bool = False) -> SkillpmError:
    """Describe the denial of a version that is locked, or that was about to be."""
    name = package.name
    locked = state.lock.packages.get(name)
    if locked is None and denied.inner in package.skills.keys() - {name}:
        return denied.error(name, f"--exclude {denied.inner} installs the plugin without it")
    if locked is None:
        return denied.error(name)
    if _trees(locked) != _trees(package):
        return denied.error(f"the new version of {name}", f"{name} stays as it was, until its source has another")
    return denied.error(name, way_out(state, locked, denied, may_update=not was_updated))


def way_out(state: State, package: Package, denied: Denied, *, may_update: bool = True) -> str:
    """Name the commands that rid a scope of a denied package."""
    name, pin = package.name, package.pin
    scope = state.layer_of(name).scope
    entry = state.manifest.sets.get(package.set or "")
    if denied.denial.source and entry and denied.denial.covers(entry.source):
        return f"{scope.command('remove', entry.name)} removes that set"
    remove = f"{scope.command('remove', name)} removes it"
    if denied.inner and denied.inner in package.skills and package.skills[denied.inner].is_part:
        remove = f"{scope.command('remove', f'{name}:{denied.inner}')} takes that skill out"
    if denied.denial.source or is_followed(pin.source):
        return remove
    if is_fixed(pin):
        return f"the manifest holds {name} at {pin.select.ref}: give it another ref there, or {remove}"
    if not may_update:
        within = f" within {pin.select.version}" if pin.select.version else ""
        return f"there is no other version of {name} to update to{within}; {remove}"
    return f"{scope.command('update', name)} replaces it, or {remove}"


def _trees(package: Package) -> list[tuple[Source, str]]:
    return [(pin.source, pin.hash) for pin in package.pins.values()]


def _denied_hash(policies: Sequence[Policy], hashes: Iterator[tuple[str | None, str | None]]) -> Denied | None:
    denials = {denial.hash: denial for policy in policies for denial in policy.deny if denial.hash}
    if not denials:
        return None
    for inner, hash in hashes:
        if hash in denials:
            return Denied(denials[hash], inner)
    return None


def _hashes_of_pin(package: Package, key: PinKey, upstream: Upstream) -> Iterator[tuple[str | None, str | None]]:
    """Yield each hash with the name of the skill inside that has it, if it is not the whole's."""
    pin = package.pins[key]
    artifacts = [artifact for artifact in package.artifacts if artifact.key == key]
    parts = [artifact for artifact in artifacts if artifact.is_part]
    yield None, pin.hash
    yield None, pin.installed
    for artifact in artifacts:
        yield artifact.name if artifact.is_part else None, artifact.hash
    if parts and pin.is_patched:
        tree = upstream(key, pin)
        for part in parts:
            yield part.name, artifact_content(part, tree).hash


def _hashes_of_content(content: Content) -> Iterator[tuple[str | None, str | None]]:
    yield None, content.hash
    for folder, file_name in map(posixpath.split, content.paths):
        if folder and file_name == SKILL_FILE:
            digests = {path[len(folder) + 1 :]: content.digests[path] for path in paths_below(content.paths, folder)}
            yield posixpath.basename(folder), hash_of(digests)
