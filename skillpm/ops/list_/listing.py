"""Gathering every copy and its state, for the agents that were asked about."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.budgets import listing_tokens, over_budget
from skillpm.agents.collisions import collisions
from skillpm.agents.folders import find_agent, real_read_folders
from skillpm.agents.placement import Placement
from skillpm.agents.survey import FoundCopy, Survey
from skillpm.agents.view import View
from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content
from skillpm.installer.copies import Copy, Shape
from skillpm.installer.scan import locked_copies, open_disk
from skillpm.model.names import PERSONAL
from skillpm.model.package import Artifact, Package
from skillpm.ops.common.command_skills import command_skills
from skillpm.ops.common.workspace import with_outer
from skillpm.ops.list_.plugins import plugin_row
from skillpm.ops.list_.rows import Listed, Status, disabled_row, skill_rows
from skillpm.ops.run import Run
from skillpm.policy.capabilities import KnownCapabilities
from skillpm.project.layers import State, read_state
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Load:
    """What one agent has in every prompt."""

    id: str
    skills: int
    tokens: int


@frozen
class Records:
    """What one agent's records of its sessions are good for."""

    agent: str
    state: str
    """ok, short, none, unreadable or unsupported."""
    since: str | None

    def __str__(self) -> str:
        day = local_date(self.since)
        phrases = {
            "ok": f"its records go back to {day}",
            "short": f"its records go back only to {day}, so earlier uses are not counted",
            "none": "it has no records on this machine",
            "unreadable": "some of its records cannot be read, so the use of its skills is unknown",
            "unsupported": "it keeps no records that skillpm can read, so its uses are not counted",
        }
        return f"{self.agent}: {phrases[self.state]}"


@frozen
class Listing(Outcome):
    skills: list[Listed]
    agents: list[Load]
    records: Sequence[Records] = ()
    """Empty unless usage was asked for."""


def local_date(timestamp: str | None) -> str:
    return datetime.fromisoformat(timestamp).astimezone().date().isoformat() if timestamp else ""


def list_skills(run: Run, agent_ids: Sequence[str] = ()) -> Listing:
    state = read_state(run.scope)
    project = run.scope.own_project
    placement = Placement(state)
    agents = [find_agent(id) for id in agent_ids] or placement.agents_in_play()
    dirs = [] if agent_ids else placement.dirs()
    read = real_read_folders(agents, project)
    statuses, contents, disabled, diagnostics = _known(state, read)
    if agent_ids:
        disabled = [(row, paths) for row, paths in disabled if any(path.parent in read for path in paths)]
        ids = {agent.id for agent in agents}
        statuses = {path: each for path, each in statuses.items() if path.parent in read or ids & each.takers}

    survey = Survey(project, contents)
    copies = {copy.path: copy for folder in dirs for copy in survey.scan(folder, run.scope.kind)}
    views = [View(agent, survey) for agent in agents]
    for view in views:
        copies.update({copy.path: copy for copy in view.found})
        diagnostics.warn(*over_budget(view))

    rows = _skills_and_plugins(copies, statuses, views, diagnostics)
    rows += [row for row, _ in disabled]
    rows.sort(key=lambda row: (row.scope, row.name))
    loads = [Load(view.agent.id, len(list(view.loaded())), listing_tokens(view)) for view in views]

    of_plugins = {path: status.plugin.name for path, status in statuses.items() if status.plugin}
    diagnostics.warn(*collisions(survey, agents, dirs, of_plugins))
    return Listing(rows, loads, diagnostics=diagnostics)


def _skills_and_plugins(
    copies: Mapping[Path, FoundCopy], statuses: Mapping[Path, Status], views: Sequence[View], diagnostics: Diagnostics
) -> list[Listed]:
    plugins: dict[tuple[str, str | None, str], tuple[Package, dict[Path, Status]]] = {}
    for path, status in statuses.items():
        if status.plugin:
            _, parts = plugins.setdefault((status.scope, status.root, status.plugin.name), (status.plugin, {}))
            parts[path] = status
    places = {path for _, parts in plugins.values() for path in parts}
    rest = {path: status for path, status in statuses.items() if path not in places}
    alone = {path: copy for path, copy in copies.items() if not _is_inside(path, places)}
    rows = skill_rows(alone, rest, views, diagnostics)
    rows += [plugin_row(plugin, parts, views, diagnostics) for plugin, parts in plugins.values()]
    return rows


def _is_inside(path: Path, places: set[Path]) -> bool:
    return bool(places) and not places.isdisjoint([path, *path.parents])


class _Known(NamedTuple):
    """What the locks say."""

    statuses: dict[Path, Status]
    contents: dict[Path, Content]
    """Of the skills that are as locked, which need not be read again."""
    disabled: list[tuple[Listed, list[Path]]]
    """Each with the places that it would have."""
    diagnostics: Diagnostics


def _known(state: State, read: Collection[Path]) -> _Known:
    """Read the locks of this scope, the projects above it and the wider scopes. Agents here read the folders `read`."""
    known = _Known({}, {}, [], Diagnostics())
    _add_scope(known, state, None)
    for scope in with_outer(state.scope)[1:]:
        try:
            outer = read_state(scope)
            if scope.kind != "project":
                _add_scope(known, outer, None)
            elif state.layers[0].inherited or not set(read).isdisjoint(Placement(outer).folders()):
                _add_scope(known, outer, Path(os.path.relpath(scope.root, state.scope.root)).as_posix())
        except (SkillpmError, OSError) as error:
            whose = "the root's" if scope.kind == "project" else f"the {scope.kind} scope's"
            known.diagnostics.warn(f"{whose} skills are shown as unmanaged: {failure(error).message}")
    return known


def _add_scope(known: _Known, state: State, root: str | None) -> None:
    def status(name: str, condition: str, artifact: Artifact | None = None) -> Status:
        package = packages.get(name) if artifact or condition == "disabled" else None
        return Status(state.scope.kind, condition, package, artifact, state.layer_of(name).name == PERSONAL, root)

    placement, packages = Placement(state), state.lock.packages
    for name in state.manifest.packages.keys() - packages.keys():
        for folder in placement.audiences(state.manifest.packages[name].agents):
            known.statuses[folder / name] = status(name, "unlocked")

    disk = open_disk(state)
    memo = KnownCapabilities(state.scope)
    for copy in locked_copies(state, placement, disk):
        if not (copy.artifact or copy.found):
            continue
        found = status(copy.name, copy.state.value, copy.artifact)
        content = disk.content(copy.path)
        if copy.artifact and content and _is_exactly_as_locked(copy, content):
            known.contents[copy.path] = content
            with suppress(OSError):  # its row tries again, and says why
                found = found._replace(can=_capabilities(memo, copy.artifact, content))
        known.statuses[copy.path] = found._replace(takers=placement.takers_at(copy.path, found.package))
    memo.save()
    for folder, command in command_skills(state).items():
        plugin = packages[command.plugin]
        known.statuses[folder] = status(plugin.name, command.state.value)._replace(package=plugin)
    for package in placement.disabled(packages.values()):
        row = disabled_row(package, status(package.name, "disabled"))
        known.disabled.append((row, list(placement.places([package]))))


def _is_exactly_as_locked(copy: Copy, content: Content) -> bool:
    """Return whether this is a plain skill in a folder of its own, with not even other line ends."""
    artifact = copy.artifact
    if artifact is None or artifact.cut or copy.found is None or copy.found.shape is not Shape.FOLDER:
        return False
    return (content.hash, content.executable) == (artifact.hash, artifact.executable)


def _capabilities(memo: KnownCapabilities, artifact: Artifact, content: Content) -> tuple[str, ...]:
    found = memo.of(artifact)
    if found is None:
        found = capabilities(content)
        memo.add(artifact, found)
    return found
