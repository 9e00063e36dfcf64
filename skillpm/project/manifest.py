"""Reading skillpm.toml, the manifest, which says what is wanted."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from skillpm.model.edits import Edits
from skillpm.model.kinds import PACKAGE_KINDS, package_tables
from skillpm.model.names import PinKey, check_name, parse_pin_key
from skillpm.model.requirement import EntryKeys, Requirement, SetRequirement, read_requirement, read_set
from skillpm.model.source import HASH
from skillpm.util.regex import regex
from skillpm.util.toml import Table, read_table

OWN_ADDRESS = regex(r"git\+(https?|ssh)://[\w.:/@~+%-]+@[0-9a-f]{40}", re.ASCII)
"""It has no character that a shell or a workflow would take for anything but text."""
_TOP_KEYS = ("agents", "dirs", "vendor", "patches", "indexes", "members", "sets", "allow-hidden", "team", "policy")
_PERSONAL_KEYS = ("agents", "dirs", "disabled", "patches", "sets", "allow-hidden")


class TeamSetup(NamedTuple):
    """What `init` has written for a team to commit."""

    start_hooks: bool = False
    workflows: bool = False
    address: str = ""
    """Where those get skillpm from, as `git+URL@COMMIT`."""

    @property
    def keys(self) -> EntryKeys:
        keys: EntryKeys = {"start-hooks": self.start_hooks, "workflows": self.workflows, "skillpm": self.address}
        return {key: value for key, value in keys.items() if value}


class Manifest(NamedTuple):
    agents: tuple[str, ...] | None = None
    """None where the file does not say."""
    dirs: tuple[str, ...] = ()
    packages: Mapping[str, Requirement] = {}
    sets: Mapping[str, SetRequirement] = {}
    patches: tuple[PinKey, ...] = ()
    vendor: bool = False
    allow_hidden: frozenset[tuple[str, str]] = frozenset()
    """The name and the hash of each version that may have hidden text."""
    indexes: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    """Patterns for the folders below that have manifests of their own."""
    has_vendor_key: bool = False
    """Whether the file says anything of `vendor`."""
    disabled: tuple[str, ...] = ()
    """Only a personal manifest has these."""
    team: TeamSetup = TeamSetup()

    @property
    def entries(self) -> list[Requirement | SetRequirement]:
        return [*self.packages.values(), *self.sets.values()]

    def inherits(self, set_name: str | None) -> bool:
        """Return whether that set takes its pins from another lock."""
        return set_name is not None and set_name in self.sets and self.sets[set_name].inherits

    def skills_of_set(self, set_name: str, offered: Iterable[str]) -> list[str]:
        """Return the names of a set's skills. An entry of a skill's own comes before a set's."""
        return [name for name in self.sets[set_name].included(offered) if name not in self.packages]


def parse_manifest(data: bytes | None, file: str, *, is_personal: bool = False, edits: Edits | None = None) -> Manifest:
    unedited = _unedited(data, file, is_personal)  # an edit needs the values to have the right shapes
    if not edits:
        return unedited
    top = _top(data, file)
    return _read_manifest(top._replace(values=edits.applied_to(top.values)), is_personal)


@lru_cache(16)
def _unedited(data: bytes | None, file: str, is_personal: bool) -> Manifest:
    return _read_manifest(_top(data, file), is_personal)


def _read_manifest(top: Table, is_personal: bool) -> Manifest:
    top.only(*(_PERSONAL_KEYS if is_personal else _TOP_KEYS), *package_tables())
    allow_hidden = top.table("allow-hidden")
    return Manifest(
        agents=top.texts("agents"),
        dirs=top.texts("dirs") or (),
        packages=_requirements(top),
        sets={name: read_set(name, entry) for name, entry in top.table("sets").tables()},
        patches=tuple(parse_pin_key(text, top.file) for text in top.texts("patches") or ()),
        vendor=top.flag("vendor"),
        allow_hidden=frozenset((key.partition("@")[0], allow_hidden.need(key, HASH)) for key in allow_hidden.values),
        indexes=top.texts("indexes") or (),
        members=_member_patterns(top),
        has_vendor_key="vendor" in top.values,
        disabled=top.texts("disabled") or (),
        team=_team_setup(top.table("team")),
    )


def parse_policy_table(data: bytes | None, file: str) -> Table | None:
    """Return a manifest's `[policy]`, if it has one."""
    top = _top(data, file)
    top.only(*_TOP_KEYS, *package_tables())
    return top.table("policy") if "policy" in top.values else None


def parse_members(data: bytes | None, file: str) -> tuple[str, ...]:
    return _member_patterns(_top(data, file))


@lru_cache(16)
def _top(data: bytes | None, file: str) -> Table:
    """Parse the manifest's top table. It is cached, since one file is read for its entries and again for its policy."""
    return read_table(data or b"", file, f"edit {file}, then run the command again")


def _team_setup(table: Table) -> TeamSetup:
    table.only("start-hooks", "workflows", "skillpm")
    address = table.need("skillpm", OWN_ADDRESS) if table.flag("workflows") else table.text("skillpm", OWN_ADDRESS)
    return TeamSetup(table.flag("start-hooks"), table.flag("workflows"), address or "")


def _member_patterns(top: Table) -> tuple[str, ...]:
    patterns = []
    for text in top.texts("members") or ():
        path = PurePosixPath(text.removeprefix("!").replace("\\", "/"))
        if not path.parts or path.is_absolute() or ".." in path.parts or ":" in path.parts[0] or "\0" in text:
            raise top.fault(f"members has {text!r}, which is not a folder below this one")
        if "**" in path.parts:
            raise top.fault(f"members has {text!r}; give each level its own pattern, as in packages/* and packages/*/*")
        patterns.append("!" * text.startswith("!") + path.as_posix())
    return tuple(patterns)


def _requirements(top: Table) -> dict[str, Requirement]:
    entries: dict[str, Requirement] = {}
    for kind, row in PACKAGE_KINDS.items():
        section = top.table(row.table)
        for name in section.values:
            if name in entries or (row.holds_skills and name in top.table("sets").values):
                other = entries[name].kind if name in entries else "set"
                raise top.fault(f"{name} is both a {kind} and a {other}; rename one")
            entries[check_name(name, top.file)] = read_requirement(kind, name, _entry(section, name))
    return entries


def _entry(section: Table, name: str) -> Table:
    """Return an entry as a table, though it may be written as its source alone."""
    value = section.values[name]
    if isinstance(value, str):
        return Table({"source": value}, section.file, section.hint, f"{section.prefix}{name}.")
    if isinstance(value, dict):
        return section.table(name)
    if name in (*_TOP_KEYS, *_PERSONAL_KEYS, *package_tables()):
        raise section.fault(f"{name} belongs above the line [{section.prefix[:-1]}]")
    raise section.fault(f'{section.prefix}{name} must be a source in quotes, or {{ source = "..." }}')
