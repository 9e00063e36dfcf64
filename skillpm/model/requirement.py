"""One entry of a manifest: what it asks for, and its keys as they are read and written."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillpm.model.kinds import PACKAGE_KINDS, SKILL
from skillpm.model.names import install_name
from skillpm.model.source import Selection, Source, Spec
from skillpm.model.syntax import narrow, parse_source
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.toml import Table

_COMMON_KEYS = ("source", "path", "ref", "version", "agents", "deps")


EntryKeys = dict[str, str | list[str] | bool]


class Requirement(NamedTuple):
    name: str
    source: Source
    """For a kind that comes through a marketplace, its marketplace."""
    select: Selection
    agents: tuple[str, ...] | None = None
    """None means the scope's."""
    deps: bool = True
    """Whether the skills that it declares come with it."""
    set: str | None = None
    """The set that it was expanded from."""
    kind: str = SKILL
    exclude: tuple[str, ...] = ()
    """Patterns for the skills in it that are not installed."""
    skills_only: bool = False
    """Whether every agent gets plain skills, and none the whole."""
    editable: bool = False
    """Whether agents get links to its folder, in place of copies."""

    @property
    def upstream_name(self) -> str:
        """Return what the source calls it. That differs from `name` for an alias."""
        return self.select.skill or self.name


class SetRequirement(NamedTuple):
    """Every skill in a source or, with `inherits`, every skill that the source's own lock pins."""

    name: str
    source: Source
    select: Selection
    inherits: bool = False
    exclude: tuple[str, ...] = ()
    agents: tuple[str, ...] | None = None
    deps: bool = True

    def included(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if is_included(name, self.exclude)]

    def member(self, name: str) -> Requirement:
        return Requirement(name, self.source, self.select, self.agents, self.deps, set=self.name)


def is_included(name: str, exclude: Iterable[str]) -> bool:
    return not any(fnmatchcase(name, pattern) for pattern in exclude)


def read_requirement(kind: str, name: str, entry: Table) -> Requirement:
    """Read a package's entry. The key that is named for its kind gives the name that it has upstream."""
    row = PACKAGE_KINDS[kind]
    entry.only(*_COMMON_KEYS, kind, *row.keys, *(["exclude"] if row.holds_skills else []))
    source, select = read_spec(entry, "source")
    _require_one_revision(entry, select)
    return Requirement(
        name,
        source,
        select._replace(skill=_read_name(entry, kind) or select.skill),
        read_agents(entry),
        read_deps(entry),
        kind=kind,
        exclude=entry.texts("exclude") or (),
        skills_only=entry.flag("skills-only"),
        editable=entry.flag("editable"),
    )


def read_set(name: str, entry: Table) -> SetRequirement:
    entry.only(*_COMMON_KEYS, "from", "exclude")
    if not name:
        raise entry.fault("a set needs a name")
    inherits = reads_a_lock(entry)
    spec = read_spec(entry, set_key(inherits))
    _require_one_revision(entry, spec.select)
    if spec.select.skill:
        raise entry.fault(f"{entry.prefix[:-1]} names one skill, {spec.select.skill}; list it under [skills] instead")
    exclude = entry.texts("exclude") or ()
    return SetRequirement(name, spec.source, spec.select, inherits, exclude, read_agents(entry), read_deps(entry))


def read_agents(entry: Table) -> tuple[str, ...] | None:
    agents = entry.texts("agents")
    if agents == ():
        raise entry.fault(
            f"{entry.prefix}agents is empty; name an agent, or leave the key out to use the manifest's `agents`"
        )
    return agents


def read_deps(entry: Table) -> bool:
    return "deps" not in entry.values or entry.flag("deps")


def requirement_keys(requirement: Requirement) -> EntryKeys:
    keys = _spec_keys("source", requirement.source, requirement.select)
    if requirement.upstream_name != requirement.name:
        keys[requirement.kind] = requirement.upstream_name
    if requirement.exclude:
        keys["exclude"] = list(requirement.exclude)
    if requirement.skills_only:
        keys["skills-only"] = True
    if requirement.editable:
        keys["editable"] = True
    return keys | _option_keys(requirement)


def set_keys(requirement: SetRequirement) -> EntryKeys:
    keys = _spec_keys(set_key(requirement.inherits), requirement.source, requirement.select)
    if requirement.exclude:
        keys["exclude"] = list(requirement.exclude)
    return keys | _option_keys(requirement)


def set_key(inherits: bool) -> str:
    """Return the key that holds a set's source."""
    return "from" if inherits else "source"


def reads_a_lock(entry: Table) -> bool:
    if ("source" in entry.values) == ("from" in entry.values):
        raise entry.fault(f"{entry.prefix[:-1]} needs either source or from")
    return "from" in entry.values


def read_spec(entry: Table, key: str) -> Spec:
    """Return the source that a table names, narrowed by its other keys."""
    text = entry.need(key)
    ref, path, version = entry.text("ref"), entry.text("path"), entry.text("version")
    try:
        spec = narrow(parse_source(text), ref=ref, path=path, version=version)
    except SkillpmError as error:
        message = f"{entry.file}, {entry.prefix[:-1]}: {error.message}"
        raise SkillpmError(message, error.hint, kind=ErrorKind.INVALID) from None
    skill = _read_name(entry, "skill") or spec.select.skill
    if skill:
        return Spec(spec.source, spec.select._replace(skill=install_name(skill)))
    return spec


def _read_name(entry: Table, key: str) -> str | None:
    text = entry.text(key)
    if text and not install_name(text):
        raise entry.fault(f"{entry.prefix}{key} has no letter or digit, so it is no name")
    return text and install_name(text)


def _require_one_revision(entry: Table, select: Selection) -> None:
    if select.version and (select.ref or select.ref_and_path):
        raise entry.fault(f"{entry.prefix[:-1]} has both a version and a ref; keep one")


def _spec_keys(key: str, source: Source, select: Selection) -> EntryKeys:
    address = source.page(select.ref_and_path) if select.ref_and_path else source.label
    keys = {key: address, "path": select.path, "ref": select.ref, "version": select.version}
    return {name: value for name, value in keys.items() if value}


def _option_keys(entry: Requirement | SetRequirement) -> EntryKeys:
    keys: EntryKeys = {}
    if entry.agents:
        keys["agents"] = list(entry.agents)
    if not entry.deps:
        keys["deps"] = False
    return keys
