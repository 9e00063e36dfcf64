"""Runs a function on many items in worker processes, for work that keeps a core busy."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from skillpm.util.errors import SkillpmError

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_workers(function: Callable[[Item], Result], items: Sequence[Item], most: int) -> list[Result]:
    """Return each item's result in order, from a worker for each core, up to `most`. With one, no process is started.

    After an error or Ctrl-C, the items that are under way are finished and the others are dropped.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, most)
    if workers < 2:
        return list(map(function, items))
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    except (OSError, NotImplementedError):  # a sandbox may have no semaphores
        return list(map(function, items))
    try:
        with _interrupts_blocked():
            results = pool.map(function, items)
        return list(results)
    except BrokenProcessPool:
        raise SkillpmError("a worker process was killed", "check free memory, then run the command again") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Delay Ctrl-C. A worker inherits this, and so prints no traceback if one comes while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end this worker if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
