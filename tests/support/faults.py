"""Runs one command many times, stopping it at each filesystem step in turn.

A program, so that it can fork a process with no threads: `python -m tests.support.faults PROJECT FAULT ATOMIC ARGS`.
It first runs the command to its end and prints the exit status, so that each fork finds the code loaded. Then it reads
step numbers on standard input, and answers each with the exit status, whether that step was reached, and whether
`exchange` was called.
"""

import contextlib
import errno
import gc
import io
import json
import os
import sys
import threading

from skillpm.cli.main import execute
from skillpm.util import fs
from tests.support.memo import reuse_constant_results

# Besides making a folder and opening a file to write it:
_NEED_SPACE = {"os.rename", "exchange"}
_STEPS = _NEED_SPACE | {"os.remove", "os.rmdir", "os.chmod", "os.symlink"}


def _is_step(fault, event, details):
    """Return whether the fault can strike here. To count another event would only repeat a run."""
    if event == "open":
        return bool(details[2] & (os.O_WRONLY | os.O_RDWR))
    if event == "os.mkdir":
        return not os.path.isdir(details[0])
    return event in (_STEPS if fault == "kill" else _NEED_SPACE)


def _child(fault, step, atomic, args, reached):
    count = 0

    def hook(event, details):
        nonlocal count
        if not _is_step(fault, event, details):
            return
        count += 1
        if count == step:
            os.write(reached, b"!")
            if fault == "kill":
                os._exit(137)
        if count == step or (count > step and fault == "full"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    exchange = fs.exchange

    def watched_exchange(one, other):
        os.write(reached, b"x")
        return atomic and (sys.audit("exchange") or exchange(one, other))

    fs.exchange = watched_exchange
    sys.addaudithook(hook)
    return _run(args)


def _run(args):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return execute(args)


def main():
    project, fault, atomic, *args = sys.argv[1:]
    reuse_constant_results()
    with contextlib.chdir(project):
        print(_run(args), flush=True)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
    gc.disable()  # a collection would make each child copy every page

    for line in sys.stdin:
        ours, theirs = os.pipe()
        if (pid := os.fork()) == 0:
            status = 99
            try:
                os.chdir(project)
                status = _child(fault, int(line), atomic == "True", args, theirs)
            except BaseException:
                sys.excepthook(*sys.exc_info())
                raise
            finally:
                os._exit(status)
        os.close(theirs)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        marks = os.read(ours, 4096)
        print(json.dumps([status, b"!" in marks, b"x" in marks]), flush=True)
        os.close(ours)


if __name__ == "__main__":
    main()
