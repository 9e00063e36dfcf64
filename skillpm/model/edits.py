"""Changes to a manifest, as data. They are applied to its values at once, and to its text only when it is written."""

from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skillpm.model.kinds import PACKAGE_KINDS, package_tables
from skillpm.model.names import parse_pin_key
from skillpm.model.requirement import EntryKeys, Requirement, SetRequirement, requirement_keys, set_keys

Value = str | bool | list[str] | EntryKeys


class Put(NamedTuple):
    """Give a key a value, making the tables on the way to it."""

    path: tuple[str, ...]
    value: Value


class Extend(NamedTuple):
    """Add to a list the items that it lacks, making the list if need be."""

    path: tuple[str, ...]
    items: tuple[str, ...]


class Drop(NamedTuple):
    """Take an entry out of a top-level table, or an item out of a top-level list. A list goes with its last item."""

    key: str
    name: str
    """Empty takes out the whole table."""


Edit = Put | Extend | Drop


@dataclass
class Edits:
    """Collects edits in order."""

    items: list[Edit] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.items)

    def __add__(self, more: "Edits") -> "Edits":
        return Edits([*self.items, *more.items])

    def put(self, key: str, value: Value, *within: str) -> None:
        self.items.append(Put((*within, key), value))

    def extend(self, key: str, items: Iterable[str], *within: str) -> None:
        self.items.append(Extend((*within, key), tuple(items)))

    def drop(self, key: str, name: str) -> None:
        self.items.append(Drop(key, name))

    def add(self, entry: Requirement | SetRequirement) -> None:
        """Add an entry for a package or a set, in place of any that has its name."""
        if isinstance(entry, SetRequirement):
            self.put(entry.name, set_keys(entry), "sets")
            return
        own = PACKAGE_KINDS[entry.kind].table
        for section in package_tables():
            if section != own:
                self.drop(section, entry.name)
        self.put(entry.name, requirement_keys(entry), own)

    def remove(self, name: str) -> None:
        """Remove a package's entry."""
        for section in package_tables():
            self.drop(section, name)

    def without(self, names: Collection[str]) -> "Edits":
        """Return the edits that do not touch the entries or the patches of these packages."""
        kept: list[Edit] = []
        for edit in self.items:
            if isinstance(edit, Extend) and edit.path == ("patches",):
                items = tuple(item for item in edit.items if parse_pin_key(item, "patches").name not in names)
                kept += [edit._replace(items=items)] if items else []
                continue
            section, name, *_ = edit if isinstance(edit, Drop) else (*edit.path, "")
            if section not in package_tables() or name not in names:
                kept.append(edit)
        return Edits(kept)

    def applied_to(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return a manifest's parsed values with these edits made."""
        document = deepcopy(dict(values))
        for edit in self.items:
            if isinstance(edit, Drop):
                drop_from(document, edit)
                continue
            table = document
            for name in edit.path[:-1]:
                table = table.setdefault(name, {})
            if isinstance(edit, Put):
                table[edit.path[-1]] = deepcopy(edit.value)
            else:
                table[edit.path[-1]] = list(dict.fromkeys([*table.get(edit.path[-1], ()), *edit.items]))
        return document


def drop_from(document: Any, edit: Drop) -> None:
    """Make the edit in parsed values, or in a document that keeps its layout."""
    if not edit.name:
        document.pop(edit.key, None)
    holder = document.get(edit.key, ())
    if edit.name not in holder:
        return
    if not isinstance(holder, list):
        del holder[edit.name]
    elif len(holder) > 1:
        holder.remove(edit.name)
    else:
        del document[edit.key]
