"""`sync` and `update`: make the disk match the lock, before or after moving its pins."""

from collections.abc import Sequence

from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.request import Request
from skillpm.ops.transact import transact
from skillpm.resolvers.fetcher import Fetcher


def sync(run: Run, *, locked: bool = False) -> Report:
    def ask(state: State, fetcher: Fetcher) -> Request:
        if not run.automatic:
            state.require_manifest()
        return Request("sync", locked=locked)

    return transact(run, ask)


def update(run: Run, names: Sequence[str] = ()) -> Report:
    return transact(run, lambda state, fetcher: update_request(run, state, names))


def update_request(run: Run, state: State, names: Sequence[str]) -> Request:
    state.require_manifest()
    state.require_names(names)
    manifest = state.manifest
    moving = set(names or [*manifest.skills, *manifest.sets])
    sources = {name: pin.source for name, pin in state.lock.skills.items()} | dict(manifest.skills)
    sources |= {name: one.source for name, one in manifest.sets.items()}
    if run.offline and any(sources[name].kind != "local" for name in moving):
        raise SkillpmError(
            "could not check upstream: --offline forbids it", "run without --offline", kind=ErrorKind.UNREACHABLE
        )
    return Request(" ".join(["update", *names]), moving=moving, focus=names or None, review=True)
