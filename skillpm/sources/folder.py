"""A local folder as a tree, less what git's ignore files leave out.

Every clone of a project must get the same tree. A .gitignore inside the folder travels with it, so it drops what it
matches with no question to git. A rule above the folder may be one person's own, or be about other files altogether,
so it drops only what git does not track, which no clone has.
"""

import os
import stat
from collections.abc import Collection, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from skillpm.content.as_written import to_lf
from skillpm.content.extract import listing
from skillpm.content.files import HAS_MODES, LITTER, Content, File, from_stream, is_executable, read_span
from skillpm.content.tree import Tree, TreeEntry
from skillpm.project.scope import git_root
from skillpm.sources import ignore
from skillpm.sources.git.checkout import Conversion, normalized, tracked_below
from skillpm.sources.git.index import read_index
from skillpm.sources.secrets import refuse_private_files
from skillpm.util import fs
from skillpm.util.errors import SkillpmError, shell
from skillpm.util.paths import join


class FolderTree(Tree):
    def __init__(self, root: Path, label: str, skip: Collection[str] = (), only: Iterable[str] = (".",)) -> None:
        """List a folder. `skip` has the real paths of what skillpm itself writes, for a source that holds its project.

        `only` has the folders below the root that are listed.
        """
        self.root = root
        entries = {}
        for folder in only:
            walk = _Walk(root.absolute() / folder, skip)
            entries.update({join(folder, path): entry for path, entry in walk.entries().items()})
        self._tracked: set[str] = set()
        """Where the disk keeps no modes, the paths whose mode git knows."""
        self._conversions: dict[Path, Conversion] = {}
        if not HAS_MODES:
            self._take_modes_from_git(entries)
        super().__init__(label, root.name, entries)

    def _take_modes_from_git(self, entries: dict[str, TreeEntry]) -> None:
        checkout_of = cache(git_root)
        index_of = cache(read_index)
        for path, entry in entries.items():
            file = self.root.absolute() / path
            checkout = checkout_of(file.parent)
            if checkout is None or entry.kind != "file":
                continue
            tracked = index_of(checkout).get(file.relative_to(checkout).as_posix())
            if tracked is None:
                continue
            self._tracked.add(path)
            if stat.S_ISLNK(tracked.mode):
                entries[path] = TreeEntry("link")
            else:
                entries[path] = entry._replace(executable=bool(tracked.mode & stat.S_IXUSR))

    def stream(self, path: str) -> Iterable[bytes]:
        place = os.path.join(self.root, path)
        # Where git may not make a link, it writes a file that holds the target.
        if self.entries[path].kind != "link" or path in self._tracked:
            return read_span(place)
        target = fs.read_link(place)
        if os.path.isabs(target):
            real_target = fs.real(Path(target))
            if fs.is_inside(real_target, self.root):
                target = os.path.relpath(real_target, os.path.dirname(place))
        return [os.fsencode(target.replace(os.sep, "/"))]

    def load(self, path: str) -> File:
        return from_stream(partial(self.stream, path))

    def knows_mode(self, path: str) -> bool:
        return HAS_MODES or path in self._tracked

    def as_shared(self, folder: str, content: Content) -> Content:
        """Return a folder's content without the CRLF that git gave this checkout. Refuse it if a file is private."""
        refuse_private_files(self.root / folder, content.files)
        if git_root(self.root / folder) is None:
            return content
        files = dict(content.files)
        origins: dict[str, str] = {}
        for path, file in content.files.items():
            with_lf = to_lf(file)
            if with_lf is None:
                continue
            origins = origins or listing(self, folder)
            if path in origins and self._is_converted(self.root / origins[path], file.read()):
                files[path] = with_lf
        return Content(files)

    def _is_converted(self, file: Path, data: bytes) -> bool:
        checkout = git_root(file.parent)
        if checkout is None:
            return False
        if checkout not in self._conversions:
            below_both = self.root if fs.is_inside(self.root, checkout) else checkout
            self._conversions[checkout] = Conversion(checkout, below_both)
        return self._conversions[checkout].is_converted(file, data)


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

    def entries(self) -> dict[str, TreeEntry]:
        checkout = git_root(self._root)
        outer_rules = self._matcher.rules_above(self._root, checkout) if checkout else ()

        entries = {}
        pending = [_Folder("", outer_rules=outer_rules)]
        while pending:
            folder, items = self._enter(pending.pop())
            for item in items:
                path = folder.prefix + item.name
                is_folder = fs.is_folder(item)
                ignored_here, ignored_above = self._judge(folder, path, is_folder)
                if ignored_here or (ignored_above and not self._is_tracked(folder, path)):
                    continue
                if is_folder:
                    pending.append(folder._replace(prefix=f"{path}/", tracked_only=ignored_above))
                else:
                    entries[path] = _entry_for(item)
        return entries

    def _enter(self, folder: _Folder) -> tuple[_Folder, list[os.DirEntry[str]]]:
        """Return the folder with the rules that it adds itself, and what is in it."""
        place = os.path.join(self._root, folder.prefix)
        with os.scandir(fs.unlimited(place)) as scan:
            items = {item.name: item for item in scan}

        if folder.prefix and ".git" in items:
            # The rules of the checkout around it do not reach into a repository of its own.
            outer_rules = self._matcher.rules_above(Path(place), Path(place))
            folder = _Folder(folder.prefix, folder.own_rules, outer_rules, checkout_prefix=folder.prefix)
        if ".gitignore" in items and not fs.is_link(items[".gitignore"]):
            own_rules = self._matcher.with_file(folder.own_rules, Path(place, ".gitignore"), Path(place))
            folder = folder._replace(own_rules=own_rules)

        wanted = [item for item in items.values() if item.name not in LITTER]
        if self._skip:
            wanted = [item for item in wanted if os.path.normpath(place + item.name) not in self._skip]
        return folder, wanted

    def _judge(self, folder: _Folder, path: str, is_folder: bool) -> tuple[bool, bool]:
        """Return whether a .gitignore inside the tree ignores the path, and whether a rule above the tree does."""
        verdict = self._matcher.verdict(folder.own_rules, self._base + path, is_folder)
        if verdict is not None:
            return verdict, folder.tracked_only
        if folder.tracked_only:
            return False, True
        return False, bool(self._matcher.verdict(folder.outer_rules, self._base + path, is_folder))

    def _is_tracked(self, folder: _Folder, path: str) -> bool:
        prefix = folder.checkout_prefix
        if prefix not in self._tracked:
            try:
                self._tracked[prefix] = tracked_below(self._root / prefix)
            except SkillpmError as error:
                raise _cannot_tell(self._root / path, error) from None
        return normalized(path.removeprefix(prefix)) in self._tracked[prefix]


def _entry_for(item: os.DirEntry[str]) -> TreeEntry:
    status = item.stat(follow_symlinks=False)
    if stat.S_ISREG(status.st_mode):
        return TreeEntry("file", is_executable(status.st_mode), status.st_size)
    return TreeEntry("link" if fs.is_link(item) else "device")


def _cannot_tell(path: Path, cause: SkillpmError) -> SkillpmError:
    """Build the error for when git cannot be asked. A guess could leak an ignored file, or leave out a shared one."""
    command = shell("git", "-C", str(path.parent), "ls-files")
    return SkillpmError(
        f"an ignore rule matches {fs.pretty(path)}, and git could not say whether it tracks that: {cause.message}",
        f"`{command}` must work; or decide it with a line in the skill's own .gitignore",
    )
