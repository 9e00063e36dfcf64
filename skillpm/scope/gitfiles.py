"""The files that keep git from tracking a project's managed skills or, when vendored, from converting them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from skillpm import fs

_START = b"# skillpm: managed skills (generated; edit outside this block)"
_END = b"# skillpm: end"
_BLOCK = re.compile(
    rb"^# skillpm: managed skills[^\n]*\n(?:(?!# skillpm: )[^\n]*\n)*# skillpm: end\r?\n?", re.MULTILINE
)


def stale_git_files(folders: Iterable[Path], managed: Iterable[Path], vendor: bool) -> dict[Path, bytes]:
    """What each file that is out of date should hold. Empty means that it should go."""
    names: dict[Path, list[str]] = {folder: [] for folder in folders}
    for path in managed:
        names.setdefault(path.parent, []).append(path.name)
    stale = {}
    for folder, skills in names.items():
        ignored = [] if vendor else [f"/{name}/" for name in sorted(skills)]
        exact = [f"/{name}/** -text -filter -ident" for name in sorted(skills)] if vendor else []
        for path, lines, alone in (
            (folder / ".gitignore", ignored, ["/.gitignore"]),
            (folder / ".gitattributes", exact, []),
        ):
            # Git does not read one that is a link, and neither may we.
            old = b"" if path.is_symlink() else fs.read_bytes(path) or b""
            new = _with_block(old, lines, alone)
            if new.replace(b"\r\n", b"\n") != old.replace(b"\r\n", b"\n"):
                stale[path] = new
    return stale


def write_git_files(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        if data:
            fs.write_atomic(path, data)
        else:
            path.unlink(missing_ok=True)


def _with_block(old: bytes, lines: list[str], alone: list[str]) -> bytes:
    """`alone` has the lines to add when nothing in the file is a person's."""
    found = _BLOCK.search(old)
    head, tail = (old[: found.start()], old[found.end() :]) if found else (old, b"")
    if not lines:
        return head + tail
    ending = b"\r\n" if b"\r\n" in old else b"\n"
    rows = [_START, *(line.encode() for line in (lines if (head + tail).strip() else alone + lines)), _END, b""]
    return head + (ending if head and not head.endswith(b"\n") else b"") + ending.join(rows) + tail
