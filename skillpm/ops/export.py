"""`export`: a scope's manifest, lock, patches and skills in one reproducible ZIP."""

from dataclasses import replace
from pathlib import Path

from skillpm.content.archive import zip_chunks
from skillpm.content.files import File, from_bytes
from skillpm.model.edits import Edits
from skillpm.model.names import TEAM, PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.ops.common.workspace import workspace_of
from skillpm.ops.run import Run
from skillpm.ops.session import ScopeSession, open_scope
from skillpm.policy.denylist import denied_package, way_out
from skillpm.policy.publishing import archive_path, check_pinned_files, refuse_secrets_in_patch
from skillpm.project import bundle
from skillpm.project.drift import require_no_drift
from skillpm.project.layers import read_patch
from skillpm.project.lockfile import render_lock
from skillpm.project.manifest_writer import render_manifest
from skillpm.project.scope import LOCK, MANIFEST, Scope
from skillpm.sources.git.checkout import tracked_files
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.frozen import frozen


@frozen
class Exported(Outcome):
    file: str
    skills: int
    bytes: int


def export(run: Run, file: Path) -> Exported:
    with open_scope(run, TEAM) as session:
        state, diagnostics = session.state, session.diagnostics
        state.require_manifest()
        require_no_drift(state)
        _refuse_denied(session)
        diagnostics.warn(*run.policies.warnings)
        target = archive_path(run.scope, file, force=run.force)
        lock = Lock({name: _snapshot(session, each) for name, each in state.lock.packages.items()}, state.lock.sets)
        files = {path: from_bytes(data) for path, data in _own_files(session, lock).items()}
        fs.write_atomic(target, zip_chunks(files | _skill_files(session, lock)), shared=True)
    diagnostics.warn(*_members_left_out(run.scope, target.name))
    diagnostics.hint(f"{run.scope.command('install', '--from', f'./{target.name}', '--offline')} restores it")
    return Exported(str(target), len(state.lock.packages), target.stat().st_size, diagnostics=diagnostics)


def _members_left_out(scope: Scope, file_name: str) -> list[str]:
    members = {member: own for member, own in workspace_of(scope).projects if member and own.lock.exists()}
    if not members:
        return []
    command = next(iter(members.values())).command("export", file_name)
    return [f"a bundle holds one project, so it has nothing of {some(list(members))}; {command} makes a member's"]


def _refuse_denied(session: ScopeSession) -> None:
    """Raise for a denied version, since the machine that takes the bundle may have no way to hear of the denial."""
    for name, package in sorted(session.state.lock.packages.items()):
        denied = denied_package(session.run.policies, package, session.store.source)
        if denied:
            message = f"nothing was exported, since {denied.message(name)}"
            raise SkillpmError(message, way_out(session.state, package, denied), kind=ErrorKind.POLICY)


def _snapshot(session: ScopeSession, package: Package) -> Package:
    """Return the package, with an editable one pinned to what its folder holds now."""
    return replace(package, pin=session.store.hashed(package.name, package.pin).held_to_its_hash())


def _own_files(session: ScopeSession, lock: Lock) -> dict[str, bytes]:
    # The manifest is written anew, since a person's own may hold a credential or a private comment.
    state, edits = session.state, Edits()
    edits.extend("agents", session.placement.agents)
    entries = {name: entry._replace(editable=False) for name, entry in state.manifest.packages.items()}
    bundle.copy_entries(edits, state.manifest._replace(packages=entries))
    patches = {
        bundle.patch_path(key): read_patch(state.scope, key) for key, pin in state.lock.pins.items() if pin.patch
    }
    return {
        bundle.MARKER: bundle.FORMAT,
        MANIFEST: render_manifest(None, edits),
        LOCK: render_lock(lock),
        **patches,
    }


def _skill_files(session: ScopeSession, lock: Lock) -> dict[str, File]:
    """Return the pinned files by their paths in the bundle."""
    pins = lock.pins
    session.store.fetch(pins)
    files = {}
    for key, pin in pins.items():
        content = session.store.source(key, pin)
        session.diagnostics.warn(*check_pinned_files(session.scope, str(key), pin, content.files))
        if pin.patch:
            _check_patch(session, key, pin)
        for path, file in content.files.items():
            files[f"{bundle.skill_folder(pin.hash)}/{path}"] = file
    return files


def _check_patch(session: ScopeSession, key: PinKey, pin: Pin) -> None:
    """Refuse a patch that would hand out a secret. What git tracks is out already."""
    scope = session.scope
    if tracked_files(scope.base, [scope.patch_file(key)]):
        return
    added = session.store.installed(key, pin).files.keys() - session.store.base(key, pin).files.keys()
    places = session.placement.places([session.state.lock.packages[key.name]])
    copy = next((path for path, artifact in places.items() if artifact.key == key), scope.patch_file(key))
    refuse_secrets_in_patch(str(key), copy, added)
