"""Reads a person's edits to installed copies, as edits to the trees that the copies were cut from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.content.as_written import keep_endings, match_endings, only_edits, with_lost_modes, without_editor_files
from skillpm.content.files import Content, File, folders_of
from skillpm.content.plugin.cut import artifact_content
from skillpm.installer.copies import Copy, CopyState, Shape
from skillpm.installer.scan import open_disk
from skillpm.model.names import PinKey
from skillpm.model.package import Package, Pin
from skillpm.project.layers import State
from skillpm.project.receipts import Receipt, receipt_for
from skillpm.project.scope import Scope
from skillpm.sources import cache
from skillpm.sources.store import ContentStore
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.paths import join

_Changes = Mapping[str, File | None]
"""By its path in the tree, what each file that differs has become. None is a deletion."""


class Edited(NamedTuple):
    """A tree before and after a person's edits."""

    key: PinKey
    before: Content
    after: Content
    copies: Mapping[Path, str]
    """Each copy that has some of these edits, with its hash."""


def edits_of(state: State, placement: Placement, store: ContentStore, package: Package) -> list[Edited]:
    """Return each different edit of a locked package, with the version that it was made from."""
    disk = open_disk(state)
    by_key: dict[PinKey, list[tuple[Copy, Content]]] = {}
    for copy in disk.survey(placement.wanted([package])):
        content = disk.content(copy.path)
        if copy.artifact and content and _is_edited(copy):
            by_key.setdefault(copy.artifact.key, []).append((copy, content))
    edits = []
    for key, copies in by_key.items():
        read = _edits_to_parts if package.pins[key].layout else _edits_to_wholes
        edits += read(state.scope, store, key, package.pins[key], copies)
    return edits


def moved_since_edit(scope: Scope, name: str, cause: str) -> SkillpmError:
    return SkillpmError(
        f"{name} has moved to another version since you edited it, and {cause}",
        f"{scope.command('sync', '--force')} installs that version, and keeps a backup of your edits",
        kind=ErrorKind.CONFLICT,
    )


def _is_edited(copy: Copy) -> bool:
    if copy.found is None or copy.found.shape not in (Shape.FOLDER, Shape.CLONE):
        return False
    return copy.state is not CopyState.OK and copy.found.files != copy.receipt


def _edits_to_wholes(
    scope: Scope, store: ContentStore, key: PinKey, pin: Pin, copies: Sequence[tuple[Copy, Content]]
) -> list[Edited]:
    """Read copies that each have the whole tree. Those that are alike are one edit."""
    edits: dict[object, Edited] = {}
    for copy, content in copies:
        before = _made_from(scope, store, key, pin, copy.receipt)
        after = only_edits(content, before)
        edit = edits.get((after.hash, after.executable)) or Edited(key, before, after, {})
        edits[after.hash, after.executable] = edit._replace(copies={**edit.copies, copy.path: content.hash})
    return list(edits.values())


def _made_from(scope: Scope, store: ContentStore, key: PinKey, pin: Pin, receipt: Receipt | None) -> Content:
    if receipt is None or receipt.hash == pin.installed_hash:
        return store.installed(key, pin)
    older = cache.recall(receipt.hash) or store.on_disk(key.name, receipt.hash)
    if older is None:
        raise moved_since_edit(scope, key.name, "the version that you edited is no longer cached")
    return older.with_modes(receipt.executable)


def _edits_to_parts(
    scope: Scope, store: ContentStore, key: PinKey, pin: Pin, copies: Sequence[tuple[Copy, Content]]
) -> list[Edited]:
    """Read copies that were cut from the tree. Edits to different files are one, unless two disagree on a file."""
    tree = store.installed(key, pin)
    each = []
    joined: dict[str, File | None] = {}
    agree = True
    for copy, content in copies:
        changes = dict(_changes_in(scope, copy, content, tree))
        each.append(_edited(key, tree, changes, {copy.path: content.hash}))
        agree = agree and all(_state_of(joined.get(path, file)) == _state_of(file) for path, file in changes.items())
        joined.update(changes)
    if not agree:
        return each
    return [_edited(key, tree, joined, {copy.path: content.hash for copy, content in copies})]


def _changes_in(scope: Scope, copy: Copy, content: Content, tree: Content) -> Iterator[tuple[str, File | None]]:
    assert copy.artifact
    pinned = artifact_content(copy.artifact, tree)
    written = copy.receipt or receipt_for(pinned)
    content = keep_endings(without_editor_files(content, written.digests), pinned)
    content = match_endings(content, written.digests)
    content = with_lost_modes(content, written.executable)
    moved_since = []
    gone_folders = folders_of(written.digests) - folders_of(pinned.files)
    for path in sorted({*content.files, *written.digests}):
        was = (written.digests[path], path in written.executable) if path in written.digests else None
        now, upstream = content.files.get(path), _state_of(pinned.files.get(path))
        if _state_of(now) == was:
            continue
        is_orphan = now is not None and not gone_folders.isdisjoint(folders_of([path]))
        if is_orphan or upstream not in (was, _state_of(now)):
            moved_since.append(path)
        yield join(copy.artifact.folder, path), now
    if moved_since:
        raise moved_since_edit(scope, copy.name, f"both changed {some(moved_since)}")


def _state_of(file: File | None) -> tuple[str, bool] | None:
    return (file.digest, file.executable) if file else None


def _edited(key: PinKey, tree: Content, changes: _Changes, copies: Mapping[Path, str]) -> Edited:
    after = Content({path: file for path, file in {**tree.files, **changes}.items() if file})
    return Edited(key, tree, after, copies)
