"""`[policy] deny`: whether a pin or some files are a version that was recalled, and the way out."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.kinds import is_fixed, is_followed
from skillpm.scope.parts import cut_for
from skillpm.scope.pin import Pin
from skillpm.scope.policy import Denial, Policy
from skillpm.skill.content import SKILL_FILE, Content, hash_of
from skillpm.skill.names import skill_name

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


def denied_pin(policies: Sequence[Policy], pin: Pin, upstream: Callable[[], Content]) -> Denied | None:
    """`upstream` gives the files as their source has them. It is called only for a plugin that was patched."""
    for policy in policies:
        for source in pin.sources:
            denial = policy.denial_of_source(source)
            if denial:
                return Denied(denial)
    return _denied_hash(policies, _hashes_of_pin(pin, upstream))


def denied_pins(session: ScopeSession, pins: Mapping[str, Pin]) -> Iterator[tuple[str, SkillpmError]]:
    """Each of the lock's that is denied, with the way out."""
    for key, pin in sorted(pins.items()):
        denied = denied_pin(session.run.policies, pin, partial(session.store.source, key, pin))
        if denied:
            yield skill_name(key), denied.error(skill_name(key), way_out(session.state, key, denied))


def denied_content(policies: Sequence[Policy], content: Content) -> Denied | None:
    """For files that may have no pin."""
    return _denied_hash(policies, _hashes_of_content(content))


def way_out(state: State, key: str, denied: Denied, *, may_update: bool = True) -> str:
    """The commands that rid a scope of a denied pin."""
    name, pin = skill_name(key), state.lock.skills[key]
    scope = state.scope.personal if state.is_personal(name) else state.scope.team
    entry = state.manifest.sets.get(pin.set or "")
    if denied.denial.source and entry and denied.denial.covers(entry.source):
        return f"{scope.command('remove', entry.name)} removes that set"
    remove = f"{scope.command('remove', name)} removes it"
    if denied.inner and pin.plugin and denied.inner in pin.plugin.skills:
        remove = f"{scope.command('remove', f'{name}:{denied.inner}')} takes that skill out"
    if denied.denial.source or is_followed(pin.source):
        return remove
    if is_fixed(pin):
        return f"the manifest holds {name} at {pin.select.ref}: give it another ref there, or {remove}"
    if not may_update:
        within = f" within {pin.select.version}" if pin.select.version else ""
        return f"there is no other version of {name} to update to{within}; {remove}"
    return f"{scope.command('update', name)} replaces it, or {remove}"


def _denied_hash(policies: Sequence[Policy], hashes: Iterator[tuple[str | None, str | None]]) -> Denied | None:
    denials = {denial.hash: denial for policy in policies for denial in policy.deny if denial.hash}
    if not denials:
        return None
    for inner, hash in hashes:
        if hash in denials:
            return Denied(denials[hash], inner)
    return None


def _hashes_of_pin(pin: Pin, upstream: Callable[[], Content]) -> Iterator[tuple[str | None, str | None]]:
    """Each with the name of the skill inside that has it, if it is not the whole's."""
    yield None, pin.hash
    yield None, pin.installed
    plugin = pin.plugin
    if plugin is None:
        return
    yield None, plugin.whole
    for member in plugin.included:
        yield member.name, member.hash
    if pin.patch or pin.inherited:
        tree = upstream()
        for member in plugin.included:
            yield member.name, cut_for(plugin, member).of(tree).hash


def _hashes_of_content(content: Content) -> Iterator[tuple[str | None, str | None]]:
    yield None, content.hash
    for path in content.files:
        folder, file_name = posixpath.split(path)
        if folder and file_name == SKILL_FILE:
            prefix = f"{folder}/"
            files = content.files.items()
            digests = {inner.removeprefix(prefix): file.digest for inner, file in files if inner.startswith(prefix)}
            yield posixpath.basename(folder), hash_of(digests)
