"""Extracts a skill's content from a folder of a tree. The whole listing is checked before a byte is read."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from skillpm.content.files import Content, File, is_litter
from skillpm.content.tree import Tree
from skillpm.model.source import CONTROL
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import ARCHIVE_ENTRIES, SKILL_BYTES, SKILL_FILES
from skillpm.util.paths import is_below, join
from skillpm.util.regex import regex

_MAX_LINKS = 32
_MAX_PATH = 1024
_MAX_NAME = 255
_MAX_FAULTS = 100
_IGNORED_BY_MACOS = regex(r"[\u200c-\u206f\ufeff]")
_ABSOLUTE = regex(r"[/\\]|[A-Za-z]:")
_LFS = b"version https://git-lfs.github.com/spec/"
_NOT_ON_WINDOWS = regex(r'[<>:"|?*]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d) *([./]|$)', re.IGNORECASE)
_KINDS = {
    "submodule": "is a git submodule, whose files are in another repository",
    "device": "is not a regular file",
    "duplicate": "is in the archive twice",
}


class UninstallableError(SkillpmError):
    """A skill has files that cannot be installed. `faults` names them, and says why."""

    def __init__(self, label: str, faults: list[str]) -> None:
        self.faults = faults[:20]
        super().__init__(
            f"{label} cannot be installed: {faults[0]}",
            "ask its author to fix that, or install from a copy that you have fixed",
            kind=ErrorKind.REFUSED,
            details=self.faults[1:],
        )


def prefetch(tree: Tree, folders: Iterable[str]) -> None:
    """Ask for the files of several skills in one batch."""
    tree.prefetch(within_limits(tree, folders))


def within_limits(tree: Tree, folders: Iterable[str]) -> list[str]:
    """Return the paths in those of the folders that are worth fetching."""
    paths: list[str] = []
    for folder in folders:
        with suppress(SkillpmError):  # extract() reports it, for that skill alone
            below = tree.below(folder)
            _check_size(tree, folder, below)
            paths += below
    return paths


def listing(tree: Tree, folder: str) -> dict[str, str]:
    """Map each path below a folder to the path in the tree that holds its bytes, skipping any with a fault."""
    origins: dict[str, str] = {}
    most = len(tree.entries) + ARCHIVE_ENTRIES.value
    for number, (path, origin) in enumerate(_expand(tree, folder, "", (), [], None)):
        if number > most:
            raise SKILL_FILES.exceeded(_label(tree, folder))
        origins[path] = origin
    return origins


def extract(tree: Tree, folder: str, keep: Callable[[str], bool] | None = None) -> Content:
    """Return a folder of the tree as a skill's content. With `keep`, take only the paths that it accepts."""
    if keep is None:
        _check_size(tree, folder, tree.below(folder))
    origins: dict[str, str] = {}
    faults: list[str] = []
    most_files = SKILL_FILES.value
    for path, origin in _expand(tree, folder, "", (), faults, keep):
        origins[path] = origin
        if len(origins) + len(faults) > most_files:
            raise SKILL_FILES.exceeded(_label(tree, folder))
    _check_size(tree, folder, origins.values())
    _refuse(tree, folder, faults + path_faults(origins))
    tree.read_ahead(origins.values())
    files: dict[str, File] = {}
    room = SKILL_BYTES.value
    for path, origin in origins.items():
        files[path] = tree.file(origin)
        room -= files[path].size
        if room < 0:
            raise SKILL_BYTES.exceeded(_label(tree, folder))
    pointers = [path for path, file in files.items() if is_lfs_pointer(file)]
    _refuse(tree, folder, [f"{path} is a Git LFS pointer, not the file itself" for path in pointers])
    return Content(files)


def path_faults(paths: Collection[str]) -> list[str]:
    """Return the reasons why these paths cannot be written as one folder, on this system or on a teammate's."""
    faults = windows_faults(".", paths) if os.name == "nt" else []
    spellings: dict[str, str] = {}
    checked: set[str] = set()
    for path in paths:
        fault = _name_fault(path)
        if fault:
            faults.append(fault)
            continue
        for name in [*_new_folders(path, checked), path]:
            other = spellings.setdefault(unicodedata.normalize("NFC", name).casefold(), name)
            if other != name:
                faults.append(f"{name} and {other} differ only in case or accents, and are one name on macOS")
            elif name != path and name in paths:
                faults.append(f"{name} is both a file and a folder")
    return list(dict.fromkeys(faults))


def _name_fault(path: str) -> str | None:
    parts = path.split("/")
    if CONTROL.search(path) or "\\" in path:
        return f"{path} has a control character, a backslash or bytes that are not UTF-8 in its name"
    if not {"", ".", ".."}.isdisjoint(parts):
        return f"{path} leads out of the skill"
    if len(path) > _MAX_PATH or any(len(part.encode()) > _MAX_NAME for part in parts):
        return f"{path[:80]}... has too long a name"
    for part in _IGNORED_BY_MACOS.sub("", path).lower().split("/"):
        # Windows drops dots and spaces from the end of a name, and has short names.
        if part.rstrip(". ") in (".git", "git~1"):
            return f"{path} would be taken for git's own folder"
    return None


def _new_folders(path: str, seen: set[str]) -> list[str]:
    """Return the folders above a path that are not yet in `seen`, outermost first, and add them to it."""
    folders = []
    folder = path.rpartition("/")[0]
    while folder and folder not in seen:
        seen.add(folder)
        folders.append(folder)
        folder = folder.rpartition("/")[0]
    return folders[::-1]


def windows_faults(folder: str, paths: Iterable[str]) -> list[str]:
    inner = (join(folder, path) for path in paths)
    return [f"{path} is not a name that Windows allows" for path in inner if _NOT_ON_WINDOWS.search(path)]


def follow(tree: Tree, path: str) -> str:
    """Resolve every link in a path, within the tree alone."""
    done: list[str] = []
    rest = path.split("/")[::-1]
    links = 0
    while rest:
        part = rest.pop()
        if part in ("", "."):
            continue
        if part == "..":
            if not done:
                raise _bad_link(path, "leaves the source")
            done.pop()
            continue
        here = "/".join([*done, part])
        entry = tree.entries.get(here)
        if entry is None or entry.kind != "link":
            done.append(part)
            continue
        links += 1
        if links > _MAX_LINKS or tree.file(here).size > _MAX_PATH:
            raise _bad_link(path, "never ends")
        target = tree.file(here).read().decode(errors="surrogateescape")
        if _ABSOLUTE.match(target):
            raise _bad_link(path, "leaves the source")
        rest += target.split("/")[::-1]
    return "/".join(done) or "."


def _bad_link(path: str, cause: str) -> SkillpmError:
    return SkillpmError(f"{path} is a link that {cause}", kind=ErrorKind.REFUSED)


def is_lfs_pointer(file: File) -> bool:
    return 100 < file.size < 400 and file.read().startswith(_LFS)


def _expand(
    tree: Tree, folder: str, prefix: str, via: tuple[str, ...], faults: list[str], keep: Callable[[str], bool] | None
) -> Iterator[tuple[str, str]]:
    """Yield each path in the skill with the path in the tree that holds its bytes.

    `via` has the links that led here.
    """
    below = tree.below(folder)
    tree.prefetch(path for path in below if tree.entries[path].kind == "link")
    for origin in below:
        if len(faults) > _MAX_FAULTS:
            return
        path = prefix + (origin if folder == "." else origin[len(folder) + 1 :])
        if keep and not keep(path):
            continue
        try:
            target = follow(tree, origin) if tree.entries[origin].kind == "link" else origin
        except SkillpmError as error:
            if error.kind is not ErrorKind.REFUSED:
                raise
            faults.append(error.message)
            continue
        entry = tree.entries.get(target)
        if entry and entry.kind == "file":
            yield path, target
        elif entry:
            faults.append(f"{origin} {_KINDS[entry.kind]}")
        elif is_litter(target) or not tree.below(target):
            faults.append(f"{origin} is a link to {target}, which is not in the source")
        elif len(via) > _MAX_LINKS or any(is_below(link, target) for link in (*via, origin)):
            faults.append(f"{origin} is a link to a folder that holds it")
        else:
            yield from _expand(tree, target, f"{path}/", (*via, origin), faults, keep)


def _check_size(tree: Tree, folder: str, paths: Collection[str]) -> None:
    if len(paths) > SKILL_FILES.value:
        raise SKILL_FILES.exceeded(_label(tree, folder))
    if sum(tree.entries[path].size for path in paths) > SKILL_BYTES.value:
        raise SKILL_BYTES.exceeded(_label(tree, folder))


def _refuse(tree: Tree, folder: str, faults: list[str]) -> None:
    if faults:
        raise UninstallableError(_label(tree, folder), faults)


def _label(tree: Tree, folder: str) -> str:
    return tree.label if folder == "." else f"{folder} in {tree.label}"
