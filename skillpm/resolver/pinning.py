"""Keeps each locked package that still answers its requirement, and has the others pinned by their kind."""

import importlib
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

from skillpm.model.kinds import PACKAGE_KINDS
from skillpm.model.package import Package
from skillpm.model.requirement import Requirement
from skillpm.resolver.inputs import Held, Inputs, Kind, Pinned, Query, Wanted
from skillpm.sources.kinds import ref_in_range
from skillpm.util.diagnostics import could_not_check, failure
from skillpm.util.errors import SkillpmError


def kind_module(kind: str) -> Kind:
    """Import the module that pins this kind. That waits until a source must be asked about such a package."""
    return cast(Kind, importlib.import_module(f"skillpm.resolver.{PACKAGE_KINDS[kind].table}"))


def pin_wanted(inputs: Inputs, requirements: Iterable[Wanted]) -> dict[str, Pinned | Held]:
    """Pin each requirement. A locked package is kept, unless it may move or every sync follows its source."""
    results: dict[str, Pinned | Held] = {}
    by_kind: dict[str, list[Query]] = {}
    for wanted in requirements:
        name, source = wanted.name, wanted.requirement.source
        inputs.fetcher.introduce(source)
        old = _satisfying(inputs.locked.packages.get(name), wanted.requirement)
        try:
            if wanted.inherited:
                results[name] = _inherit(inputs, wanted.inherited)
            elif old and (_has_pending_source(inputs, old) or not (wanted.moves or inputs.follows(old.pin.source))):
                results[name] = Pinned(old)
            else:
                inputs.store.admit(name, source, wanted.requirement.set)
                by_kind.setdefault(wanted.requirement.kind, []).append(Query(wanted, old))
        except SkillpmError as error:
            results[name] = Held(failure(error, name))
    for kind, queries in by_kind.items():
        answers = kind_module(kind).pin_all(inputs, queries)
        for query in queries:
            answer = answers[query.wanted.name]
            results[query.wanted.name] = answer if isinstance(answer, Pinned) else _failed(inputs, query, answer)
            if isinstance(answer, Pinned) and answer.snapshot:
                _warn_of_foreign_commit(inputs, answer.package)
    return results


def _has_pending_source(inputs: Inputs, package: Package) -> bool:
    """Return whether the request creates this skill's source, which therefore cannot be read yet."""
    return package.pin.editable and package.name in inputs.request.pins.packages


def _inherit(inputs: Inputs, package: Package) -> Pinned:
    """Take a package from another lock. A yes to its set covers its source."""
    if package != inputs.locked.packages.get(package.name):
        inputs.store.admit(package.name, package.pin.source, package.set)
    return Pinned(package)


def _satisfying(package: Package | None, requirement: Requirement) -> Package | None:
    if package is None:
        return None
    version, select = requirement.select.version, package.pin.select
    if version and select.version not in (None, version):
        with suppress(SkillpmError):  # a bad range is reported when its source is asked
            if ref_in_range(package.pin.source, select.ref or "", version):
                package = package.with_range(version)
    return package.with_options_of(requirement) if package.satisfies(requirement) else None


def _failed(inputs: Inputs, query: Query, error: SkillpmError | OSError) -> Pinned | Held:
    """Keep the locked package, if there is one, when its source gave no answer."""
    wanted, old = query
    if old is None:
        return Held(failure(error, wanted.name))
    if wanted.moves and not wanted.path:
        return Pinned(old, error=could_not_check(error, wanted.name))
    if wanted.moves or not isinstance(error, SkillpmError):
        return Pinned(old, error=failure(error, wanted.name))
    is_disabled = inputs.is_disabled(old)
    if not inputs.may_be_missing(old.pin.source, error, is_disabled=is_disabled):
        return Pinned(old, error=failure(error, wanted.name))
    if not old.pin.editable:
        inputs.diagnostics.warn(f"{old.name}: {error.message}, so it stays at its locked version", package=old.name)
    elif not is_disabled:
        # With no hash, there is no locked version to stay at.
        hint = f"put it back; or {inputs.scope.command('disable', old.name)} does without it on this machine"
        return Pinned(old, error=failure(SkillpmError(error.message, hint, kind=error.kind), wanted.name))
    return Pinned(old)


def _warn_of_foreign_commit(inputs: Inputs, package: Package) -> None:
    """Warn if the ref of a new pin leads outside its repository's own history. A policy on sources refuses that."""
    pin, label = package.pin, package.pin.source.label
    try:
        if pin.select.ref is None or inputs.fetcher.resolver(pin.source).owns(pin.revision, pin.select.ref):
            return
        warning = (
            f"{package.name} is pinned to {pin.revision.id}, which no branch or tag of {label} has in its history; "
            "it may be a fork's commit"
        )
    except (SkillpmError, OSError) as error:
        warning = f"could not check that {pin.select.ref} is in the history of {label}: {failure(error).message}"
    inputs.diagnostics.warn(warning, package=package.name)
