"""Reads SKILL.md leniently: whatever is wrong with it is reported, and the rest is still read."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skillpm.util.fs import CHUNK
from skillpm.util.regex import regex
from skillpm.util.yaml import MAX_SIZE, Unquoted, YamlError, YamlLimitError, YamlReader, load_mapping

_OPENING = regex(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSING = regex(r"^---[ \t]*\r?$", re.MULTILINE)
_LOOSE_OPENING = regex(r"\ufeff?\s*---\w*[^\S\n]*\n")
_KEY = regex(r"""^(["']?)(\w[\w.-]{0,99})\1[ \t]{0,20}:""", re.MULTILINE)
_PLAIN_NAME = regex(r"^name: +([A-Za-z0-9][\w-]*) *\r?\n(?=\w|\Z)", re.MULTILINE)
_UNINDENTED_LINE = regex(r"\n(?=[^ \t\r\n])")
# A list item, a comment and the `:` after a `?` key go with the entry above them.
_ENTRY_START = regex(r"\n(?=[^\s#:-])")
# A key's line and the indented lines below it, up to a comment. Locks hold the hash of what `rename` makes with this.
_RENAMED_LINES = regex(r"[^\r\n]*(?:[\r\n]\s*(?<=[ \t])[^\s#][^\r\n]*)*")
_NOT_TEXT_UNQUOTED = ("true", "false", "yes", "no", "on", "off", "y", "n", "null")


class Fault(NamedTuple):
    rule: str
    line: int
    message: str


class Frontmatter(NamedTuple):
    fields: Mapping[str, Any]
    """Every scalar is a string."""
    lines: Mapping[str, int]
    body: str
    body_line: int
    faults: tuple[Fault, ...]
    entries: Mapping[str, str] = {}
    """The text from each top-level key to the next."""

    @property
    def is_over_limit(self) -> bool:
        return any(fault.rule == "frontmatter-limit" for fault in self.faults)

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""

    def as_written(self, key: str) -> str:
        """Return a key's value as a person sees it, with any quotes and comments."""
        return _own_lines(self.entries.get(key, "")).partition(":")[2].strip()


def parse_frontmatter(data: bytes) -> Frontmatter:
    text = data.decode(errors="replace")
    faults = _encoding_faults(data, text)
    span = _span(text)
    if span is None:
        faults.append(Fault("frontmatter", 1, "has no frontmatter between two --- lines"))
        return Frontmatter({}, {}, text.removeprefix("\ufeff"), 1, tuple(faults))
    if not text.startswith(("-", "\ufeff-")):
        faults.append(Fault("frontmatter", 1, "has blank space before its frontmatter, so agents may miss it"))

    start, end = span
    block = text[start:end]
    first_line = text.count("\n", 0, start) + 1
    entries = {}
    lines = {}
    line = first_line
    # A block that is longer than this is far over the limit.
    for key, entry in _entries(block[:CHUNK]):
        entries[key] = entry
        lines[key] = line
        line += entry.count("\n")

    try:
        fields = load_mapping(block)
    except YamlError as error:
        rule = "frontmatter-limit" if isinstance(error, YamlLimitError) else "yaml"
        faults.append(Fault(rule, first_line + error.line, error.message))
        try_yaml = len(block) <= MAX_SIZE
        fields = {key: _recover(key, entry, try_yaml) for key, entry in entries.items() if key}
    body = text[end:].partition("\n")[2]
    body_line = first_line + block.count("\n") + 1
    return Frontmatter(fields, lines, body, body_line, tuple(faults), entries)


def declared_name(data: bytes) -> str:
    """Return the `name` field. The usual plain line is read without loading a YAML parser."""
    text = data.decode(errors="replace")
    span = _span(text)
    if span:
        block = text[span[0] : span[1]]
        keys = [key for key, _ in _entries(block)]
        plain = _PLAIN_NAME.search(block)
        if plain and keys.count("name") == 1:
            return plain[1]
    return parse_frontmatter(data).text("name")


def loose_block(text: str) -> tuple[int, str]:
    """Return the first line and the text of what any agent may take for frontmatter: some close it at any `---`."""
    opening = _LOOSE_OPENING.match(text)
    if not opening:
        return 1, ""
    start = opening.end()
    closing = _CLOSING.search(text, start)
    end = closing.start() if closing else text.rfind("\n---", start - 1) + 1
    if not end:
        end = max(text.find("---", start), start)
    return text.count("\n", 0, start) + 1, text[start:end]


def possible_bodies(data: bytes) -> list[str]:
    """Return each text that an agent may take for the body: some close the frontmatter at its first `---`."""
    text = data.decode(errors="replace")
    span = _span(text)
    bodies = [text[span[1] :].partition("\n")[2] if span else text]
    opening = _LOOSE_OPENING.match(text)
    if opening:
        bodies.append(text[opening.end() :].partition("---")[2].removeprefix("\n"))
    return list(dict.fromkeys(bodies))


def forgiving_fields(data: bytes) -> dict[str, Any] | None:
    """Return the fields that a forgiving agent could read in faulty frontmatter, or None if that cannot be known."""
    _, block = loose_block(data.decode(errors="replace"))
    try:
        return YamlReader(allow_repeated_keys=True).read(block)
    except YamlLimitError:
        return None
    except YamlError:
        pass
    reader = YamlReader(allow_repeated_keys=True)
    fields: dict[str, Any] = {}
    for entry in _ENTRY_START.split(textwrap.dedent(block)):
        try:
            fields |= reader.read(entry)
        except YamlLimitError:
            return None
        except YamlError:
            if entry.startswith("{") and not fields:
                return None  # the whole of it is one mapping in braces
            key, colon, value = entry.partition(":")
            with suppress(YamlError):
                fields |= dict.fromkeys(reader.read(key + colon), _as_plain_text(value))
    return fields


def typed(value: Any) -> Any:
    """Convert a field's numbers, booleans and nulls. `yes`, `on` and dates stay text, as in YAML 1.2."""
    if isinstance(value, dict):
        return {str(key): typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Unquoted):
        return json.loads(value.lower())
    return value


def rename(data: bytes, name: str) -> bytes:
    """Change a SKILL.md's `name:` line, and no other byte. With no such line, the folder names the skill."""
    text = data.decode(errors="surrogateescape")
    start, end = _span(text) or (0, 0)
    needs_quotes = name[0].isdigit() or name in _NOT_TEXT_UNQUOTED
    line = f'name: "{name}"' if needs_quotes else f"name: {name}"
    parts = [text[:start]]
    for key, entry in _entries(text[start:end]):
        if key == "name":
            entry = _RENAMED_LINES.sub(line, entry, count=1)
        parts.append(entry)
    parts.append(text[end:])
    return "".join(parts).encode(errors="surrogateescape")


def _encoding_faults(data: bytes, text: str) -> list[Fault]:
    faults = []
    if text.encode() != data:
        line = text.count("\n", 0, text.find("\ufffd")) + 1
        faults.append(Fault("encoding", line, "is not UTF-8 text"))
    if text.startswith("\ufeff"):
        faults.append(Fault("byte-order-mark", 1, "starts with a byte-order mark, which hides it from Codex"))
    return faults


def _span(text: str) -> tuple[int, int] | None:
    """Return where the text between the two --- lines starts and ends."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return None
    return opening.end(), closing.start()


def _entries(block: str) -> Iterator[tuple[str, str]]:
    """Split the block at each top-level key. What comes before the first has an empty key."""
    key = ""
    start = 0
    for match in _KEY.finditer(block):
        yield key, block[start : match.start()]
        key = match[2]
        start = match.start()
    yield key, block[start:]


def _own_lines(entry: str) -> str:
    """Return a key's line and the indented lines below it."""
    return _UNINDENTED_LINE.split(entry, maxsplit=1)[0]


def _recover(key: str, entry: str, try_yaml: bool) -> Any:
    """Return one key's value, from a block that is not valid as a whole."""
    # A stray line may well be more of a description, but is never more of a name.
    if key == "name":
        entry = _own_lines(entry)
    if try_yaml:
        with suppress(YamlError, KeyError):
            return load_mapping(entry)[key]
    return _as_plain_text(entry.partition(":")[2])


def _as_plain_text(value: str) -> str:
    return " ".join(value.split()).strip("\"'")
