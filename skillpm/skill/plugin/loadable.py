"""The changes to a plugin's manifest without which Claude Code would not load its whole copy."""

import json
import posixpath

from skillpm.skill.content import PLUGIN_MANIFEST, Content, folders_of
from skillpm.skill.plugin.components import SET_ASIDE_DEPENDENCIES, manifest_of
from skillpm.skill.plugin.formats import Document, as_list


def loadable(copy: Content, tree: Content) -> Content:
    """`tree` is what the copy was cut from. A manifest that needs no change keeps its bytes."""
    manifest = manifest_of(copy)
    changed = _with_dependencies_set_aside(_without_lost_skills(manifest, copy, tree))
    if changed == manifest:
        return copy
    return copy.with_file(PLUGIN_MANIFEST, f"{json.dumps(changed, indent=2)}\n".encode())


def _without_lost_skills(manifest: Document, copy: Content, tree: Content) -> Document:
    """Drop the listed skills that the copy lacks, since Claude Code reports an error for each."""
    lost = {*tree.files, *folders_of(tree.files)} - {*copy.files, *folders_of(copy.files)}
    listed = as_list(manifest.get("skills"))
    kept = [place for place in listed if not (isinstance(place, str) and posixpath.normpath(place) in lost)]
    if kept == listed:
        return manifest
    if kept:
        return manifest | {"skills": kept}
    return {key: value for key, value in manifest.items() if key != "skills"}


def _with_dependencies_set_aside(manifest: Document) -> Document:
    """Rename the `dependencies` key, since Claude Code disables a plugin whose dependency it cannot find.

    It does not find one that was installed as plain skills, nor one in a skills folder if the name has a marketplace.
    """
    if not manifest.get("dependencies"):
        return manifest
    new_names = {"dependencies": SET_ASIDE_DEPENDENCIES}
    return {new_names.get(key, key): value for key, value in manifest.items()}
