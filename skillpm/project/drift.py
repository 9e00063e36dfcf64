"""The one comparison of a lock with the manifest and the patches that it must answer. No source is read."""

from collections.abc import Iterable

from skillpm.model.package import Package
from skillpm.project.layers import Layer, State, patch_hash
from skillpm.project.manifest import Manifest
from skillpm.project.scope import LOCK, Scope
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError


def lock_drift(layer: Layer) -> list[Diagnostic]:
    """Return an error for each package or set for which the layer's lock is out of date."""
    manifest, lock = layer.manifest, layer.lock
    if lock.merge_conflicts is not None:
        return [drift(layer.scope, LOCK, f"{LOCK} has a merge conflict")]
    causes = dict.fromkeys(sorted(lock.sets.keys() - manifest.sets.keys()), "is a set that the manifest does not have")
    members: set[str] = set()
    for name, requirement in manifest.sets.items():
        if name in lock.sets and lock.sets[name].satisfies(requirement):
            members.update(manifest.skills_of_set(name, lock.sets[name].skills))
        else:
            causes[name] = "is a set that has changed in the manifest since it was locked"
    for name in sorted({*manifest.packages, *members, *lock.packages}):
        cause = _package_drift(layer, name, is_member=name in members)
        if cause:
            causes[name] = cause
    return [drift(layer.scope, name, f"{name} {cause}") for name, cause in causes.items()]


def state_drift(state: State) -> list[Diagnostic]:
    return [found for layer in state.layers for found in lock_drift(layer)]


def drift(scope: Scope, name: str | None, message: str, details: Iterable[str] = ()) -> Diagnostic:
    return failure(SkillpmError(message, f"run {scope.command('sync')}", kind=ErrorKind.DRIFT, details=details), name)


def require_no_drift(state: State) -> None:
    raise_drift(state_drift(state), "the lock is out of date", f"run {state.scope.command('sync')} first")


def raise_drift(diagnostics: Iterable[Diagnostic], message: str, hint: str) -> None:
    """Raise one error for all the drift among these, if there is any."""
    details = []
    for found in diagnostics:
        if found.code is ErrorKind.DRIFT:
            details += [found.message, *(f"  {line}" for line in found.details)]
    if details:
        raise SkillpmError(message, hint, kind=ErrorKind.DRIFT, details=details)


def _package_drift(layer: Layer, name: str, *, is_member: bool) -> str | None:
    manifest, locked = layer.manifest, layer.lock.packages
    package = locked.get(name)
    if package is None:
        return "is in the manifest but not the lock"
    if name in manifest.packages or is_member:
        if not _is_as_asked(manifest, package):
            return "has changed in the manifest since it was locked"
    elif locked.keys().isdisjoint(package.required_by):
        return "is in the lock but not the manifest"
    if not package.obeys_its_options():
        return "is locked with other `exclude` or `skills-only` settings than the manifest has"
    for key, pin in package.pins.items():
        is_patched = key in manifest.patches
        patch = fs.read_bytes(layer.scope.patch_file(key)) if is_patched else None
        if is_patched and patch is None:
            return "has a patch whose file is missing"
        if pin.patch != patch_hash(patch):
            return "has a patch that changed since it was locked"
    return None


def _is_as_asked(manifest: Manifest, package: Package) -> bool:
    requirement = manifest.packages.get(package.name)
    entry = manifest.sets.get(package.set or "")
    if requirement is None and entry and entry.inherits:
        return entry.agents in (None, package.agents)
    if requirement is None and entry:
        requirement = entry.member(package.name)
    return requirement is not None and package.satisfies(requirement) and package.has_options_of(requirement)
