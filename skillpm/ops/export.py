"""`export`: a scope's manifest, lock, patches and skills in one reproducible ZIP."""

from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.engine import bundle
from skillpm.engine.denial import denied_pins
from skillpm.engine.drift import require_no_drift
from skillpm.engine.members import workspace_of
from skillpm.engine.output import archive_path, check_pinned_files, refuse_secrets_in_patch
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession, in_scope, open_session
from skillpm.engine.state import State, read_state
from skillpm.errors import SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.resolvers.git.checkout import tracked_files
from skillpm.scope.lock import render_lock
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.pin import Pin
from skillpm.scope.scope import LOCK, MANIFEST, Scope
from skillpm.skill.content import File, from_bytes
from skillpm.skill.pack import zip_chunks


@dataclass(frozen=True)
class Exported(Outcome):
    file: str
    skills: int
    bytes: int


def export(run: Run, file: Path) -> Exported:
    with open_session(run) as opened:
        session = in_scope(opened, read_state(run.scope).team)
        state = session.state
        state.require_manifest()
        require_no_drift(state)
        _refuse_denied(session)
        target = archive_path(run, file)
        files = {path: from_bytes(data) for path, data in _own_files(state).items()}
        skill_files, of_files = _skill_files(session)
        fs.write_atomic(target, zip_chunks(files | skill_files), shared=True)
    hint = f"{run.scope.command('install', '--from', f'./{target.name}', '--offline')} restores it"
    warnings = [*run.policy_warnings, *of_files, *_members_left_out(run.scope, target.name)]
    size = target.stat().st_size
    return Exported(str(target), state.lock.skill_count, size, warnings=warnings, hints=[hint])


def _members_left_out(scope: Scope, file_name: str) -> list[str]:
    members = {member: own for member, own in workspace_of(scope).projects if member and own.lock.exists()}
    if not members:
        return []
    command = next(iter(members.values())).command("export", file_name)
    return [f"a bundle holds one project, so it has nothing of {some(list(members))}; {command} makes a member's"]


def _refuse_denied(session: ScopeSession) -> None:
    """The machine that takes the bundle may have no way to hear of the denial."""
    for _, error in denied_pins(session, session.state.lock.skills):
        raise SkillpmError(f"nothing was exported, since {error.message}", error.hint, kind=error.kind)


def _own_files(state: State) -> dict[str, bytes]:
    # The manifest is written anew, since a person's own may hold a credential or a private comment.
    editor = ManifestEditor(None)
    editor.extend("agents", state.placement.agents)
    bundle.copy_entries(editor, state.manifest)
    patches = {bundle.patch_path(name): state.patch(name) for name, pin in state.lock.skills.items() if pin.patch}
    return {bundle.MARKER: bundle.FORMAT, MANIFEST: editor.finish(), LOCK: render_lock(state.lock), **patches}


def _skill_files(session: ScopeSession) -> tuple[dict[str, File], list[str]]:
    """Return the pinned files by their paths in the bundle, and the warnings about them."""
    pins = session.state.lock.skills
    session.store.fetch(pins)
    files = {}
    warnings = []
    for name, pin in pins.items():
        content = session.store.source(name, pin)
        warnings += check_pinned_files(session.scope, name, pin, content.files)
        if pin.patch:
            _check_patch(session, name, pin)
        for path, file in content.files.items():
            files[f"{bundle.skill_folder(pin.hash)}/{path}"] = file
    return files, warnings


def _check_patch(session: ScopeSession, name: str, pin: Pin) -> None:
    """What git tracks is out already."""
    scope = session.scope
    if not tracked_files(scope.base, [scope.patch_file(name)]):
        added = session.store.installed(name, pin).files.keys() - session.store.base(name, pin).files.keys()
        refuse_secrets_in_patch(name, session.state.placement.paths(name, pin)[0], added)
