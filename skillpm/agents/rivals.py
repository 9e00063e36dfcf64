"""Skills that an agent knows by one name."""

from collections.abc import Iterable, Sequence

from skillpm.agents.survey import Copy
from skillpm.agents.table import Agent


def by_name(agent: Agent, copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    names: dict[str, list[Copy]] = {}
    for copy in copies:
        name = copy.name_for(agent)
        if name:
            names.setdefault(name, []).append(copy)
    return names


def loaded_by(agent: Agent, copies: Iterable[Copy]) -> list[Copy]:
    """The first of each name, and the others too where they differ and the agent lists them all."""
    loaded = []
    for rivals in by_name(agent, copies).values():
        if agent.clash == "keep-all" and differ(rivals):
            loaded += rivals
        else:
            loaded.append(rivals[0])
    return loaded


def differ(copies: Sequence[Copy]) -> bool:
    if len(copies) < 2 or len(set(copies)) < 2:
        return False
    try:
        return len({copy.content.hash for copy in copies}) > 1
    except OSError:
        return True
