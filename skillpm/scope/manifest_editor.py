"""Changing skillpm.toml so that a person's comments, order and line endings survive."""

import codecs
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

from skillpm.scope.manifest import SetWant
from skillpm.scope.tables import quote, quote_key
from skillpm.source import Source


class ManifestEditor:
    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""
        text = self._data.decode("utf-8-sig").replace("\r\n", "\n")
        self._document: Any = tomlkit.parse(text if text.endswith("\n") or not text else text + "\n")
        self._original = tomlkit.dumps(self._document)

    def extend(self, key: str, values: Iterable[str], *within: str) -> None:
        """Add to a list what it lacks."""
        table = self._table(*within)
        if key not in table:
            table[key] = tomlkit.array()
        for value in values:
            if value not in table[key]:
                table[key].append(value)

    def put_skills(self, skills: Mapping[str, Source]) -> None:
        table = self._table("skills")
        last, more = None, []
        for name, source in skills.items():
            keys = entry_keys(source) | ({"skill": source.skill} if source.skill not in (None, name) else {})
            if isinstance(old := table.get(name), dict) and not isinstance(old, InlineTable):
                self.put(keys, "skills", name)
                continue
            pairs = ", ".join(f"{quote_key(key)} = {quote(value)}" for key, value in keys.items() if value)
            text = f"{{ {pairs} }}" if len(keys) > 1 else quote(source.label)
            if old is None and last is not None:
                more.append(f"{quote_key(name)} = {text}\n")
            elif old != (value := tomlkit.value(text)):
                if old is not None:
                    value.trivia.comment_ws, value.trivia.comment = old.trivia.comment_ws, old.trivia.comment
                table[name] = value
                if old is None and isinstance(table, Table) and not table.is_super_table():
                    last = value
        if last is not None and more:
            # tomlkit walks the whole table for each key that it adds, so all but the first go in as text.
            last.trivia.trail += "".join(more)
            self._document = tomlkit.parse(tomlkit.dumps(self._document))

    def put_set(self, name: str, want: SetWant) -> None:
        exclude = {"exclude": list(want.exclude)} if want.exclude else {}
        self.put({**entry_keys(want.source, want.key), **exclude}, "sets", name)

    def put_text(self, section: str, key: str, value: str) -> None:
        self._table(section)[key] = value

    def put(self, keys: Mapping[str, object], *within: str) -> None:
        """Make a table hold exactly these keys."""
        table = self._table(*within)
        for key in set(table) - set(keys):
            del table[key]
        for key, value in keys.items():
            if table.get(key) != value:
                table[key] = value

    def drop(self, section: str, name: str) -> None:
        """Take an entry out of a table, or an item out of a list."""
        if name not in (holder := self._document.get(section, ())):
            return
        if not isinstance(holder, list):
            del holder[name]
        elif len(holder) > 1:
            holder.remove(name)
        else:
            del self._document[section]

    def finish(self) -> bytes:
        text = tomlkit.dumps(self._document)
        if text == self._original:
            return self._data
        mark = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
        return mark + (text.replace("\n", "\r\n") if b"\r\n" in self._data else text).encode()

    def _table(self, *names: str) -> Any:
        table = self._document
        for depth, name in enumerate(names, 1):
            if name not in table:
                inline = isinstance(table, InlineTable)
                table[name] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(names))
            table = table[name]
        return table


def entry_keys(source: Source, key: str = "source") -> dict[str, str | None]:
    if source.ref_and_path:
        return {key: source.page(source.ref_and_path)}
    keys = {key: source.label, "path": source.path, "ref": source.ref, "version": source.version}
    return {name: value for name, value in keys.items() if value}
