"""Reading TOML with errors that name the file, the key and what was expected."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError, suggest

CONFLICT = re.compile(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    file: str
    hint: str
    prefix: str = ""

    def fault(self, message: str) -> SkillpmError:
        return SkillpmError(f"{self.file}: {message}", self.hint, kind=ErrorKind.INVALID)

    def only(self, *known: str) -> None:
        for key in self.values:
            if key not in known:
                raise self.fault(f"unknown key {self.prefix}{key}{suggest(key, known) or _one_of(known)}")

    def text(self, key: str, pattern: re.Pattern[str] | None = None) -> str | None:
        value = self.values.get(key)
        if value is not None and not isinstance(value, str):
            raise self.fault(f"{self.prefix}{key} must be text in quotes")
        if value is not None and pattern and not pattern.fullmatch(value):
            raise self.fault(f"{self.prefix}{key} is malformed: {value!r}")
        return value

    def need(self, key: str, pattern: re.Pattern[str] | None = None) -> str:
        if (value := self.text(key, pattern)) is None:
            raise self.fault(f"{self.prefix}{key} is missing")
        return value

    def texts(self, key: str) -> tuple[str, ...] | None:
        value = self.values.get(key)
        if value is not None and not (isinstance(value, list) and all(_is_text(item) for item in value)):
            raise self.fault(f'{self.prefix}{key} must be a list of text, as in {key} = ["a", "b"]')
        return None if value is None else tuple(value)

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.values.get(key, False), bool):
            raise self.fault(f"{self.prefix}{key} must be true or false, with no quotes")
        return value

    def table(self, key: str) -> "Table":
        if not isinstance(value := self.values.get(key, {}), dict):
            raise self.fault(f"{self.prefix}{key} must be a table, as in [{self.prefix}{key}]")
        return Table(value, self.file, self.hint, f"{self.prefix}{key}.")

    def tables(self) -> Iterator[tuple[str, "Table"]]:
        return ((key, self.table(key)) for key in self.values)


def read_table(data: bytes, file: str, hint: str) -> Table:
    text = fs.decode(data, file)
    try:
        return Table(tomllib.loads(text), file, hint)
    except (ValueError, RecursionError) as error:
        cause = f"is not valid TOML: {error}"
        if CONFLICT.search(data):
            cause = "has a merge conflict"
        elif (line := re.search(r"line (\d+)", cause)) and (rest := text.split("\n")[int(line[1]) - 1 :]):
            odd = re.search(r'[\u2018\u2019\u201c\u201d\xa0\u200b\ufeff]|"[^"]*\\', rest[0])
            if odd and odd[0].endswith("\\"):
                cause += "; write a path with / or in 'single quotes'"
            elif odd:
                cause += f"; that line has U+{ord(odd[0]):04X} where a plain quote or space belongs"
        raise SkillpmError(f"{file} {cause}", hint, kind=ErrorKind.INVALID) from None


def quote(text: str) -> str:
    """A TOML string."""
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', _escape, text) + '"'


def quote_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quote(name)


def _escape(match: re.Match[str]) -> str:
    return "\\" + match[0] if match[0] in '"\\' else f"\\u{ord(match[0]):04x}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _one_of(known: Collection[str]) -> str:
    return f"; the keys here are {', '.join(known)}"
