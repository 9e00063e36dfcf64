"""`patch`: record a person's edits to an installed skill, finish a conflicted merge of them, or drop them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.content.as_written import editor_files, fetched_packages, only_edits
from skillpm.content.files import Content, read_folder, walk
from skillpm.content.patch_writer import changed_paths, make_patch
from skillpm.installer.backup import keep_copy
from skillpm.installer.blocked import editable_hint
from skillpm.installer.edits import Edited, edits_of, moved_since_edit
from skillpm.installer.ownership import require_untracked_records
from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Artifact, Lock, Package, Pin
from skillpm.model.report import Report
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.installed import for_names
from skillpm.ops.session import ScopeSession
from skillpm.policy.publishing import refuse_secrets, refuse_secrets_in_patch
from skillpm.project.layers import State, read_state
from skillpm.project.merges import merge_folder, merge_target
from skillpm.project.request import Keep, Mode, Request
from skillpm.project.scope import Scope
from skillpm.resolver.patches import new_files_hints
from skillpm.sources.git.merge import merge
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.paths import is_below
from skillpm.util.regex import regex

_MARKERS = regex(rb"^(<{7} (yours|ours)|>{7} (upstream|theirs))\r?$", re.MULTILINE)


def record(run: Run, typed: str) -> Report:
    """Save the edits to a package's copies. An edit belongs to the tree that its copy was cut from."""
    run = for_names(run, [typed])

    def make_request(session: ScopeSession) -> Request:
        state, diagnostics = session.state, session.diagnostics
        package = _locked(state, state.lock.package_for(typed))
        if package.pin.editable:
            diagnostics.hint(f"{package.name} is editable, so there is nothing to record: edit its source")
            return Request(f"patch {package.name}", {package.name: Keep()})
        # A copy may lie in the folder of an agent that only another layer names.
        placement = Placement(read_state(run.scope))
        edits = edits_of(state, placement, session.store, package)
        if not edits:
            diagnostics.hint(f"{package.name} has no edits that are not recorded")
            return Request(f"patch {package.name}", {package.name: Keep()})

        patches = {}
        for key in dict.fromkeys(edit.key for edit in edits):
            edit = only_edit(session.scope, [edit for edit in edits if edit.key == key])
            _require_shareable(edit, placement.places([package]))
            base = session.store.base(key, package.pins[key])
            yours = _on_pinned_version(session, package.pins[key], edit)
            patches[key] = make_patch(base, yours)
            diagnostics.hint(*new_files_hints(str(key), base, yours))
        recorded = {path: hash for edit in edits for path, hash in edit.copies.items()}
        for folder in recorded:
            receipt = state.receipts.get(folder)
            diagnostics.hint(*_left_out_hints(folder, receipt.digests if receipt else ()))
        diagnostics.hint(*filter(None, [editable_hint(session.scope, package.artifacts[0])]))
        return _request(session, package.name, patches, Keep(recorded))

    return change(run, make_request)


def drop(run: Run, typed: str) -> Report:
    """Discard the patches of all of a skill's builds, or with a name like `x@claude` that of one."""
    word, _, build = typed.partition("@")
    run = for_names(run, [word])

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        name = state.lock.package_for(word)
        if name != word:
            _require_no_other_edits(session, state.lock.packages[name].skills[word])
        patched = {key for key in state.manifest.patches if key.name == name}
        # A patch can outlast its skill, where that left with the last skill that needed it.
        if name in state.lock.packages or not patched:
            patched.update(key for key, pin in _locked(state, name).pins.items() if pin.patch)
        if build:
            patched &= {PinKey(name, build)}
        if not patched and state.finished != f"patch {name}":
            message = f"{typed} has no patch that was made here"
            raise SkillpmError(message, f"{run.scope.command('list')} marks those", kind=ErrorKind.NOT_FOUND)
        return _request(session, name, dict.fromkeys(patched, ""), Keep())

    return change(run, make_request)


def _require_no_other_edits(session: ScopeSession, skill: Artifact) -> None:
    """Raise if the patch of a skill's plugin changes more than that skill."""
    base, patched = session.store.base(skill.key, skill.pin), session.store.installed(skill.key, skill.pin)
    others = [path for path in changed_paths(base, patched) if not is_below(path, skill.folder)]
    if others:
        message = f"{skill.name} is a skill of the plugin {skill.package}, whose patch also changes {some(others)}"
        hint = f"{session.scope.command('patch', skill.package, '--drop')} drops it all"
        raise SkillpmError(message, hint, kind=ErrorKind.CHOICE)


def resolved(run: Run, typed: str) -> Report:
    """Finish the merges of a package's patches, and move it to the version that they lead to."""
    word = typed.partition("@")[0]
    run = for_names(run, [word])
    folders: dict[PinKey, Path] = {}
    with_editor_files: set[Path] = set()

    def make_request(session: ScopeSession) -> Request:
        require_untracked_records(run.scope)
        state = session.state
        name = state.lock.package_for(word)
        locked = _locked(state, name)
        folders.clear()
        folders.update(_merge_folders(state.scope, locked))
        targets = [merge_target(state.scope, folder, key, locked) for key, folder in folders.items()]
        target = next(filter(None, targets), None)
        if target is None:
            raise _no_merge(state.scope, name)

        patches = {}
        for key, folder in folders.items():
            base = session.store.base(key, target.pins[key])
            yours = _read_merge(folder, base)
            refuse_secrets(str(key), folder, yours.files.keys() - base.files.keys())
            patches[key] = make_patch(base, yours)
            left_out = _left_out_hints(folder, base.files)
            if left_out:
                with_editor_files.add(folder)
            session.diagnostics.hint(*new_files_hints(str(key), base, yours), *left_out)
        request = _request(session, name, patches, Keep())
        return replace(request, edits=request.edits + _following(state, target), pins=Lock({name: target}))

    report = change(run, make_request)
    if not report.applied:
        return report
    backups = [str(keep_copy(run.scope, folder)) for folder in sorted(with_editor_files)]
    for folder in folders.values():
        fs.remove(folder)
    return replace(report, kept=[*report.kept, *backups], kept_for_undo=[*report.kept_for_undo, *backups])


def _following(state: State, target: Package) -> Edits:
    """Return the edits that make the manifest ask for a merge's version.

    The install that began it was refused whole.
    """
    edits = Edits()
    entry = state.manifest.packages.get(target.name) or state.entry(target.name)
    is_in_its_set = target.set in state.manifest.sets
    if entry is None or is_in_its_set or target.required_by or target.satisfies(entry):
        return edits
    asked = target.requirement
    select = asked.select
    if not target.marketplace:
        select = select._replace(path=entry.select.path and select.path, ref=None if select.version else select.ref)
    edits.add(entry._replace(source=asked.source, select=select, set=None))
    if entry.set and asked.upstream_name != target.name:
        edits.extend("exclude", [asked.upstream_name], "sets", entry.set)
    return edits


def _request(session: ScopeSession, name: str, patches: Mapping[PinKey, str], goal: Keep) -> Request:
    """Return the request that saves these patches. An empty one is dropped."""
    scope, edits = session.state.scope, Edits()
    files = {key: patch.encode() for key, patch in patches.items() if patch}
    for key in patches:
        if key in files:
            edits.extend("patches", [str(key)])
        else:
            edits.drop("patches", str(key))
    if files and scope.kind == "project" and not scope.is_personal:
        session.diagnostics.hint(f"commit {fs.pretty(scope.contain(scope.patches))} with the manifest and the lock")
    return Request(f"patch {name}", {name: goal}, Mode.ALL_OR_NOTHING, edits, patches=files)


def _locked(state: State, name: str) -> Package:
    state.require_names([name])
    if name not in state.lock.packages:
        raise SkillpmError(
            f"{name} is not a locked skill", f"run {state.scope.command('sync')} first", kind=ErrorKind.DRIFT
        )
    return state.lock.packages[name]


def only_edit(scope: Scope, edits: Sequence[Edited]) -> Edited:
    if len(edits) == 1:
        return edits[0]
    key = edits[0].key
    places = " and ".join(fs.pretty(next(iter(edit.copies))) for edit in edits)
    raise SkillpmError(
        f"{key} has different edits in {places}",
        f"{scope.command('diff', '--local', key.name)} shows them; make them alike, or delete all but one",
        kind=ErrorKind.CHOICE,
    )


def _require_shareable(edit: Edited, artifacts: Mapping[Path, Artifact]) -> None:
    """Raise if an edit adds a link or a secret."""
    added = sorted(edit.after.files.keys() - edit.before.files.keys())
    for folder in edit.copies:
        require_plain(folder, edit.before.files)
        cut = artifacts[folder].cut
        refuse_secrets_in_patch(str(edit.key), folder, cut.paths(added) if cut else added)


def _on_pinned_version(session: ScopeSession, pin: Pin, edit: Edited) -> Content:
    """Return the pinned version with the user's edits, which may have been made on an earlier one."""
    if edit.before.hash == pin.installed_hash:
        return edit.after
    merged, conflicts, _ = merge(edit.before, edit.after, session.store.installed(edit.key, pin))
    if conflicts:
        raise moved_since_edit(session.scope, str(edit.key), f"the two conflict in {some(conflicts)}")
    return merged


def _merge_folders(scope: Scope, package: Package) -> dict[PinKey, Path]:
    folders = {key: merge_folder(scope, key, pin) for key, pin in package.pins.items()}
    return {key: folder for key, folder in folders.items() if folder.is_dir()}


def _left_out_hints(folder: Path, written: Collection[str]) -> list[str]:
    left_out = editor_files((path for path, _ in walk(folder)), written)
    return [f"an editor's files in {fs.pretty(folder)} stay out of the patch: {some(left_out)}"] if left_out else []


def _no_merge(scope: Scope, name: str) -> SkillpmError:
    hint = f"{scope.command('update', name)} starts one where it is needed"
    return SkillpmError(f"no merge of {name} is under way", hint, kind=ErrorKind.NOT_FOUND)


def _read_merge(folder: Path, base: Content) -> Content:
    require_plain(folder, base.files)
    content = only_edits(read_folder(folder), base)
    marked = [path for path, file in content.files.items() if _MARKERS.search(file.read())]
    if marked:
        raise SkillpmError(
            f"{some(marked)} in {fs.pretty(folder)} still has conflict markers",
            "keep the lines that you want, delete the markers, and run the command again",
            kind=ErrorKind.CONFLICT,
        )
    return content


def require_plain(folder: Path, written: Collection[str]) -> None:
    """Raise if the user has put a link or a device in a copy."""
    links = [path for path, entry in walk(folder) if not entry.is_file(follow_symlinks=False)]
    fetched = fetched_packages(links, written)
    for path in links:
        if path not in fetched and not editor_files([path], ()):
            message = f"{path} in {fs.pretty(folder)} is a link or a device, and only plain files can be kept as edits"
            raise SkillpmError(message, "put a plain file in its place", kind=ErrorKind.REFUSED)
