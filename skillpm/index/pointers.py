"""Making an index's entries from what a source has."""

import datetime
from collections.abc import Mapping

from skillpm.content import licenses
from skillpm.content.tree import Tree
from skillpm.index.index_file import UNKNOWN_LICENSE, IndexFile, PluginPointer, Pointer
from skillpm.sources.base import Snapshot
from skillpm.util.paths import join


def refreshed(old: IndexFile, snapshot: Snapshot, *, descriptions: bool) -> IndexFile:
    """Return the index file, updated from its source.

    Summaries, keywords and flags are kept, since a person chose them.
    """
    entries: list[Pointer | PluginPointer] = [*old.skills, *old.plugins]
    descriptions = descriptions or any(entry.description for entry in entries)
    new = old._replace(seen=datetime.date.today(), skills=_skills(old, snapshot, descriptions))
    if old.marketplace is None:
        return new
    marketplace = snapshot.marketplace
    return new._replace(plugins=_plugins(old, snapshot, descriptions), marketplace=marketplace.name or old.marketplace)


def _skills(old: IndexFile, snapshot: Snapshot, descriptions: bool) -> list[Pointer]:
    if old.plugins and not old.skills:
        return []  # the file is for a marketplace alone
    before = {pointer.name: pointer for pointer in old.skills}
    heads = {skill: snapshot.finder.frontmatter(skill) for skill in snapshot.finder.every()}
    terms = _license_files(snapshot.tree, {".", *(skill.path for skill in heads)})
    pointers = []
    for skill, head in heads.items():
        pointer = before.get(skill.name, Pointer(skill.name, skill.path))
        license = _license(head.text("license"), skill.path, terms) or UNKNOWN_LICENSE
        description = " ".join(head.text("description").split()) if descriptions else ""
        pointers.append(pointer._replace(path=skill.path, license=license, description=description))
    return pointers


def _plugins(old: IndexFile, snapshot: Snapshot, descriptions: bool) -> list[PluginPointer]:
    marketplace = snapshot.marketplace
    snapshot.tree.prefetch(marketplace.catalogue_paths)
    installable = [entry for entry in marketplace.listed.values() if entry.location]
    if marketplace.faults:
        raise marketplace.faults[0]
    summaries = {plugin.name: plugin.summary for plugin in old.plugins}
    pointers = []
    for entry in installable:
        description = " ".join(entry.description.split()) if descriptions else ""
        pointers.append(PluginPointer(entry.name, description, summaries.get(entry.name, "")))
    return pointers


def _license_files(tree: Tree, folders: set[str]) -> dict[str, str | None]:
    """Return the licence that was recognised in each folder that has a licence file."""
    files: dict[str, str] = {}
    for folder in folders:
        for path in (join(folder, name) for name in licenses.FILES):
            if path in tree.entries and tree.entries[path].kind == "file":
                files.setdefault(folder, path)
    tree.prefetch(files.values())
    return {folder: licenses.recognise_license(tree.file(path).head) for folder, path in files.items()}


def _license(field: str, folder: str, terms: Mapping[str, str | None]) -> str | None:
    """Return a skill's licence. Its own field or licence file comes before the repository's."""
    declared = licenses.declared_license(field)
    if declared:
        return declared
    if folder in terms:
        return terms[folder]
    if field:
        return licenses.recognise_license(field.encode())
    return terms.get(".")
