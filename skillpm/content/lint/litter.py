"""Code and skills under a litter name in an installed skill, where no hash and no other check reaches them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from skillpm.content.files import litter_in, read_span
from skillpm.content.lint.rules import Finding, finding
from skillpm.content.programs import is_code
from skillpm.model.names import SKILL_FILE
from skillpm.util import fs
from skillpm.util.regex import regex

_HEAD_SIZE = 16
# As in `helper.cpython-313.pyc`. Python writes it under a name with a number added, and then renames it.
_CACHED_MODULE = regex(r"(^|/)__pycache__/[^/]+\.[^/.]+\.pyc(\.\d+)?$")
_UNCHECKED_HASH = b"\r\n\x01\0\0\0"
# macOS keeps the attributes of `run.py` in `__MACOSX/._run.py`.
_APPLE_DOUBLE = b"\0\x05\x16\x07"


def check_litter(folder: Path, tracked_among: Callable[[list[Path]], list[Path]]) -> list[Finding]:
    """Report code and skills that lie under a litter name.

    `tracked_among` says which files git tracks. It is called only if there is cached bytecode.
    """
    faults: dict[Path, str] = {}
    bytecode = []
    for file in _litter_files(folder):
        path = file.relative_to(folder).as_posix()
        fault = _fault(file, path)
        if fault:
            faults[file] = fault
        elif _CACHED_MODULE.search(path):
            bytecode.append(file)
    if bytecode:
        for file in tracked_among(bytecode):
            faults[file] = "is bytecode that git tracks, which Python may run in place of the source"
    return [
        finding("unhashed-code", file.relative_to(folder).as_posix(), 1, fault)
        for file, fault in sorted(faults.items())
    ]


def _litter_files(folder: Path) -> Iterator[Path]:
    """Yield every file under a litter name. A `.git` is the user's own, and is left alone."""
    pending = [folder / path for path in litter_in(folder)]
    pending = [place for place in pending if place.name != ".git"]
    while pending:
        place = pending.pop()
        if fs.is_folder(place):
            pending.extend(place.iterdir())
        else:
            yield place


def _fault(file: Path, path: str) -> str | None:
    if fs.is_link(file) or not os.path.isfile(file):
        return "is a link or a device under a name that the skill's hash leaves out"
    if file.name.lower() == SKILL_FILE.lower():
        return "is a skill under a name that the skill's hash leaves out"
    head = b"".join(read_span(file, size=_HEAD_SIZE))
    if _CACHED_MODULE.search(path) and head[2:4] == b"\r\n":
        if head[2:8] == _UNCHECKED_HASH:
            return "is bytecode that Python runs whatever the source says"
        return None
    if file.name.startswith("._") and head.startswith(_APPLE_DOUBLE):
        return None
    if is_code(path, head):
        return "is code under a name that the skill's hash leaves out"
    return None
