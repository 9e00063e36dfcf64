"""An installed copy, less what git, an editor or Windows did to it with nobody asking."""

import posixpath
import re
from collections.abc import Collection, Iterable

from skillpm.content.endings import keep_endings, match_endings, restore_endings
from skillpm.content.files import HAS_MODES, Content, File

# Explorer and sync clients leave this in any folder. It is not litter, since a source's own is a part of its hash.
_FOLDER_SETTINGS = "desktop.ini"
# These are not litter either, for the same reason.
_EDITOR_FILE = re.compile(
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


def editor_files(paths: Iterable[str], written: Collection[str]) -> list[str]:
    """Return the swap, backup and lock files among the paths. `written` has the paths that skillpm put there."""
    return sorted(path for path in paths if path not in written and _EDITOR_FILE.search(path))


def without_strays(content: Content, written: Collection[str]) -> Content:
    """Drop the files that do not make a copy an edited one. `written` has the paths that skillpm put there."""
    added = content.files.keys() - written
    settings = [path for path in added if posixpath.basename(path).lower() == _FOLDER_SETTINGS]
    inert = [path for path in editor_files(added, written) if _is_inert(path, content.files[path])]
    return _without(content, {*settings, *inert})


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
    """The copy as it was written, if that had the hash `wanted`."""
    restored = restore_endings(content, wanted)
    if restored:
        return restored
    plain = without_strays(content, ())
    return None if plain is content else restore_endings(plain, wanted)


def only_edits(content: Content, before: Content) -> Content:
    """The copy, differing from what it was made from only in what a person changed."""
    content = without_editor_files(content, before.files)
    content = keep_endings(match_endings(content, before.digests), before)
    return with_lost_modes(content, before.executable)


def with_lost_modes(content: Content, executable: Collection[str]) -> Content:
    """A copy on a disk that keeps no modes is taken to have those that it was written with."""
    return content if HAS_MODES else content.with_modes(executable)
