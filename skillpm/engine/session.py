"""What the stages work with: the scope as it was read, the request, and the services that last for a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from skillpm.engine.personal import displaced, joined_manifest, taken_by, with_disabled_renamed
from skillpm.engine.placement import Placement
from skillpm.engine.request import Request
from skillpm.engine.run import Run
from skillpm.engine.state import State, own_files, read_state
from skillpm.engine.store import ContentStore
from skillpm.engine.trust import Trust
from skillpm.resolvers import cache
from skillpm.resolvers.base import Context
from skillpm.resolvers.fetcher import Fetcher
from skillpm.resolvers.kinds import is_editable
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope
from skillpm.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class Session:
    run: Run
    fetcher: Fetcher
    trust: Trust

    @property
    def scope(self) -> Scope:
        return self.run.scope


@dataclass(frozen=True, eq=False, repr=False)
class ScopeSession(Session):
    """A session in which the scope's own files have been read."""

    state: State
    store: ContentStore

    def admit(self, name: str, source: Source) -> None:
        self.trust.admit(name, source, is_locked=name in self.state.lock.skills)


@dataclass(frozen=True, eq=False, repr=False)
class Job(ScopeSession):
    request: Request
    below: "Job | None" = None
    """For the personal layer, the team's."""
    whole: "Job | None" = None
    """For either layer, the job of both."""

    @cached_property
    def manifest(self) -> Manifest:
        """As it will be."""
        if self.layers:
            team, personal = self.layers
            taken = taken_by(team.manifest, team.state.lock.skills)
            without = displaced(personal.manifest, personal.state.lock, taken)
            return joined_manifest(team.manifest, personal.manifest, personal.state.lock, without)
        if self.request.manifest is None and self.below is None:
            return self.state.manifest
        data = self.state.manifest_data if self.request.manifest is None else self.request.manifest
        return self.state.read(data, self.below.manifest if self.below else None)

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.scope, self.manifest, self.manifest.disabled if self.layers else ())

    @cached_property
    def layers(self) -> "tuple[Job, Job] | None":
        """The team's part of the job and the personal one, if there are personal choices."""
        if not self.state.personal_data and self.request.personal is None:
            return None
        for_team, for_person = self.request.by_layer()
        if self.request.renamed:
            text = self.state.personal.manifest_data if for_person.manifest is None else for_person.manifest
            for_person = replace(for_person, manifest=with_disabled_renamed(text, self.request.renamed))
        team = self._layer(self.state.team, for_team, None)
        return team, self._layer(self.state.personal, for_person, team)

    def is_disabled(self, name: str, pin: Pin | None = None) -> bool:
        """A layer's own placement knows nothing of that."""
        return (self.whole or self).placement.is_disabled(name, pin)

    def _layer(self, state: State, request: Request, below: "Job | None") -> "Job":
        run = replace(self.run, scope=state.scope)
        return replace(self, run=run, state=state, request=request, below=below, whole=self)


@contextmanager
def open_session(run: Run, *, reading: bool = False) -> Iterator[Session]:
    """`reading` is for a command that installs nothing, so that no policy keeps it from an author's own files."""
    with open_fetcher(run, reading=reading) as fetcher:
        yield Session(run, fetcher, Trust(run))
    if run.pool is None:
        cache.trim()  # only now, since content is read from the cache as it is needed


def open_fetcher(run: Run, *, reading: bool = False) -> Fetcher:
    def permit(source: Source) -> None:
        if not (reading and is_editable(source)):
            run.check_source(source)

    context = Context(
        run.scope.base,
        run.ui,
        run.offline,
        lambda: own_files(run.scope),
        run.scope.kind == "project",
        permit=permit,
        source_policies=lambda: run.source_policies,
    )
    is_shared = run.pool is not None and run.pool.is_offline == run.offline
    return Fetcher(context, run.pool if is_shared else None)


def in_scope(session: Session, state: State | None = None) -> ScopeSession:
    state = state or read_state(session.scope)
    store = ContentStore(state, session.fetcher, session.trust)
    return ScopeSession(session.run, session.fetcher, session.trust, state, store)


def start_job(session: ScopeSession, request: Request) -> Job:
    return Job(session.run, session.fetcher, session.trust, session.state, session.store, request)
