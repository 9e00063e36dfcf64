"""What some systems lack. A helper that needs one of these skips the test where it is missing, and says so."""

import ctypes
import importlib.util
import os
import shutil
import signal
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

WINDOWS = os.name == "nt"


def _can(make):
    """Whether `make(path)` leaves something at that path."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            make(Path(folder, "probe"))
        except OSError:
            return False
        return bool(os.listdir(folder))


def make_junction(path, target):
    import _winapi

    _winapi.CreateJunction(str(target), str(path))


def _probe_junction(path):
    make_junction(path, Path(__file__).parent)
    if not path.lstat().st_reparse_tag:
        path.rmdir()


def _tells_case_apart(path):
    path.touch()
    if path.with_name(path.name.upper()).exists():
        path.unlink()


def _is_wine():
    return WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")


_PROBES = {
    "git": lambda: shutil.which("git"),
    # On Windows, `bash` may be the door to another machine (WSL).
    "a POSIX shell": lambda: not WINDOWS,
    "cmd.exe": lambda: WINDOWS,
    "links": lambda: _can(lambda path: path.symlink_to("nowhere")),
    "junctions": lambda: WINDOWS and _can(_probe_junction),
    "file modes": lambda: not WINDOWS,
    "named pipes": lambda: hasattr(os, "mkfifo"),
    "names that Windows forbids": lambda: not WINDOWS,
    "the rules of Windows for names and open files": lambda: WINDOWS,
    "names that differ only in case": lambda: _can(_tells_case_apart),
    # Wine 8 accepts a certificate from an unknown authority, and refuses one for an IP address.
    "the system's check of certificates": lambda: not _is_wine(),
    # Wine 8 keeps a deleted folder for as long as a program watches it.
    "the deletion of a watched folder": lambda: not _is_wine(),
    "a user's folders where Linux has them": lambda: sys.platform == "linux",
    "a terminal": lambda: importlib.util.find_spec("termios"),
    "signals": lambda: hasattr(signal, "SIGHUP"),
    "fork": lambda: hasattr(os, "fork"),
    "root": lambda: hasattr(os, "geteuid") and os.geteuid() == 0,
}


@cache
def has(thing):
    return bool(_PROBES[thing]())


def need(thing):
    """Skip the running test if the thing is missing."""
    if not has(thing):
        pytest.skip(f"needs {thing}")


def needs(thing):
    """The same, as a marker."""
    return pytest.mark.skipif(not has(thing), reason=f"needs {thing}")
