"""A skill's row: its state, and what each agent makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.obstacle import Obstacle
from skillpm.agents.survey import Copy
from skillpm.agents.table import MCP
from skillpm.agents.view import View
from skillpm.engine.report import Origin, origin
from skillpm.errors import count
from skillpm.outcome import problem
from skillpm.resolvers.kinds import is_fixed
from skillpm.scope.pin import Member, Pin
from skillpm.skill.as_written import with_lost_modes
from skillpm.skill.capabilities import capabilities
from skillpm.skill.tokens import Tokens, token_cost


@dataclass(frozen=True)
class Refusal:
    agent: str
    rule: str
    """refused, switched-off or unreadable."""
    reason: str


@dataclass(frozen=True)
class Listed:
    name: str
    scope: str
    state: str
    """ok, missing, stale, edited, foreign, disabled, unlocked or unmanaged."""
    description: str
    origin: Origin | None
    folders: list[str]
    agents: list[str]
    """Those that load it."""
    shadowed_for: list[str]
    """Those that load a different skill of its name instead."""
    refused_by: list[Refusal]
    """Those that leave it out for another reason."""
    can: tuple[str, ...]
    """Worked out from the files that are there."""
    tokens: Tokens | None
    pinned: bool
    """Whether the manifest holds it at a commit or a tag, so that `update` does not move it."""
    holds: str = ""
    """What a plugin has, such as `14 skills, 1 hook`. Empty for a skill."""
    skills: list["Listed"] = field(default_factory=list)
    """A plugin's, each as it would be listed alone."""
    personal: bool = False
    root: str | None = None
    """For a skill of a project above this one, the way there, such as `../..`."""


class Status(NamedTuple):
    scope: str
    state: str
    pin: Pin | None = None
    plugin: Pin | None = None
    """For a copy of a plugin or of one of its skills, the plugin's own."""
    is_personal: bool = False
    root: str | None = None
    can: tuple[str, ...] | None = None
    """Where that is known already."""

    @property
    def plugin_name(self) -> str | None:
        return self.pin.part.plugin if self.pin and self.pin.part else None

    @property
    def member(self) -> Member | None:
        return self.pin.part.member if self.pin and self.pin.part else None


def skill_rows(
    copies: Mapping[Path, Copy], statuses: Mapping[Path, Status], views: Sequence[View], warnings: list[str]
) -> list[Listed]:
    """Copies of one skill that are in one state share a row."""
    rows: dict[tuple[str, str, str, str, str], Listed] = {}
    row_at = {}
    for path in sorted({*copies, *statuses}, key=str):
        copy = copies.get(path)
        status = statuses.get(path) or Status(copies[path].scope, "unmanaged")
        description = copy.frontmatter.text("description") if copy else ""
        key = (status.scope, path.name, status.state, description, status.root or "")
        if key not in rows:
            rows[key] = new_row(path.name, status, description, copy, warnings)
        rows[key].folders.append(str(path))
        row_at[path] = rows[key]
    add_readers(row_at, views)
    return [rows[key] for key in sorted(rows)]


def disabled_row(name: str, status: Status) -> Listed:
    """It has no copy, so all that is said of it comes from the lock."""
    assert status.pin
    row = replace(new_row(name, status, "", None, []), can=status.pin.can or ())
    if status.pin.plugin is None:
        return row
    members = status.pin.plugin.included
    skills = [new_row(member.name, status._replace(pin=None), "", None, []) for member in members]
    return replace(row, holds=count(len(members), "skill"), skills=skills)


def add_readers(row_at: Mapping[Path, Listed], views: Sequence[View]) -> None:
    readings = [(copy, view) for view in views for copy in view.found if copy.path in row_at]
    for copy, view in sorted(readings, key=lambda reading: str(reading[0].path)):
        obstacle = view.obstacle(copy)
        if view.agent is MCP and row_at[copy.path].state != "ok":
            obstacle = Obstacle("refused", "it serves only what the lock pins", "")
        add_verdict(row_at[copy.path], view.agent.id, obstacle, is_shadowed=not obstacle and view.is_shadowed(copy))


def add_verdict(row: Listed, id: str, obstacle: Obstacle | None, *, is_shadowed: bool) -> None:
    if obstacle:
        refusal = Refusal(id, obstacle.rule, obstacle.reason)
        if refusal not in row.refused_by:
            row.refused_by.append(refusal)
        return
    readers = row.shadowed_for if is_shadowed else row.agents
    if id not in readers:
        readers.append(id)


def new_row(name: str, status: Status, description: str, copy: Copy | None, warnings: list[str]) -> Listed:
    return Listed(
        name=name,
        scope=status.scope,
        state=status.state,
        description=description,
        origin=origin(status.pin),
        folders=[],
        agents=[],
        shadowed_for=[],
        refused_by=[],
        can=_capabilities(status, copy, warnings),
        tokens=token_cost(name, copy.frontmatter) if copy else None,
        pinned=status.pin is not None and is_fixed(status.pin),
        personal=status.is_personal,
        root=status.root,
    )


def _capabilities(status: Status, copy: Copy | None, warnings: list[str]) -> tuple[str, ...]:
    if copy is None:
        return ()
    if status.can is not None:
        return status.can
    try:
        return capabilities(with_lost_modes(copy.content, status.pin.executable if status.pin else ()))
    except OSError as error:
        warnings.append(f"capabilities could not be worked out: {problem(error).message}")
        return ()
