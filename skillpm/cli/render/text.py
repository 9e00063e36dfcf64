"""Printing. Everything passes through `clean`, so text from a skill can neither move the cursor nor hide."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Sequence

import typer

_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)

Cell = str | tuple[str, str]
"""Text, or text and its colour."""


def clean(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*cells: Cell, err: bool = False) -> None:
    typer.echo("".join(_paint(cell, err) for cell in cells).rstrip(" "), err=err)


def _paint(cell: Cell, err: bool) -> str:
    text, style = _split(cell)
    stream = sys.stderr if err else sys.stdout
    if not (text and style and stream.isatty()) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    if style in ("bold", "dim"):
        return typer.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return typer.style(text, fg=style)


def table(rows: Sequence[Sequence[Cell]], *, indent: str = "", err: bool = False, cut: bool = False) -> None:
    """Aligned columns. With `cut`, the last is cut at the edge of a terminal."""
    cells = [[_split(cell) for cell in row] for row in rows]
    widths = [max(_width(text) for text, _ in column) for column in zip(*cells, strict=True)]
    used = len(indent) + sum(width + 2 for width in widths[:-1] if width)
    for *row, (last, style) in cells:
        padded = [
            (text + " " * (width - _width(text) + 2), hue)
            for (text, hue), width in zip(row, widths, strict=False)
            if width
        ]
        say(indent, *padded, (fit(last, used) if cut else last, style), err=err)


def print_diff(text: str, *, err: bool = False) -> None:
    styles = {"diff": "bold", "@@": "cyan", "+": "green", "-": "red"}
    for line in text.split("\n")[:-1]:
        style = next((style for start, style in styles.items() if line.startswith(start)), "")
        typer.echo("\t".join(_paint((piece, style), err) for piece in line.split("\t")), err=err)


def print_text(text: str) -> None:
    for line in text.removesuffix("\n").split("\n"):
        typer.echo("\t".join(map(clean, line.removesuffix("\r").split("\t"))))


def fit(text: str, used: int) -> str:
    """Cut at the edge of a terminal, `used` columns in."""
    return shorten(text, max(shutil.get_terminal_size().columns - used - 1, 20)) if sys.stdout.isatty() else text


def shorten(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[: room - 3]
    while _width(text) > room - 3:
        text = text[:-1]
    return text + "..."


def one_line(text: str) -> str:
    return " ".join(text.split())


def _split(cell: Cell) -> tuple[str, str]:
    return (clean(cell), "") if isinstance(cell, str) else (clean(cell[0]), cell[1])


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
