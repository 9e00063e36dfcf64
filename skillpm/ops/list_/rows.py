"""A skill's row: its state, and what each agent makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.obstacles import Obstacle
from skillpm.agents.survey import FoundCopy
from skillpm.agents.table import MCP
from skillpm.agents.view import View
from skillpm.content.as_written import with_lost_modes
from skillpm.content.capabilities import capabilities
from skillpm.content.tokens import Tokens, token_cost
from skillpm.model.kinds import SKILL
from skillpm.model.package import Artifact, Package
from skillpm.model.report import Origin, origin
from skillpm.sources.kinds import is_fixed
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import count
from skillpm.util.frozen import frozen


@frozen
class Refusal:
    agent: str
    rule: str
    """refused, switched-off or unreadable."""
    reason: str


@frozen
class Usage:
    uses: int
    last_used: str | None
    verdict: str
    """used, unused or unknown; or new, for one that is unused but was installed during the period."""


@frozen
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
    usage: Usage | None = None
    """None unless it was asked for."""
    kind: str = SKILL

    @property
    def prompt_tokens(self) -> int:
        """Return what it adds to every prompt. `skillpm mcp` offers its skills only on demand."""
        return self.tokens.always if self.tokens and self.agents != [MCP.id] else 0

    @property
    def uses(self) -> int:
        return self.usage.uses if self.usage else 0


class Status(NamedTuple):
    """What the locks say of a place."""

    scope: str
    state: str
    package: Package | None = None
    artifact: Artifact | None = None
    is_personal: bool = False
    root: str | None = None
    can: tuple[str, ...] | None = None
    """Where that is known already."""
    takers: frozenset[str] = frozenset()
    """The agents that get a plugin's parts from this copy."""

    @property
    def plugin(self) -> Package | None:
        return self.package if self.package and self.package.holds_skills else None


def skill_rows(
    copies: Mapping[Path, FoundCopy], statuses: Mapping[Path, Status], views: Sequence[View], diagnostics: Diagnostics
) -> list[Listed]:
    """Return the skills' rows. Copies of one skill that are in one state share a row."""
    rows: dict[tuple[str, str, str, str, str], Listed] = {}
    row_at = {}
    for path in sorted({*copies, *statuses}, key=str):
        copy = copies.get(path)
        status = statuses.get(path) or Status(copies[path].scope, "unmanaged")
        description = copy.frontmatter.text("description") if copy else ""
        key = (status.scope, path.name, status.state, description, status.root or "")
        if key not in rows:
            rows[key] = new_row(path.name, status, description, copy, diagnostics)
        rows[key].folders.append(str(path))
        row_at[path] = rows[key]
    add_readers(row_at, views)
    return [rows[key] for key in sorted(rows)]


def disabled_row(package: Package, status: Status) -> Listed:
    """Return the row of a package that has no copy. All that it says comes from the lock."""
    row = replace(new_row(package.name, status, "", None, Diagnostics()), can=package.pin.can or ())
    if not package.holds_skills:
        return row
    skills = [new_row(name, status._replace(package=None), "", None, Diagnostics()) for name in package.skills]
    return replace(row, holds=count(len(skills), "skill"), skills=skills)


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


def new_row(name: str, status: Status, description: str, copy: FoundCopy | None, diagnostics: Diagnostics) -> Listed:
    return Listed(
        name=name,
        scope=status.scope,
        state=status.state,
        description=description,
        origin=origin(status.package, status.artifact.key.build if status.artifact else ""),
        folders=[],
        agents=[],
        shadowed_for=[],
        refused_by=[],
        can=_capabilities(status, copy, diagnostics),
        tokens=Tokens(token_cost(name, copy.frontmatter).always, copy.body_tokens) if copy else None,
        pinned=status.package is not None and is_fixed(status.package.pin),
        personal=status.is_personal,
        root=status.root,
        kind=status.package.kind if status.package else SKILL,
    )


def _capabilities(status: Status, copy: FoundCopy | None, diagnostics: Diagnostics) -> tuple[str, ...]:
    if copy is None:
        return ()
    if status.can is not None:
        return status.can
    try:
        return capabilities(with_lost_modes(copy.content, status.artifact.executable if status.artifact else ()))
    except OSError as error:
        diagnostics.warn(f"capabilities could not be worked out: {failure(error).message}")
        return ()
