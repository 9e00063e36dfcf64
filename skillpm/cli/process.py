"""What the process needs around a command: its signals and its standard streams."""

import _thread
import gc
import io
import os
import signal
import sys
import threading
from typing import TextIO


def prepare() -> None:
    # Nearly every object lives until the end, so looking for garbage often, or on the way out, only costs time.
    gc.set_threshold(100_000)
    _treat_signals_as_interrupts()
    sys.unraisablehook = _repeat_lost_interrupt
    _prepare_streams()


def wind_up() -> None:
    _drop_unwritable_output()
    gc.freeze()


def _treat_signals_as_interrupts() -> None:
    """Each git runs in a session of its own, and would outlive a skillpm that died of these."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that arrives during a finalizer, and every import runs one."""
    if not isinstance(lost.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return
    # A moment later, or it would be raised in this hook and be dropped again.
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.daemon = True
    timer.start()


def _prepare_streams() -> None:
    # In this order, since each stand-in takes the lowest free descriptor, which no other file may then get.
    sys.stdin = sys.stdin or _stand_in("r")
    sys.stdout = sys.stdout or _stand_in("w")
    sys.stderr = sys.stderr or _stand_in("w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # For a pipe or a file, Windows would choose a legacy code page, and turn each LF into CRLF.
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            encoding = stream.encoding if is_chosen else "utf-8"
            newline = None if stream.isatty() else "\n"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline=newline)


def _stand_in(mode: str) -> TextIO:
    """Takes the place of a closed stream: reading it gives nothing, and writing to it fails."""
    descriptor = os.open(os.devnull, os.O_RDONLY)
    os.set_inheritable(descriptor, True)
    return io.TextIOWrapper(open(descriptor, f"{mode}b", closefd=False), encoding="utf-8")


def _drop_unwritable_output() -> None:
    """Python would try it again on the way out, then complain and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
