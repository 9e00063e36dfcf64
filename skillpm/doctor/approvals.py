"""Says what the user must still approve in an agent: for `doctor`, and in the report of a change."""

from collections.abc import Iterable, Iterator, Sequence

from skillpm.agents.approvals import (
    APPROVE_HOOKS,
    APPROVE_SUBAGENTS,
    folder_distrust,
    has_unapproved_hook,
    is_unapproved_subagent,
    needs_approval,
    subagent_needs_approval,
)
from skillpm.agents.placement import Placement
from skillpm.agents.settings import Settings
from skillpm.agents.survey import Survey
from skillpm.agents.table import AGENTS, Agent
from skillpm.agents.team.files import team_entries
from skillpm.doctor.missing_requirements import DoctorFinding
from skillpm.installer.entries import EntryPlan
from skillpm.model.entry import TEAM_SETUP, Entry
from skillpm.model.names import TEAM
from skillpm.project.entry_receipts import parse_entry_receipts
from skillpm.project.layers import State
from skillpm.project.scope import Scope
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import listed, some


def waiting_approvals(state: State, agents: Iterable[Agent], survey: Survey) -> Iterator[DoctorFinding]:
    every_entry = _entries_in_place(state)
    for agent in agents:
        settings = Settings(agent, survey)
        entries = [entry for entry in every_entry if entry.agent == agent.id]
        obstacle = folder_distrust(settings) if entries else None
        if obstacle:
            message = f"{obstacle.reason}, and so does not load {_describe(entries, 'parts')}"
            yield DoctorFinding("approval", _plugins(entries), agent.id, message, obstacle.fix)
        hooks = [entry for entry in entries if has_unapproved_hook(settings, entry.slot)]
        if hooks:
            message = f"{agent.name} waits for your approval to run {_describe(hooks, 'hooks')}"
            yield DoctorFinding("approval", _plugins(hooks), agent.id, message, APPROVE_HOOKS)
        subagents = [entry for entry in entries if is_unapproved_subagent(settings, entry.slot)]
        if subagents:
            message = f"{agent.name} waits for your approval to run {_describe(subagents, 'subagents')}"
            yield DoctorFinding("approval", _plugins(subagents), agent.id, message, APPROVE_SUBAGENTS)


def add_approval_hint(scope: Scope, entries: EntryPlan, diagnostics: Diagnostics) -> None:
    """Say in one line what the plugins' entries that are written will wait for."""
    written = [action.entry for action in entries.actions if action.changes_disk and action.entry.value is not None]
    slots = [(entry.agent, entry.slot) for entry in written if entry.owner != TEAM_SETUP]
    survey = Survey(scope.own_project)
    settings = {agent: Settings(AGENTS[agent], survey) for agent, _ in slots}
    distrusting = []
    for each in settings.values():
        obstacle = folder_distrust(each)
        if obstacle and not any(obstacle.fix in told.message for told in diagnostics):
            distrusting.append(each.agent.name)
    steps = [f"trust this folder in {listed(distrusting)}"] if distrusting else []
    if any(needs_approval(settings[agent], slot) for agent, slot in slots):
        steps.append(APPROVE_HOOKS)
    if any(subagent_needs_approval(settings[agent], slot) for agent, slot in slots):
        steps.append(APPROVE_SUBAGENTS)
    if steps:
        diagnostics.hint(f"some parts wait for you: {'; '.join(steps)}")


def _entries_in_place(state: State) -> list[Entry]:
    """Return the entries that have receipts, and the team's start hooks. Only their slots and owners are known."""
    receipts = parse_entry_receipts(state.scope, state.entry_receipts_data).slots
    team = state.only(TEAM)
    of_plugins = [Entry(slot, None, each.owner, each.agent) for slot, each in receipts.items() if each.digests]
    return [*of_plugins, *team_entries(team.scope, team.manifest.team, Placement(team).agents)]


def _plugins(entries: Sequence[Entry]) -> tuple[str, ...]:
    return tuple(sorted({entry.owner for entry in entries} - {TEAM_SETUP}))


def _describe(entries: Sequence[Entry], noun: str) -> str:
    things = [f"the {noun} of {some(_plugins(entries), 3)}"] if _plugins(entries) else []
    if any(entry.owner == TEAM_SETUP for entry in entries):
        things.append("skillpm's start hook")
    return listed(things)
