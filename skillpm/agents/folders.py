"""The agent table applied to this machine: which agents are here, and the folders that they read."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from skillpm.agents.table import AGENTS, Agent
from skillpm.project.scope import Scope, git_root
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, listed, suggest

_MOST_NAMED = 5
PLUGINS = ".agents/plugins"
DEFAULT_AGENTS = ("universal", "claude-code")
_SYSTEM_AGENTS = ("claude-code", "codex")


def find_agent(id: str) -> Agent:
    if id in AGENTS:
        return AGENTS[id]
    longer = [known for known in AGENTS if id.lower() in known.split("-")]
    guess = f"; did you mean {longer[0]}?" if longer else suggest(id, AGENTS)
    raise SkillpmError(
        f"there is no agent called {id}{guess}",
        "`skillpm agents` lists them; --dir installs into any other folder",
        kind=ErrorKind.INVALID,
    )


def name_agents(ids: Iterable[str]) -> str:
    """Return the agents' names for a sentence. `universal` is no program, so it goes by those that people run."""
    agents = dict.fromkeys(ids)
    names = [AGENTS[id].name for id in agents if id != "universal"]
    if "universal" in agents:
        names = list(dict.fromkeys([*names, "Codex", "Cursor"]))
    has_more = "universal" in agents or len(names) > _MOST_NAMED
    return listed([*names[:_MOST_NAMED], "others"] if has_more else names)


def detect(project: Path | None) -> list[Agent]:
    """Return the agents that have left a sign on this machine, or in the project."""
    return [agent for agent in AGENTS.values() if is_present(agent, project)]


def default_agents(scope: Scope) -> tuple[str, ...]:
    if scope.kind == "project":
        return DEFAULT_AGENTS
    if scope.kind == "system":
        return tuple(id for id in _SYSTEM_AGENTS if install_folder(AGENTS[id], scope))
    detected = tuple(agent.id for agent in detect(None) if agent.user)
    return detected or DEFAULT_AGENTS


def install_folder(agent: Agent, scope: Scope) -> Path | None:
    if scope.kind == "project":
        return scope.root / agent.project
    if scope.kind == "user":
        return _user_folder(agent)
    return _system_folder(agent)


def install_folders(scope: Scope, agents: Iterable[str], dirs: Iterable[str]) -> list[Path]:
    """Return one path for each distinct folder, however many agents or links lead to it."""
    folders = []
    for agent in map(find_agent, agents):
        folder = install_folder(agent, scope)
        if folder is None:
            hint = "leave it out, or name a folder with --dir; `skillpm agents` shows each agent's folders"
            raise SkillpmError(f"{agent.name} has no {scope.kind} folder for skills", hint, kind=ErrorKind.INVALID)
        folders.append(folder)
    for text in dirs:
        # Not fs.expand_user: a manifest spells ./~NAME without the dot, so an unknown user is a folder's name.
        folders.append(scope.base / os.path.expanduser(text.replace("\\", "/")))
    return list(dict.fromkeys(map(scope.contain, folders)))


def every_install_folder(scope: Scope) -> list[Path]:
    """Return the real path of the folder that each known agent would get in this scope, or once got."""
    folders = {install_folder(agent, scope) for agent in AGENTS.values()}
    if scope.kind == "user":
        folders.update(_former_folder(agent) for agent in AGENTS.values())
    return [fs.real(folder) for folder in (*folders, plugins_folder(scope)) if folder]


def loaded_folders(scope: Scope) -> dict[Path, str]:
    """Return the real folders of a project or a user that any agent loads from, each with an agent that does."""
    agents = [AGENTS["universal"], *AGENTS.values()]
    own = [(agent, each) for agent in agents for each in _own_folders(agent, scope.own_project)]
    others = [(agent, each) for agent in agents for each in read_folders(agent, scope.own_project)]
    first_agents: dict[tuple[str, Path], str] = {}
    for agent, each in [*own, *others]:
        first_agents.setdefault(each, agent.id)
    folders: dict[Path, str] = {}
    for (kind, folder), id in first_agents.items():
        if kind == scope.kind == "user" or (kind == "project" and fs.is_inside(fs.real(folder), scope.root)):
            folders.setdefault(fs.real(folder), id)
    return folders


def read_folders(agent: Agent, project: Path | None) -> list[tuple[str, Path]]:
    """Return each folder that the agent loads from with its scope, highest precedence first."""
    if not agent.reads:
        return _own_folders(agent, project)
    parents = _parents_in_repository(project)
    folders: list[tuple[str, Path]] = []
    # In a run of `parents` rows, the project's own folders all rank above those of its parents.
    inherited: list[tuple[str, Path]] = []
    for row in agent.reads:
        place, _, template = row.partition(":")
        if place == "parents":
            place = "project"
            inherited += [("project", parent / template) for parent in parents]
        else:
            folders += inherited
            inherited = []
        if _is_this_platform(place):
            folders.append(("system", Path(template)))
        elif place in ("project", "user", "builtin"):
            folder = expand(agent, template, project)
            if folder:
                folders.append((place, Path(folder)))
    return folders + inherited


def _own_folders(agent: Agent, project: Path | None) -> list[tuple[str, Path]]:
    folders = []
    if project:
        folders.append(("project", project / agent.project))
    return folders + [("user", folder) for folder in (_user_folder(agent), _former_folder(agent)) if folder]


def _parents_in_repository(project: Path | None) -> list[Path]:
    if project is None:
        return []
    top = git_root(project)
    if top is None:
        return []
    return [parent for parent in project.parents if parent.is_relative_to(top)]


def is_present(agent: Agent, project: Path | None) -> bool:
    for sign in agent.detect:
        path = expand(agent, sign, project)
        if path and os.path.exists(path):
            return True
    return False


def _user_folder(agent: Agent) -> Path | None:
    template = agent.user
    if agent.moved_user and _variable(agent.home[0]):
        template = agent.moved_user
    if template is None:
        return None
    folder = expand(agent, template, None)
    return Path(folder) if folder else None


def _former_folder(agent: Agent) -> Path | None:
    return Path(agent.former_user).expanduser() if agent.former_user else None


def _system_folder(agent: Agent) -> Path | None:
    for row in agent.reads:
        place, _, template = row.partition(":")
        if _is_this_platform(place):
            return Path(template)
    return None


def _is_this_platform(place: str) -> bool:
    return place in (sys.platform, os.name)


def expand(agent: Agent, template: str, project: Path | None) -> str | None:
    """Turn a path template from the agent table into a path. None if it needs a project or variable that is missing."""
    first, _, rest = template.partition("/")
    if first == "{user}":
        start = str(_user_folder(agent) or "")
    elif first == "{home}":
        variable, default = agent.home
        start = _variable(variable) or default
    elif first.startswith("$"):
        start = _variable(first[1:])
    elif first == "~":
        start = "~"
    elif first == "":
        start = "/"
    else:
        return os.path.join(project, template) if project else None
    if not start:
        return None
    return os.path.abspath(os.path.join(os.path.expanduser(start), rest))


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def real_read_folders(agents: Iterable[Agent], project: Path | None) -> set[Path]:
    """Return every folder that one of the agents reads, with links followed."""
    return {fs.real(folder) for agent in agents for _, folder in read_folders(agent, project)}


def settings_folder(agent: Agent, scope: Scope) -> Path | None:
    """Return the folder of the agent's settings in this scope, if skillpm knows of one."""
    if agent.settings is None or scope.kind == "system":
        return None
    in_project, for_user = agent.settings
    path = expand(agent, in_project, scope.root) if scope.kind == "project" else expand(agent, for_user, None)
    return Path(path) if path else None


def plugins_folder(scope: Scope) -> Path:
    """Return the folder of the whole plugins whose parts go to agents' settings."""
    return (scope.root if scope.kind == "project" else Path.home()) / PLUGINS


def is_settings_file(scope: Scope, agent_id: str, file: Path) -> bool:
    """Return whether a receipt may name this file. One for another home, or from a stranger's clone, may not."""
    folder = settings_folder(AGENTS[agent_id], scope) if agent_id in AGENTS else None
    if folder and any(file == scope.root / name for name in AGENTS[agent_id].beside_settings):
        return True
    return ".." not in file.parts and (folder in file.parents or fs.real(plugins_folder(scope)) in file.parents)
