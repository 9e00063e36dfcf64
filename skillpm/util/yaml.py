"""Reading YAML within limits. Every scalar is a string."""

from collections.abc import Iterator
from typing import Any

from skillpm.util.regex import regex

MAX_SIZE = 64_000
MAX_DEPTH = 20
MAX_VALUES = 20_000

# A long scalar counts as several values, so that aliases cannot multiply it without bound.
_CHARACTERS_A_VALUE = 50
_JSON_SCALAR = regex(r"true|false|null|-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?")
_ONE_LINE_TEXT = regex(r'(?P<key>[a-z][a-z_-]{0,40}): (?:(?P<plain>[A-Za-z].*(?<![ :]))|"(?P<quoted>[^"\\]*)")')
_MOST_PLAIN_LINES = 100


class Unquoted(str):
    """A scalar that JSON would not take for a string."""


class YamlError(Exception):
    def __init__(self, message: str, line: int = 0) -> None:
        """Record the message and its line, which counts from 0."""
        super().__init__(message)
        self.message = message
        self.line = line


class YamlLimitError(YamlError):
    """The text may be valid, but is too costly to read."""


def load_mapping(text: str) -> dict[str, Any]:
    return _one_line_texts(text) or YamlReader().read(text)


def _one_line_texts(text: str) -> dict[str, str] | None:
    """Read the usual frontmatter, where each line is a key and some words, without loading a parser."""
    lines = text.removesuffix("\n").split("\n")
    if len(text) > MAX_SIZE or len(lines) > _MOST_PLAIN_LINES:
        return None
    mapping = {}
    for line in lines:
        entry = _ONE_LINE_TEXT.fullmatch(line)
        if not entry or not line.isprintable() or entry["key"] in mapping:
            return None
        plain = entry["plain"]
        if plain and (": " in plain or " #" in plain or _JSON_SCALAR.fullmatch(plain.lower())):
            return None
        mapping[entry["key"]] = plain or entry["quoted"]
    return mapping


def load_document(text: str) -> Any:
    """Parse a whole file, without the limits on frontmatter. Raise ValueError if it is invalid."""
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


class YamlReader:
    """Builds values from the parser's events, so that depth and aliases are bounded before they cost anything.

    A text may use the anchors of those that were read before it.
    """

    def __init__(self, *, allow_repeated_keys: bool = False) -> None:
        self.allow_repeated_keys = allow_repeated_keys
        self.double_quoted: list[tuple[int, str]] = []
        """The line and the value of each scalar that can have escapes."""
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def read(self, text: str) -> dict[str, Any]:
        import yaml

        if len(text) > MAX_SIZE:
            raise YamlLimitError(f"has frontmatter of over {MAX_SIZE:,} characters")
        events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        try:
            documents = [self._build(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or "a character that YAML forbids"
            raise YamlError(f"has invalid YAML ({problem})", mark.line if mark else 0) from None
        if not documents:
            return {}
        if not isinstance(documents[0], dict):
            raise YamlError("has frontmatter that is not a list of `key: value` lines")
        return documents[0]

    def _build(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        import yaml

        line = event.start_mark.line
        if depth > MAX_DEPTH:
            raise YamlLimitError(f"has frontmatter nested over {MAX_DEPTH} deep", line)
        values_before = self._values
        self._values += 1
        if isinstance(event, yaml.AliasEvent):
            value = self._alias(str(event.anchor), line)
        elif isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event.value, event.style, line)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(self._items(events, depth))
        else:
            value = [item for _, item in self._items(events, depth)]
        if self._values > MAX_VALUES:
            raise YamlLimitError(f"has frontmatter that expands to over {MAX_VALUES:,} values", line)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values_before
        return value

    def _alias(self, anchor: str, line: int) -> Any:
        if anchor not in self._anchors:
            raise YamlError(f"has invalid YAML (*{anchor} needs quotes)", line)
        value, weight = self._anchors[anchor]
        self._values += weight
        return value

    def _scalar(self, text: str, style: str | None, line: int) -> str:
        self._values += len(text) // _CHARACTERS_A_VALUE
        if style == '"':
            self.double_quoted.append((line, text))
        if not style and _JSON_SCALAR.fullmatch(text.lower()):
            return Unquoted(text)
        return text

    def _items(self, events: Iterator[Any], depth: int) -> list[tuple[int, Any]]:
        """Return the line and the value of each node, up to the end of a list or a mapping."""
        import yaml

        items = []
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            items.append((event.start_mark.line, self._build(event, events, depth + 1)))
        return items

    def _mapping(self, items: list[tuple[int, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for (line, key), (_, value) in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, str):
                raise YamlError("has invalid YAML (a value that starts with { or [ needs quotes)", line)
            if key in mapping and not self.allow_repeated_keys:
                raise YamlError(f"has invalid YAML (the key {key} is there twice)", line)
            mapping[key] = value
        merged = mapping.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for defaults in merged:
            if isinstance(defaults, dict):
                mapping = defaults | mapping
        return mapping
