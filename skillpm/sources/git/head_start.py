"""Repositories whose first fetch is begun before the command is loaded, and which the command then takes over."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.model.source import Source
from skillpm.sources.git.process import stop_all
from skillpm.sources.git.repository import Repository
from skillpm.util.errors import SkillpmError
from skillpm.util.progress import Progress

_SECONDS_TO_START = 0.05


class _Begun(NamedTuple):
    repository: Repository
    thread: threading.Thread


class _Start(Progress):
    """Tells when git is about to run."""

    def __init__(self) -> None:
        self.reached = threading.Event()

    @contextmanager
    def activity(self, label: str) -> Iterator[Callable[[int], None]]:
        self.reached.set()
        yield lambda moved: None


_begun: dict[tuple[Source, Path | None], _Begun] = {}


def begin(source: Source, project: Path | None, refs: Collection[str | None]) -> None:
    """Fetch the trees at these refs in the background. The caller must know that the source may be contacted."""
    start = _Start()
    repository = Repository(source, start, offline=False, project=project)

    def work() -> None:
        with suppress(SkillpmError, OSError):  # the command meets it again
            repository.trees({repository.resolve(ref) for ref in refs})

    thread = threading.Thread(target=work, daemon=True)
    _begun[source, project] = _Begun(repository, thread)
    thread.start()
    start.reached.wait(_SECONDS_TO_START)  # imports would take the interpreter away from it


def take_over(source: Source, project: Path | None, progress: Progress) -> Repository | None:
    """Wait for the fetch from this source, and return the repository if the command can go on with it."""
    begun = _begun.get((source, project))
    if begun is None or source.private_url:
        return None
    with progress.activity(source.label):
        while begun.thread.is_alive():
            begun.thread.join(0.1)  # a wait with no timeout would not notice every interrupt
    del _begun[source, project]
    return begun.repository if begun.repository.remote.hand_over(progress) else None


def abandon() -> None:
    """End the fetches that no command has taken over."""
    if _begun:
        stop_all([begun.thread for begun in _begun.values()])
