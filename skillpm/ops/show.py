"""`show`: one skill or plugin, installed or not, a level at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillpm.engine.abilities import capabilities_of
from skillpm.engine.opening import Opened
from skillpm.engine.plugins.copies import shipped
from skillpm.engine.report import Origin, origin
from skillpm.outcome import Outcome
from skillpm.scope.parts import cut_for
from skillpm.scope.pin import Pin
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.loaded import LoadedSkill, Section
from skillpm.skill.plugin.components import manifest_of
from skillpm.skill.plugin.formats import text_in
from skillpm.skill.plugin.holdings import in_words
from skillpm.skill.plugin.runners import runners
from skillpm.skill.tokens import Tokens


@dataclass(frozen=True)
class BundledFile:
    path: str
    bytes: int
    executable: bool


@dataclass(frozen=True)
class PluginSkill:
    name: str
    description: str
    path: str
    """In the plugin."""
    tokens: Tokens


@dataclass(frozen=True)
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
    part_of: str | None = None
    """For one of a plugin's skills, the plugin."""
    disabled: bool = False
    personal: bool = False


@dataclass(frozen=True)
class Part(Outcome):
    name: str
    text: str | None
    base64: str | None = None
    """For a file that is not UTF-8."""


def describe(opened: Opened) -> Shown:
    skill, pin = opened.files, opened.pin
    if pin and opened.is_plugin:
        return _describe_plugin(opened, pin)
    content = skill.content
    differs = pin is not None and pin.result != content.hash
    return Shown(
        name=skill.name,
        description=skill.description,
        fields=skill.fields,
        origin=origin(pin),
        folder=_folder(skill),
        hash=content.hash,
        can=skill.can,
        tokens=skill.tokens,
        outline=skill.outline,
        files=_files(skill),
        runs=[runner.text for runner in runners(content)],
        part_of=pin.part.plugin if pin and pin.part else None,
        disabled=opened.is_disabled,
        personal=opened.is_personal,
        warnings=[f"{skill.name} differs from its locked version here"] if differs else [],
    )


def _describe_plugin(opened: Opened, pin: Pin) -> Shown:
    assert pin.plugin
    name, tree = opened.files.name, opened.files.content
    skills = []
    for member in pin.plugin.included:
        skill = LoadedSkill(member.name, cut_for(pin.plugin, member).of(tree))
        if SKILL_FILE in skill.content.files:
            skills.append(PluginSkill(member.name, skill.description, member.path, skill.tokens))
    manifest = manifest_of(tree)
    return Shown(
        name=name,
        description=text_in(manifest, "description"),
        fields={key: text for key, text in manifest.items() if isinstance(text, str)},
        origin=origin(pin),
        folder=_folder(opened.files),
        hash=tree.hash if opened.is_edited else pin.result,
        can=capabilities_of(name, pin, tree),
        tokens=Tokens.total([skill.tokens for skill in skills]),
        outline=[],
        files=_files(opened.files),
        runs=[runner.text for runner in runners(shipped(name, pin, tree))],
        holds=in_words(len(skills), tree if pin.plugin.whole else None),
        skills=skills,
        disabled=opened.is_disabled,
        personal=opened.is_personal,
        warnings=[f"{name} differs from its locked version here"] if opened.is_edited else [],
    )


def _folder(skill: LoadedSkill) -> str | None:
    return str(skill.origin) if isinstance(skill.origin, Path) else None


def _files(skill: LoadedSkill) -> list[BundledFile]:
    files = skill.content.files
    return [BundledFile(path, files[path].size, files[path].executable) for path in skill.files]
