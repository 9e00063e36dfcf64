"""Which of a plugin's folders are its skills, and the manifest that Claude Code is to find in it."""

import json
import posixpath
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from skillpm.content.extract import listing
from skillpm.content.files import folders_of
from skillpm.content.frontmatter import declared_name
from skillpm.content.plugin.files import own_paths, skill_folders
from skillpm.content.plugin.formats import CLAUDE, FORMATS, Document, PluginFormat, as_list, read_document, text_in
from skillpm.content.plugin.marketplace import MarketplaceEntry
from skillpm.content.plugin.overlay import overlay
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import join

_SKILLS_FOLDER = "skills"
_COMPONENT_KEYS = (
    *("commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles", "workflows", "monitors"),
    *("userConfig", "channels", "dependencies"),
)


class PluginLayout(NamedTuple):
    skills: Mapping[str, str]
    """By name, each one's folder in the plugin."""
    manifest: str | None
    """The text of a generated manifest. None if the plugin's own needs no change."""
    format: PluginFormat
    doubles: Mapping[str, str] = {}
    """By folder, the name of each skill that is left out because another has that name."""
    too_deep: Collection[str] = ()
    """The folders of the skills that are left out because they lie further down, as in skills/CATEGORY/NAME."""
    unmerged: str | None = None
    """What `manifest` is if the entry only fills the keys that the plugin's own lacks, as in older locks."""


def likely_paths(tree: Tree, folder: str, entry: MarketplaceEntry) -> list[str]:
    """Return the plugin's files as far as the listing shows them, so that one request can bring them all."""
    folders = skill_folders(folder, tree.below(folder))
    return own_paths(tree, folder, members_among(folders, entry, {}))


def read_layout(tree: Tree, folder: str, entry: MarketplaceEntry, alias: str | None) -> PluginLayout:
    origins = listing(tree, folder)
    if not origins:
        message = f"{folder} in {tree.label} does not exist, though the marketplace has {entry.name} there"
        raise SkillpmError(message, "ask its author to fix that", kind=ErrorKind.NOT_FOUND)
    row, manifest = _own_manifest(tree, folder, origins, entry)
    folders = {posixpath.dirname(path) or "." for path in origins if posixpath.basename(path) == SKILL_FILE}
    members = members_among(folders, entry, manifest or {})
    skill_files = {member: origins[join(member, SKILL_FILE)] for member in members}
    skills, doubles = _name_skills(tree, skill_files, entry.name)

    own = manifest if row is CLAUDE else None
    base = _minimal_manifest(entry, manifest or {}) if own is None else own
    completed = _completed_manifest(base, entry, skills.values(), alias)
    merged = completed | overlay(own, entry.keys, origins) if entry.format is CLAUDE else completed
    text, unmerged = (None if each == own else json.dumps(each, indent=2) + "\n" for each in (merged, completed))
    too_deep = _too_deep(folders, members, _places_of_skills(folders, entry, manifest or {}))
    return PluginLayout(dict(sorted(skills.items())), text, row, doubles, too_deep, unmerged)


def _too_deep(folders: Collection[str], members: Collection[str], places: Collection[str]) -> list[str]:
    """Return the skill folders below these places that are neither a member nor a part of one."""
    taken = set(members) - {"."}
    found = []
    for folder in sorted(set(folders) - set(members)):
        parents = {".", *folders_of([folder])}
        if taken.isdisjoint(parents) and not parents.isdisjoint(places):
            found.append(folder)
    return found


def _name_skills(tree: Tree, skill_files: Mapping[str, str], plugin: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return `PluginLayout.skills` and `PluginLayout.doubles`, given the path of each member's SKILL.md."""
    tree.prefetch(skill_files.values())
    skills: dict[str, str] = {}
    doubles = {}
    for member, path in skill_files.items():
        declared = declared_name(tree.file(path).head)
        name = install_name(declared) or install_name(posixpath.basename(member)) or plugin
        if name in skills:
            doubles[member] = name
        else:
            skills[name] = member
    return skills, doubles


def _own_manifest(
    tree: Tree, folder: str, paths: Collection[str], entry: MarketplaceEntry
) -> tuple[PluginFormat, Document | None]:
    """Return the plugin's format and its manifest, if it has one.

    A plugin in a Claude Code catalogue has that format, whatever manifests it has for other agents.
    """
    formats = (CLAUDE,) if entry.format is CLAUDE else FORMATS
    for row in formats:
        if row.manifest in paths:
            manifest = read_document(tree, join(folder, row.manifest))
            _require_known_schema(row, manifest, f"{join(folder, row.manifest)} in {tree.label}")
            return row, manifest
    return entry.format, None


def _require_known_schema(row: PluginFormat, manifest: Document, label: str) -> None:
    schema = text_in(manifest, "$schema")
    if row.schema and schema not in ("", row.schema):
        message = f"{label} follows {schema}, which is not a version of {row.name} that skillpm knows"
        raise SkillpmError(message, "a newer skillpm may know it", kind=ErrorKind.REFUSED)


def members_among(folders: Collection[str], entry: MarketplaceEntry, manifest: Document) -> list[str]:
    """Return the plugin's skills, from among the folders that have a SKILL.md."""
    members = _skills_at(folders, _places_of_skills(folders, entry, manifest))
    is_one_skill = not members and "." in folders
    return ["."] if is_one_skill else members


def _places_of_skills(folders: Collection[str], entry: MarketplaceEntry, manifest: Document) -> list[str]:
    by_entry = skill_places(entry.keys)
    if "skills" in manifest and entry.keys.get("strict") is False:
        by_entry = []  # the two disagree, and the manifest wins
    picks_some = entry.shares_root and not {".", _SKILLS_FOLDER}.intersection(by_entry)
    if picks_some and _skills_at(folders, by_entry):
        return [*by_entry, *skill_places(manifest)]
    return [_SKILLS_FOLDER, *skill_places(manifest), *by_entry]


def skill_places(document: Document) -> list[str]:
    """Return the normalised paths under the `skills` key of a manifest or a catalogue entry."""
    texts = [value for value in as_list(document.get("skills")) if isinstance(value, str)]
    return [posixpath.normpath(text.replace("\\", "/").removesuffix(SKILL_FILE)) for text in texts]


def _skills_at(folders: Collection[str], places: Iterable[str]) -> list[str]:
    """Return the skill folders at these places. A place is one skill, or a folder of skills."""
    children: dict[str, list[str]] = {}
    for folder in sorted(folders):
        if folder != ".":
            children.setdefault(posixpath.dirname(folder) or ".", []).append(folder)
    found = []
    for place in dict.fromkeys(places):
        if place in folders:
            found.append(place)
        if place not in folders or place == _SKILLS_FOLDER:
            found += children.get(place, [])
    return list(dict.fromkeys(found))


def _minimal_manifest(entry: MarketplaceEntry, other_manifest: Document) -> Document:
    """Make a missing Claude Code manifest from the plugin's manifest in another format, or its catalogue entry."""
    manifest: Document = {"name": entry.name}
    for key in ("description", "version"):
        text = text_in(other_manifest, key) or text_in(entry.keys, key)
        if text:
            manifest[key] = text
    return manifest


def _completed_manifest(base: Document, entry: MarketplaceEntry, members: Iterable[str], alias: str | None) -> Document:
    """Add to `base` the alias, the components that only the catalogue names, and the skills that would be missed."""
    manifest = dict(base)
    if alias:
        manifest["name"] = alias
    if entry.format is CLAUDE:
        for key in _COMPONENT_KEYS:
            if key in entry.keys:
                manifest.setdefault(key, entry.keys[key])
    unlisted = _unlisted_skills(manifest, sorted(members))
    if unlisted:
        manifest["skills"] = [*as_list(manifest.get("skills")), *unlisted]
    return manifest


def _unlisted_skills(manifest: Document, members: list[str]) -> list[str]:
    """Return the paths to add to the manifest's `skills`, so that Claude Code finds every member."""
    is_one_skill = members == ["."] and "skills" not in manifest
    if is_one_skill:
        return []
    found = _skills_at(members, [_SKILLS_FOLDER, *skill_places(manifest)])
    missed = [member for member in members if member not in found]
    return ["./" if member == "." else f"./{member}" for member in missed]
