"""An installed copy, less what git, an editor or Windows did to it with nobody asking."""

import posixpath
from collections.abc import Collection

from skillpm.skill.content import HAS_MODES, Content
from skillpm.skill.endings import keep_endings, match_endings, restore_endings

# Explorer and sync clients leave this in any folder. It is not litter, since a source's own is a part of its hash.
_FOLDER_SETTINGS = "desktop.ini"


def without_strays(content: Content, written: Collection[str]) -> Content:
    """`written` has the paths that skillpm put there."""
    strays = {path for path in content.files.keys() - written if posixpath.basename(path).lower() == _FOLDER_SETTINGS}
    if not strays:
        return content
    return Content({path: file for path, file in content.files.items() if path not in strays})


def restore_copy(content: Content, wanted: str) -> Content | None:
    """The copy as it was written, if that had the hash `wanted`."""
    restored = restore_endings(content, wanted)
    if restored:
        return restored
    plain = without_strays(content, ())
    return None if plain is content else restore_endings(plain, wanted)


def only_edits(content: Content, before: Content) -> Content:
    """The copy, differing from what it was made from only in what a person changed."""
    content = without_strays(content, before.files)
    content = keep_endings(match_endings(content, before.digests), before)
    return with_lost_modes(content, before.executable)


def with_lost_modes(content: Content, executable: Collection[str]) -> Content:
    """A copy on a disk that keeps no modes is taken to have those that it was written with."""
    return content if HAS_MODES else content.with_modes(executable)
