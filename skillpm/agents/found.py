"""Every skill that an agent comes across: in its folders, inside other skills, and in plugins."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.agents.own_plugins import own_plugins
from skillpm.agents.settings import Settings, as_list, as_text, parse_json
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.table import Agent
from skillpm.skill.content import SKILL_FILE

_MANIFEST = ".claude-plugin/plugin.json"


def found_by(settings: Settings, survey: Survey) -> list[Copy]:
    """Highest precedence first."""
    agent = settings.agent
    copies: list[Copy] = []
    for scope, folder in read_folders(agent, survey.project):
        for copy in survey.scan(folder, scope, agent.depth, dotted=agent.dotted):
            copies += _with_inner_skills(settings, copy)
        if agent.prefixes:
            copies = _with_plugin_folders(settings, survey, copies, survey.subfolders(folder, scope), scope)
    for name, root in own_plugins(settings):
        copies += _plugin_skills(settings, survey, name, root, "plugin")

    by_path: dict[Path, Copy] = {}
    for copy in copies:
        by_path.setdefault(copy.path, copy)
    return list(by_path.values())


def _with_inner_skills(settings: Settings, copy: Copy) -> list[Copy]:
    agent = settings.agent
    # A plan can hold a whole plugin, which is no skill itself.
    is_skill = not copy.known or SKILL_FILE in copy.known.files
    itself = [copy] if is_skill else []
    plugin = _plugin_name(settings, copy) if agent.prefixes else ""
    if agent.nested:
        copies = itself + [inner for inner in copy.inner_skills() if _is_in_reach(agent, inner, copy)]
        return [replace(each, plugin=plugin) for each in copies] if plugin else copies
    if plugin:
        members = [inner for inner in copy.inner_skills() if inner.path.parent == copy.path / "skills"]
        return itself + [replace(member, plugin=plugin) for member in members]
    if not is_skill and agent.depth > 1:
        return copy.inner_skills()
    return itself


def _is_in_reach(agent: Agent, inner: Copy, outer: Copy) -> bool:
    steps = inner.path.relative_to(outer.path).parts
    return len(steps) < agent.depth and (agent.dotted or not any(step.startswith(".") for step in steps))


def _with_plugin_folders(
    settings: Settings, survey: Survey, copies: list[Copy], folders: list[Path], scope: str
) -> list[Copy]:
    """Of the folders in a skills folder that are not skills, some are plugins."""
    for folder in folders:
        name = _plugin_name(settings, Copy(folder, scope))
        if name:
            copies = [replace(copy, plugin=name) if fs.is_inside(copy.path, folder) else copy for copy in copies]
            copies += _plugin_skills(settings, survey, name, folder, scope)
    return copies


def _plugin_name(settings: Settings, copy: Copy) -> str:
    """Empty if the folder is no plugin."""
    if not copy.known:
        if not os.path.isfile(os.path.join(copy.path, _MANIFEST)):
            return ""
        return as_text(settings.read_at(copy.path / _MANIFEST).get("name")) or copy.path.name
    if _MANIFEST not in copy.known.files:
        return ""
    try:
        return as_text(parse_json(copy.known.files[_MANIFEST].head).get("name")) or copy.path.name
    except (ValueError, RecursionError):
        return copy.path.name


def _plugin_skills(settings: Settings, survey: Survey, name: str, root: Path, scope: str) -> Iterator[Copy]:
    """Those in `skills/`, and at each path that its manifest adds: one skill, or a folder of them."""
    added = settings.read_at(root / _MANIFEST).get("skills")
    root = fs.real(root)
    for path in filter(None, map(as_text, ["skills", added, *as_list(added)])):
        folder = fs.real(root / path)
        if not fs.is_inside(folder, root):
            continue
        if os.path.isfile(folder / SKILL_FILE):
            yield Copy(folder, scope, plugin=name)
        else:
            yield from (replace(copy, scope=scope, plugin=name) for copy in survey.scan(folder, scope))
