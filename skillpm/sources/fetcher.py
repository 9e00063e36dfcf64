"""The way in to every source. Each is fetched once a run, and different ones side by side."""

import importlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

from skillpm.model.source import Revision, Selection, Source, SourceRules
from skillpm.sources.base import Context, Resolver, Snapshot
from skillpm.sources.git.process import stop_all
from skillpm.sources.kinds import is_own_work, resolver_type
from skillpm.sources.verified_revisions import VerifiedRevisions
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once
from skillpm.util.regex import compile_while

T = TypeVar("T")
_AT_ONCE = 8


class Fetcher:
    def __init__(self, context: Context, pool: "Fetcher | None" = None) -> None:
        """Create a fetcher. A `pool` outlasts it, and fetches from other hosts for it."""
        self.verified_revisions = VerifiedRevisions()
        self.is_offline = context.offline
        self.preload = context.preload
        self._context = context
        self._pool = pool
        self._by_policies: dict[tuple[SourceRules, ...], Fetcher] = {}
        self._with_credentials: dict[Source, Source] = {}
        self._resolvers: Once[Resolver] = Once()
        self._snapshots: Once[Snapshot] = Once()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._context.stack.close()
        self.verified_revisions.save()

    @property
    def source_policies(self) -> tuple[SourceRules, ...]:
        return self._context.source_policies()

    def introduce(self, source: Source) -> None:
        """Remember a credential that came with one mention of a source, for every other mention in this run."""
        if source.private_url:
            self._with_credentials[source] = source

    def resolver(self, source: Source) -> Resolver:
        def make() -> Resolver:
            self._context.permit(source)
            return resolver_type(source)(self._with_credentials.get(source, source), self._context)

        self.introduce(source)
        if self._pool and source.has_host:
            return self._pool.shared_with(self._context).resolver(self._with_credentials.get(source, source))
        return self._resolvers.get(source, make)

    def open(self, source: Source, select: Selection, revision: Revision | None = None) -> Snapshot:
        """Open the source at a revision, or else as it is now."""
        if self._pool and source.has_host:
            self.resolver(source)
            return self._pool.shared_with(self._context).open(source, select, revision)
        if select.skill and not select.version:
            select = select._replace(skill=None)  # only a range can come to another state for each skill
        return self._snapshots.get((source, select, revision), lambda: self._open(source, select, revision))

    def shared_with(self, context: Context) -> "Fetcher":
        """Return the pool's fetcher for a project. Only projects under the same policies share what was fetched."""
        bound = replace(self._context, permit=context.permit, source_policies=context.source_policies)
        return self._by_policies.setdefault(context.source_policies(), Fetcher(bound))

    def require_in_history(self, source: Source, revision: Revision, ref: str | None) -> None:
        """Refuse a revision that a host serves under this address, and that is not the source's own."""
        policies = self.source_policies
        if policies and not self.resolver(source).owns(revision, ref):
            raise SkillpmError(
                f"the policy in {policies[0].file} does not allow {revision.id}, "
                f"which no branch or tag of {source.label} has in its history",
                "it may be a fork's commit, or the history was rewritten; pin a commit of one of its branches or tags",
                kind=ErrorKind.POLICY,
            )

    def _open(self, source: Source, select: Selection, revision: Revision | None) -> Snapshot:
        snapshot = self.resolver(source).open(select, revision)
        # An earlier revision is also opened just to compare. The store judges one that is to be installed.
        if revision is None:
            self.require_in_history(source, snapshot.revision, snapshot.select.ref)
        return snapshot


def for_each_source(
    items: Iterable[tuple[Source, T]], job: Callable[[list[T]], None], preload: Sequence[str] = ()
) -> None:
    """Call `job` once with the items of each source, remote sources side by side. A job keeps its expected errors.

    `preload` names modules that will be needed afterwards, to import while the network is being waited for.
    """
    groups: dict[Source, list[T]] = {}
    for source, item in items:
        groups.setdefault(source, []).append(item)
    _side_by_side({source: partial(job, group) for source, group in groups.items()}, preload)


def _side_by_side(jobs: Mapping[Source, Callable[[], None]], preload: Sequence[str]) -> None:
    queue = [job for source, job in jobs.items() if not is_own_work(source)]
    failures: list[BaseException] = []
    # Daemon threads, because a pool would make Ctrl-C wait for a slow server.
    threads = [threading.Thread(target=_work, args=(queue, failures), daemon=True) for _ in queue[:_AT_ONCE]]
    try:
        for thread in threads:
            thread.start()
        for source, job in jobs.items():
            if is_own_work(source):
                job()
        for thread in threads:
            _wait(thread, preload)
    except BaseException as error:
        failures.append(error)
        stop_all(threads)
        raise
    if failures:
        raise failures[0]


def _work(queue: list[Callable[[], None]], failures: list[BaseException]) -> None:
    while not failures:
        try:
            job = queue.pop(0)
        except IndexError:
            return
        try:
            job()
        except BaseException as error:  # noqa: BLE001 - raised again in the main thread
            failures.append(error)


def _wait(thread: threading.Thread, preload: Sequence[str]) -> None:
    thread.join(0.03)  # by then its request is under way
    if thread.is_alive():
        for module in preload:
            importlib.import_module(module)
        compile_while(thread.is_alive)
    while thread.is_alive():
        thread.join(0.1)  # a wait with no timeout would not notice every interrupt
