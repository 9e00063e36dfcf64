"""`sync --watch`: sync again whenever the manifest, the lock, a patch or a local source changes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import watchfiles

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import read_state
from skillpm.errors import SkillpmError
from skillpm.ops.sync import sync
from skillpm.resolvers.fetcher import local_path
from skillpm.scope.scope import PATCHES, Scope
from skillpm.skill.content import is_litter


def watch(run: Run) -> Iterator[Report | SkillpmError | OSError]:
    """Goes on until interrupted. A mistake in a file that is being edited is reported, and the watch continues."""
    first = True
    while True:
        places = _places(run.scope)
        # A file is watched through its folder, since editors save by replacing it.
        folders = {next(one for one in (place, *place.parents) if one.is_dir()) for place in places}

        def matters(change: object, path: str, places: set[Path] = places) -> bool:
            own = fs.is_inside(Path(path), run.scope.state) or is_litter(Path(path).as_posix())
            return not own and any(fs.is_inside(Path(path), place) for place in places)

        # The first, empty batch says that the watch is in place, so no edit falls between it and the sync.
        batches = watchfiles.watch(
            *folders, watch_filter=matters, rust_timeout=200, yield_on_timeout=True, ignore_permission_denied=True
        )
        for index, changes in enumerate(batches):
            if index and not changes:
                continue
            try:
                yield sync(replace(run, automatic=None if first else "watch"))
            except (SkillpmError, OSError) as error:
                yield error
            first = False
            if _places(run.scope) != places:
                break


def _places(scope: Scope) -> set[Path]:
    places = {fs.real(scope.manifest), fs.real(scope.lock), scope.base / PATCHES}
    with suppress(SkillpmError, OSError):
        manifest = read_state(scope).manifest
        sources = [*manifest.skills.values(), *(one.source for one in manifest.sets.values())]
        places |= {local_path(scope.base, source) for source in sources if source.kind == "local"}
    return places
