"""The names that clash in each agent's skills folders."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from skillpm.agents.rivals import by_name, differ
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.table import Agent
from skillpm.model.names import tool_name
from skillpm.util import fs


def collisions(
    survey: Survey, agents: Iterable[Agent], dirs: Iterable[Path] = (), plugins: Mapping[Path, str] = {}
) -> list[str]:
    """Warnings of different skills with one name, of names that look alike, and of places that could not be read.

    `plugins` maps the path of each plugin copy that skillpm manages to the plugin's name.
    """
    warnings = []
    names_by_reader: dict[str, list[str]] = {}
    for agent in agents:
        skills = by_name(agent, survey.seen_by(agent))
        names_by_reader[agent.name] = list(skills)
        clashing = {name: copies for name, copies in skills.items() if differ(copies)}
        if clashing:
            warnings += _clash_warnings(agent, survey, clashing)
        if plugins and agent.plugins:
            warnings += _plugin_warnings(agent, survey, plugins)
    for folder in dirs:
        names_by_reader[fs.pretty(folder)] = [copy.path.name for copy in survey.scan(folder, "project")]
    return [*warnings, *_look_alike_warnings(names_by_reader), *dict.fromkeys(survey.unreadable)]


def _clash_warnings(agent: Agent, survey: Survey, clashing: Mapping[str, list[Copy]]) -> list[str]:
    """Warn of name clashes, leaving out the copies that the agent would not load anyway."""
    from skillpm.agents.view import View

    view = View(agent, survey, trusting=True)
    usable = {name: view.usable(copies) for name, copies in clashing.items()}
    return [clash_warning(agent, name, copies) for name, copies in usable.items() if differ(copies)]


def _plugin_warnings(agent: Agent, survey: Survey, plugins: Mapping[Path, str]) -> list[str]:
    from skillpm.agents.plugin_clashes import plugin_clashes
    from skillpm.agents.view import View

    clashes = plugin_clashes(View(agent, survey, trusting=True), plugins)
    return [f"{clash.message}; {clash.mend}" for clash in clashes]


def clash_warning(agent: Agent, name: str, copies: Sequence[Copy]) -> str:
    places = [fs.pretty(copy.path) for copy in copies]
    if agent.clash == "first-wins":
        outcome = f"{agent.name} loads {places[0]}"
    elif agent.clash == "keep-all":
        which = "both" if len(copies) == 2 else "them all"
        outcome = f"{agent.name} lists {which}"
    elif agent.clash == "varies":
        outcome = f"which one {agent.name} loads varies from run to run"
    else:
        outcome = f"the vendor of {agent.name} does not say which it loads"
    return f"{name} differs between {' and '.join(places)}; {outcome}"


def _look_alike_warnings(names_by_reader: Mapping[str, list[str]]) -> list[str]:
    """A reader is an agent, or a folder that was named with `--dir`."""
    readers_by_group: dict[tuple[str, ...], list[str]] = {}
    for reader, names in names_by_reader.items():
        for group in _look_alikes(names):
            readers_by_group.setdefault(group, []).append(reader)
    return [
        f"{' and '.join(group)} look alike, and may be given the same tool name in {', '.join(readers)}"
        for group, readers in readers_by_group.items()
    ]


def _look_alikes(names: Iterable[str]) -> list[tuple[str, ...]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(tool_name(name), []).append(name)
    return [tuple(sorted(group)) for group in groups.values() if len(group) > 1]
