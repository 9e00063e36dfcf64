"""A three-way merge of two versions of a skill. Git merges the text of a file that both changed."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from skillpm.content.extract import path_faults
from skillpm.content.files import Content, File, from_bytes
from skillpm.content.moves import find_moves, with_moves
from skillpm.sources.git import process as git_process
from skillpm.sources.git.errors import GitError


class Sides(NamedTuple):
    """What the two are called: in conflict markers, and in a sentence."""

    your_marker: str
    their_marker: str
    by_you: str
    by_them: str


class Merged(NamedTuple):
    content: Content
    conflicts: list[str]
    moved: dict[str, str]
    """The new path of each file of yours that followed a rename of theirs."""


UPSTREAM = Sides("yours", "upstream", "by you", "upstream")
BRANCHES = Sides("ours", "theirs", "in ours", "in theirs")


def merge(base: Content, yours: Content, theirs: Content, sides: Sides = UPSTREAM) -> Merged:
    """Merge both sides' changes, following their renames. A text file in conflict has markers; any other is yours."""
    moved, orphans = find_moves(base, yours, theirs)
    base = with_moves(base, moved)
    yours = with_moves(yours, moved)
    files: dict[str, File] = {}
    conflicts = [f"{path} (added {sides.by_you}, its folder deleted {sides.by_them})" for path in orphans]
    for path in sorted({*yours.files, *theirs.files}):
        base_file = base.files.get(path)
        your_file = yours.files.get(path)
        their_file = theirs.files.get(path)
        merged, conflict = _merge_file(path, base_file, your_file, their_file, sides)
        if conflict:
            conflicts.append(conflict)
        if merged:
            files[path] = merged._replace(executable=_is_executable(base_file, your_file, their_file))

    faults = path_faults(files)
    if faults:
        return Merged(yours, faults, moved)
    return Merged(Content(files), conflicts, moved)


def _merge_file(
    path: str, base: File | None, yours: File | None, theirs: File | None, sides: Sides
) -> tuple[File | None, str | None]:
    """Return the file, unless it is deleted, and its conflict, if it has one."""
    if _digest(yours) in (_digest(base), _digest(theirs)):
        return theirs, None
    if _digest(theirs) == _digest(base):
        return yours, None
    if yours is None:
        return None, f"{path} (deleted {sides.by_you}, changed {sides.by_them})"
    if theirs is None:
        return yours, f"{path} (deleted {sides.by_them}, changed {sides.by_you})"
    merged, is_clean = _merge_text(base, yours, theirs, sides)
    return merged, None if is_clean else path


def _digest(file: File | None) -> str | None:
    return file.digest if file else None


def _is_executable(base: File | None, yours: File | None, theirs: File | None) -> bool:
    """Return the merged file's mode: upstream's, unless the user set it."""
    if yours is None:
        return theirs is not None and theirs.executable
    if base is None or theirs is None or yours.executable != base.executable:
        return yours.executable
    return theirs.executable


def _merge_text(base: File | None, yours: File, theirs: File, sides: Sides) -> tuple[File, bool]:
    # Git writes the result over the first file, and names the files in its conflict markers.
    files = {sides.your_marker: yours, "base": base, sides.their_marker: theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, file in files.items():
            Path(folder, name).write_bytes(file.read() if file else b"")
        is_clean = True
        try:
            git_process.run(["-C", folder, "merge-file", *files])
        except GitError:
            is_clean = False
        return from_bytes(Path(folder, sides.your_marker).read_bytes()), is_clean
