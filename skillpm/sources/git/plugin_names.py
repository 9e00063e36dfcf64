"""The names of the plugins that a skill lies in, since a plugin's tags are versions of its skills."""

import posixpath
from contextlib import suppress

from skillpm.content.discover import Finder
from skillpm.content.plugin.formats import CLAUDE, read_document, text_in
from skillpm.content.plugin.membership import Membership, folder_of, folders_up_from
from skillpm.content.tree import Tree
from skillpm.model.source import Selection, Source
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import join


def plugin_names(source: Source, tree: Tree, select: Selection) -> list[str] | None:
    """Return the names of the plugins around a skill, the nearest first, or None if the tree lacks the skill."""
    path = _selected_folder(tree, select)
    if path is None:
        return None
    membership = Membership(source, tree)
    tree.prefetch(membership.files_to_read([path]))
    listed = membership.plugins_around(path)
    names = []
    for folder in folders_up_from(path):
        names.append(_own_name(tree, folder))
        names += [entry.name for entry in listed if folder_of(entry) == folder]
        names.append(posixpath.basename(folder))
    return [name for name in names if name]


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


def _own_name(tree: Tree, folder: str) -> str:
    """Return the name in a plugin's manifest, or an empty string if that is absent or broken."""
    path = join(folder, CLAUDE.manifest)
    if path in tree.entries:
        with suppress(SkillpmError):
            return text_in(read_document(tree, path), "name")
    return ""
