"""skillpm's marked blocks in an ignore file or the like, which may also hold a person's lines."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.util import fs
from skillpm.util.regex import regex

UNNAMED = ""
_BLOCK = regex(
    r"^# skillpm: (?:managed skills|skills of the project at (?P<owner>\S+))[^\n]*\n"
    r"(?P<rules>(?:(?!# skillpm: )[^\n]*\n)*)"
    r"# skillpm: end\r?\n?",
    re.MULTILINE,
)


class MarkedFile(NamedTuple):
    """A person's text, and between its two parts the rules of each block, by owner."""

    data: bytes
    head: str
    blocks: Mapping[str, list[str]]
    tail: str
    newline: str

    @property
    def has_other_text(self) -> bool:
        return bool((self.head + self.tail).strip())

    def render(self, blocks: Mapping[str, list[str]]) -> bytes:
        """Return the file with these blocks in place of its own."""
        lines = []
        if blocks and self.head.removeprefix("\ufeff") and not self.head.endswith("\n"):
            lines.append("")
        for owner, rules in blocks.items():
            title = "managed skills" if owner == UNNAMED else f"skills of the project at {owner}"
            lines += [f"# skillpm: {title} (generated; edit outside this block)", *rules, "# skillpm: end"]
        text = self.head + "".join(line + self.newline for line in lines) + self.tail
        return text.encode(errors="surrogateescape")

    def differs_from(self, data: bytes) -> bool:
        return data.replace(b"\r\n", b"\n") != self.data.replace(b"\r\n", b"\n")


def read_marked(path: Path, *, blocks_first: bool = False) -> MarkedFile:
    """Read a file's blocks, taking a link as empty. If it has none, `blocks_first` leaves a person's lines last."""
    data = b"" if fs.is_link(path) else fs.read_bytes(path) or b""
    text = data.decode(errors="surrogateescape")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(mark)
    newline = "\r\n" if "\r\n" in text else "\n"
    matches = list(_BLOCK.finditer(text))
    blocks: dict[str, list[str]] = {}
    for match in matches:
        blocks.setdefault(match["owner"] or UNNAMED, []).extend(match["rules"].splitlines())
    start = 0 if blocks_first else len(text)
    if matches:
        start = matches[0].start()
    return MarkedFile(data, mark + text[:start], blocks, _BLOCK.sub("", text[start:]), newline)


def with_block(blocks: Mapping[str, list[str]], owner: str, rules: list[str]) -> dict[str, list[str]]:
    """Return the blocks with this one replaced, in order and with no empty one."""
    updated = {**blocks, owner: rules}
    return {key: lines for key, lines in sorted(updated.items()) if lines}
