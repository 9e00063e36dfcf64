"""A project's locks, patches and own skills as they were where this branch left a git ref."""

import os
import posixpath
from contextlib import ExitStack
from pathlib import Path

from skillpm.content.as_written import restore_endings
from skillpm.content.files import Content
from skillpm.installer.ownership import own_files
from skillpm.model.names import SKILL_FILE, PinKey
from skillpm.model.package import Lock, Pin
from skillpm.model.source import Selection
from skillpm.ops.common.workspace import Project, member_at
from skillpm.ops.session import ScopeSession
from skillpm.project.lockfile import read_lock
from skillpm.project.manifest import parse_manifest
from skillpm.project.scope import LOCK, MANIFEST, Scope, git_root
from skillpm.project.workspace import is_listed
from skillpm.sources.base import Snapshot, unpack
from skillpm.sources.git import committed
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import join


class ProjectAtRef:
    def __init__(self, scope: Scope, ref: str) -> None:
        checkout = git_root(scope.base)
        if checkout is None:
            message = f"--base reads the lock from git, and {fs.pretty(scope.base)} is not in a git repository"
            hint = f"without it, {scope.command('diff')} shows what an update would change"
            raise SkillpmError(message, hint, kind=ErrorKind.NOT_FOUND)
        commit = committed.commit_named(checkout, ref)
        if commit is None:
            raise _no_such_ref(checkout, ref)
        # What the ref gained after this branch left it is no change of this branch's.
        self.commit = committed.merge_base(checkout, commit, "HEAD") or commit
        self._checkout = checkout
        self._tree = committed.CommittedTree(checkout, self.commit)

    def lock(self, scope: Scope) -> Lock:
        """Return the lock as it was, or an empty one if the project had none."""
        return read_lock(self._read(scope.lock), f"{fs.pretty(scope.lock)} in {self._tree.label}")

    def members(self, root: Scope) -> list[Project]:
        """Return the members that the root had then, and their own."""
        manifests = [path for path in self._tree.entries if posixpath.basename(path) == MANIFEST]
        folders = [(self._checkout / path).parent for path in sorted(manifests)]
        found = [root.root] if root.kind == "project" else []
        for above in found:
            patterns = self._patterns(above)
            below = [folder for folder in folders if above in folder.parents and folder not in found]
            found += [folder for folder in below if is_listed(patterns, above, folder) and fs.real(folder) == folder]
        return [member_at(root, folder) for folder in found[1:]]

    def installed(self, session: ScopeSession, key: PinKey, pin: Pin) -> Content:
        """Return what an earlier pin put on disk. It is checked against that pin, wherever it comes from."""
        own = self._own_skill(session.scope, pin)
        if pin.editable:
            if own is None:
                raise SkillpmError(f"it was editable, and is not in {self._tree.label}", kind=ErrorKind.NOT_FOUND)
            return own
        if own:
            session.store.add(pin.source, own)
        if pin.patch:
            patch = self._read(session.scope.patch_file(key))
            if patch is None:
                raise SkillpmError(f"its patch is not in {self._tree.label}", kind=ErrorKind.NOT_FOUND)
            session.store.add_patch(patch)
        return session.store.installed(key, pin)

    def _own_skill(self, scope: Scope, pin: Pin) -> Content | None:
        """Return a skill's files as they were, if its source is a folder or an archive of this repository."""
        home = own_work_path(pin.source, scope.base)
        if home is None or not fs.is_inside(home, self._checkout):
            return None
        if home.name in (SKILL_FILE, LOCK):
            home = home.parent
        try:
            content = self._content_at(self._path(home), pin)
        except SkillpmError:
            return None
        if fs.is_inside(scope.base, home / pin.path):
            content = _without(content, home / pin.path, own_files(scope))
        return content if pin.editable else restore_endings(content, pin.hash)

    def _content_at(self, place: str, pin: Pin) -> Content:
        with ExitStack() as stack:
            is_archive = place in self._tree.entries
            tree = unpack(self._tree, place, stack) if is_archive else self._tree
            path = pin.path if is_archive else join(place, pin.path)
            snapshot = Snapshot(pin.source, Selection(), tree)
            return snapshot.plugin_content(path, pin.layout.folders) if pin.layout else snapshot.content(path)

    def _patterns(self, folder: Path) -> tuple[str, ...]:
        """Return a manifest's `members` as they were. A manifest that had a mistake, perhaps mended since, has none."""
        try:
            return parse_manifest(self._read(folder / MANIFEST), MANIFEST).members
        except SkillpmError:
            return ()

    def _read(self, file: Path) -> bytes | None:
        file = fs.real(file)
        if not fs.is_inside(file, self._checkout):
            message = f"{fs.pretty(file)} is outside the git repository, so --base cannot read an earlier one"
            raise SkillpmError(message, "keep it beside the manifest", kind=ErrorKind.NOT_FOUND)
        entry = self._tree.entries.get(self._path(file))
        return self._tree.file(self._path(file)).read() if entry and entry.kind == "file" else None

    def _path(self, place: Path) -> str:
        return place.relative_to(self._checkout).as_posix()


def _without(content: Content, home: Path, own: set[str]) -> Content:
    """Leave out what skillpm writes, from a skill that holds its own project."""
    files = {}
    for path, file in content.files.items():
        place = home / path
        if own.isdisjoint(map(os.fspath, (place, *place.parents))):
            files[path] = file
    return Content(files)


def _no_such_ref(checkout: Path, ref: str) -> SkillpmError:
    hint = "`git branch --all` lists the branches"
    if committed.is_shallow(checkout):
        hint = (
            "this clone is shallow; `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` completes it"
        )
    return SkillpmError(f"this repository has no commit called {ref!r}", hint, kind=ErrorKind.NOT_FOUND)
