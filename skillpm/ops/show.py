"""`show`: one skill or plugin, installed or not, a level at a time."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from skillpm.content.autorun import runners
from skillpm.content.loaded import LoadedSkill, Section
from skillpm.content.pinned import PinnedTree
from skillpm.content.plugin.components import manifest_of
from skillpm.content.plugin.formats import text_in
from skillpm.content.plugin.holdings import in_words
from skillpm.content.tokens import Tokens
from skillpm.model.names import PERSONAL, SKILL_FILE, PinKey
from skillpm.model.package import Package
from skillpm.model.report import Origin, origin, origin_of_artifact
from skillpm.ops.common.command_skills import command_skills
from skillpm.ops.common.opening import Opened
from skillpm.ops.common.parts_by_agent import AgentParts, installed_parts, offered_parts
from skillpm.project.scope import Scope
from skillpm.util.diagnostics import Diagnostics, Outcome
from skillpm.util.frozen import frozen


@frozen
class BundledFile:
    path: str
    bytes: int
    executable: bool


@frozen
class PluginSkill:
    name: str
    description: str
    path: str
    """In the plugin."""
    tokens: Tokens


@frozen
class Shown(Outcome):
    name: str
    description: str
    fields: Mapping[str, Any]
    origin: Origin | None
    folder: str | None
    hash: str
    """Of the files as they are."""
    can: tuple[str, ...]
    tokens: Tokens
    outline: list[Section]
    files: list[BundledFile]
    runs: list[str] = field(default_factory=list)
    """Each hook's command and each server, as text."""
    holds: str = ""
    """What a plugin has, such as `14 skills, 1 hook`."""
    skills: list[PluginSkill] = field(default_factory=list)
    """A plugin's."""
    parts: list[AgentParts] = field(default_factory=list)
    """What each agent gets of a plugin that has more than skills."""
    part_of: str | None = None
    """For one of a plugin's skills, the plugin."""
    disabled: bool = False
    personal: bool = False


@frozen
class Part(Outcome):
    name: str
    text: str | None
    base64: str | None = None
    """For a file that is not UTF-8."""


def describe(opened: Opened, scope: Scope) -> Shown:
    skill, package, artifact = opened.files, opened.package, opened.artifact
    if package and artifact is None:
        return _describe_plugin(opened, package, scope)
    content = skill.content
    commands = command_skills(opened.state) if opened.state else {}
    made_by = next((command.plugin for folder, command in commands.items() if folder == skill.origin), None)
    return Shown(
        name=skill.name,
        description=skill.description,
        fields=skill.fields,
        origin=origin_of_artifact(package, artifact) if package and artifact else None,
        folder=_folder(skill),
        hash=content.hash,
        can=skill.can,
        tokens=skill.tokens,
        outline=skill.outline,
        files=_files(skill),
        runs=[runner.text for runner in runners(content)],
        part_of=artifact.package if artifact and artifact.is_part else made_by,
        disabled=opened.is_disabled,
        personal=package is not None and package.layer == PERSONAL,
        diagnostics=_differs(skill.name) if artifact and artifact.hash not in ("", content.hash) else Diagnostics(),
    )


def _describe_plugin(opened: Opened, plugin: Package, scope: Scope) -> Shown:
    name, content = plugin.name, opened.files.content
    tree = PinnedTree(plugin, PinKey(name), content)
    skills = []
    for artifact in plugin.skills.values():
        skill = LoadedSkill(artifact.name, tree.files_of(artifact))
        if SKILL_FILE in skill.content.files:
            skills.append(PluginSkill(artifact.name, skill.description, artifact.folder, skill.tokens))
    manifest = manifest_of(content)
    has_whole = plugin.whole is not None
    return Shown(
        name=name,
        description=text_in(manifest, "description"),
        fields={key: text for key, text in manifest.items() if isinstance(text, str)},
        origin=origin(plugin),
        folder=_folder(opened.files),
        hash=content.hash if opened.is_edited else plugin.pin.installed_hash,
        can=tree.can,
        tokens=Tokens.total([skill.tokens for skill in skills]),
        outline=[],
        files=_files(opened.files),
        runs=[runner.text for runner in runners(tree.shipped)],
        holds=in_words(len(skills), content if has_whole else None),
        skills=skills,
        parts=installed_parts(opened.state, plugin, content) if opened.state else offered_parts(scope, plugin, content),
        disabled=opened.is_disabled,
        personal=plugin.layer == PERSONAL,
        diagnostics=_differs(name) if opened.is_edited else Diagnostics(),
    )


def _differs(name: str) -> Diagnostics:
    return Diagnostics.of(warnings=[f"{name} differs from its locked version here"])


def _folder(skill: LoadedSkill) -> str | None:
    return str(skill.origin) if isinstance(skill.origin, Path) else None


def _files(skill: LoadedSkill) -> list[BundledFile]:
    files = skill.content.files
    return [BundledFile(path, files[path].size, files[path].executable) for path in skill.files]
