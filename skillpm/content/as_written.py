"""Recovers a copy as it was written, without what git, an editor or Windows did to it: strays, line ends, modes."""

import itertools
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal

from skillpm.content.files import HAS_MODES, Content, File, from_bytes, hash_of
from skillpm.model.names import PLUGIN_MANIFEST
from skillpm.util.regex import regex

# Explorer and sync clients leave this in any folder. It is not litter, since a source's own is a part of its hash.
_FOLDER_SETTINGS = "desktop.ini"
# These are not litter either, for the same reason.
_EDITOR_FILE = regex(
    r"""(?:^|/)(?:
        [^/]+(?:~|\.orig|\.rej|\.bak)            # backups, and what a merge leaves
      | \.(?:[^/]+\.)?sw[a-p]                    # vim, nano
      | \.\#[^/]+ | \#[^/]+\#                    # emacs
      | [^/]+___jb_(?:tmp|old|bak)___            # JetBrains
      | \.idea/(?:.+\.xml|.+\.iml|\.gitignore|\.name)
      | \.[^/]+\.kate-swp
      | \.~lock\.[^/]+\#                         # LibreOffice
      | ~\$[^/]+\.(?:docx|xlsx|pptx)             # Microsoft Office
    )\Z""",
    re.VERBOSE,
)

_PACKAGE_FILES = {"node_modules": ("package.json",), ".venv": ("pyproject.toml", "requirements.txt")}
"""The folders that a package manager fills, with the files that it goes by."""
_MAX_TEXT = 8 << 20
_MAX_GROUPS = 10
_MAX_DIGESTS = 100_000
"""Hashed in all, over every mix that is tried."""

# Git decides file by file, mostly by extension. From the finest grouping to the coarsest:
_GROUPINGS: tuple[Callable[[str], str], ...] = (
    lambda path: path,
    lambda path: posixpath.splitext(path)[1],
    lambda path: "",
)


def editor_files(paths: Iterable[str], written: Collection[str]) -> list[str]:
    """Return the swap, backup and lock files among the paths. `written` has the paths that skillpm put there."""
    return sorted(path for path in paths if path not in written and _EDITOR_FILE.search(path))


def fetched_packages(paths: Iterable[str], written: Collection[str]) -> set[str]:
    """Return the paths that a package manager added to a plugin, beside one of the package files in `written`."""
    if PLUGIN_MANIFEST not in written:
        return set()
    folders = tuple(
        posixpath.join(posixpath.dirname(path), folder, "")
        for path in written
        for folder, names in _PACKAGE_FILES.items()
        if posixpath.basename(path) in names
    )
    return {path for path in paths if path.startswith(folders) and path not in written}


def without_packages(paths: Collection[str]) -> set[str]:
    """Return a copy's paths less its fetched packages, where nothing says which of them skillpm wrote."""
    own = {path for path in paths if _PACKAGE_FILES.keys().isdisjoint(path.split("/"))}
    return set(paths) - fetched_packages(paths, own)


def without_strays(content: Content, written: Collection[str]) -> Content:
    """Drop the files that do not make a copy an edited one. `written` has the paths that skillpm put there."""
    added = content.files.keys() - written
    settings = [path for path in added if posixpath.basename(path).lower() == _FOLDER_SETTINGS]
    inert = [path for path in editor_files(added, written) if _is_inert(path, content.files[path])]
    return _without(content, {*settings, *inert, *fetched_packages(added, written)})


def without_editor_files(content: Content, written: Collection[str]) -> Content:
    """Drop every file that must stay out of a patch."""
    return _without(without_strays(content, written), set(editor_files(content.files, written)))


def _is_inert(path: str, file: File) -> bool:
    """Return whether nothing would run or load an editor's file, so that `verify` may pass over it."""
    # Emacs's lock keeps the ending of the file that it locks, and is a link.
    is_named_as_lock = posixpath.basename(path).startswith(".#")
    return not file.executable and (not is_named_as_lock or file.head.startswith(b"\0"))


def _without(content: Content, paths: Collection[str]) -> Content:
    if not paths:
        return content
    return Content({path: file for path, file in content.files.items() if path not in paths})


def restore_copy(content: Content, wanted: str) -> Content | None:
    """Return the copy as it was written, if that had the hash `wanted`."""
    restored = restore_endings(content, wanted)
    if restored:
        return restored
    plain = without_strays(_without(content, content.files.keys() - without_packages(content.files)), ())
    return None if plain is content else restore_endings(plain, wanted)


def only_edits(content: Content, before: Content) -> Content:
    """Return the copy with only a person's changes from `before`, and none that a tool made."""
    content = without_editor_files(content, before.files)
    content = keep_endings(match_endings(content, before.digests), before)
    return with_lost_modes(content, before.executable)


def with_lost_modes(content: Content, executable: Collection[str]) -> Content:
    """Give the copy the modes that it was written with, if this disk keeps none."""
    return content if HAS_MODES else content.with_modes(executable)


def restore_endings(content: Content, wanted: str) -> Content | None:
    """Return the content with the line endings that give the hash `wanted`, if there are any."""
    if content.hash == wanted:
        return content
    flipped = {}
    for path, file in content.files.items():
        other = _flip(file)
        if other:
            flipped[path] = other
    # A hash does not say which files were converted, so each mix of a few groups of them is tried.
    groups = _groups(content, flipped)
    for number in range(len(groups), 0, -1):
        for mix in itertools.combinations(groups, number):
            changed = {path: flipped[path] for path in itertools.chain(*mix)}
            digests = {path: file.digest for path, file in changed.items()}
            if hash_of({**content.digests, **digests}) == wanted:
                return Content({**content.files, **changed})
    return None


def match_endings(content: Content, digests: Mapping[str, str]) -> Content:
    """Restore each file that differs from `digests` only by its line endings."""
    files = dict(content.files)
    for path, file in content.files.items():
        if path not in digests or digests[path] == file.digest:
            continue
        other = _flip(file)
        if other and other.digest == digests[path]:
            files[path] = other
    return Content(files)


def keep_endings(edited: Content, before: Content) -> Content:
    """Restore the earlier line ends of each file that an editor saved with other ones."""
    files = dict(edited.files)
    for path, file in edited.files.items():
        old = before.files.get(path)
        if old is None or old.digest == file.digest:
            continue
        if {_endings(old), _endings(file)} == {"lf", "crlf"}:
            files[path] = _flip(file) or file
    return Content(files)


def to_lf(file: File) -> File | None:
    """Convert CRLF text to LF. Return None for any other file."""
    return _flip(file) if _endings(file) in ("crlf", "mixed") else None


def _endings(file: File) -> Literal["lf", "crlf", "mixed"] | None:
    """Return the file's style of line end, or None if it is not text or has no line end."""
    if file.size > _MAX_TEXT:
        return None
    data = file.read()
    if b"\0" in data or b"\n" not in data:
        return None
    if b"\r\n" not in data:
        return "lf"
    return "crlf" if data.count(b"\r\n") == data.count(b"\n") else "mixed"


def _groups(content: Content, flipped: Mapping[str, File]) -> list[list[str]]:
    """Group files with the same endings, as finely as still leaves few enough combinations to try."""
    for grouping in _GROUPINGS:
        groups: dict[tuple[str, bool], list[str]] = {}
        for path, other in flipped.items():
            has_crlf = other.size < content.files[path].size
            groups.setdefault((grouping(path), has_crlf), []).append(path)
        if len(groups) <= _MAX_GROUPS and len(content.files) * 2 ** len(groups) <= _MAX_DIGESTS:
            break
    return list(groups.values())


def _flip(file: File) -> File | None:
    """Convert CRLF text to LF, or LF text to CRLF."""
    if file.size > _MAX_TEXT:
        return None
    data = file.read()
    if b"\0" in data or b"\n" not in data:
        return None
    if b"\r\n" in data:
        old, new = b"\r\n", b"\n"
    else:
        old, new = b"\n", b"\r\n"
    flipped = from_bytes(data.replace(old, new), executable=file.executable)
    # Converted again on each read, so that the bytes are not held in memory.
    return flipped._replace(stream=lambda: (file.read().replace(old, new),))
