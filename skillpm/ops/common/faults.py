"""Describes how a copy differs from what the lock pins, and what a policy has against the copies as they lie."""

from collections.abc import Iterable, Mapping, Sequence

from skillpm.installer.actions import Action, Verb
from skillpm.installer.blocked import editable_hint
from skillpm.installer.copies import Copy, CopyState, Disk, Found, Shape, differences
from skillpm.installer.fetch import trees_in_place
from skillpm.model.package import Artifact, Package
from skillpm.ops.pipeline import check_locked
from skillpm.ops.session import ScopeSession
from skillpm.project.drift import drift
from skillpm.project.receipts import Receipt, receipt_for
from skillpm.project.scope import Scope
from skillpm.sources import cache
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, Diagnostics, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some

_STALE_BECAUSE = {
    Shape.LINK_TO_COPY: "is a link to another agent's copy, not a copy of its own",
    Shape.OWN_LINK: "is a link that the lock no longer has",
    Shape.EXPOSED: "could be changed by somebody besides root",
}


def fault(scope: Scope, action: Action, every_action: Sequence[Action]) -> Diagnostic | None:
    """Describe whatever a sync would write, or would stop at."""
    copy = action.copy
    if action.verb in (Verb.KEEP, Verb.FORGET):
        return None
    place = fs.pretty(copy.path)
    if copy.found is None or copy.state is CopyState.MISSING:
        return drift(scope, copy.name, f"{place} is missing")
    if copy.artifact is None:
        return drift(scope, copy.name, f"{place} is installed but not in the lock")
    if copy.found.shape in _STALE_BECAUSE:
        return drift(scope, copy.name, f"{place} {_STALE_BECAUSE[copy.found.shape]}")
    if copy.state is CopyState.STALE:
        return drift(
            scope, copy.name, f"{place} is not the version that the lock pins", _hashes(copy.artifact, copy.found)
        )
    return failure(_differs(scope, copy, copy.artifact, copy.found, every_action), copy.name)


def _differs(
    scope: Scope, copy: Copy, artifact: Artifact, found: Found, every_action: Sequence[Action]
) -> SkillpmError:
    place = fs.pretty(copy.path)
    hint = f"{scope.command('sync', '--force')} restores it and keeps a backup"
    known = copy.receipt or _pinned_files(artifact, every_action)
    files = differences(found.files, known) if known else []
    if files:
        hint = "; ".join(filter(None, [editable_hint(scope, artifact), hint]))
        details = files if len(files) > 5 else ()
        return SkillpmError(
            f"{place} differs from its locked version ({some(files)})", hint, kind=ErrorKind.EDITED, details=details
        )
    if found.shape is Shape.CLONE:
        return SkillpmError(f"{place} holds a git repository of yours", hint, kind=ErrorKind.EDITED)
    return SkillpmError(
        f"{place} differs from its locked version", hint, kind=ErrorKind.EDITED, details=_hashes(artifact, found)
    )


def _hashes(artifact: Artifact, found: Found) -> list[str]:
    return [f"expected {artifact.hash}", f"actual   {found.files.hash}"] if artifact.hash else []


def _pinned_files(artifact: Artifact, actions: Sequence[Action]) -> Receipt | None:
    """Find the pinned files in an intact copy or the cache, for a copy that has no receipt."""
    for action in actions:
        found = action.copy.found
        if found and found.files.hash == artifact.hash:
            return Receipt(found.files.digests, artifact.executable)
    cached = cache.recall(artifact.hash)
    return receipt_for(cached.with_modes(artifact.executable)) if cached else None


def action_on(copy: Copy) -> Action:
    return Action(copy, Verb.KEEP if copy.state is CopyState.OK else Verb.BLOCK)


def breaches(
    session: ScopeSession, packages: Mapping[str, Package], disk: Disk, copies: Iterable[Copy]
) -> dict[str, Diagnostic]:
    """Return what a policy has against each of these locked packages. No source is read."""
    if not session.run.policies:
        return {}
    found = Diagnostics()
    trees = trees_in_place(packages, disk, [copy for copy in copies if copy.state is CopyState.OK], found)
    found.extend(check_locked(session, packages.values(), trees, arrive=False))
    return {error.package: error for error in reversed(found.errors) if error.package}
