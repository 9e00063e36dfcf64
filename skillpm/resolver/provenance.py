"""Asking each source whether a lock tells the truth about it. Neither the cache of skills nor a copy is believed."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from skillpm.content.as_written import restore_endings
from skillpm.content.files import HAS_MODES
from skillpm.model.names import PinKey
from skillpm.model.package import Package, Pin, SetPin
from skillpm.project.layers import State
from skillpm.project.scope import Scope
from skillpm.sources.fetcher import Fetcher, for_each_source
from skillpm.sources.kinds import is_fixed, is_followed
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostic, could_not_check, failure
from skillpm.util.errors import ErrorKind, SkillpmError


class _Claim(NamedTuple):
    """One thing that a lock says of a source."""

    key: PinKey
    pin: Pin | SetPin
    entry: str
    """The name that `update` takes to pin it again."""


def ask_sources(state: State, store: ContentStore, packages: Iterable[Package]) -> list[Diagnostic]:
    """Return an error for each pin of these packages, and of the lock's sets, that its source does not bear out."""
    fetcher, errors = store.fetcher, []
    for entry in state.manifest.entries:
        fetcher.introduce(entry.source)
    claims = [_Claim(key, pin, each.set or each.name) for each in packages for key, pin in each.pins.items()]
    claims += [_Claim(PinKey(name), pin, name) for name, pin in state.lock.sets.items() if pin.revision.id]
    admitted = []
    for claim in claims:
        try:
            store.admit(claim.key.name, claim.pin.source)
            fetcher.resolver(claim.pin.source)
            admitted.append((claim.pin.source, claim))
        except SkillpmError as error:
            errors.append(_unchecked(claim.key, error))

    def ask(of_source: list[_Claim]) -> None:
        resolver = fetcher.resolver(of_source[0].pin.source)
        resolver.prefetch([claim.pin for claim in of_source if isinstance(claim.pin, Pin)])
        for claim in of_source:
            try:
                fault = _fault(state.scope, fetcher, claim)
            except (SkillpmError, OSError) as error:
                errors.append(_unchecked(claim.key, error))
                continue
            if fault:
                errors.append(failure(fault, claim.key.name))

    for_each_source(admitted, ask)
    return sorted(errors, key=lambda found: (found.package or "", found.message))


def _fault(scope: Scope, fetcher: Fetcher, claim: _Claim) -> SkillpmError | None:
    """Return what is false in a claim. Raises where the source gave no answer."""
    name, pin = claim.key, claim.pin
    resolver = fetcher.resolver(pin.source)
    label = pin.source.label
    if not resolver.owns(pin.revision, pin.select.ref):
        return SkillpmError(
            f"{name} is pinned to {pin.revision.id}, which no branch or tag of {label} has in its history",
            f"it may be a fork's commit, or the history was rewritten; {_how_to_pin_anew(scope, claim)}",
            kind=ErrorKind.MISMATCH,
        )
    if isinstance(pin, SetPin):
        return None
    content = resolver.restore_afresh(pin)
    content = restore_endings(content, pin.hash) or content
    if content.hash != pin.hash:
        details = [f"expected {pin.hash}", f"actual   {content.hash}"]
    elif content.executable != pin.source_modes and (HAS_MODES or not is_followed(pin.source)):
        details = [f"expected executable: {list(pin.source_modes)}", f"actual   executable: {list(content.executable)}"]
    else:
        fetcher.verified_revisions.add(pin.source, pin.revision, pin.path, content)
        return None
    place = f"{label} at {pin.revision.id[:14]}" if pin.revision.id else label
    return SkillpmError(
        f"the lock pins other files for {name} than {place} has",
        f"the lock was edited, or the source has changed; {_how_to_pin_anew(scope, claim, moves=False)}",
        kind=ErrorKind.MISMATCH,
        details=details,
    )


def _how_to_pin_anew(scope: Scope, claim: _Claim, *, moves: bool = True) -> str:
    update = f"{scope.command('update', claim.entry)} pins what the source has now"
    if moves and isinstance(claim.pin, Pin) and is_fixed(claim.pin):
        return f"with the ref taken out of the manifest's entry, {update}"
    return update


def _unchecked(key: PinKey, error: SkillpmError | OSError) -> Diagnostic:
    found = failure(error, key.name)
    return replace(found, message=f"could not check {key} upstream: {found.message}")


def yanked_pins(
    state: State, store: ContentStore, packages: Iterable[Package], troubled: Collection[str | None]
) -> list[Diagnostic]:
    """Return an error for each version that its publisher has withdrawn.

    A source that cannot be asked is not reported again for a package that is `troubled` already.
    """
    errors = []
    for package in packages:
        name, pin = package.name, package.pin
        if not pin.revision.can_be_yanked:
            continue
        try:
            store.admit(name, pin.source)
            yank = store.fetcher.resolver(pin.source).yank_of(pin)
        except (SkillpmError, OSError) as error:
            if name not in troubled:
                errors.append(could_not_check(error, name))
            continue
        if yank:
            message = f"{name} {yank.version} was yanked from {pin.source.label}: {yank.reason}"
            hint = _way_out_of_yank(state, package, can_update=yank.has_replacement)
            errors.append(failure(SkillpmError(message, hint, kind=ErrorKind.GONE), name))
    return errors


def _way_out_of_yank(state: State, package: Package, *, can_update: bool) -> str:
    name, pin = package.name, package.pin
    scope = state.layer_of(name).scope
    remove = f"{scope.command('remove', name)} removes it"
    if state.manifest.inherits(package.set):
        return f"this version comes from the lock behind the set {package.set}; until that lock is updated, {remove}"
    if can_update:
        return f"{scope.command('update', name)} replaces it"
    within = f" that meets {pin.select.version}" if pin.select.version else ""
    return f"there is no other version of {name}{within}; {remove}"
