"""A three-way merge of two versions of a skill. Git merges the text of a file that both changed."""

import tempfile
from pathlib import Path

from skillpm.resolvers.git import process as git_process
from skillpm.resolvers.git.errors import GitError
from skillpm.skill.content import Content, File, from_bytes
from skillpm.skill.extract import path_faults


def merge(base: Content, yours: Content, theirs: Content) -> tuple[Content, list[str]]:
    """The result, and its conflicts. A text file in conflict has markers; any other is yours."""
    files: dict[str, File] = {}
    conflicts = []
    for path in sorted({*yours.files, *theirs.files}):
        base_file = base.files.get(path)
        your_file = yours.files.get(path)
        their_file = theirs.files.get(path)
        merged, conflict = _merge_file(path, base_file, your_file, their_file)
        if conflict:
            conflicts.append(conflict)
        if merged:
            files[path] = merged._replace(executable=_is_executable(base_file, your_file, their_file))

    faults = path_faults(files)
    if faults:
        return yours, faults
    return Content(files), conflicts


def _merge_file(
    path: str, base: File | None, yours: File | None, theirs: File | None
) -> tuple[File | None, str | None]:
    """The file, unless it is deleted, and its conflict, if it has one."""
    if _digest(yours) in (_digest(base), _digest(theirs)):
        return theirs, None
    if _digest(theirs) == _digest(base):
        return yours, None
    if yours is None:
        return None, f"{path} (deleted by you, changed upstream)"
    if theirs is None:
        return yours, f"{path} (deleted upstream, changed by you)"
    merged, is_clean = _merge_text(base, yours, theirs)
    return merged, None if is_clean else path


def _digest(file: File | None) -> str | None:
    return file.digest if file else None


def _is_executable(base: File | None, yours: File | None, theirs: File | None) -> bool:
    """Upstream's mode, unless you set it."""
    if yours is None:
        return theirs is not None and theirs.executable
    if base is None or theirs is None or yours.executable != base.executable:
        return yours.executable
    return theirs.executable


def _merge_text(base: File | None, yours: File, theirs: File) -> tuple[File, bool]:
    # Git writes the result over the first file, and names the files in its conflict markers.
    sides = {"yours": yours, "base": base, "upstream": theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, file in sides.items():
            Path(folder, name).write_bytes(file.read() if file else b"")
        is_clean = True
        try:
            git_process.run(["-C", folder, "merge-file", *sides])
        except GitError:
            is_clean = False
        return from_bytes(Path(folder, "yours").read_bytes()), is_clean
