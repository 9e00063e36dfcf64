"""Finishes a git merge of two branches. Git merges a lock and a patch as lines, so here their meanings are merged."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content
from skillpm.content.patch import apply_patch, parse_patch
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.project.lockfile import read_lock
from skillpm.project.manifest import Manifest
from skillpm.project.scope import Scope, git_root
from skillpm.resolver.inputs import Inputs
from skillpm.sources.git import committed
from skillpm.sources.git.merge import BRANCHES, merge
from skillpm.sources.git.process import find_git
from skillpm.sources.kinds import is_followed
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.toml import CONFLICT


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


def settle_conflicts(inputs: Inputs) -> tuple[Lock, Mapping[str, Package], list[str]]:
    """Choose a side for each package that the lock has in conflict.

    Returns the lock to start from, the version that each package stays as if it is held, and the packages that the two
    sides moved apart. Only an update settles those.
    """
    lock, request = inputs.layer.lock, inputs.request
    packages, previous = dict(lock.packages), dict(lock.packages)
    ancestor, *branches = _locks_of_merge(inputs.scope)
    disputed: dict[str, list[Package]] = {}
    for name, sides in (lock.merge_conflicts or {}).items():
        if name in request.skip:
            continue
        # Between the markers, a side may have lines of both branches.
        if all(name in branch.packages for branch in branches):
            ours, theirs = (replace(branch.packages[name], required_by=sides[0].required_by) for branch in branches)
            sides = (ours, theirs)
        fitting = [side for side in sides if _matches_manifest(inputs.manifest, side)]
        unmoved = _upstream(ancestor.packages[name]) if name in ancestor.packages else None
        moved = [side for side in fitting if _upstream(side) != unmoved] or fitting
        if len(set(map(_upstream, moved))) > 1 and not is_followed(moved[0].pin.source):
            disputed[name] = moved
        elif moved:
            packages[name] = moved[0]
        patched = [side for side in fitting if any(pin.patch for pin in side.pins.values())]
        previous[name] = patched[0] if len(patched) == 1 else packages[name]
    stuck = [name for name in disputed if not request.moves(name, packages[name].set)]
    if stuck:
        raise SkillpmError(
            f"both sides of the merge in {fs.pretty(inputs.scope.lock)} changed {', '.join(stuck)}, "
            "to different versions",
            f"{inputs.scope.command('update', *disputed)} resolves that by taking what the source has now",
            kind=ErrorKind.CONFLICT,
            details=[f"{name}: {' and '.join(map(_short, disputed[name]))}" for name in stuck],
        )
    return lock._replace(packages=packages), previous, list(disputed)


def _locks_of_merge(scope: Scope) -> list[Lock]:
    """Return the ancestor's lock and each branch's, as git has them. They are empty where git cannot tell."""
    checkout, file = git_root(scope.base), fs.real(scope.lock)
    if checkout and fs.is_inside(file, checkout) and find_git():
        for versions in _merges(checkout, has_markers=True):
            texts = [committed.file_at(checkout, version, file) for version in versions]
            with suppress(SkillpmError):
                if texts[1] and texts[2]:
                    return [read_lock(text, fs.pretty(file), scope.layer) for text in texts]
    return [Lock(), Lock(), Lock()]


def _matches_manifest(manifest: Manifest, package: Package) -> bool:
    requirement = manifest.packages.get(package.name)
    if package.required_by and not requirement:
        return True
    return package.satisfies(requirement) if requirement else package.set in manifest.sets


def _upstream(package: Package) -> tuple[object, ...]:
    return tuple((key.build, pin.upstream) for key, pin in package.pins.items())


def _short(package: Package) -> str:
    return (package.pin.revision.id or package.pin.hash or "editable")[:14]


def join_branches(inputs: Inputs, key: PinKey, pin: Pin, patch: bytes) -> tuple[Content, list[str]] | None:
    """Return both branches' edits on the pin's files, and the conflicts. None unless a merge has broken the patch."""
    if _is_readable(patch):
        return None
    checkout = git_root(inputs.scope.base)
    if checkout is None or find_git() is None:
        return None
    versions = _merge_that_broke(inputs, key, checkout, patch)
    if versions is None:
        return None
    ancestor, ours, theirs = (_side(inputs, key, pin, checkout, version) for version in versions)
    joined, conflicts, _ = merge(ancestor.content, ours.content, theirs.content, BRANCHES)
    made_for = theirs.pin if ours.pin.upstream == ancestor.pin.upstream else ours.pin
    if made_for.upstream == pin.upstream:
        return joined, conflicts
    moved, more, _ = merge(inputs.store.base(key, made_for), joined, inputs.store.base(key, pin))
    return moved, list(dict.fromkeys([*conflicts, *more]))


def _is_readable(patch: bytes) -> bool:
    """Return whether a patch parses.

    Even a merge that git calls clean can leave a hunk with the wrong count of lines.
    """
    try:
        parse_patch(patch.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, zlib.error):
        return False
    return True


def _merge_that_broke(inputs: Inputs, key: PinKey, checkout: Path, patch: bytes) -> _Versions | None:
    lock = fs.real(inputs.scope.lock)
    file = inputs.scope.patch_file(key)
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
    """Yield each merge that may be the one under way.

    The index has the three versions only of a file in conflict, and only until `git add`.
    """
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


def _side(inputs: Inputs, key: PinKey, pin: Pin, checkout: Path, version: str) -> _Side:
    """Return the pin and the patched files at one version. Where git has no pin for that, today's is used."""
    lock = committed.file_at(checkout, version, fs.real(inputs.scope.lock))
    pin = read_lock(lock, f"{fs.pretty(inputs.scope.lock)} before the merge").pins.get(key, pin)
    content = inputs.store.base(key, pin)
    file = inputs.scope.patch_file(key)
    patch = committed.file_at(checkout, version, file)
    if patch is not None:
        label = f"{fs.pretty(file)} before the merge"
        content = apply_patch(fs.decode(patch, label), content, label)
    return _Side(pin, content)
