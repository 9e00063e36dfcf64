"""`patch`: record a person's edits to an installed skill, finish a conflicted merge of them, or drop them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.commit import MERGE_PIN
from skillpm.engine.flow import change, for_names
from skillpm.engine.output import refuse_secrets, refuse_secrets_in_patch
from skillpm.engine.patches import merge_folder, new_files_hints
from skillpm.engine.report import Report
from skillpm.engine.request import Keep, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State, require_untracked_records
from skillpm.engine.values import Versions
from skillpm.engine.versions import around_edits
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.resolvers.git.merge import merge
from skillpm.resolvers.kinds import read_lock
from skillpm.scope.backup import keep_copy
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.parts import cut_for
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.scope import Scope
from skillpm.skill.as_written import editor_files, only_edits
from skillpm.skill.content import Content, read_folder, walk
from skillpm.skill.names import build_of, skill_name
from skillpm.skill.patch import make_patch

_MARKERS = re.compile(rb"^(<{7} (yours|ours)|>{7} (upstream|theirs))\r?$", re.MULTILINE)


def record(run: Run, typed: str) -> Report:
    """An edit belongs to the build that it was made in. One to a plugin's skill is the plugin's."""
    run = for_names(run, [typed])

    def make_request(session: ScopeSession) -> Request:
        plugins = [] if typed in session.state.lock.skills else session.state.plugins_with(typed)
        name = plugins[0] if len(plugins) == 1 else typed
        pins = _pins(session.state, name)
        edits = around_edits(session, name)
        if not edits:
            notes = Outcome(hints=[f"{name} has no edits that are not recorded"])
            return Request(f"patch {name}", {name: Keep()}, notes=notes)
        patches = {}
        hints = []
        for key in dict.fromkeys(edit.name for edit in edits):
            yours = _edited_pin(session, pins[key], [edit for edit in edits if edit.name == key])
            base = session.store.base(key, pins[key])
            patches[key] = make_patch(base, yours)
            hints += new_files_hints(key, base, yours)
        recorded = {path: hash for edit in edits for path, hash in edit.seen.items()}
        for folder in recorded:
            receipt = session.state.receipts.get(folder)
            hints += _left_out_hints(folder, receipt.digests if receipt else ())
        return _request(session.state, name, patches, Keep(recorded), hints)

    return change(run, make_request)


def drop(run: Run, typed: str) -> Report:
    """The patches of all of a skill's builds, or with a name like `x@claude` that of one."""
    name = skill_name(typed)
    run = for_names(run, [name])

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        patched = {key for key in state.manifest.patches if skill_name(key) == name}
        # A patch can outlast its skill, where that left with the last skill that needed it.
        if name in state.lock.skills or not patched:
            patched.update(key for key, pin in _pins(state, name).items() if pin.patch)
        if typed != name:
            patched &= {typed}
        if not patched and state.finished != f"patch {name}":
            message = f"{typed} has no patch that was made here"
            raise SkillpmError(message, f"{run.scope.command('list')} marks those", kind=ErrorKind.NOT_FOUND)
        return _request(state, name, dict.fromkeys(patched, ""), Keep())

    return change(run, make_request)


def resolved(run: Run, name: str) -> Report:
    run = for_names(run, [name])
    folders: dict[str, Path] = {}
    with_editor_files: set[Path] = set()

    def make_request(session: ScopeSession) -> Request:
        require_untracked_records(run.scope)
        folders.clear()
        folders.update(_merge_folders(session.state, name))
        pins = {key: replace(_merged_with(run, name, folder), build=build_of(key)) for key, folder in folders.items()}
        patches = {}
        hints = []
        for key, folder in folders.items():
            base = session.store.base(key, pins[key])
            yours = _read_merge(folder, base)
            refuse_secrets(key, folder, yours.files.keys() - base.files.keys())
            patches[key] = make_patch(base, yours)
            left_out = _left_out_hints(folder, base.files)
            if left_out:
                with_editor_files.add(folder)
            hints += [*new_files_hints(key, base, yours), *left_out]
        request = _request(session.state, name, patches, Keep(), hints)
        if session.state.pins_of(name).keys() - folders.keys():
            request.notes.hints.append(
                f"{run.scope.command('update', name)} now updates its builds for other agents too"
            )
        return replace(request, pins=Lock(pins))

    report = change(run, make_request)
    if not report.applied:
        return report
    backups = [str(keep_copy(run.scope, folder)) for folder in sorted(with_editor_files)]
    for folder in folders.values():
        fs.remove(folder)
    return replace(report, kept=[*report.kept, *backups], kept_for_undo=[*report.kept_for_undo, *backups])


def _left_out_hints(folder: Path, written: Collection[str]) -> list[str]:
    left_out = editor_files((path for path, _ in walk(folder)), written)
    return [f"an editor's files in {fs.pretty(folder)} stay out of the patch: {some(left_out)}"] if left_out else []


def _request(state: State, name: str, patches: Mapping[str, str], goal: Keep, hints: Sequence[str] = ()) -> Request:
    """An empty patch is dropped."""
    editor = ManifestEditor(state.manifest_data)
    files = {key: patch.encode() for key, patch in patches.items() if patch}
    for key in patches:
        if key in files:
            editor.extend("patches", [key])
        else:
            editor.drop("patches", key)
    notes = Outcome(hints=list(hints))
    if files and state.scope.kind == "project" and not state.scope.is_personal:
        notes.hints.append(f"commit {fs.pretty(state.scope.patch_file(name).parent)} with the manifest and the lock")
    manifest = editor.finish()
    return Request(f"patch {name}", {name: goal}, Mode.ALL_OR_NOTHING, manifest=manifest, patches=files, notes=notes)


def _merge_folders(state: State, name: str) -> dict[str, Path]:
    """Those that are there, by the key of their pin."""
    folders = {key: merge_folder(state.scope, key, pin) for key, pin in _pins(state, name).items()}
    folders = {key: folder for key, folder in folders.items() if folder.is_dir()}
    if not folders:
        raise _no_merge(state.scope, name)
    return folders


def _no_merge(scope: Scope, name: str) -> SkillpmError:
    hint = f"{scope.command('update', name)} starts one where it is needed"
    return SkillpmError(f"no merge of {name} is under way", hint, kind=ErrorKind.NOT_FOUND)


def _edited_pin(session: ScopeSession, pin: Pin, edits: list[Versions]) -> Content:
    """The pinned version with the user's edits, which may have been made on an earlier one."""
    edit, scope = edits[0], session.scope
    name = edit.name
    if len(edits) > 1:
        places = " and ".join(fs.pretty(other.folder) for other in edits if other.folder)
        raise SkillpmError(
            f"{name} has different edits in {places}",
            f"{scope.command('diff', '--local', skill_name(name))} shows them; make them alike, or delete all but one",
            kind=ErrorKind.CHOICE,
        )
    added = edit.after.files.keys() - edit.before.files.keys()
    for folder in edit.seen:
        _require_plain(folder)
        refuse_secrets_in_patch(name, folder, _as_in_copy(session.state, name, folder, added))
    if edit.before.hash == pin.result:
        return edit.after
    merged, conflicts, _ = merge(edit.before, edit.after, session.store.installed(name, pin))
    if conflicts:
        raise SkillpmError(
            f"{name} has moved to another version since you edited it, and the two conflict in {some(conflicts)}",
            f"{scope.command('sync', '--force')} installs that version, and keeps a backup of your edits",
            kind=ErrorKind.CONFLICT,
        )
    return merged


def _as_in_copy(state: State, key: str, folder: Path, paths: Collection[str]) -> Collection[str]:
    """A copy of one of a plugin's skills has only that skill's paths, without its folder."""
    pin = state.lock.skills[key]
    part = state.placement.wanted({key: pin})[folder].part if pin.plugin else None
    if pin.plugin is None or part is None:
        return paths
    return cut_for(pin.plugin, part.member).paths(paths)


def _merged_with(run: Run, name: str, folder: Path) -> Pin:
    """The pin that the merge in this folder leads to."""
    file = run.scope.own("merge", f"{folder.name}.lock")
    pin = read_lock(fs.read_bytes(file), str(file)).skills.get(MERGE_PIN)
    if pin is None:
        raise _no_merge(run.scope, name)
    return pin


def _read_merge(folder: Path, base: Content) -> Content:
    _require_plain(folder)
    content = only_edits(read_folder(folder), base)
    marked = [path for path, file in content.files.items() if _MARKERS.search(file.read())]
    if marked:
        raise SkillpmError(
            f"{some(marked)} in {fs.pretty(folder)} still has conflict markers",
            "keep the lines that you want, delete the markers, and run the command again",
            kind=ErrorKind.CONFLICT,
        )
    return content


def _pins(state: State, name: str) -> dict[str, Pin]:
    state.require_names([name])
    if name not in state.lock.skills:
        raise SkillpmError(
            f"{name} is not a locked skill", f"run {state.scope.command('sync')} first", kind=ErrorKind.DRIFT
        )
    return state.pins_of(name)


def _require_plain(folder: Path) -> None:
    for path, entry in walk(folder):
        if not entry.is_file(follow_symlinks=False) and not editor_files([path], ()):
            message = f"{path} in {fs.pretty(folder)} is a link or a device, which a patch cannot hold"
            raise SkillpmError(message, "put a plain file in its place", kind=ErrorKind.REFUSED)
