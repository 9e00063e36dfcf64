"""Waiting for a change to the manifest, the lock, a patch or a local source."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from skillpm.content.files import is_litter
from skillpm.project.layers import read_state
from skillpm.project.scope import PATCHES, Scope
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.errors import SkillpmError


def changes(scope: Scope) -> Iterator[None]:
    """Yield once at the start, and then after each change, for ever."""
    while True:
        places = _places(scope)
        with suppress(FileNotFoundError):  # a folder went just as the watch began
            for _ in _watch(scope, places):
                yield
                if _places(scope) != places:
                    break


def _watch(scope: Scope, places: set[Path]) -> Iterator[None]:
    """Yield at the start and after each change, until a watched folder is replaced, since its watch goes with it."""
    # On Windows and macOS, the user's manifest is in the same folder as the state.
    beside_the_state = {place for place in places if fs.is_inside(place.parent, scope.state)}

    def matters(change: object, name: str) -> bool:
        path = Path(name)
        if is_litter(path.as_posix()):
            return False
        if fs.is_inside(path, scope.state):
            return any(fs.is_inside(path, place) for place in beside_the_state)
        return any(fs.is_inside(path, place) for place in places)

    folders = _folders(places)
    batches = watchfiles.watch(
        *folders, watch_filter=matters, rust_timeout=200, yield_on_timeout=True, ignore_permission_denied=True
    )
    for index, batch in enumerate(batches):
        # A new folder may get the inode of the one that was just deleted.
        deleted = {Path(name) for change, name in batch if change is watchfiles.Change.deleted}
        if not deleted.isdisjoint(folders) or _folders(places) != folders:
            return
        # The first, empty batch says that the watch is in place, so no edit falls between it and the sync.
        if batch or index == 0:
            yield


def _folders(places: set[Path]) -> dict[Path, int]:
    """Return the folders to watch, each with its inode. A file is watched through its folder, as editors replace it."""
    nearest = {next(folder for folder in (place, *place.parents) if folder.is_dir()) for place in places}
    return {folder: folder.stat().st_ino for folder in nearest}


def _places(scope: Scope) -> set[Path]:
    places = {fs.real(scope.manifest), fs.real(scope.lock), scope.base / PATCHES}
    with suppress(SkillpmError, OSError):
        paths = [own_work_path(entry.source, scope.base) for entry in read_state(scope).manifest.entries]
        places.update(filter(None, paths))
    return places
