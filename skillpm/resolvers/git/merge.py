"""A three-way merge of two versions of a skill. Git merges the text of a file that both changed."""

import tempfile
from pathlib import Path

from skillpm.resolvers.git import process as git_process
from skillpm.resolvers.git.process import GitError
from skillpm.skill.content import Content, File, from_bytes
from skillpm.skill.extract import path_faults


def merge(base: Content, yours: Content, theirs: Content) -> tuple[Content, list[str]]:
    """The result, and its conflicts. A text file in conflict has markers; any other is yours."""
    files: dict[str, File] = {}
    conflicts = []
    for path in sorted({*yours.files, *theirs.files}):
        old, mine, new = (side.files.get(path) for side in (base, yours, theirs))
        was, have, comes = (file and file.digest for file in (old, mine, new))
        if have in (was, comes):
            file = new
        elif comes == was:
            file = mine
        elif mine and new:
            file, clean = _merge_text(old, mine, new)
            conflicts += [] if clean else [path]
        else:
            file = mine
            conflicts.append(
                f"{path} (deleted {'upstream' if mine else 'by you'}, changed {'by you' if mine else 'upstream'})"
            )
        if file:
            chmodded = mine and mine.executable != (old and old.executable)
            files[path] = file._replace(executable=(mine if mine and chmodded else new or file).executable)
    if faults := path_faults(files):
        return yours, faults
    return Content(files), conflicts


def _merge_text(old: File | None, mine: File, new: File) -> tuple[File, bool]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("yours", "base", "upstream")]
        for path, file in zip(paths, (mine, old, new), strict=True):
            path.write_bytes(file.read() if file else b"")
        labels = [word for path in paths for word in ("-L", path.name)]
        try:
            git_process.run(["-C", folder, "merge-file", *labels, *map(str, paths)])
        except GitError:
            return from_bytes(paths[0].read_bytes()), False
        return from_bytes(paths[0].read_bytes()), True
