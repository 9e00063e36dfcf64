"""Reads which entries an agent on this machine will not use until the user approves them. skillpm never approves."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from skillpm.agents.folders import is_present
from skillpm.agents.obstacles import Obstacle, distrust, main_checkout, untrusted
from skillpm.agents.settings import Settings, as_table, as_text, list_or_empty, setting
from skillpm.model.entry import Slot
from skillpm.util import fs

APPROVE_HOOKS = "start Codex and approve each hook with /hooks"
APPROVE_SUBAGENTS = "start Gemini CLI and enable the new subagents when it asks"
_GEMINI_APPROVALS = "{home}/.gemini/acknowledgments/agents.json"
_CODEX_SETTINGS = "{home}/config.toml"
_COPILOT_SETTINGS = "{home}/config.json"


def folder_distrust(settings: Settings) -> Obstacle | None:
    """Return an obstacle if the agent is here, and ignores the project's settings until it trusts the folder."""
    agent, project = settings.agent, settings.project
    if not project or not is_present(agent, project):
        return None
    if agent.id not in _FOLDER_TRUST:
        return distrust(settings)
    file, trusts = _FOLDER_TRUST[agent.id]
    return None if trusts(settings, project) else untrusted(agent, settings.path(file) or Path())


def needs_approval(settings: Settings, slot: Slot) -> bool:
    """Return whether a slot holds hooks that the agent asks about one by one."""
    agent = settings.agent
    return agent.approves == "hooks" and slot.key[:1] == ("hooks",) and is_present(agent, settings.project)


def has_unapproved_hook(settings: Settings, slot: Slot) -> bool:
    """Return whether Codex has no approval on record for one of a slot's hooks."""
    if not needs_approval(settings, slot):
        return False
    records = as_table(setting(settings.read(_CODEX_SETTINGS), "hooks.state"))
    files = {slot.file, fs.real(slot.file)}
    return not all(
        any(setting(records.get(f"{file}:{position}"), "trusted_hash") for file in files)
        for position in _positions(settings, slot)
    )


def subagent_needs_approval(settings: Settings, slot: Slot) -> bool:
    """Return whether a slot is a subagent that the agent asks about. Gemini CLI does for a project's."""
    agent, project = settings.agent, settings.project
    is_in_project = project is not None and slot.file.parent == project / ".gemini/agents"
    return agent.approves == "subagents" and is_in_project and is_present(agent, project)


def is_unapproved_subagent(settings: Settings, slot: Slot) -> bool:
    """Return whether Gemini CLI has no approval on record for a subagent's file as it is now."""
    data = fs.read_bytes(slot.file) if subagent_needs_approval(settings, slot) else None
    if data is None:
        return False
    hashes = as_table(settings.read(_GEMINI_APPROVALS).get(str(settings.project)))
    return hashes.get(slot.file.stem) != hashlib.sha256(data).hexdigest()


def _positions(settings: Settings, slot: Slot) -> Iterator[str]:
    """Yield the place of each of a slot's hooks as Codex spells it, such as `session_start:0:0`."""
    event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", slot.key[-1]).lower()
    groups = list_or_empty(setting(settings.read_at(slot.file), ".".join(slot.key)))
    for group_index, group in enumerate(groups):
        for index, hook in enumerate(list_or_empty(setting(group, "hooks"))):
            if slot.mark in json.dumps(hook, ensure_ascii=False):
                yield f"{event}:{group_index}:{index}"


def _codex_trusts(settings: Settings, project: Path) -> bool:
    """Go by the decision for the project, or else by that for its repository."""
    decisions = as_table(settings.read(_CODEX_SETTINGS).get("projects"))
    levels = {fs.real(Path(name)): setting(each, "trust_level") for name, each in decisions.items() if as_text(name)}
    return bool((levels.get(project) or levels.get(main_checkout(project))) == "trusted")


def _copilot_trusts(settings: Settings, project: Path) -> bool:
    names = list_or_empty(settings.read(_COPILOT_SETTINGS).get("trustedFolders"))
    return any(project.is_relative_to(fs.real(Path(name))) for name in names if as_text(name))


_FOLDER_TRUST = {"codex": (_CODEX_SETTINGS, _codex_trusts), "github-copilot": (_COPILOT_SETTINGS, _copilot_trusts)}
"""For the agents that load a project's skills untrusted, but not its settings: the file that says, and its reader."""
