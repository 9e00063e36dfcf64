"""Every skill that an agent comes across: in its folders, inside other skills, and in plugins."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillpm.agents.folders import read_folders
from skillpm.agents.own_plugins import own_plugins
from skillpm.agents.settings import Settings, as_text, list_or_empty, parse_jsonc
from skillpm.agents.survey import FoundCopy, Survey
from skillpm.agents.table import Agent
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.util import fs


def found_by(settings: Settings, survey: Survey) -> list[FoundCopy]:
    """Return every skill that the agent finds, highest precedence first."""
    agent = settings.agent
    copies: list[FoundCopy] = []
    for scope, folder in read_folders(agent, survey.project):
        copies += _skills_in(settings, survey, folder, scope)
    for own in own_plugins(settings):
        if own.folder:
            copies += plugin_skills(settings, survey, FoundCopy(own.folder, "plugin", plugin=own.name))

    by_path: dict[Path, FoundCopy] = {}
    for copy in copies:
        by_path.setdefault(copy.path, copy)
    return list(by_path.values())


def _skills_in(settings: Settings, survey: Survey, folder: Path, scope: str) -> list[FoundCopy]:
    agent = settings.agent
    copies = []
    for copy in survey.scan(folder, scope, agent.depth, dotted=agent.dotted):
        copies += _with_inner_skills(agent, copy)
    if agent.prefixes:
        for plugin in plugins_in(settings, survey, folder, scope):
            copies = [_as_part_of(agent, plugin, copy) for copy in copies]
            copies += plugin_skills(settings, survey, plugin)
    return copies


def plugins_in(settings: Settings, survey: Survey, folder: Path, scope: str) -> Iterator[FoundCopy]:
    """Yield the plugins directly inside a skills folder. A plugin may also be a skill."""
    skills = survey.scan(folder, scope, dotted=settings.agent.dotted)
    other_folders = [FoundCopy(path, scope) for path in survey.subfolders(folder, scope)]
    for copy in skills + other_folders:
        manifest = plugin_manifest(settings, copy)
        if manifest is not None:
            yield replace(copy, plugin=as_text(manifest.get("name")) or copy.path.name)


def plugin_skills(settings: Settings, survey: Survey, plugin: FoundCopy) -> Iterator[FoundCopy]:
    """Yield a plugin's skills: those in `skills/`, and those at the paths that its manifest lists."""
    manifest = plugin_manifest(settings, plugin) or {}
    added = manifest.get("skills")  # one path, or a list of them
    texts = [as_text(path) for path in ["skills", added, *list_or_empty(added)]]
    paths = [text for text in texts if text]
    skills = _planned_at(plugin, paths) if plugin.known else _on_disk_at(survey, plugin, paths)
    return (replace(skill, scope=plugin.scope, plugin=plugin.plugin) for skill in skills)


def _with_inner_skills(agent: Agent, copy: FoundCopy) -> list[FoundCopy]:
    itself = [copy] if copy.is_skill else []
    inner = []
    if agent.nested:
        inner = copy.inner_skills()
    elif not copy.is_skill:
        inner = copy.outermost_skills()
    return itself + [skill for skill in inner if _is_in_reach(agent, skill, copy)]


def _is_in_reach(agent: Agent, inner: FoundCopy, outer: FoundCopy) -> bool:
    steps = inner.path.relative_to(outer.path).parts
    if len(steps) >= agent.depth:
        return False
    return agent.dotted or not any(step.startswith(".") for step in steps)


def _as_part_of(agent: Agent, plugin: FoundCopy, skill: FoundCopy) -> FoundCopy:
    """Mark the skill as the plugin's, if it lies inside it.

    An agent that takes plugins whole is the exception: it loads a SKILL.md at the top of one as a plain skill.
    """
    if agent.takes_plugins or not fs.is_inside(skill.path, plugin.path):
        return skill
    return replace(skill, plugin=plugin.plugin)


def plugin_manifest(settings: Settings, copy: FoundCopy) -> dict[str, Any] | None:
    """Return the folder's plugin manifest, or None if it is not a plugin."""
    if not copy.known:
        is_plugin = os.path.isfile(os.path.join(copy.path, PLUGIN_MANIFEST))
        return settings.read_at(copy.path / PLUGIN_MANIFEST) if is_plugin else None
    if PLUGIN_MANIFEST not in copy.known.files:
        return None
    try:
        return parse_jsonc(copy.known.files[PLUGIN_MANIFEST].head)
    except (ValueError, RecursionError):
        return {}


def _planned_at(plugin: FoundCopy, paths: list[str]) -> list[FoundCopy]:
    places = {Path(os.path.normpath(plugin.path / path)) for path in paths}
    return [skill for skill in plugin.inner_skills() if skill.path in places or skill.path.parent in places]


def _on_disk_at(survey: Survey, plugin: FoundCopy, paths: list[str]) -> Iterator[FoundCopy]:
    root = fs.real(plugin.path)
    for path in paths:
        folder = fs.real(root / path)
        if not fs.is_inside(folder, root):
            continue
        if os.path.isfile(folder / SKILL_FILE):
            yield FoundCopy(folder, plugin.scope)
        else:
            yield from survey.scan(folder, plugin.scope)
