"""Merges a marketplace's entry into a plugin's manifest, as Claude Code's own installer does."""

import posixpath
from collections.abc import Collection

from skillpm.content.plugin.components import (
    COMMANDS,
    OUTPUT_STYLES,
    SUBAGENTS,
    ComponentKind,
    paths_of_kind,
    starts_disabled,
)
from skillpm.content.plugin.formats import Document, as_list


def overlay(own: Document | None, entry: Document, paths: Collection[str]) -> Document:
    """Return the manifest's keys that take both files to say. `paths` are those of the plugin's files."""
    keys: Document = {}
    enabled = entry.get("defaultEnabled")
    if isinstance(enabled, bool) and enabled == starts_disabled(own or {}):
        keys["defaultEnabled"] = enabled
    if own is None or entry.get("strict") is False:
        return keys
    for kind in (COMMANDS, SUBAGENTS, OUTPUT_STYLES):
        if kind.key in entry:
            keys[kind.key] = _components(kind, own, entry, paths)
    if own.get("hooks") and entry.get("hooks"):
        keys["hooks"] = _hooks(own["hooks"], entry["hooks"])
    return keys


def _components(kind: ComponentKind, own: Document, entry: Document, paths: Collection[str]) -> object:
    """Name the components of both. A manifest that names any hides the usual folder, so its files are named too."""
    has, added = _by_name(kind, own, paths), _by_name(kind, entry, paths)
    if kind.key in own and added.keys() <= has.keys():
        return own[kind.key]
    if kind.key not in own and has.keys() <= added.keys():
        return entry[kind.key]
    both = has | added
    if kind is COMMANDS and any(isinstance(document.get(kind.key), dict) for document in (own, entry)):
        return {posixpath.basename(name).removesuffix(kind.ending): keys for name, keys in both.items()}
    if kind is COMMANDS:
        # A folder is named whole, since its subfolders are a part of the commands' names.
        return [*as_list(own.get(kind.key, f"./{kind.folder}")), *(f"./{path}" for path in added if path not in has)]
    return [f"./{path}" for path in both]


def _by_name(kind: ComponentKind, document: Document, paths: Collection[str]) -> Document:
    """Return each component's keys, by the name that the document gives it or else by its path."""
    table = document.get(kind.key)
    if kind is COMMANDS and isinstance(table, dict):
        return table
    return {path: {"source": f"./{path}"} for path in paths_of_kind(paths, document, kind)}


def _hooks(own: object, added: object) -> object:
    """Add the entry's hooks. Where both spell out an event, the entry's replaces the manifest's."""
    if isinstance(own, dict) and isinstance(added, dict):
        return own | added
    new = [value for value in as_list(added) if value not in as_list(own)]
    return [*as_list(own), *new] if new else own
