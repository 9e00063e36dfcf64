"""What stands between an agent and its skills, and what mends it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.agents.budgets import budget_mend, over_budget
from skillpm.agents.collisions import clash_warning
from skillpm.agents.rivals import differ
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.table import Agent
from skillpm.agents.view import View


@dataclass(frozen=True)
class AgentFinding:
    rule: str
    """refused, switched-off, shadowed, unreadable or budget."""
    agent: Agent
    copy: Copy | None
    """None for a budget."""
    message: str
    """A sentence that names the agent and the skill."""
    mend: str


def agent_findings(agent: Agent, survey: Survey, paths: Collection[Path] | None = None) -> list[AgentFinding]:
    """With `paths`, only the copies there, and their rivals, are looked into. A budget counts every skill."""
    view = View(agent, survey)
    wanted = None if paths is None else set(paths)
    copies = [copy for copy in view.found if wanted is None or copy.path in wanted]
    findings = [finding for copy in copies for finding in _findings(view, copy)]
    asked = None if paths is None else view.usable(copies)
    for message in over_budget(view, asked):
        findings.append(AgentFinding("budget", agent, None, message, budget_mend(view)))
    return findings


def _findings(view: View, copy: Copy) -> Iterator[AgentFinding]:
    agent = view.agent
    obstacle = view.obstacle(copy)
    if obstacle:
        message = f"{agent.name} does not load {fs.pretty(copy.path)}: {obstacle.reason}"
        yield AgentFinding(obstacle.rule, agent, copy, message, obstacle.mend)
        return
    yield from _shadows(view, copy)
    obstacle = view.unreadable_files(copy)
    if obstacle:
        message = f"{agent.name} cannot read all of {fs.pretty(copy.path)}: {obstacle.reason}"
        yield AgentFinding(obstacle.rule, agent, copy, message, obstacle.mend)


def _shadows(view: View, copy: Copy) -> Iterator[AgentFinding]:
    """The copy that wins has no finding."""
    agent = view.agent
    name = copy.name_for(agent)
    rivals = view.rivals(copy)
    contenders = rivals[:1] if agent.clash == "first-wins" else rivals
    others = [rival for rival in contenders if differ([rival, copy])]
    if others:
        mend = f"remove or rename one of {fs.pretty(others[0].path)} and {fs.pretty(copy.path)}"
        yield AgentFinding("shadowed", agent, copy, clash_warning(agent, name, rivals), mend)
    for namesake in view.namesakes_in_plugins(copy):
        if differ([namesake, copy]):
            message = f"{agent.name} also loads {namesake.name_for(agent)}, which differs from {fs.pretty(copy.path)}"
            mend = f"remove {name}, or switch off the plugin {namesake.plugin} in {agent.name}"
            yield AgentFinding("shadowed", agent, copy, message, mend)
