"""`patch`: record a person's edits to an installed skill, finish a conflicted merge of them, or drop them."""

import re
from pathlib import Path

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State, require_untracked, target_folders
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.patching import merge_folder
from skillpm.ops.request import Request
from skillpm.ops.supply import Supply
from skillpm.ops.transact import transact
from skillpm.resolvers import cache
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.lock import Lock, Pin, parse_lock
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.receipts import Receipt
from skillpm.skill.content import HAS_MODES, Content, read_folder, walk
from skillpm.skill.endings import match_endings
from skillpm.skill.patch import make_patch

_MARKERS = re.compile(rb"^(<{7} yours|>{7} upstream)\r?$", re.MULTILINE)


def record(run: Run, name: str) -> Report:
    def ask(state: State, fetcher: Fetcher) -> Request:
        pin, supply = _pin(state, name), Supply(run, state, fetcher)
        copies = edited_copies(supply, name)
        if not copies:
            return Request(f"patch {name}", focus=[name], hints=[f"{name} has no edits that are not recorded"])
        if len(copies) > 1:
            raise SkillpmError(
                f"{name} has different edits in {' and '.join(fs.pretty(path) for path, _, _ in copies)}",
                f"`skillpm diff{run.scope.flag} --local {name}` shows them; make them alike, or delete all but one",
                kind=ErrorKind.CHOICE,
            )
        path, origin, yours = copies[0]
        _require_plain(path)
        if origin.hash != pin.result:
            from skillpm.resolvers.git.merge import merge

            yours, conflicts = merge(origin, yours, supply.installed(name, pin))
            if conflicts:
                raise SkillpmError(
                    f"{name} was pinned anew since you edited it, and the two conflict in {some(conflicts)}",
                    f"`skillpm sync{run.scope.flag} --force` installs the pin and keeps your version, to edit it from",
                    kind=ErrorKind.CONFLICT,
                )
        return request_patch(state, name, make_patch(supply.base(name, pin), yours), adopted=True)

    return transact(run, ask)


def drop(run: Run, name: str) -> Report:
    def ask(state: State, fetcher: Fetcher) -> Request:
        if not _pin(state, name).patch and name not in state.manifest.patches and state.finished != f"patch {name}":
            raise SkillpmError(
                f"{name} has no patch of this scope's own", "`skillpm list` marks those", kind=ErrorKind.NOT_FOUND
            )
        return request_patch(state, name, "")

    return transact(run, ask)


def resolved(run: Run, name: str) -> Report:
    folders: list[Path] = []

    def ask(state: State, fetcher: Fetcher) -> Request:
        require_untracked(run.scope)
        folders.append(folder := merge_folder(run.scope, name, _pin(state, name)))
        record = run.scope.own("merge", f"{folder.name}.lock")
        if not folder.is_dir() or not (pin := parse_lock(fs.read_bytes(record), str(record)).skills.get("merge")):
            hint = f"`skillpm update{run.scope.flag} {name}` starts one where it is needed"
            raise SkillpmError(f"no merge of {name} is under way", hint, kind=ErrorKind.NOT_FOUND)
        _require_plain(folder)
        yours = read_folder(folder)
        if marked := [path for path, file in yours.files.items() if _MARKERS.search(file.read())]:
            hint = "keep the lines that you want, delete the markers, and run the command again"
            raise SkillpmError(
                f"{some(marked)} in {fs.pretty(folder)} still has conflict markers", hint, kind=ErrorKind.CONFLICT
            )
        patch = make_patch(Supply(run, state, fetcher).base(name, pin), yours)
        return request_patch(state, name, patch, seed=Lock({name: pin}))

    report = transact(run, ask)
    if report.applied:
        fs.remove(folders[-1])
    return report


def request_patch(state: State, name: str, patch: str, *, adopted: bool = False, seed: Lock | None = None) -> Request:
    editor = ManifestEditor(state.manifest_data)
    if patch:
        editor.extend("patches", [name])
    else:
        editor.drop("patches", name)
    file = fs.pretty(state.scope.patch_file(name).parent)
    return Request(
        f"patch {name}",
        editor.finish(),
        seed=seed or Lock(),
        patches={name: patch.encode()} if patch else {},
        adopted=[name] if adopted else [],
        focus=[name],
        all_or_nothing=True,
        hints=[f"commit {file} with the manifest and the lock"] if patch and state.scope.kind == "project" else [],
    )


def edited_copies(supply: Supply, name: str) -> list[tuple[Path, Content, Content]]:
    """Each different edit of a skill: its folder, what it was made from, and what is there now."""
    state, pin = supply.state, supply.state.lock.skills[name]
    wanted = {folder / name: pin for folder in target_folders(state.scope, state.manifest)}
    disk = state.disk({name: pin})
    found, receipts = disk.only(wanted)
    copies: dict[object, tuple[Path, Content, Content]] = {}
    for path in wanted:
        there, receipt, content = found.get(path), receipts.get(path), disk.content(path)
        if not (there and content) or there.kind != "folder" or there.files == receipt:
            continue
        if (there.files.hash, there.files.executable) == (pin.result, pin.executable):
            continue
        origin = _made_from(supply, name, pin, receipt)
        content = match_endings(content, origin.digests)
        content = content if HAS_MODES else content.with_modes(origin.executable)
        copies.setdefault((content.hash, content.executable), (path, origin, content))
    return list(copies.values())


def _made_from(supply: Supply, name: str, pin: Pin, receipt: Receipt | None) -> Content:
    if receipt is None or receipt.hash == pin.result:
        return supply.installed(name, pin)
    if older := cache.recall(receipt.hash) or supply.on_disk(name, receipt.hash):
        return older.with_modes(receipt.executable)
    raise SkillpmError(
        f"{name} was pinned anew since you edited it, and the version that you edited is no longer cached",
        f"`skillpm sync{supply.run.scope.flag} --force` installs the pin and keeps your version, to edit it from",
        kind=ErrorKind.CONFLICT,
    )


def _pin(state: State, name: str) -> Pin:
    state.require_names([name])
    if name not in state.lock.skills:
        raise SkillpmError(
            f"{name} is not a locked skill", f"run `skillpm sync{state.scope.flag}` first", kind=ErrorKind.DRIFT
        )
    return state.lock.skills[name]


def _require_plain(folder: Path) -> None:
    for path, entry in walk(folder):
        if not entry.is_file(follow_symlinks=False):
            message = f"{path} in {fs.pretty(folder)} is a link or a device, which a patch cannot hold"
            raise SkillpmError(message, "put a plain file in its place", kind=ErrorKind.REFUSED)
