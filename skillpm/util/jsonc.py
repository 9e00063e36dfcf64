"""Reads and edits JSON that may have comments and trailing commas, and keeps the rest of the text as it is.

`delete` takes away exactly what `put` adds: a member, one comma, and the space or line break before the member.
"""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn

from skillpm.util.regex import regex

BLANK = "{}\n"

_BOM = "\ufeff"
_MAX_DEPTH = 100
_COMMENT = regex(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_STRING_OR_COMMENT = regex(rf'"(?:[^"\\]|\\.)*+"|({_COMMENT.pattern})', re.DOTALL)
_GAP = regex(rf"(?:[ \t\r\n]+|{_COMMENT.pattern})*+", re.DOTALL)
_COMMENTS_ON_LINE = regex(rf"(?:[ \t]*+(?:{_COMMENT.pattern}))*+", re.DOTALL)
_BLANKS_TO_LINE_END = regex(r"[ \t]*+(?=[\r\n])")


@dataclass
class _Node:
    """A value and its place in the text."""

    key: str | int
    head: int  # Where its key starts, or else the value.
    start: int
    indent: str | None  # None unless it starts a line.
    end: int = 0
    comma: int | None = None
    value: Any = None
    children: list["_Node"] = field(default_factory=list)

    @property
    def tail(self) -> int:
        """Return where it ends, with its comma."""
        return self.end if self.comma is None else self.comma + 1

    def accepts(self, step: str | int) -> bool:
        return isinstance(self.value, dict if isinstance(step, str) else list)


def loads(text: str) -> dict[str, Any]:
    """Parse an object, or raise ValueError. Text with only blanks and comments is an empty object.

    The result may be shared, and must not be changed.
    """
    values: dict[str, Any] = _parse(_with_object(text)).value
    return values


def count_comments(text: str) -> int:
    return sum(map(bool, _STRING_OR_COMMENT.findall(text)))


def put(text: str, path: tuple[str | int, ...], value: Any) -> str:
    """Replace the value at path, or add it at the end of its object or list. Make missing parents."""
    text = _with_object(text)
    root = _parse(text)
    nodes = _follow(root, path)
    node = nodes[-1]
    missing = path[len(nodes) - 1 :]
    unit = next((child.indent for child in root.children if child.indent), "  ")
    if missing:
        text = _append(text, node, missing[0], _nest(missing[1:], value), unit)
    else:
        text = text[: node.start] + _render(value, node.indent, unit, _newline(text)) + text[node.end :]
    _parse(text)
    return text


def delete(text: str, path: tuple[str | int, ...]) -> str:
    """Remove the member or item at path, if there is one. Comments around it stay."""
    nodes = _follow(_parse(_with_object(text)), path)
    if len(nodes) <= len(path):
        return text
    parent, node = nodes[-2:]
    index = parent.children.index(node)
    previous = parent.children[index - 1] if index else None
    following = parent.children[index + 1 : index + 2]
    if following and not text[node.tail : following[0].head].strip(" \t"):
        return text[: node.head] + text[following[0].head :]

    before = text[: node.head].rstrip(" \t").removesuffix("\n").removesuffix("\r")
    after = text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.tail :]
    comments = _COMMENT.findall(before, previous.tail if previous else parent.start)
    follows_line_comment = comments and comments[-1].startswith("//")
    precedes_comment = after.lstrip(" \t").startswith("/")
    if node.indent is not None and (
        precedes_comment or (follows_line_comment and not _BLANKS_TO_LINE_END.match(after))
    ):
        before = text[: node.head]
        after = after.lstrip(" \t")
    elif len(parent.children) == 1 and len(before) == parent.start + 1 and None not in (node.indent, parent.indent):
        after = re.sub(rf"\A\r?\n(?:{parent.indent})?", "", after)
    if previous and node.comma is None:
        before = before[: previous.tail - 1] + before[previous.tail :]
    return before + after


def _append(text: str, parent: _Node, key: str | int, value: Any, unit: str) -> str:
    if not parent.accepts(key):
        raise _error(f"expected {'an object' if isinstance(key, str) else 'a list'}", text, parent.start)
    if isinstance(key, int) and key != len(parent.children):
        raise _error(f"the list has no item {key}", text, parent.start)
    newline = _newline(text)

    def member(indent: str | None) -> str:
        label = _render(key, None, unit, newline) + ": " if isinstance(key, str) else ""
        return label + _render(value, indent, unit, newline)

    if not parent.children:
        # What was between the brackets stays after the new lines, so that `{}` and `{ }` both come back.
        before, after = text[: parent.start + 1], text[parent.start + 1 :]
        if parent.indent is None:
            return before + member(None) + after
        inner = parent.indent + unit
        closing = newline if after[0] in "\r\n" else newline + parent.indent
        return before + newline + inner + member(inner) + closing + after

    last = parent.children[-1]
    position = _skip(_COMMENTS_ON_LINE, text, last.tail)
    comments = _COMMENT.findall(text, last.tail, position)
    indent = last.indent
    if indent is None and comments and comments[-1].startswith("//"):
        indent = (parent.indent or "") + unit
    if indent is None:
        added = " " + member(None)
    else:
        position = _skip(_BLANKS_TO_LINE_END, text, position)
        added = newline + indent + member(indent)
    if last.comma is None:
        return text[: last.end] + "," + text[last.end : position] + added + text[position:]
    return text[:position] + added + "," + text[position:]


def _nest(path: tuple[str | int, ...], value: Any) -> Any:
    """Wrap value in the new objects and lists that lead to it."""
    for step in reversed(path):
        if isinstance(step, int) and step != 0:
            raise ValueError(f"a new list has no item {step}")
        value = {step: value} if isinstance(step, str) else [value]
    return value


def _render(value: Any, indent: str | None, unit: str, newline: str) -> str:
    """Return value as JSON, on one line if indent is None."""
    try:
        text = json.dumps(value, indent=None if indent is None else unit, ensure_ascii=False, allow_nan=False)
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None
    # Escape lone surrogates, which UTF-8 cannot hold.
    text = text.encode(errors="backslashreplace").decode()
    return text.replace("\n", newline + (indent or ""))


def _follow(root: _Node, path: tuple[str | int, ...]) -> list[_Node]:
    """Return the root and the nodes along path, as far as they exist. Of duplicate keys, the last counts."""
    nodes = [root]
    for step in path:
        children = {child.key: child for child in nodes[-1].children}
        if step not in children:
            break
        nodes.append(children[step])
    return nodes


def _with_object(text: str) -> str:
    """Add an empty object to text that has no value."""
    body = text.removeprefix(_BOM)
    if not _GAP.fullmatch(body):
        return text
    if body and not body.endswith("\n"):
        text += _newline(text)
    return text + "{}" + _newline(text)


@lru_cache(1)  # an edit's result is checked, read, and then edited again
def _parse(text: str) -> _Node:
    start = _skip(_GAP, text, int(text.startswith(_BOM)))
    if not text.startswith("{", start):
        raise _error("expected an object", text, start)
    root = _Node("", start, start, indent="")
    _read_value(text, root, depth=0)
    end = _skip(_GAP, text, root.end)
    if end < len(text):
        raise _error("unexpected text after the object", text, end)
    return root


def _read_value(text: str, node: _Node, depth: int) -> None:
    """Fill in the node's value, children and end."""
    if depth > _MAX_DEPTH:
        raise _error("nested too deeply", text, node.start)
    closer = {"{": "}", "[": "]"}.get(text[node.start : node.start + 1])
    if closer is None:
        node.value, node.end = _read_scalar(text, node.start)
        return
    gap = node.start + 1
    position = _skip(_GAP, text, gap)
    while not text.startswith(closer, position):
        child = _Node(len(node.children), position, position, _indent(text[gap:position]))
        if closer == "}":
            child.key, child.start = _read_key(text, position)
        _read_value(text, child, depth + 1)
        node.children.append(child)
        position = _skip(_GAP, text, child.end)
        if text.startswith(",", position):
            child.comma = position
            gap = position + 1
            position = _skip(_GAP, text, gap)
        elif not text.startswith(closer, position):
            raise _error(f"expected a comma or {closer}", text, position)
    node.end = position + 1
    values = {child.key: child.value for child in node.children}
    node.value = values if closer == "}" else list(values.values())


def _read_key(text: str, position: int) -> tuple[str, int]:
    """Return a key, and where its value starts."""
    if not text.startswith('"', position):
        raise _error("expected a key in double quotes", text, position)
    key, end = _read_scalar(text, position)
    colon = _skip(_GAP, text, end)
    if not text.startswith(":", colon):
        raise _error("expected a colon", text, colon)
    return key, _skip(_GAP, text, colon + 1)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _read_scalar(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except ValueError:
        cause = "invalid string" if text.startswith('"', position) else "expected a value"
        raise _error(cause, text, position) from None


def _indent(gap: str) -> str | None:
    """Return the blanks that end a gap, if they start a line."""
    rest = gap.rstrip(" \t")
    return gap[len(rest) :] if rest.endswith(("\n", "\r")) else None


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _error(cause: str, text: str, position: int) -> ValueError:
    line = text.count("\n", 0, position) + 1
    return ValueError(f"{cause} at line {line}")
