"""A person's edits to any of a plugin's copies, as edits to its one tree."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.engine.session import ScopeSession
from skillpm.engine.values import Versions
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.scope.copies import Copy, Disk
from skillpm.scope.parts import content_for
from skillpm.scope.pin import Pin
from skillpm.scope.receipts import receipt_for
from skillpm.skill.as_written import with_lost_modes, without_editor_files
from skillpm.skill.content import Content, File, folders_of
from skillpm.skill.endings import keep_endings, match_endings
from skillpm.skill.tree import join

_Edits = Mapping[str, File | None]
"""By its path in the tree, what each file that differs has become. None is a deletion."""


def plugin_edits(session: ScopeSession, name: str, pin: Pin, disk: Disk, edited: Sequence[Copy]) -> list[Versions]:
    """Edits to different files are one. Where two copies disagree on a file, each is given by itself."""
    if not edited:
        return []
    tree = session.store.installed(name, pin)
    each = []
    joined: dict[str, File | None] = {}
    agree = True
    for copy in edited:
        content = disk.content(copy.path)
        assert content is not None
        edits = dict(_edits_in(session, copy, content, tree))
        each.append(_versions(name, tree, edits, {copy.path: content.hash}))
        agree = agree and all(_state_of(joined.get(path, file)) == _state_of(file) for path, file in edits.items())
        joined.update(edits)
    if not agree:
        return each
    seen = {path: hash for versions in each for path, hash in versions.seen.items()}
    return [_versions(name, tree, joined, seen)]


def _edits_in(session: ScopeSession, copy: Copy, content: Content, tree: Content) -> Iterator[tuple[str, File | None]]:
    assert copy.pin and copy.pin.part
    member = copy.pin.part.member
    pinned = content_for(copy.pin, tree)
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
        yield join(member.path if member else ".", path), now
    if moved_since:
        raise SkillpmError(
            f"{copy.name} has moved to another version since you edited it, and both changed {some(moved_since)}",
            f"{session.scope.command('sync', '--force')} installs that version, and keeps a backup of your edits",
            kind=ErrorKind.CONFLICT,
        )


def _state_of(file: File | None) -> tuple[str, bool] | None:
    return (file.digest, file.executable) if file else None


def _versions(name: str, tree: Content, edits: _Edits, seen: Mapping[Path, str]) -> Versions:
    edited = Content({path: file for path, file in {**tree.files, **edits}.items() if file})
    return Versions(name, tree, edited, next(iter(seen)), seen=seen, is_plugin=True)
