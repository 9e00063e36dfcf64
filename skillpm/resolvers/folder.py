"""A local folder as a tree, less what git's ignore files leave out.

Every clone of a project must get the same tree. A .gitignore inside the folder travels with it, so it drops what it
matches with no question to git. A rule above the folder may be one person's own, or be about other files altogether,
so it drops only what git does not track, which no clone has.
"""

import os
import stat
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.errors import SkillpmError, shell
from skillpm.resolvers import ignore
from skillpm.scope.scope import git_root
from skillpm.skill.content import LITTER, File, from_stream, is_executable, read_span
from skillpm.skill.tree import Entry, Tree, join


class FolderTree(Tree):
    def __init__(self, root: Path, label: str, skip: Collection[str] = (), only: Iterable[str] = (".",)) -> None:
        """`skip` has the real paths of what skillpm itself writes, for a source that holds its own project.

        `only` has the folders below the root that are listed.
        """
        self.root = root
        entries = {}
        for folder in only:
            walk = _Walk(root.absolute() / folder, skip)
            entries.update({join(folder, path): entry for path, entry in walk.entries().items()})
        super().__init__(label, root.name, entries)

    def stream(self, path: str) -> Iterable[bytes]:
        place = os.path.join(self.root, path)
        if self.entries[path].kind != "link":
            return read_span(place)
        target = os.readlink(place)
        if os.path.isabs(target):
            real_target = fs.real(Path(target))
            if fs.is_inside(real_target, self.root):
                target = os.path.relpath(real_target, os.path.dirname(place))
        return [os.fsencode(target.replace(os.sep, "/"))]

    def load(self, path: str) -> File:
        return from_stream(partial(self.stream, path))


class _Folder(NamedTuple):
    """A folder to list, and the rules that apply in it."""

    prefix: str
    """Its path in the tree, with a closing slash. The root's is empty."""
    own_rules: ignore.Rules = ()
    outer_rules: ignore.Rules = ()
    checkout_prefix: str = ""
    """The folder of the tree in which git is asked what it tracks: the root, or a repository inside it."""
    tracked_only: bool = False
    """Whether an outer rule ignores the folder, so that it is listed only for what git tracks in it."""


class _Walk:
    def __init__(self, root: Path, skip: Collection[str]) -> None:
        self._root = root
        self._base = root.as_posix().rstrip("/") + "/"
        self._skip = skip
        self._matcher = ignore.Matcher()
        self._tracked: dict[str, Collection[str]] = {}

    def entries(self) -> dict[str, Entry]:
        checkout = git_root(self._root)
        outer_rules = self._matcher.rules_above(self._root, checkout) if checkout else ()

        entries = {}
        pending = [_Folder("", outer_rules=outer_rules)]
        while pending:
            folder, items = self._enter(pending.pop())
            for item in items:
                path = folder.prefix + item.name
                is_folder = item.is_dir(follow_symlinks=False)
                ignored_here, ignored_above = self._judge(folder, path, is_folder)
                if ignored_here or (ignored_above and not self._is_tracked(folder, path)):
                    continue
                if is_folder:
                    pending.append(folder._replace(prefix=f"{path}/", tracked_only=ignored_above))
                else:
                    entries[path] = _entry_for(item)
        return entries

    def _enter(self, folder: _Folder) -> tuple[_Folder, list[os.DirEntry[str]]]:
        """The folder with the rules that it adds itself, and what is in it."""
        place = os.path.join(self._root, folder.prefix)
        with os.scandir(place) as scan:
            items = {item.name: item for item in scan}

        if folder.prefix and ".git" in items:
            # The rules of the checkout around it do not reach into a repository of its own.
            outer_rules = self._matcher.rules_above(Path(place), Path(place))
            folder = _Folder(folder.prefix, folder.own_rules, outer_rules, checkout_prefix=folder.prefix)
        if ".gitignore" in items and not items[".gitignore"].is_symlink():
            own_rules = self._matcher.with_file(folder.own_rules, Path(place, ".gitignore"), Path(place))
            folder = folder._replace(own_rules=own_rules)

        wanted = [item for item in items.values() if item.name not in LITTER]
        if self._skip:
            wanted = [item for item in wanted if os.path.normpath(item.path) not in self._skip]
        return folder, wanted

    def _judge(self, folder: _Folder, path: str, is_folder: bool) -> tuple[bool, bool]:
        """Whether a .gitignore inside the tree ignores the path, and whether a rule above the tree does."""
        verdict = self._matcher.verdict(folder.own_rules, self._base + path, is_folder)
        if verdict is not None:
            return verdict, folder.tracked_only
        if folder.tracked_only:
            return False, True
        return False, bool(self._matcher.verdict(folder.outer_rules, self._base + path, is_folder))

    def _is_tracked(self, folder: _Folder, path: str) -> bool:
        # It imports subprocess, which an idle `sync` does without.
        from skillpm.resolvers.git.checkout import normalized, tracked_below

        prefix = folder.checkout_prefix
        if prefix not in self._tracked:
            try:
                self._tracked[prefix] = tracked_below(self._root / prefix)
            except SkillpmError as error:
                raise _cannot_tell(self._root / path, error) from None
        return normalized(path.removeprefix(prefix)) in self._tracked[prefix]


def _entry_for(item: os.DirEntry[str]) -> Entry:
    status = item.stat(follow_symlinks=False)
    if stat.S_ISREG(status.st_mode):
        return Entry("file", is_executable(status.st_mode), status.st_size)
    return Entry("link" if item.is_symlink() else "device")


def _cannot_tell(path: Path, cause: SkillpmError) -> SkillpmError:
    """A guess would either leak an ignored file, or leave out one that every teammate has."""
    command = shell("git", "-C", str(path.parent), "ls-files")
    return SkillpmError(
        f"an ignore rule matches {fs.pretty(path)}, and git could not say whether it tracks that: {cause.message}",
        f"`{command}` must work; or settle it with a line in the skill's own .gitignore",
    )
