"""The files that a plugin is pinned by: its folder, without the skills there that are not its own.

Several agents load a SKILL.md at any depth, so a translation or another agent's mirror must not come along.
"""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from skillpm.content.extract import extract, follow, is_lfs_pointer, listing
from skillpm.content.files import Content, folders_of
from skillpm.content.plugin.formats import CATALOGUES
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE
from skillpm.util.errors import SkillpmError
from skillpm.util.limits import SKILL_FILES
from skillpm.util.paths import is_below, join

_PICTURES = (".gif", ".jpeg", ".jpg", ".mov", ".mp4", ".png", ".svg", ".webm", ".webp")


def extract_plugin(tree: Tree, folder: str, members: Collection[str]) -> Content:
    """Read a plugin's files. `members` are the folders of its skills, relative to `folder`."""
    folders = [posixpath.dirname(path) or "." for path in listing(tree, folder) if _is_skill_file(path)]
    is_own = _own_filter(folders, members)
    absent = {
        *submodules_left_out(tree, folder, members),
        *pictures_left_out(tree, folder, members),
        *_links_to_parents(tree, folder, members),
    }
    return extract(tree, folder, keep=lambda path: is_own(path) and path not in absent)


def own_paths(tree: Tree, folder: str, members: Collection[str]) -> list[str]:
    """Return the paths in the tree that are worth fetching. What links lead to is fetched when they are followed."""
    paths = tree.below(folder)
    is_own = _own_filter(skill_folders(folder, paths), members)
    own = [path for path in paths if is_own(_relative_to(folder, path))]
    return own if len(own) <= SKILL_FILES.value else []


def submodules_left_out(tree: Tree, folder: str, members: Collection[str]) -> list[str]:
    """Return the plugin's submodules that are outside all of its skills. Agents that clone a plugin omit these too."""
    paths = [_relative_to(folder, path) for path in tree.below(folder) if tree.entries[path].kind == "submodule"]
    return [path for path in paths if folders_of([path]).isdisjoint(members)]


def pictures_left_out(tree: Tree, folder: str, members: Collection[str]) -> list[str]:
    """Return the pictures and videos that are only Git LFS pointers, where no skill holds or names them."""
    own = {_relative_to(folder, path): path for path in own_paths(tree, folder, members)}
    files = {inner: path for inner, path in own.items() if tree.entries[path].kind == "file"}
    in_skills = {inner for inner in files if inner == SKILL_FILE or not folders_of([inner]).isdisjoint(members)}
    pictures = [inner for inner in files if inner.lower().endswith(_PICTURES) and inner not in in_skills]
    if pictures:
        tree.prefetch(own.values())
    pointers = [inner for inner in pictures if is_lfs_pointer(tree.file(files[inner]))]
    for inner in in_skills if pointers else ():
        text = tree.file(files[inner]).read()
        pointers = [pointer for pointer in pointers if os.fsencode(posixpath.basename(pointer)) not in text]
    return pointers


def _links_to_parents(tree: Tree, folder: str, members: Collection[str]) -> Iterator[str]:
    """Yield the links outside the plugin's skills that lead to a folder above them, as plugins/NAME may to the root."""
    links = [path for path in tree.below(folder) if tree.entries[path].kind == "link"]
    tree.prefetch(links)
    for link in links:
        inner = _relative_to(folder, link)
        with suppress(SkillpmError):  # extract() reports it
            if folders_of([inner]).isdisjoint(members) and is_below(link, follow(tree, link)):
                yield inner


def skill_folders(folder: str, paths: Iterable[str]) -> set[str]:
    """Return the folders that have a SKILL.md, relative to `folder`."""
    return {posixpath.dirname(_relative_to(folder, path)) or "." for path in paths if _is_skill_file(path)}


def _own_filter(folders: Iterable[str], members: Collection[str]) -> Callable[[str], bool]:
    """Return a test for whether a path belongs to the plugin, given every folder that has a SKILL.md.

    A stray is a skill that is neither a member nor inside one. Its whole folder is left out, unless it is the
    plugin's root or contains a member: then only its SKILL.md is.
    """
    inner_members = set(members) - {"."}
    parents_of_members = {".", *folders_of(members)}
    strays = {folder for folder in folders if folder not in members and inner_members.isdisjoint(folders_of([folder]))}
    dropped_files = {*CATALOGUES, *(join(folder, SKILL_FILE) for folder in strays & parents_of_members)}
    dropped_folders = strays - parents_of_members

    def is_own(path: str) -> bool:
        return path not in dropped_files and dropped_folders.isdisjoint([path, *folders_of([path])])

    return is_own


def _is_skill_file(path: str) -> bool:
    return posixpath.basename(path) == SKILL_FILE


def _relative_to(folder: str, path: str) -> str:
    return path if folder == "." else path[len(folder) + 1 :]
