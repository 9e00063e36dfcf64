"""skillpm.toml: what is wanted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillpm.errors import SkillpmError
from skillpm.scope.agents import find_agent
from skillpm.scope.tables import Table, read_table
from skillpm.skill.names import check_name, install_name
from skillpm.source import Source, narrow, parse_source

_TOP_KEYS = ("agents", "dirs", "skills")


@dataclass(frozen=True)
class Manifest:
    agents: tuple[str, ...] | None = None
    """None where the file does not say."""
    dirs: tuple[str, ...] = ()
    skills: Mapping[str, Source] = field(default_factory=dict)


def parse_manifest(data: bytes | None, file: str) -> Manifest:
    top = read_table(data or b"", file, f"edit {file}, then run the command again")
    top.only(*_TOP_KEYS)
    agents = top.texts("agents")
    for agent in agents or ():
        try:
            find_agent(agent)
        except SkillpmError as error:
            raise SkillpmError(f"{file}: {error.message}", error.hint, kind="invalid") from None
    table = top.table("skills")
    skills = {check_name(name, file): _skill(table, name) for name in table.values}
    return Manifest(agents, top.texts("dirs") or (), skills)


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
    entry.only("source", "skill", "path", "ref")
    return read_source(entry, "source")


def read_source(entry: Table, key: str) -> Source:
    """The source that a table names, narrowed by its other keys."""
    text, ref, path, skill = entry.need(key), entry.text("ref"), entry.text("path"), entry.text("skill")
    try:
        source = parse_source(text)
        skill = skill or source.skill
        return narrow(source, ref=ref, path=path, skill=skill and install_name(skill))
    except SkillpmError as error:
        raise SkillpmError(f"{entry.file}, {entry.prefix[:-1]}: {error.message}", error.hint, kind="invalid") from None
