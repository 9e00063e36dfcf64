"""Cuts an artifact's files from its pin's tree, with the changes that Claude Code needs to load a whole plugin."""

import json
import posixpath
from collections.abc import Iterable

from skillpm.content.files import Content, folders_of
from skillpm.content.plugin.components import SET_ASIDE_DEPENDENCIES, manifest_of
from skillpm.content.plugin.formats import Document, as_list
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.model.package import Artifact, Cut, Package, TreeLayout, whole_cut
from skillpm.model.requirement import is_included
from skillpm.util.paths import join


def artifact_content(artifact: Artifact, tree: Content) -> Content:
    """Return the files of an artifact, given those of its pin."""
    return cut_from(tree, artifact.cut) if artifact.cut else tree


def cut_from(tree: Content, cut: Cut) -> Content:
    copy = Content({inner: tree.files[path] for inner, path in cut.paths(tree.paths).items()})
    return copy if cut.folder else loadable(copy, tree)


def shipped_files(artifacts: Iterable[Artifact], tree: Content) -> Content:
    """Return the files of the tree that any of its artifacts has, under their paths in the tree."""
    paths: list[str] = []
    for artifact in artifacts:
        if artifact.cut is None or artifact.cut.folder is None:
            return artifact_content(artifact, tree)
        paths += artifact.cut.paths(tree.paths).values()
    return Content({path: tree.files[path] for path in paths})


def included_skills(package: Package, tree: Content) -> dict[str, Content]:
    """Return the files of each skill that a package's altered tree has, and that is not excluded."""
    layout = package.pin.layout or TreeLayout(())
    present = {name: folder for name, folder in layout.skills if join(folder, SKILL_FILE) in tree.files}
    folders = {name: folder for name, folder in present.items() if is_included(name, package.exclude)}
    cut = whole_cut(layout, folders)
    return {name: cut_from(tree, cut._replace(folder=folder)) for name, folder in folders.items()}


def whole_plugin(package: Package, tree: Content) -> Content:
    """Return a plugin's files without its excluded skills, whether or not any agent gets it whole."""
    return cut_from(tree, whole_cut(package.pin.layout, package.skills))


def loadable(copy: Content, tree: Content) -> Content:
    """Return the copy with a manifest that Claude Code can load.

    `tree` is what the copy was cut from. A manifest that needs no change keeps its bytes.
    """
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
