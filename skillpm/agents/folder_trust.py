"""Whether an agent that asks before it loads a project's skills has been told to trust this one."""

import os
from pathlib import Path

from skillpm.agents.folders import is_present
from skillpm.agents.obstacle import Obstacle
from skillpm.agents.settings import Settings, as_table, as_text, setting
from skillpm.agents.table import Agent, TrustFiles
from skillpm.project.exclude import find_exclude
from skillpm.project.scope import git_root
from skillpm.util import fs

# The file of trust decisions can be large, since it also holds what the agent remembers of each project.
_MAX_RECORD_BYTES = 100_000_000


def distrust(settings: Settings) -> Obstacle | None:
    """An obstacle if the agent is installed on this machine and does not trust the project yet."""
    agent, project = settings.agent, settings.project
    if not agent.trust or not project or not is_present(agent, project):
        return None
    if _is_trusted(settings, agent.trust, project):
        return None
    return _untrusted(agent, settings.path(agent.trust.file) or Path())


def plugin_distrust(settings: Settings) -> Obstacle | None:
    """An obstacle if the agent does not trust the project enough to load the plugins in its skills folder.

    The agent keeps one decision for a whole repository, worktrees included.
    """
    agent, project = settings.agent, settings.project
    if not agent.plugin_trust or not project:
        return None
    usual, moved = agent.plugin_trust
    is_home_moved = bool(os.environ.get(agent.home[0], "").strip())
    file = settings.path(moved if is_home_moved else usual)
    if file is None or not os.path.isfile(file):
        return None  # it has never run here
    decisions = as_table(settings.read_at(file, _MAX_RECORD_BYTES).get("projects"))
    if setting(decisions.get(_main_checkout(project).as_posix()), "hasTrustDialogAccepted"):
        return None
    return _untrusted(agent, file)


def _main_checkout(project: Path) -> Path:
    exclude = find_exclude(project)
    if exclude and exclude.worktree:
        git_folder = exclude.file.parent.parent
        return git_folder.parent if git_folder.name == ".git" else git_folder
    return git_root(project) or project


def _untrusted(agent: Agent, file: Path) -> Obstacle:
    mend = f"start {agent.name} in the project and trust the folder; it keeps the answer in {fs.pretty(file)}"
    return Obstacle("unreadable", f"{agent.name} has not been told to trust this project", mend)


def _is_trusted(settings: Settings, trust: TrustFiles, project: Path) -> bool:
    forced = os.environ.get(trust.variable)
    if forced in ("true", "false"):
        return forced == "true"

    decisions = {}
    for name, decision in settings.read(trust.file).items():
        if as_text(name) and decision is not None:
            folder = Path(name).parent if decision == "TRUST_PARENT" else Path(name)
            decisions[fs.real(folder)] = decision not in (False, "DO_NOT_TRUST")
    for folder in (project, *project.parents):
        if folder in decisions:
            return decisions[folder]

    key, value = trust.waiver
    return bool(setting(settings.read(trust.settings), key) == value)
