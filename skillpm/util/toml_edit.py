"""Adds, replaces and removes whole tables in a TOML file, and keeps the rest of the text as it is.

`delete` takes away exactly what `put` adds: a table, and the two line breaks before it.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from skillpm.util import fs
from skillpm.util.regex import regex
from skillpm.util.toml import quote, quote_key

BLANK = ""

_BOM = "\ufeff"
_TOKEN = regex(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}'''
    r"""|'''.*?'{3,5}"""
    r"""|"(?:[^"\\]|\\.)*+"|'[^']*'"""
    r"|#[^\r\n]*|\r?\n|[\[\]{}]",
    re.DOTALL,
)


def loads(text: str) -> dict[str, Any]:
    """Parse TOML, or raise ValueError."""
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def count_comments(text: str) -> int:
    return sum(token.startswith("#") for token in _TOKEN.findall(text))


def put(text: str, path: tuple[str | int, ...], value: Any) -> str:
    """Replace the table at path, or add it at the end of the file."""
    expected = loads(text)
    parent = expected
    for step in path[:-1]:
        parent = parent.setdefault(str(step), {})
        if not isinstance(parent, dict):
            raise ValueError(f"{step} is not a table")
    parent[str(path[-1])] = value

    body = text.removeprefix(_BOM)
    bom = text.removesuffix(body)
    newline = "\r\n" if "\r\n" in body else "\n"
    table = newline.join(_table_lines(path, value))
    if spans := _spans(body, path):
        start, end = spans[0]
        body = body[:start] + table + _without(body, spans[1:])[end:]
    elif body:
        end = len(_strip_newline(body))
        body = body[:end] + newline * 2 + table + body[end:]
    else:
        body = table + newline
    return _checked(bom + body, path, expected)


def delete(text: str, path: tuple[str | int, ...]) -> str:
    """Remove the table at path with its sub-tables, if there is one. Comments above and below it stay."""
    expected = loads(text)
    parent: Any = expected
    for step in path[:-1]:
        parent = parent.get(step) if isinstance(parent, dict) else None
    if not isinstance(parent, dict) or path[-1] not in parent:
        return text
    del parent[path[-1]]

    body = text.removeprefix(_BOM)
    bom = text.removesuffix(body)
    return _checked(bom + _without(body, _spans(body, path)), path, expected)


def _checked(text: str, path: tuple[str | int, ...], expected: dict[str, Any]) -> str:
    """Return the edited text if it holds exactly the expected values."""
    try:
        actual = parent = loads(text)
        # An implicit parent vanishes with its last child.
        for step in path[:-1]:
            parent = parent.setdefault(str(step), {})
        if _canonical(actual) == _canonical(expected):
            return text
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except ValueError:
        pass
    raise ValueError(f"cannot edit {_header(path)}: it or its parent is written inline or with dotted keys")


def _canonical(values: dict[str, Any]) -> str:
    """Return text to compare, in which nan equals nan and 1 differs from true."""
    return json.dumps(values, sort_keys=True, default=repr)


def _spans(text: str, path: tuple[str | int, ...]) -> list[tuple[int, int]]:
    """Find each table at or under path, from its header to the end of its last value's line."""
    spans: list[tuple[int, int]] = []
    is_inside = False
    for start, end in _statements(text):
        statement = text[start:end].strip()
        if statement.startswith("["):
            is_inside = _is_under(statement, path)
            if is_inside:
                spans.append((start, end))
        elif is_inside and statement and not statement.startswith("#"):
            spans[-1] = (spans[-1][0], end)
    return spans


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """Split valid TOML at the line breaks that are outside strings and brackets."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] in ("\n", "\r\n") and depth == 0:
            yield start, token.start()
            start = token.end()
    yield start, len(text)


def _is_under(header: str, path: tuple[str | int, ...]) -> bool:
    table: Any = tomllib.loads(header)
    for step in path:
        if step not in table:
            return False
        table = table[step]
    return True


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """Cut out each span with the line breaks before it, or at the top of the file with those after it."""
    pieces = []
    position = 0
    for start, end in spans:
        pieces.append(_strip_newline(_strip_newline(text[position:start])))
        position = end
    rest = "".join(pieces) + text[position:]
    if spans and spans[0][0] == 0:
        return re.sub(r"\A(?:\r?\n){1,2}", "", rest)
    return rest


def _strip_newline(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")


def _table_lines(path: tuple[str | int, ...], table: Any) -> list[str]:
    if not isinstance(table, dict) or not all(isinstance(step, str) for step in path):
        raise ValueError("only a table with a name can be written")
    try:
        return [_header(path), *_pairs(table)]
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None


def _header(path: tuple[str | int, ...]) -> str:
    return "[" + ".".join(_key(str(step)) for step in path) + "]"


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_render(value)}" for key, value in table.items()]


def _key(key: str) -> str:
    return quote_key(key) if fs.is_utf8(key) else _render(key)


def _render(value: Any) -> str:
    if isinstance(value, str) and fs.is_utf8(value):
        return quote(value)
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, list):
        return "[" + ", ".join(map(_render, value)) + "]"
    if isinstance(value, dict):
        return "{ " + ", ".join(_pairs(value)) + " }" if value else "{}"
    raise ValueError(f"TOML cannot hold {value!a}")
