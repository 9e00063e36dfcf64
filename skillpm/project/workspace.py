"""Workspaces: the `members` of a project, which are the folders below it that have manifests of their own."""

import glob
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillpm.project.manifest import Manifest, parse_manifest
from skillpm.project.scope import MANIFEST, Scope, folders_above, git_root
from skillpm.util import fs


class Inherited(NamedTuple):
    """What a member takes from its root, unless it sets its own."""

    agents: tuple[str, ...] | None
    vendor: bool


class Members(NamedTuple):
    folders: list[Path]
    faults: list[str]
    """Why something that is listed is not a member."""


def roots_above(scope: Scope) -> list[Path]:
    """Return the folders above a project that have a manifest, the nearest first."""
    if scope.kind != "project":
        return []
    return [folder for folder in folders_above(scope.root) if os.path.lexists(folder / MANIFEST)]


def inherited_by(scope: Scope) -> Inherited | None:
    """Return what the project inherits from its workspace, or None if it is no member."""
    return _inherited(scope.root, roots_above(scope))


def workspace_root(scope: Scope) -> Path:
    """Return the outermost root that has the project as a member within its repository, or else the project."""
    top = scope.root
    for root in roots_above(scope):
        if git_root(root) == git_root(top) and is_listed(_manifest_in(root).members, root, top):
            top = root
    return top


def is_listed(patterns: Sequence[str], root: Path, folder: Path) -> bool | None:
    """Return whether the last matching pattern includes the path (`!` excludes it), or None if none matches."""
    parts = folder.relative_to(root).parts
    for pattern in reversed(patterns):
        wanted = PurePosixPath(pattern.removeprefix("!")).parts
        if len(wanted) == len(parts) and all(map(_matches, parts, wanted)):
            return not pattern.startswith("!")
    return None


def find_members(root: Path, patterns: Sequence[str]) -> Members:
    """Find a workspace's members. A pattern skips folders with no manifest, but a plain path must have one."""
    members = Members([], [])
    for pattern in (pattern for pattern in patterns if not pattern.startswith("!")):
        files = [root / name for name in sorted(glob.glob(f"{pattern}/{MANIFEST}", root_dir=root))]
        if not files and glob.escape(pattern) == pattern and is_listed(patterns, root, root / pattern):
            members.faults.append(f"the member {pattern} has no {MANIFEST}")
        for folder in (file.parent for file in files if is_listed(patterns, root, file.parent)):
            if not fs.is_real(folder):
                members.faults.append(f"{fs.pretty(folder)} is reached through a link, so it is not a member")
            elif folder not in members.folders:
                members.folders.append(folder)
    return members


def _inherited(folder: Path, roots: Sequence[Path]) -> Inherited | None:
    for index, root in enumerate(roots):
        manifest = _manifest_in(root)
        if is_listed(manifest.members, root, folder):
            above = _inherited(root, roots[index + 1 :]) or Inherited(None, False)
            agents = above.agents if manifest.agents is None else manifest.agents
            return Inherited(agents, manifest.vendor if manifest.has_vendor_key else above.vendor)
    return None


def _manifest_in(root: Path) -> Manifest:
    return parse_manifest(fs.read_bytes(root / MANIFEST), fs.pretty(root / MANIFEST))


def _matches(name: str, pattern: str) -> bool:
    """Return whether a pattern matches. As in a shell, a wildcard does not match a leading dot."""
    return fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))
