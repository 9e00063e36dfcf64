"""Some sources ship one skill built for each agent, each in the folder that its agent reads in a project."""

from functools import cache

from skillpm.agents.table import AGENTS, Agent


def build_for(agent: Agent) -> str | None:
    """Return the name of the build that is made for an agent's folder, in any scope."""
    return _name(agent.project) if agent.project.startswith(".") else None


@cache
def build_folders() -> dict[str, str]:
    """Map the name of each build to the folder of a source that holds it. A plain `skills/` is not a build."""
    folders = {agent.project for agent in AGENTS.values()}
    for agent in AGENTS.values():
        rows = [row.partition(":") for row in agent.reads]
        folders.update(template for place, _, template in rows if place in ("project", "parents"))
    return {_name(folder): folder for folder in sorted(folders) if folder.startswith(".")}


def _name(folder: str) -> str:
    """Return the name of the build in a folder: `claude` for `.claude/skills`."""
    return folder.removeprefix(".").removesuffix("/skills").replace("/", "-")
