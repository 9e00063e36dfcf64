"""Whether an agent that asks before it loads a project's skills has been told to trust this one."""

import os
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import is_present
from skillpm.agents.obstacle import Obstacle
from skillpm.agents.settings import Settings, as_text, setting
from skillpm.agents.table import TrustFiles


def distrust(settings: Settings) -> Obstacle | None:
    """An agent that is not on this machine has had no chance to ask."""
    agent, project = settings.agent, settings.project
    if not agent.trust or not project or not is_present(agent, project):
        return None
    if _is_trusted(settings, agent.trust, project):
        return None
    file = fs.pretty(settings.path(agent.trust.file) or Path())
    mend = f"start {agent.name} in the project and trust the folder; it keeps the answer in {file}"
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
