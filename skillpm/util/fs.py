"""Filesystem steps that must be atomic or portable."""

import errno
import glob
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from skillpm.util.errors import ErrorKind, SkillpmError

T = TypeVar("T")

CHUNK = 1 << 18
WINDOWS = os.name == "nt"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2  # macOS calls it RENAME_SWAP
_JUNCTION = 0xA0000003
_UNLIMITED = "\\\\?\\"
_UNLIMITED_SHARE = _UNLIMITED + "UNC\\"
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)

Place = Path | str


def unlimited(path: Place) -> str:
    """Return the path in the form that Windows takes at any length.

    Otherwise it stops at 260 characters, by default.
    """
    if not WINDOWS:
        return os.fspath(path)
    whole = os.path.abspath(path)
    if whole.startswith((_UNLIMITED, "\\\\.\\")):
        return whole
    if whole.startswith("\\\\"):
        return _UNLIMITED_SHARE + whole.removeprefix("\\\\")
    return _UNLIMITED + whole


def as_typed(path: str) -> str:
    """Remove the prefix that `unlimited` adds."""
    if path.startswith(_UNLIMITED_SHARE):
        return "\\\\" + path.removeprefix(_UNLIMITED_SHARE)
    return path.removeprefix(_UNLIMITED)


def is_link(path: Place | os.DirEntry[str]) -> bool:
    """Return whether it is a symbolic link, or a junction: a link to a folder, which Windows lets any user make."""
    if isinstance(path, os.DirEntry) and not WINDOWS:
        return path.is_symlink()
    try:
        status = path.stat(follow_symlinks=False) if isinstance(path, os.DirEntry) else os.lstat(unlimited(path))
    except (OSError, ValueError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_folder(path: Path | os.DirEntry[str]) -> bool:
    """Return whether it is a folder itself, and not a link to one."""
    if isinstance(path, Path):
        return os.path.isdir(unlimited(path)) and not is_link(path)
    return path.is_dir(follow_symlinks=False) and not (WINDOWS and is_link(path))


def read_link(path: Place) -> str:
    return as_typed(os.readlink(unlimited(path)))


def walk(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Walk a folder as `os.walk` does, but list a link among the files. `os.walk` would enter a junction."""
    for parent, folders, files in os.walk(unlimited(folder)):
        links = [name for name in folders if is_link(os.path.join(parent, name))]
        folders[:] = [name for name in folders if name not in links]
        yield as_typed(parent), folders, files + links


def real(path: Path) -> Path:
    if _is_plain(path):
        return path
    try:
        return Path(os.path.realpath(path))
    except RecursionError:
        # Before Python 3.13, realpath calls itself for each link in a chain.
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path)) from None


def _is_plain(path: Path) -> bool:
    """Return whether the path is absolute, with no link and no `..`. Most are, and `realpath` is slow to say so."""
    if WINDOWS or path.root != "/" or ".." in path.parts:
        return False
    place = ""
    for part in path.parts[1:]:
        place += f"/{part}"
        try:
            if stat.S_ISLNK(os.lstat(place).st_mode):
                return False
        except OSError:
            break
    return True


def expand_user(path: str | Path) -> Path:
    """Return a path that a person gave, with its `~` filled in."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        hint = "check the name after ~, or write ./~NAME for a folder that is called so"
        raise SkillpmError(f"{path} starts with the home of an unknown user", hint, kind=ErrorKind.INVALID) from None


def expand_patterns(folder: Path, typed: Iterable[Path]) -> list[Path]:
    """Return paths that a person gave in `folder`, with `*` and `?` filled in, which no shell on Windows does."""
    paths = []
    for path in map(expand_user, typed):
        is_pattern = not {"*", "?"}.isdisjoint(str(path)) and not os.path.lexists(folder / path)
        matches = glob.glob(str(path), root_dir=folder) if is_pattern else []
        paths += sorted(map(Path, matches)) or [path]
    return paths


def is_real(path: Path) -> bool:
    """Return whether no link lies on the way to `path`."""
    return real(path) == path


def is_inside(path: Path, folder: str | Path) -> bool:
    """Return whether `path` is `folder` or below it, by name alone."""
    inner = os.path.normcase(path)
    outer = os.path.normcase(folder).rstrip(os.sep)
    return inner == outer or inner.startswith(outer + os.sep)


def pretty(path: Path) -> str:
    """Return a path as a person would type it here."""
    home = os.path.normpath(os.path.expanduser("~"))
    with suppress(OSError):  # the current folder may have been deleted
        here = os.getcwd()
        is_root = here == os.path.dirname(here)
        if is_inside(path, here) and os.path.normcase(here) != os.path.normcase(home) and not is_root:
            return _below(path, here) or "."
    if is_inside(path, home):
        return f"~/{_below(path, home)}".removesuffix("/")
    return str(path)


def _below(path: Path, folder: str) -> str:
    return str(path)[len(folder) :].lstrip(os.sep).replace(os.sep, "/")


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_again(path: Path, earlier: bytes | None) -> bytes | None:
    """Return a file's bytes. If they equal `earlier`, that is returned, so that they are not in memory twice."""
    if earlier:
        with suppress(OSError), path.open("rb") as file:
            if all(file.read(CHUNK) == earlier[start : start + CHUNK] for start in range(0, len(earlier) + 1, CHUNK)):
                return earlier
    return read_bytes(path)


def decode(data: bytes, label: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SkillpmError(f"{label} is not UTF-8 text", "save it as UTF-8", kind=ErrorKind.INVALID) from None


def is_utf8(text: str) -> bool:
    """Return whether the text can be encoded. A name or an argument that is not UTF-8 arrives with surrogates."""
    return as_utf8(text) == text


def as_utf8(text: str) -> str:
    """Return the text, with `?` for each character that cannot be encoded."""
    return text.encode(errors="replace").decode()


def can_write_in(folder: Path) -> bool:
    """Return whether a file can be made in this folder, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK)


def can_link_in(folder: Path) -> bool:
    """Return whether a symbolic link can be made in this folder, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    # It leads nowhere and its name is fixed, so no agent loads one that a killed run left, and the next run clears it.
    probe = nearest / ".skillpm-probe"
    try:
        with suppress(FileExistsError):
            probe.symlink_to(".skillpm-nothing", target_is_directory=True)
        probe.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def write_atomic(path: Path, data: bytes | Iterable[bytes], *, shared: bool = False, durable: bool = False) -> None:
    """Replace `path` itself (a link there is not followed), keeping its mode.

    `shared` is for places that several processes write with no lock. Elsewhere the temporary name is fixed, so
    that the next run clears what a killed one left.
    """
    chunks = [data] if isinstance(data, bytes) else data
    tag = os.urandom(6).hex() if shared else "skillpm"
    temporary = path.with_name(f".{path.name}.{tag}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not shared:
        temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode):
                temporary.chmod(stat.S_IMODE(mode))
        replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def replace(old: Path, new: Path) -> None:
    """Rename `old` over `new`.

    A failure names `new`, since `old` is a temporary file that means nothing to the user.
    """
    try:
        _patiently(lambda: os.replace(old, new))
    except OSError as error:
        error.filename, error.filename2 = str(new), None
        raise


def rename(old: Path, new: Path) -> None:
    _patiently(lambda: os.rename(old, new))


def unlink(path: Path) -> None:
    _patiently(lambda: Path(unlimited(path)).unlink(missing_ok=True))


def _patiently(step: Callable[[], None]) -> None:
    """Retry a move or a delete on Windows, where it fails while a virus scanner or an editor has the file open."""
    for pause in _PAUSES if WINDOWS else ():
        try:
            return step()
        except PermissionError:
            time.sleep(pause)
    return step()


def copy(old: Place, new: Place) -> None:
    """Copy a file, a link or a whole folder, following no link. `shutil.copytree` would enter a junction."""
    old, new = unlimited(old), unlimited(new)
    if is_folder(Path(old)):
        os.mkdir(new)
        for name in os.listdir(old):
            copy(os.path.join(old, name), os.path.join(new, name))
        shutil.copystat(old, new)
    elif sys.platform == "win32" and is_link(old) and not os.path.islink(old):
        import _winapi

        _winapi.CreateJunction(read_link(old), as_typed(new))
    else:
        shutil.copy2(old, new, follow_symlinks=False)


def remove(path: Path) -> None:
    """Delete whatever is at `path`, following no link."""
    if not is_folder(path):
        unlink(path)
        return
    try:
        shutil.rmtree(unlimited(path))
    except PermissionError:
        _make_deletable(path)
        _patiently(lambda: shutil.rmtree(unlimited(path)))


def _make_deletable(folder: Path) -> None:
    """Clear read-only modes, which stop a delete: a folder's on POSIX, and a file's (git's packs) on Windows."""
    folder.chmod(0o700)
    for parent, folders, files in walk(folder):
        names = folders + files if WINDOWS else folders
        for name in names:
            path = os.path.join(parent, name)
            if not is_link(path):
                os.chmod(unlimited(path), 0o700)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, files in walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(unlimited(os.path.join(parent, name))).st_size
    return total


def can_rename(source: Path, target: Path) -> bool:
    """Return whether a rename can cross from one existing folder to the other."""
    if source.stat().st_dev != target.stat().st_dev:
        return False
    try:
        # Bind mounts share a device. Linux refuses a rename between them before it looks for the file.
        os.rename(source / ".skillpm-absent", target / ".skillpm-absent")
    except OSError as error:
        return error.errno != errno.EXDEV
    return True


@cache
def _exchange_call() -> Callable[[bytes, bytes], int] | None:
    """Return the system's atomic exchange, as a function that returns an errno, or 0."""
    if WINDOWS:
        return None
    import ctypes

    def errno_of(status: int) -> int:
        return ctypes.get_errno() if status else 0

    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "linux" and hasattr(libc, "renameat2"):
        return lambda first, second: errno_of(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _RENAME_EXCHANGE))
    if hasattr(libc, "renamex_np"):
        return lambda first, second: errno_of(libc.renamex_np(first, second, _RENAME_EXCHANGE))
    return None


def exchange(first: Path, second: Path) -> bool:
    """Swap two paths in one step. False, with nothing done, where the system cannot."""
    call = _exchange_call()
    if call is None:
        return False
    code = call(os.fsencode(first), os.fsencode(second))
    if code in (errno.ENOSYS, errno.EINVAL, errno.ENOTSUP, errno.EPERM):
        return False
    if code:
        raise OSError(code, os.strerror(code), str(second))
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
    path.parent.mkdir(parents=True, exist_ok=True)
    with _flock(path) as is_held:
        if is_held:
            yield
            return
    from filelock import FileLock, Timeout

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


@contextmanager
def _flock(path: Path) -> Iterator[bool]:
    """Take the lock that filelock takes, if that needs no waiting, and spare its import. Yield whether it is held."""
    is_held = False
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a child that is just starting shares it
                is_held = os.path.samestat(os.fstat(descriptor), os.lstat(path))
        yield is_held


@cache
def child(folder: Path, name: str) -> Path:
    """Return `folder / name`, the same object each time. Thousands of equal paths are slow to make and compare."""
    return folder / name


def by_folder(values: Mapping[Path, T]) -> dict[Path, dict[str, T]]:
    """Group the values by their paths' folders, and then by name. Thousands of `Path.parent` would take far longer."""
    groups: dict[tuple[str, ...], dict[str, T]] = {}
    for path, value in values.items():
        parts = path.parts
        groups.setdefault(parts[:-1], {})[parts[-1]] = value
    return {Path(*parts): group for parts, group in groups.items()}
