"""Changing skillpm.toml so that a person's comments, order and line endings survive."""

import codecs
from bisect import bisect
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError
from tomlkit.items import InlineTable, Table

from skillpm.model.edits import Drop, Edit, Edits, Extend, Put, drop_from
from skillpm.model.kinds import package_tables
from skillpm.model.requirement import EntryKeys
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.toml import quote, quote_key


def render_manifest(data: bytes | None, edits: Edits) -> bytes:
    """Return the manifest's text with the edits made, in its own line endings."""
    data = data or b""
    text = data.decode("utf-8-sig").replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    try:
        document = _Document(text)
    except ParseError as error:  # the reader is more lenient than tomlkit
        message = f"skillpm.toml is not valid TOML: {error}"
        raise SkillpmError(message, "mend that line, and run the command again", kind=ErrorKind.INVALID) from None
    original = document.render()
    for edit in edits.items:
        document.apply(edit)
    text = document.render()
    if text == original:
        return data
    if text.endswith("\n\n") and not original.endswith("\n\n"):
        text = text[:-1]  # the line that stood before a table which has gone
    if b"\r\n" in data:
        text = text.replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode()


class _Document:
    def __init__(self, text: str) -> None:
        self._document: Any = tomlkit.parse(text)
        self._new_entries: dict[str, dict[str, str]] = {}
        """The text of each entry that is still to be added, by section and name."""

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Drop):
            self._new_entries.get(edit.key, {}).pop(edit.name, None)
            drop_from(self._document, edit)
            return
        *within, key = edit.path
        is_an_entry = bool(within) and within[0] in package_tables()
        if isinstance(edit, Put) and isinstance(edit.value, dict) and not is_an_entry:
            self._put_keys(edit.value, *edit.path)
            return
        table = self._table(*within)
        if isinstance(edit, Extend):
            if key not in table:
                table[key] = tomlkit.array()
            for item in edit.items:
                if item not in table[key]:
                    table[key].append(item)
        elif not isinstance(edit.value, dict):
            table[key] = edit.value
        elif key in table:
            self._replace_entry(within[0], key, edit.value)
        else:
            self._new_entries.setdefault(within[0], {})[key] = _inline(edit.value)

    def render(self) -> str:
        while self._new_entries:
            self._add_entries(*self._new_entries.popitem())
        return tomlkit.dumps(self._document)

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
        rows = sorted(entries.items())
        if not table:
            name, text = rows.pop(0)
            table[name] = tomlkit.value(text)
        if not _has_only_lines(table):
            for name, text in rows:
                table[name] = tomlkit.value(text)
            return

        # In a sorted table an entry goes in order, so that two branches seldom add theirs at the same line.
        names = list(table)
        is_sorted = names == sorted(names)
        lines = [table, *map(table.value.item, names)]
        for name, text in rows:
            above = lines[bisect(names, name) if is_sorted else -1]
            # tomlkit walks the whole table for each key that it adds, so these go in as text.
            above.trivia.trail += f"{quote_key(name)} = {text}\n"
        if self._new_entries:  # the next section needs these as values
            self._document = tomlkit.parse(tomlkit.dumps(self._document))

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


def _has_only_lines(table: Any) -> bool:
    """Return whether a table has its own header, and each of its entries is a `name = value` below that."""
    if not isinstance(table, Table) or table.is_super_table():
        return False
    return all(isinstance(value, str | InlineTable) for value in table.values())


def _inline(keys: EntryKeys) -> str:
    """Return an entry on one line: its source alone, if it has nothing else."""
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
