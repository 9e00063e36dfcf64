"""Reading TOML with errors that name the file, the key and what was expected."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import rtoml

from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, suggest
from skillpm.util.regex import regex

CONFLICT = regex(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)
_ERROR_LINE = regex(r"at line (\d+) column \d+$")
# What a word processor puts for a quote or a space, or a backslash between double quotes.
_LIKELY_MISTAKE = regex(r'[\u2018\u2019\u201c\u201d\xa0\u200b\ufeff]|"[^"]*\\')


class Table(NamedTuple):
    values: dict[str, Any]
    file: str
    hint: str
    prefix: str = ""

    def fault(self, message: str) -> SkillpmError:
        return SkillpmError(f"{self.file}: {message}", self.hint, kind=ErrorKind.INVALID)

    def only(self, *known: str) -> None:
        """Refuse any other key."""
        for key in self.values:
            if key not in known:
                advice = suggest(key, known) or f"; the keys here are {', '.join(known)}"
                raise self.fault(f"unknown key {self.prefix}{key}{advice}")

    def text(self, key: str, pattern: re.Pattern[str] | None = None) -> str | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not isinstance(value, str):
            raise self.fault(f"{self.prefix}{key} must be text in quotes")
        if pattern and not pattern.fullmatch(value):
            raise self.fault(f"{self.prefix}{key} is malformed: {value!r}")
        return value

    def need(self, key: str, pattern: re.Pattern[str] | None = None) -> str:
        """Return the text of a required key."""
        value = self.text(key, pattern)
        if value is None:
            raise self.fault(f"{self.prefix}{key} is missing")
        return value

    def texts(self, key: str) -> tuple[str, ...] | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not isinstance(value, list) or not all(map(_is_text, value)):
            raise self.fault(f'{self.prefix}{key} must be a list of text, as in {key} = ["a", "b"]')
        return tuple(value)

    def flag(self, key: str) -> bool:
        value = self.values.get(key, False)
        if not isinstance(value, bool):
            raise self.fault(f"{self.prefix}{key} must be true or false, with no quotes")
        return value

    def table(self, key: str) -> "Table":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.fault(f"{self.prefix}{key} must be a table, as in [{self.prefix}{key}]")
        return Table(value, self.file, self.hint, f"{self.prefix}{key}.")

    def tables(self) -> Iterator[tuple[str, "Table"]]:
        for key in self.values:
            yield key, self.table(key)


def read_table(data: bytes, file: str, hint: str) -> Table:
    text = fs.decode(data, file)
    try:
        # Not tomllib, which takes twelve times as long over an index or a large lock.
        return Table(rtoml.loads(text), file, hint)
    except ValueError as error:
        if CONFLICT.search(data):
            message = f"{file} has a merge conflict"
        else:
            message = f"{file} is not valid TOML: {error}{_likely_mistake(text, error)}"
        raise SkillpmError(message, hint, kind=ErrorKind.INVALID) from None


def _likely_mistake(text: str, error: Exception) -> str:
    """Return words to add about the line at fault, if it has a mistake that is hard to see."""
    position = _ERROR_LINE.search(str(error))
    if position is None:
        return ""
    line = text.split("\n")[int(position[1]) - 1]
    mistake = _LIKELY_MISTAKE.search(line)
    if mistake is None:
        return ""
    if mistake[0].endswith("\\"):
        return "; write a path with / or in 'single quotes'"
    return f"; that line has U+{ord(mistake[0]):04X} where a plain quote or space belongs"


def quote(text: str) -> str:
    """Quote text as a TOML string."""
    if not fs.is_utf8(text):
        message = f"{text!a} is not UTF-8, so a TOML file cannot hold it"
        raise SkillpmError(message, "use a name that is UTF-8", kind=ErrorKind.INVALID)
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', _escape, text)
    return f'"{escaped}"'


def quote_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quote(name)


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if character in '"\\':
        return "\\" + character
    return f"\\u{ord(character):04x}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value
