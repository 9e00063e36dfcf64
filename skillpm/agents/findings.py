"""Why an agent will not load or read a skill, and how to fix that."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from skillpm.agents.budgets import budget_fix, over_budget
from skillpm.agents.clashes import clash_warning, managed_name, plugin_clashes
from skillpm.agents.obstacles import Obstacle
from skillpm.agents.survey import FoundCopy, Survey, differ
from skillpm.agents.table import Agent
from skillpm.agents.view import View
from skillpm.util import fs
from skillpm.util.frozen import frozen


@frozen
class AgentFinding:
    rule: str
    """refused, switched-off, shadowed, unreadable or budget."""
    agent: Agent
    copy: FoundCopy | None
    """None for a budget."""
    message: str
    """A sentence that names the agent and the skill."""
    fix: str
    plugin: str = ""
    """Where it is about a plugin as a whole, its name."""


def agent_findings(
    agent: Agent, survey: Survey, paths: Collection[Path] | None = None, plugins: Mapping[Path, str] = {}
) -> list[AgentFinding]:
    """Return the agent's problems with its skills and plugins.

    With `paths`, only the copies there and their rivals are checked. A budget always counts every skill.
    `plugins` maps the path of each plugin copy that skillpm manages to the plugin's name.
    """
    view = View(agent, survey)
    wanted = None if paths is None else set(paths)
    copies = [copy for copy in view.found if wanted is None or _is_within(copy.path, wanted)]
    findings = [finding for copy in copies for finding in _skill_findings(view, copy, plugins)]
    for finding in _plugin_findings(view, plugins):
        if wanted is None or (finding.copy and _is_within(finding.copy.path, wanted)):
            findings.append(finding)
    asked = None if paths is None else view.usable(copies)
    for message in over_budget(view, asked):
        findings.append(AgentFinding("budget", agent, None, message, budget_fix(view)))
    return findings


def _is_within(path: Path, folders: set[Path]) -> bool:
    return path in folders or not folders.isdisjoint(path.parents)


def _plugin_findings(view: View, managed: Mapping[Path, str]) -> Iterator[AgentFinding]:
    for plugin in view.plugins.found.values():
        obstacle = view.plugins.obstacle(plugin)
        if obstacle:
            yield _not_loaded(view.agent, plugin, obstacle)
    for clash in plugin_clashes(view, managed):
        yield AgentFinding("shadowed", view.agent, clash.copy, clash.message, clash.fix, clash.plugin)


def _not_loaded(agent: Agent, copy: FoundCopy, obstacle: Obstacle) -> AgentFinding:
    message = f"{agent.name} does not load {fs.pretty(copy.path)}: {obstacle.reason}"
    return AgentFinding(obstacle.rule, agent, copy, message, obstacle.fix)


def _skill_findings(view: View, copy: FoundCopy, plugins: Mapping[Path, str]) -> Iterator[AgentFinding]:
    """Yield the problems of one skill. If its whole plugin is not loaded, that is reported for the plugin instead."""
    agent = view.agent
    plugin = view.plugins.holding(copy)
    if plugin and (view.plugins.obstacle(plugin) or view.plugins.winner_over(plugin)):
        return
    obstacle = view.obstacle(copy)
    if obstacle:
        yield _not_loaded(agent, copy, obstacle)
        return
    yield from _shadows(view, copy, plugins)
    obstacle = view.unreadable_files(copy)
    if obstacle:
        message = f"{agent.name} cannot read all of {fs.pretty(copy.path)}: {obstacle.reason}"
        yield AgentFinding(obstacle.rule, agent, copy, message, obstacle.fix)


def _shadows(view: View, copy: FoundCopy, plugins: Mapping[Path, str]) -> Iterator[AgentFinding]:
    """Report different skills that have this copy's name, unless this copy wins over them."""
    agent = view.agent
    name = copy.name_for(agent)
    rivals = view.rivals(copy)
    contenders = rivals[:1] if agent.clash == "first-wins" else rivals
    others = [rival for rival in contenders if differ([rival, copy])]
    if others:
        # plugin_clashes reports a plugin that both skillpm and the agent have installed.
        is_same_plugin = copy.scope == "plugin" and copy.plugin == managed_name(others[0].path, plugins)
        if not is_same_plugin:
            fix = f"remove or rename one of {fs.pretty(others[0].path)} and {fs.pretty(copy.path)}"
            yield AgentFinding("shadowed", agent, copy, clash_warning(agent, name, rivals), fix)
    for namesake in view.namesakes_in_plugins(copy):
        if namesake.plugin != plugins.get(copy.path) and differ([namesake, copy]):
            message = f"{agent.name} also loads {namesake.name_for(agent)}, which differs from {fs.pretty(copy.path)}"
            fix = f"remove {name}, or switch off the plugin {namesake.plugin} in {agent.name}"
            yield AgentFinding("shadowed", agent, copy, message, fix)
