"""Printing. Everything passes through `clean`, so text from a skill can neither move the cursor nor hide."""

import errno
import os
import shutil
import sys
import unicodedata
from collections.abc import Sequence

import typer

from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.idle_recorder import note_output
from skillpm.util.regex import regex

_UNSAFE = regex(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
_DIFF_STYLES = {"diff": "bold", "@@": "cyan", "+": "green", "-": "red"}

Cell = str | tuple[str, str]
"""Text, or text and its colour."""


class OutputError(Exception):
    """Printing failed. It is no OSError, so that nothing takes it for the failure of one skill."""

    def __init__(self, stream: str, cause: OSError) -> None:
        reason = "it is closed" if cause.errno == errno.EBADF else cause.strerror
        super().__init__(f"could not write to {stream}: {reason}")

    def as_failure(self) -> SkillpmError:
        hint = "send it to a file or a pipe that can take it; any change that the command made still stands"
        return SkillpmError(str(self), hint, kind=ErrorKind.FILESYSTEM)


def write(data: str | bytes, *, err: bool = False) -> None:
    """Print exactly this, which the caller has made safe."""
    note_output(os.fsdecode(data), err=err)
    try:
        typer.echo(data, nl=False, err=err)
    except BrokenPipeError:
        # The reader has had enough, as `head` does, which calls for no message.
        raise
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error  # that is how Windows reports it
        raise OutputError("standard error" if err else "standard output", error) from error


def clean(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*cells: Cell, err: bool = False) -> None:
    line = "".join(_paint(cell, err) for cell in cells)
    write(line.rstrip(" ") + "\n", err=err)


def say_fitted(*cells: Cell) -> None:
    """Print one line, cut at the edge of a terminal."""
    pieces = [_text_and_style(cell) for cell in cells]
    whole = "".join(text for text, _ in pieces).rstrip(" ")
    rest = fit(whole, 0)
    kept = []
    for text, style in pieces:
        kept.append((rest[: len(text)], style))
        rest = rest[len(text) :]
    say(*kept, rest)


def _paint(cell: Cell, err: bool) -> str:
    text, style = _text_and_style(cell)
    if not (text and style and _shows_colour(err)):
        return text
    if style == "bold":
        return typer.style(text, bold=True)
    if style == "dim":
        return typer.style(text, dim=True)
    return typer.style(text, fg=style)


def _shows_colour(err: bool) -> bool:
    stream = sys.stderr if err else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def heading_row(*titles: str) -> list[Cell]:
    return [(title, "dim") for title in titles]


def table(
    rows: Sequence[Sequence[Cell]],
    *,
    indent: str = "",
    err: bool = False,
    cut: bool = False,
    below: Sequence[Sequence[str]] = (),
) -> None:
    """Print aligned columns, of which empty ones take no room.

    With `cut`, the last is cut at the edge of a terminal. `below` has the lines that follow each row.
    """
    cleaned = [[_text_and_style(cell) for cell in row] for row in rows]
    columns = list(zip(*cleaned, strict=True))
    widths = [_column_width(column) for column in columns[:-1]]
    used = len(indent) + sum(widths)
    for row, lines in zip(cleaned, below or [()] * len(rows), strict=True):
        padded = []
        for (text, style), width in zip(row[:-1], widths, strict=True):
            if width:
                padding = " " * (width - width_of(text))
                padded.append((text + padding, style))
        last_text, last_style = row[-1]
        if cut:
            last_text = fit(last_text, used)
        say(indent, *padded, (last_text, last_style), err=err)
        for line in lines:
            say(indent, line, err=err)


def _column_width(column: Sequence[tuple[str, str]]) -> int:
    """Return a column's width, with the gap after it."""
    widest = max(width_of(text) for text, _ in column)
    return widest + 2 if widest else 0


def print_diff(text: str, *, err: bool = False) -> None:
    for line in text.split("\n")[:-1]:
        _print_with_tabs(line, _diff_style(line), err=err)


def _diff_style(line: str) -> str:
    for start, style in _DIFF_STYLES.items():
        if line.startswith(start):
            return style
    return ""


def print_text(text: str) -> None:
    for line in text.removesuffix("\n").split("\n"):
        _print_with_tabs(line.removesuffix("\r"), "", err=False)


def _print_with_tabs(line: str, style: str, *, err: bool) -> None:
    """Print a line with its tabs as they are, where `say` would escape them."""
    pieces = [_paint((piece, style), err) for piece in line.split("\t")]
    write("\t".join(pieces) + "\n", err=err)


def fit(text: str, used: int) -> str:
    """Cut at the edge of a terminal, `used` columns in."""
    if not sys.stdout.isatty():
        return text
    room = shutil.get_terminal_size().columns - used - 1
    return shorten(text, max(room, 20))


def shorten(text: str, room: int) -> str:
    if width_of(text) <= room:
        return text
    text = text[: room - 3]
    while width_of(text) > room - 3:
        text = text[:-1]
    return text + "..."


def one_line(text: str) -> str:
    return " ".join(text.split())


def _text_and_style(cell: Cell) -> tuple[str, str]:
    if isinstance(cell, str):
        return clean(cell), ""
    text, style = cell
    return clean(text), style


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(_character_width(character) for character in text)


def _character_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 2
    return 1
