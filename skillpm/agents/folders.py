"""The agent table applied to this machine: which agents are here, and the folders that they read."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from skillpm import fs
from skillpm.agents.table import AGENTS, Agent
from skillpm.errors import ErrorKind, SkillpmError, suggest
from skillpm.scope.scope import Scope, git_root

DEFAULT_AGENTS = ("universal", "claude-code")


def find_agent(id: str) -> Agent:
    if id not in AGENTS:
        near = [known for known in AGENTS if id.lower() in known.split("-")]
        guess = f"; did you mean {near[0]}?" if near else suggest(id, AGENTS)
        raise SkillpmError(
            f"there is no agent called {id}{guess}",
            "`skillpm agents` lists them; --dir installs into any other folder",
            kind=ErrorKind.INVALID,
        )
    return AGENTS[id]


def detect(project: Path | None) -> list[Agent]:
    return [
        agent
        for agent in AGENTS.values()
        if any((path := _expand(agent, sign, project)) and os.path.exists(path) for sign in agent.detect)
    ]


def default_agents(scope: Scope) -> tuple[str, ...]:
    if scope.kind == "system":
        return tuple(id for id in ("claude-code", "codex") if install_folder(AGENTS[id], scope))
    found = [agent.id for agent in detect(None) if agent.user] if scope.kind == "user" else []
    return tuple(found) or DEFAULT_AGENTS


def install_folder(agent: Agent, scope: Scope) -> Path | None:
    if scope.kind == "system":
        return next((folder for kind, folder in read_folders(agent, None) if kind == "system"), None)
    return scope.root / agent.project if scope.kind == "project" else _user_folder(agent)


def install_folders(scope: Scope, agents: Iterable[str], dirs: Iterable[str]) -> list[Path]:
    """One path for each distinct folder, however many agents or links lead to it."""
    folders = []
    for agent in map(find_agent, agents):
        if (folder := install_folder(agent, scope)) is None:
            hint = "leave it out, or name a folder with --dir; `skillpm agents` shows each agent's folders"
            raise SkillpmError(f"{agent.name} has no {scope.kind} folder for skills", hint, kind=ErrorKind.INVALID)
        folders.append(folder)
    folders += [scope.base / os.path.expanduser(folder.replace("\\", "/")) for folder in dirs]
    return list(dict.fromkeys(map(scope.contain, folders)))


def every_install_folder(scope: Scope) -> list[Path]:
    """The real path of the folder that each known agent would get in this scope."""
    folders = {install_folder(agent, scope) for agent in AGENTS.values()}
    return [fs.real(folder) for folder in folders if folder]


def read_folders(agent: Agent, project: Path | None) -> list[tuple[str, Path]]:
    """Each folder that the agent loads from with its scope, highest precedence first."""
    if not agent.reads:
        own = (("project", project and project / agent.project), ("user", _user_folder(agent)))
        return [(scope, folder) for scope, folder in own if folder]
    top = project and git_root(project)
    parents = [parent for parent in project.parents if parent.is_relative_to(top)] if project and top else []
    folders: list[tuple[str, Path]] = []
    above: list[tuple[str, Path]] = []
    for row in agent.reads:
        scope, _, template = row.partition(":")
        if scope == "parents":
            scope = "project"
            above += [(scope, parent / template) for parent in parents]
        else:
            # The project's own folders all rank above those of its parents.
            folders, above = folders + above, []
        if scope in (sys.platform, os.name):
            folders.append(("system", Path(template)))
        elif scope in ("project", "user", "builtin") and (folder := _expand(agent, template, project)):
            folders.append((scope, Path(folder)))
    return folders + above


def _user_folder(agent: Agent) -> Path | None:
    template = agent.moved_user if agent.moved_user and _variable(agent.home[0]) else agent.user
    return Path(folder) if template and (folder := _expand(agent, template, None)) else None


def _expand(agent: Agent, template: str, project: Path | None) -> str | None:
    first, _, rest = template.partition("/")
    if first == "{home}":
        start = _variable(agent.home[0]) or agent.home[1]
    elif first.startswith("$"):
        start = _variable(first[1:])
    elif first in ("~", ""):
        start = first or "/"
    else:
        return os.path.join(project, template) if project else None
    return os.path.abspath(os.path.join(os.path.expanduser(start), rest)) if start else None


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
