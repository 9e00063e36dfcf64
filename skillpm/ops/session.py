"""The services that last for a run, and a scope's files as one command has read them."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.installer.ownership import own_files
from skillpm.model.source import Source
from skillpm.model.ui import UI
from skillpm.ops.run import Run
from skillpm.policy.trust import Trust
from skillpm.project.layers import State, read_state
from skillpm.project.scope import Scope
from skillpm.sources import cache
from skillpm.sources.base import Context
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.kinds import is_own_work
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.frozen import frozen_no_eq

_LATER_STAGES = (
    "yaml",
    "skillpm.installer.apply",
    "skillpm.installer.fetch",
    "skillpm.ops.confirm",
    "skillpm.ops.report.arrivals",
    "skillpm.ops.report.side_effects",
    "skillpm.policy.check",
)


@frozen_no_eq
class Session:
    run: Run
    fetcher: Fetcher
    trust: Trust

    @property
    def scope(self) -> Scope:
        return self.run.scope


@frozen_no_eq
class ScopeSession(Session):
    """A session in which the scope's own files have been read."""

    state: State
    store: ContentStore
    diagnostics: Diagnostics = field(default_factory=Diagnostics)

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.state)


@contextmanager
def open_session(run: Run, *, reading: bool = False) -> Iterator[Session]:
    """Open the services of a run.

    `reading` is for a command that installs nothing, so that no policy keeps it from an author's own files.
    """
    with open_fetcher(run, reading=reading) as fetcher:
        yield _session(run, fetcher)
    if run.pool is None:
        cache.trim()  # only now, since content is read from the cache as it is needed


@contextmanager
def open_scope(run: Run, layer: str | None = None) -> Iterator[ScopeSession]:
    """Open a session on the scope's files, or on one layer of them."""
    with open_session(run) as session:
        state = read_state(run.scope)
        yield in_scope(session, state.only(layer) if layer else state)


@contextmanager
def offline_session(run: Run) -> Iterator[Session]:
    """Open a session that asks nothing, agrees to nothing, contacts nothing and leaves the cache as it is."""
    quiet = replace(run, ui=UI(), offline=True, dry_run=True, yes=False)
    with open_fetcher(quiet) as fetcher:
        yield _session(quiet, fetcher)


def open_fetcher(run: Run, *, reading: bool = False) -> Fetcher:
    def permit(source: Source) -> None:
        if not (reading and is_own_work(source)):
            run.policies.check_source(source)

    context = Context(
        run.scope.base,
        run.ui,
        run.offline,
        lambda: own_files(run.scope),
        run.scope.kind == "project",
        permit=permit,
        source_policies=lambda: run.policies.on_sources,
        preload=_LATER_STAGES,
    )
    is_shared = run.pool is not None and run.pool.is_offline == run.offline
    return Fetcher(context, run.pool if is_shared else None)


def in_scope(session: Session, state: State | None = None) -> ScopeSession:
    """Return the session with the scope's files, as given or as they are now."""
    state = state or read_state(session.scope)

    def admit(name: str, source: Source, set_name: str | None = None) -> None:
        session.trust.admit(name, source, set_name, is_locked=name in state.lock.packages)

    places = functools.cache(lambda: _places_by_name(state))
    store = ContentStore(state, session.fetcher, admit, lambda name: places().get(name, ()))
    return ScopeSession(session.run, session.fetcher, session.trust, state, store)


def _places_by_name(state: State) -> dict[str, list[Path]]:
    """Return the places that may hold a copy, by the name of its folder."""
    places: dict[str, list[Path]] = {}
    for path in dict.fromkeys([*Placement(state).places(state.lock.packages.values()), *state.receipts]):
        places.setdefault(path.name, []).append(path)
    return places


def _session(run: Run, fetcher: Fetcher) -> Session:
    return Session(run, fetcher, Trust(run.scope, run.ui, run.trigger, yes=run.yes, dry_run=run.dry_run))
