"""skillpm.toml: what is wanted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope.policy import Policy, read_policy
from skillpm.scope.tables import Table, read_table
from skillpm.skill.content import HASH
from skillpm.skill.names import check_name, install_name
from skillpm.source import Source, narrow, parse_source

_TOP_KEYS = ("agents", "dirs", "vendor", "patches", "indexes", "skills", "sets", "policy", "allow-hidden")


@dataclass(frozen=True)
class SetWant:
    key: Literal["source", "from"]
    """Every skill in the source, or every skill that the source's own lock pins."""
    source: Source
    exclude: tuple[str, ...] = ()

    @property
    def unfiltered(self) -> "SetWant":
        return replace(self, exclude=())

    def included(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if is_included(name, self.exclude)]


@dataclass(frozen=True)
class Manifest:
    agents: tuple[str, ...] | None = None
    """None where the file does not say."""
    dirs: tuple[str, ...] = ()
    skills: Mapping[str, Source] = field(default_factory=dict)
    sets: Mapping[str, SetWant] = field(default_factory=dict)
    patches: tuple[str, ...] = ()
    vendor: bool = False
    allow_hidden: Mapping[str, str] = field(default_factory=dict)
    """By skill, the one hash that may have hidden text."""
    indexes: tuple[str, ...] = ()

    def members(self, set_name: str, offered: Iterable[str]) -> list[str]:
        """An entry of its own comes before a set's."""
        return [name for name in self.sets[set_name].included(offered) if name not in self.skills]


def is_included(name: str, exclude: Iterable[str]) -> bool:
    return not any(fnmatchcase(name, pattern) for pattern in exclude)


def parse_manifest(data: bytes | None, file: str) -> Manifest:
    top = _top(data, file)
    agents = top.texts("agents")
    table = top.table("skills")
    skills = {check_name(name, file): _skill(table, name) for name in table.values}
    sets = {name: read_set(entry, "exclude") for name, entry in top.table("sets").tables()}
    patches = tuple(check_name(name, file) for name in top.texts("patches") or ())
    hidden = top.table("allow-hidden")
    allowed = {name: hidden.need(name, HASH) for name in hidden.values}
    dirs, indexes = top.texts("dirs") or (), top.texts("indexes") or ()
    return Manifest(agents, dirs, skills, sets, patches, top.flag("vendor"), allowed, indexes)


def parse_policy(data: bytes | None, file: str) -> Policy | None:
    return read_policy(_top(data, file).table("policy"))


def _top(data: bytes | None, file: str) -> Table:
    top = read_table(data or b"", file, f"edit {file}, then run the command again")
    top.only(*_TOP_KEYS)
    return top


def read_set(entry: Table, *more_keys: str) -> SetWant:
    entry.only("source", "from", "path", "ref", "version", *more_keys)
    if ("source" in entry.values) == ("from" in entry.values):
        raise entry.fault(f"{entry.prefix[:-1]} needs either source or from")
    key: Literal["source", "from"] = "from" if "from" in entry.values else "source"
    return SetWant(key, _one_revision(entry, read_source(entry, key)), entry.texts("exclude") or ())


def _one_revision(entry: Table, source: Source) -> Source:
    if source.version and (source.ref or source.ref_and_path):
        raise entry.fault(f"{entry.prefix[:-1]} has both a version and a ref; keep one")
    return source


def _skill(skills: Table, name: str) -> Source:
    value = skills.values[name]
    if isinstance(value, str):
        entry = Table({"source": value}, skills.file, skills.hint, f"skills.{name}.")
    elif isinstance(value, dict):
        entry = skills.table(name)
    elif name in _TOP_KEYS:
        raise skills.fault(f"{name} belongs above the line [skills]")
    else:
        raise skills.fault(f'skills.{name} must be a source in quotes, or {{ source = "..." }}')
    entry.only("source", "skill", "path", "ref", "version")
    return _one_revision(entry, read_source(entry, "source"))


def read_source(entry: Table, key: str) -> Source:
    """The source that a table names, narrowed by its other keys."""
    text, ref, path, skill = entry.need(key), entry.text("ref"), entry.text("path"), entry.text("skill")
    version = entry.text("version")
    try:
        source = parse_source(text)
        skill = skill or source.skill
        return narrow(source, ref=ref, path=path, skill=skill and install_name(skill), version=version)
    except SkillpmError as error:
        raise SkillpmError(
            f"{entry.file}, {entry.prefix[:-1]}: {error.message}", error.hint, kind=ErrorKind.INVALID
        ) from None
