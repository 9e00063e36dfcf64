"""A Markdown file's links and headings, as CommonMark reads them: nothing inside code or a comment counts."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from skillpm.util.regex import regex

# A tag that starts a line, such as <example>, would make the parser pass over the Markdown below it.
_TAG_AT_LINE_START = regex(r"^([ \t>*+.)0-9-]*+)<(?!!--)", re.MULTILINE)
_LINE_END = regex(r"\r\n?")
_BARE_ADDRESSES = ("Autolink", "Email")


class Heading(NamedTuple):
    title: str
    level: int
    line: int


class _Markdown:
    def __init__(self, text: str) -> None:
        self._text = _LINE_END.sub("\n", text)
        self._data = self._text.encode()
        self._offset = 0
        self._line = 1

    def events(self) -> Iterator[tuple[Any, Any]]:
        """Return the parser's events, each with its range of bytes."""
        without_tags = _TAG_AT_LINE_START.sub(r"\1{", self._text)
        return pyromark.events_with_range(without_tags, options=pyromark.Options.ENABLE_TABLES)

    def between(self, start: int, end: int) -> str:
        return self._data[start:end].decode()

    def line_at(self, offset: int) -> int:
        """Return the line number at an offset. Offsets must be asked for in ascending order."""
        self._line += self._data.count(b"\n", self._offset, offset)
        self._offset = offset
        return self._line


def headings(text: str) -> list[Heading]:
    """Return the headings, except those inside a list or a quotation."""
    document = _Markdown(text)
    found = []
    depth = 0
    inner = []  # the ranges of what is inside the outermost block
    for event, span in document.events():
        if isinstance(event, dict) and "End" in event:
            depth -= 1
        if depth:
            inner.append(span)
        else:
            match event:
                case {"End": {"Heading": level}}:
                    title = document.between(inner[0]["start"], inner[-1]["end"]) if inner else ""
                    found.append(Heading(title.strip(), int(level[1]), document.line_at(span["start"])))
            inner = []
        if isinstance(event, dict) and "Start" in event:
            depth += 1
    return found


def may_have_links(text: str) -> bool:
    return "](" in text or "]:" in text


def links(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the target of each link and image."""
    document = _Markdown(text)
    for event, span in document.events():
        opening = event.get("Start") if isinstance(event, dict) else None
        if not isinstance(opening, dict):
            continue
        link = opening.get("Link") or opening.get("Image")
        if link and link["link_type"] not in _BARE_ADDRESSES:
            yield document.line_at(span["start"]), link["dest_url"]
