"""Changing skillpm.toml so that a person's comments, order and line endings survive."""

import codecs
from collections.abc import Iterable
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

from skillpm.scope.requirement import EntryKeys, Requirement, SetRequirement, requirement_keys, set_keys
from skillpm.scope.tables import quote, quote_key


class ManifestEditor:
    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""
        text = self._data.decode("utf-8-sig").replace("\r\n", "\n")
        if text and not text.endswith("\n"):
            text += "\n"
        self._document: Any = tomlkit.parse(text)
        self._original = tomlkit.dumps(self._document)

    def extend(self, key: str, values: Iterable[str], *within: str) -> None:
        """Add to a list what it lacks."""
        table = self._table(*within)
        if key not in table:
            table[key] = tomlkit.array()
        for value in values:
            if value not in table[key]:
                table[key].append(value)

    def put(self, key: str, value: str | bool, *within: str) -> None:
        self._table(*within)[key] = value

    def put_skills(self, requirements: Iterable[Requirement]) -> None:
        """Skills and plugins, each in its own table."""
        added: dict[str, dict[str, str]] = {}
        for requirement in requirements:
            name, keys = requirement.name, requirement_keys(requirement)
            section, other = ("plugins", "skills") if requirement.plugin else ("skills", "plugins")
            self.drop(other, name)
            if name in self._table(section):
                self._replace_entry(section, name, keys)
            else:
                added.setdefault(section, {})[name] = _inline(keys)
        for section, entries in added.items():
            self._add_entries(section, entries)

    def drop_skill(self, name: str) -> None:
        """Or plugin."""
        self.drop("skills", name)
        self.drop("plugins", name)

    def put_set(self, requirement: SetRequirement) -> None:
        self._put_keys(set_keys(requirement), "sets", requirement.name)

    def drop(self, section: str, name: str) -> None:
        """Take an entry out of a table, or an item out of a list."""
        holder = self._document.get(section, ())
        if name not in holder:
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
        if b"\r\n" in self._data:
            text = text.replace("\n", "\r\n")
        mark = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
        return mark + text.encode()

    def _replace_entry(self, section: str, name: str, keys: EntryKeys) -> None:
        table = self._table(section)
        old = table[name]
        if isinstance(old, dict) and not isinstance(old, InlineTable):
            self._put_keys(keys, section, name)
            return
        new = tomlkit.value(_inline(keys))
        if new != old:
            new.trivia.comment_ws = old.trivia.comment_ws
            new.trivia.comment = old.trivia.comment
            table[name] = new

    def _add_entries(self, section: str, entries: dict[str, str]) -> None:
        table = self._table(section)
        rows = list(entries.items())
        for index, (name, text) in enumerate(rows):
            value = tomlkit.value(text)
            table[name] = value
            rest = rows[index + 1 :]
            if rest and isinstance(table, Table) and not table.is_super_table():
                # tomlkit walks the whole table for each key that it adds, so all but the first go in as text.
                value.trivia.trail += "".join(f"{quote_key(key)} = {entry}\n" for key, entry in rest)
                self._document = tomlkit.parse(tomlkit.dumps(self._document))
                return

    def _put_keys(self, keys: EntryKeys, *within: str) -> None:
        """Make a table hold exactly these keys."""
        table = self._table(*within)
        for key in set(table) - set(keys):
            del table[key]
        for key, value in keys.items():
            if table.get(key) != value:
                table[key] = value

    def _table(self, *names: str) -> Any:
        table = self._document
        for depth, name in enumerate(names, 1):
            if name not in table and isinstance(table, InlineTable):
                table[name] = tomlkit.inline_table()
            elif name not in table:
                table[name] = tomlkit.table(is_super_table=depth < len(names))
            table = table[name]
        return table


def _inline(keys: EntryKeys) -> str:
    """An entry on one line: its source alone, if it has nothing else."""
    if len(keys) == 1:
        return _value(keys["source"])
    pairs = ", ".join(f"{quote_key(key)} = {_value(value)}" for key, value in keys.items())
    return f"{{ {pairs} }}"


def _value(value: str | list[str] | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return quote(value)
    return f"[{', '.join(map(quote, value))}]"
