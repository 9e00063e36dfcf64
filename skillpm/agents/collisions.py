"""The names that clash in each agent's skills folders."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from skillpm.agents.survey import Survey, by_name, differ
from skillpm.agents.table import Agent
from skillpm.model.names import tool_name
from skillpm.util import fs


def collisions(
    survey: Survey, agents: Iterable[Agent], dirs: Iterable[Path] = (), plugins: Mapping[Path, str] = {}
) -> list[str]:
    """Warn of different skills with one name, of names that look alike, and of places that could not be read.

    `plugins` maps the path of each plugin copy that skillpm manages to the plugin's name.
    """
    warnings = []
    names_by_reader: dict[str, list[str]] = {}
    for agent in agents:
        skills = by_name(agent, survey.seen_by(agent))
        names_by_reader[agent.name] = list(skills)
        clashing = {name: copies for name, copies in skills.items() if differ(copies)}
        if clashing or (plugins and agent.plugins):
            # Loaded late, since an idle sync has no other reason to read an agent's settings.
            from skillpm.agents.clashes import clash_warnings

            warnings += clash_warnings(agent, survey, clashing, plugins)
    for folder in dirs:
        names_by_reader[fs.pretty(folder)] = [copy.path.name for copy in survey.scan(folder, "project")]
    return [*warnings, *_look_alike_warnings(names_by_reader), *dict.fromkeys(survey.unreadable)]


def _look_alike_warnings(names_by_reader: Mapping[str, list[str]]) -> list[str]:
    """Warn of names that may get one tool name. A reader is an agent, or a folder that was named with `--dir`."""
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
