"""Counts the parts of a plugin that each agent gets, and says why it goes without the others."""

from collections.abc import Iterator, Sequence

from skillpm.agents.folders import plugins_folder
from skillpm.agents.parts.translate import Verdict, translate
from skillpm.agents.placement import Placement
from skillpm.agents.table import AGENTS
from skillpm.content.files import Content
from skillpm.content.plugin.parts import Extra, Part, extras_of, noun_for, parts_of
from skillpm.installer.entries import plan_entries
from skillpm.installer.wanted_entries import wanted_by_copies
from skillpm.model.package import Package
from skillpm.ops.report.settings import entries_not_set
from skillpm.project.layers import State
from skillpm.project.scope import Scope
from skillpm.util.frozen import frozen


@frozen
class LeftOutPart:
    kind: str
    name: str
    """For a hook, its event."""
    reason: str


@frozen
class AgentParts:
    agent: str
    gets: dict[str, int]
    """How many, for each kind of part that the plugin has."""
    left_out: list[LeftOutPart]


def offered_parts(scope: Scope, plugin: Package, whole: Content) -> list[AgentParts]:
    """Return what each agent that takes more than skills would get."""
    agents = [agent.id for agent in AGENTS.values() if agent.takes_plugins or agent.settings]
    return _by_agent(plugin, list(_verdicts(scope, plugin, whole, agents)))


def installed_parts(state: State, plugin: Package, whole: Content) -> list[AgentParts]:
    """Return what each of the plugin's agents gets, given the user's own settings and the other plugins."""
    placement = Placement(state)
    entries = plan_entries(state, wanted_by_copies(state, state, lambda name, content: True, may_commit=False))
    not_set = {entry.slot: reason for entry, reason in entries_not_set(entries) if entry.owner == plugin.name}

    def why_not(verdict: Verdict) -> str:
        if plugin.name in placement.waiting and not AGENTS[verdict.agent].takes_plugins:
            return f"it waits for {state.scope.command('sync', '--yes')}"
        return next((not_set[slot] for slot in verdict.slots if slot in not_set), "")

    verdicts = _verdicts(state.scope, plugin, whole, placement.agents_of(plugin.agents))
    return _by_agent(plugin, [each._replace(left_out=each.left_out or why_not(each)) for each in verdicts])


def _verdicts(scope: Scope, plugin: Package, whole: Content, agents: Sequence[str]) -> Iterator[Verdict]:
    parts: list[Part | Extra] = [*parts_of(whole), *extras_of(whole)]
    has_whole = plugin.whole is not None
    for agent in agents:
        if not has_whole:
            yield from (Verdict(agent, part, "only the plugin's skills are installed") for part in parts)
        elif AGENTS[agent].takes_plugins:
            yield from (Verdict(agent, part) for part in parts)
        else:
            translated = translate(scope, plugins_folder(scope) / plugin.name, whole, [agent]).verdicts
            yield from translated or (Verdict(agent, part, "this agent takes only skills") for part in parts)


def _by_agent(plugin: Package, verdicts: Sequence[Verdict]) -> list[AgentParts]:
    rows: dict[str, AgentParts] = {}
    for verdict in verdicts:
        row = rows.setdefault(verdict.agent, AgentParts(verdict.agent, {"skill": len(plugin.skills)}, []))
        kind = noun_for(verdict.part)
        row.gets.setdefault(kind, 0)
        if verdict.left_out:
            row.left_out.append(LeftOutPart(kind, verdict.part.name, verdict.left_out))
        else:
            row.gets[kind] += 1
    return list(rows.values())
