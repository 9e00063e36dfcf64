"""The folders in which a person resolves a conflict, out of every agent's sight.

Beside each is the lock that it leads to.
"""

import os
from dataclasses import replace
from pathlib import Path

from skillpm.content.files import write_folder
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.project.lockfile import read_lock, render_lock
from skillpm.project.resolution import Merge
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import SkillpmError

_NAME_IN_LOCK = "merge"


def merge_folder(scope: Scope, key: PinKey, old: Pin) -> Path:
    return scope.own("merge", f"{key}-{old.installed_hash[-8:]}")


def start_merge(merge: Merge) -> None:
    """Lay out a conflict. A merge that is under way is somebody's work, and stays."""
    folder = merge.folder
    if folder.exists() and _is_under_way(merge):
        return
    if folder.exists():
        folder.rename(folder.with_name(f"{folder.name}-given-up-{os.urandom(3).hex()}"))
    lock = Lock({_NAME_IN_LOCK: replace(merge.package, name=_NAME_IN_LOCK)})
    fs.write_atomic(_lock_beside(folder), render_lock(lock))
    staging = folder.with_suffix(".partial")
    fs.remove(staging)
    write_folder(merge.content, staging)
    staging.rename(folder)


def merge_target(scope: Scope, folder: Path, key: PinKey, locked: Package) -> Package | None:
    """Return the version that the merge in this folder leads to, or None if that was not recorded."""
    file = scope.own("merge", _lock_beside(folder).name)
    target = read_lock(fs.read_bytes(file), str(file), scope.layer).packages.get(_NAME_IN_LOCK)
    if target is None:
        return None
    # Release 0.2 recorded only the pin that is merged.
    if key.build and key.build not in target.builds:
        return locked.with_pins({key: target.pin})
    return replace(target, name=key.name)


def _is_under_way(merge: Merge) -> bool:
    """Return whether its folder is for this conflict, and not for one between other branches."""
    file = _lock_beside(merge.folder)
    try:
        target = read_lock(fs.read_bytes(file), str(file)).packages.get(_NAME_IN_LOCK)
    except SkillpmError:
        return True  # `patch --resolved` reports it
    return target is None or target.builds.get(merge.key.build, target.pin).patch == merge.package.pins[merge.key].patch


def _lock_beside(folder: Path) -> Path:
    return folder.with_suffix(".lock")
