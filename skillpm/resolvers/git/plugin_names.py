"""The names of the plugins that a skill lies in, since a plugin's tags are versions of its skills."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.skill.discover import Finder
from skillpm.skill.tree import Tree, is_below, join
from skillpm.source import Selection

_MANIFEST = ".claude-plugin/plugin.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"


def plugin_names(tree: Tree, select: Selection) -> list[str] | None:
    """Those of the folders above the skill too, and the nearest first. None where the tree lacks the skill."""
    path = _selected_folder(tree, select)
    if path is None:
        return None
    folders = [path]
    while folders[-1] != ".":
        folders.append(posixpath.dirname(folders[-1]) or ".")
    files = [_MARKETPLACE, *(join(folder, _MANIFEST) for folder in folders)]
    tree.prefetch(file for file in files if file in tree.entries)

    listed = list(_listed_plugins(_read_json(tree, _MARKETPLACE), path))
    names = []
    for folder in folders:
        names.append(_read_json(tree, join(folder, _MANIFEST)).get("name"))
        names += [name for name, plugin_folder in listed if plugin_folder == folder]
        names.append(posixpath.basename(folder))
    return [name for name in names if isinstance(name, str) and name]


def _selected_folder(tree: Tree, select: Selection) -> str | None:
    under = select.path or "."
    if select.skill is None:
        return under
    try:
        return Finder(tree, under).find(select.skill).path
    except SkillpmError as error:
        if error.kind is ErrorKind.UNREACHABLE:
            raise
        return None


def _listed_plugins(marketplace: Mapping[str, Any], path: str) -> Iterator[tuple[object, str]]:
    """The name and the folder of each entry that lies in this repository, and does not leave out `path`."""
    plugins = marketplace.get("plugins")
    root = _table(marketplace.get("metadata")).get("pluginRoot")
    for entry in map(_table, plugins if isinstance(plugins, list) else []):
        source = entry.get("source")
        if not isinstance(source, str):
            continue
        if "/" not in source and source != "." and isinstance(root, str):
            source = f"{root}/{source}"
        folder = posixpath.normpath(source)
        # Plugins that share the repository's root are told apart by the skills that each lists.
        skills = _paths(entry.get("skills"))
        if folder != "." or not skills or any(is_below(path, skill) for skill in skills):
            yield entry.get("name"), folder


def _paths(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [posixpath.normpath(item) for item in items if isinstance(item, str)]


def _read_json(tree: Tree, path: str) -> Mapping[str, Any]:
    """Empty for a file that is absent or broken: then the folder's name is all that there is to go by."""
    if path not in tree.entries:
        return {}
    data = tree.file(path).read()
    try:
        return _table(json.loads(fs.decode(data, path)))
    except (SkillpmError, ValueError, RecursionError):
        return {}


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
