"""Filesystem steps that must be atomic or portable."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from skillpm.errors import ErrorKind, SkillpmError

CHUNK = 1 << 18


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def expand_user(path: str | Path) -> Path:
    """A path that a person gave, with its `~` filled in."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        hint = "check the name after ~, or write ./~NAME for a folder that is called so"
        raise SkillpmError(f"{path} starts with the home of an unknown user", hint, kind=ErrorKind.INVALID) from None


def is_real(path: Path) -> bool:
    """Whether no link lies on the way to `path`."""
    return real(path) == path


def is_inside(path: Path, folder: Path) -> bool:
    """Whether `path` is `folder` or below it, by name alone."""
    inner, outer = os.path.normcase(path), os.path.normcase(folder).rstrip(os.sep)
    return inner == outer or inner.startswith(outer + os.sep)


def pretty(path: Path) -> str:
    """A path as a person would type it here."""
    with suppress(OSError):
        if is_inside(path, here := Path.cwd()) and here not in (Path.home(), here.parent):
            return path.relative_to(here).as_posix()
    if is_inside(path, Path.home()):
        return Path("~", path.relative_to(Path.home())).as_posix()
    return str(path)


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def decode(data: bytes, label: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SkillpmError(f"{label} is not UTF-8 text", "save it as UTF-8", kind=ErrorKind.INVALID) from None


def write_atomic(path: Path, data: bytes | Iterable[bytes], *, shared: bool = False, durable: bool = False) -> None:
    """Replace `path` itself (a link there is not followed), keeping its mode.

    `shared` is for places that several processes write with no lock. Elsewhere the temporary name is fixed, so
    that the next run clears what a killed one left.
    """
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex() if shared else 'skillpm'}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not shared:
        temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            if stat.S_ISREG(mode := path.lstat().st_mode):
                temporary.chmod(stat.S_IMODE(mode))
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def remove(path: Path) -> None:
    """Delete whatever is at `path`, following no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        # Read-only folders stop a delete on POSIX, and read-only files (git's packs) on Windows.
        path.chmod(0o700)
        for parent, folders, files in os.walk(path):
            for name in folders + (files if os.name == "nt" else []):
                if not os.path.islink(inner := os.path.join(parent, name)):
                    os.chmod(inner, 0o700)
        shutil.rmtree(path)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def can_rename(one: Path, other: Path) -> bool:
    """Whether a rename can cross from one existing folder to the other."""
    if one.stat().st_dev != other.stat().st_dev:
        return False
    try:
        # Bind mounts share a device. Linux refuses a rename between them before it looks for the file.
        os.rename(one / ".skillpm-absent", other / ".skillpm-absent")
    except OSError as error:
        return error.errno != errno.EXDEV
    return True


@cache
def _swap_call() -> Callable[[bytes, bytes], int] | None:
    """The system's atomic exchange, as a function that returns an errno."""
    if os.name == "nt":
        return None
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    here, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if sys.platform == "linux" and hasattr(libc, "renameat2"):
        return lambda one, other: libc.renameat2(here, one, here, other, swap) and ctypes.get_errno()
    if hasattr(libc, "renamex_np"):
        return lambda one, other: libc.renamex_np(one, other, swap) and ctypes.get_errno()
    return None


def exchange(one: Path, other: Path) -> bool:
    """Swap two paths in one step. False, with nothing done, where the system cannot."""
    call = _swap_call()
    code = call(os.fsencode(one), os.fsencode(other)) if call else errno.ENOSYS
    if code in (errno.ENOSYS, errno.EINVAL, errno.ENOTSUP, errno.EPERM):
        return False
    if code:
        raise OSError(code, os.strerror(code), str(other))
    return True


@contextmanager
def umask(mask: int) -> Iterator[None]:
    old = os.umask(mask)
    try:
        yield
    finally:
        os.umask(old)


@contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a lock that the system drops when the process dies."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=2, poll_interval=0.01)
    except Timeout:
        waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
