"""Reading SKILL.md leniently: whatever is wrong with it is reported, and the rest is still read."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

MAX_SIZE = 64_000
MAX_DEPTH = 20
MAX_VALUES = 20_000

_OPENING = re.compile(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*\r?$", re.MULTILINE)
_KEY = re.compile(r"""^(["']?)(\w[\w.-]{0,99})\1[ \t]{0,20}:""", re.MULTILINE)
_PLAIN_NAME = re.compile(r"^name: +([A-Za-z0-9][\w-]*) *\r?\n(?=\w|\Z)", re.MULTILINE)
_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?")


class _Unquoted(str):
    """A scalar that JSON would not take for a string."""


@dataclass(frozen=True)
class Fault:
    rule: str
    line: int
    message: str


@dataclass(frozen=True)
class Frontmatter:
    fields: Mapping[str, Any]
    """Every scalar is a string."""
    lines: Mapping[str, int]
    body: str
    body_line: int
    faults: tuple[Fault, ...]

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""


class _Unreadable(Exception):
    def __init__(self, rule: str, message: str, line: int = 0) -> None:
        self.fault = Fault(rule, line, message)


def parse_frontmatter(data: bytes) -> Frontmatter:
    text = data.decode(errors="replace")
    faults = []
    if text.encode() != data:
        faults.append(Fault("encoding", text.count("\n", 0, text.find("\ufffd")) + 1, "is not UTF-8 text"))
    if text.startswith("\ufeff"):
        faults.append(Fault("byte-order-mark", 1, "starts with a byte-order mark, which hides it from Gemini CLI"))
    span = _span(text)
    if span is None:
        faults.append(Fault("frontmatter", 1, "has no frontmatter between two --- lines"))
        return Frontmatter({}, {}, text.removeprefix("\ufeff"), 1, tuple(faults))
    start, end = span
    block, first = text[start:end], text.count("\n", 0, start) + 1
    if text[:start].lstrip("\ufeff")[0] != "-":
        faults.append(Fault("frontmatter", 1, "has blank space before its frontmatter, so agents may miss it"))
    lines, line = {}, first
    for key, chunk in _chunks(block):
        lines[key] = line
        line += chunk.count("\n")
    try:
        fields = _load(block)
    except _Unreadable as error:
        faults.append(Fault(error.fault.rule, first + error.fault.line, error.fault.message))
        small = len(block) <= MAX_SIZE
        fields = {key: _recover(key, chunk, small) for key, chunk in _chunks(block) if key}
    body = text[end:].partition("\n")[2]
    return Frontmatter(fields, lines, body, first + block.count("\n") + 1, tuple(faults))


def declared_name(data: bytes) -> str:
    """The `name` field. The usual plain line is read without loading a YAML parser."""
    text = data.decode(errors="replace")
    if span := _span(text):
        block = text[span[0] : span[1]]
        if sum(key == "name" for key, _ in _chunks(block)) == 1 and (plain := _PLAIN_NAME.search(block)):
            return plain[1]
    return parse_frontmatter(data).text("name")


def typed(value: Any) -> Any:
    """A field with its numbers, booleans and nulls as such. `yes`, `on` and dates stay text, as in YAML 1.2."""
    if isinstance(value, dict):
        return {str(key): typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(typed, value))
    return json.loads(value.lower()) if isinstance(value, _Unquoted) else value


def rename(data: bytes, name: str) -> bytes:
    """The file with its `name:` line changed, and no other byte. With no such line, the folder names the skill."""
    text = data.decode(errors="surrogateescape")
    start, end = _span(text) or (0, 0)
    misread = name[0].isdigit() or name in ("true", "false", "yes", "no", "on", "off", "y", "n", "null")
    line = f'name: "{name}"' if misread else f"name: {name}"
    value = re.compile(r"[^\r\n]*(?:[\r\n]\s*(?<=[ \t])[^\s#][^\r\n]*)*")
    chunks = [value.sub(line, chunk, 1) if key == "name" else chunk for key, chunk in _chunks(text[start:end])]
    return (text[:start] + "".join(chunks) + text[end:]).encode(errors="surrogateescape")


def _span(text: str) -> tuple[int, int] | None:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return (opening.end(), closing.start()) if opening and closing else None


def _chunks(block: str) -> Iterator[tuple[str, str]]:
    """The block cut at each top-level key."""
    key, start = "", 0
    for match in _KEY.finditer(block):
        yield key, block[start : match.start()]
        key, start = match[2], match.start()
    yield key, block[start:]


def _recover(key: str, chunk: str, try_yaml: bool) -> Any:
    try:
        if try_yaml:
            return _load(chunk)[key]
    except (_Unreadable, KeyError):
        pass
    return " ".join(chunk.partition(":")[2].split()).strip("\"'")


def _load(block: str) -> dict[str, Any]:
    import yaml

    if len(block) > MAX_SIZE:
        raise _Unreadable("frontmatter-limit", f"has frontmatter of over {MAX_SIZE:,} characters")
    events = yaml.parse(block, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    anchors: dict[str, tuple[Any, int]] = {}
    values = 0

    # Built from events, not by the library's loader, so that depth and aliases are bounded before they cost anything.
    def build(event: Any, depth: int) -> Any:
        nonlocal values
        before, line = values, event.start_mark.line
        values += 1
        value: Any
        if depth > MAX_DEPTH:
            raise _Unreadable("frontmatter-limit", f"has frontmatter nested over {MAX_DEPTH} deep", line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _Unreadable("yaml", f"has invalid YAML (*{event.anchor} needs quotes)", line)
            value, weight = anchors[event.anchor]
            values += weight
        elif isinstance(event, yaml.ScalarEvent):
            value = (
                _Unquoted(event.value)
                if not event.style and _JSON_SCALAR.fullmatch(event.value.lower())
                else event.value
            )
            values += len(value) // 50
        else:
            value = []
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                value.append(build(inner, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = _mapping(value, line)
        if values > MAX_VALUES:
            raise _Unreadable("frontmatter-limit", f"has frontmatter that expands to over {MAX_VALUES:,} values", line)
        if event.anchor:
            anchors[event.anchor] = value, values - before
        return value

    try:
        documents = [build(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "a character that YAML forbids"
        raise _Unreadable("yaml", f"has invalid YAML ({problem})", mark.line if mark else 0) from None
    if documents and not isinstance(documents[0], dict):
        raise _Unreadable("yaml", "has frontmatter that is not a list of `key: value` lines")
    return documents[0] if documents else {}


def _mapping(items: list[Any], line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise _Unreadable("yaml", "has invalid YAML (a value that starts with { or [ needs quotes)", line)
        if key in mapping:
            raise _Unreadable("yaml", f"has invalid YAML (the key {key} is there twice)", line)
        mapping[key] = value
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            mapping = other | mapping
    return mapping
