"""Two branches that patch one skill. Git merges a patch as lines, so here its two results are merged instead."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.session import Job
from skillpm.resolvers.git import committed
from skillpm.resolvers.git.merge import BRANCHES, merge
from skillpm.resolvers.git.process import find_git
from skillpm.resolvers.kinds import read_lock
from skillpm.scope.pin import Pin
from skillpm.scope.scope import git_root
from skillpm.scope.tables import CONFLICT
from skillpm.skill.content import Content
from skillpm.skill.patch import apply_patch
from skillpm.skill.patch_format import parse_patch


class _Versions(NamedTuple):
    """Of a merge, as git names them."""

    ancestor: str
    ours: str
    theirs: str


class _Side(NamedTuple):
    pin: Pin
    content: Content
    """With that side's patch."""


_INDEX = _Versions(":1", ":2", ":3")


def join_branches(job: Job, name: str, pin: Pin, patch: bytes) -> tuple[Content, list[str]] | None:
    """Both branches' edits on the pin's files, and the conflicts. None unless a merge has broken the patch."""
    if job.scope.is_personal or _is_readable(patch):
        return None
    checkout = git_root(job.scope.base)
    if checkout is None or find_git() is None:
        return None
    versions = _merge_that_broke(job, name, checkout, patch)
    if versions is None:
        return None
    ancestor, ours, theirs = (_side(job, name, pin, checkout, version) for version in versions)
    joined, conflicts, _ = merge(ancestor.content, ours.content, theirs.content, BRANCHES)
    made_for = theirs.pin if ours.pin.upstream == ancestor.pin.upstream else ours.pin
    if made_for.upstream == pin.upstream:
        return joined, conflicts
    moved, more, _ = merge(job.store.base(name, made_for), joined, job.store.base(name, pin))
    return moved, list(dict.fromkeys([*conflicts, *more]))


def _is_readable(patch: bytes) -> bool:
    """Even a merge that git calls clean can leave a hunk with the wrong count of lines."""
    try:
        parse_patch(patch.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, zlib.error):
        return False
    return True


def _merge_that_broke(job: Job, name: str, checkout: Path, patch: bytes) -> _Versions | None:
    lock = fs.real(job.scope.lock)
    file = job.scope.patch_file(name)
    if not (fs.is_inside(lock, checkout) and fs.is_inside(file, checkout)):
        return None
    has_markers = bool(CONFLICT.search(patch))
    if not has_markers and committed.file_at(checkout, _INDEX.ours, lock) is None:
        return None
    for versions in _merges(checkout, has_markers=has_markers):
        ancestor, ours, theirs = (committed.file_at(checkout, version, file) for version in versions)
        if ours and theirs and len({ancestor, ours, theirs}) == 3:
            return versions
    return None


def _merges(checkout: Path, *, has_markers: bool) -> Iterator[_Versions]:
    """The index has the three versions only of a file in conflict, and only until `git add`."""
    yield _INDEX
    yield from _with_ancestor(checkout, "HEAD", "MERGE_HEAD")
    for picked in ("CHERRY_PICK_HEAD", "REBASE_HEAD"):
        yield _Versions(f"{picked}^", "HEAD", picked)
    if has_markers:
        yield from _with_ancestor(checkout, "HEAD^1", "HEAD^2")


def _with_ancestor(checkout: Path, ours: str, theirs: str) -> Iterator[_Versions]:
    ancestor = committed.merge_base(checkout, ours, theirs)
    if ancestor:
        yield _Versions(ancestor, ours, theirs)


def _side(job: Job, name: str, pin: Pin, checkout: Path, version: str) -> _Side:
    """Where git has no lock of that version, or that has no such skill, it is today's pin."""
    lock = committed.file_at(checkout, version, fs.real(job.scope.lock))
    pin = read_lock(lock, f"{fs.pretty(job.scope.lock)} before the merge").skills.get(name, pin)
    content = job.store.base(name, pin)
    file = job.scope.patch_file(name)
    patch = committed.file_at(checkout, version, file)
    if patch is not None:
        label = f"{fs.pretty(file)} before the merge"
        content = apply_patch(fs.decode(patch, label), content, label)
    return _Side(pin, content)
