"""Who besides its owner could change a skill on disk. Windows has no such modes, and nothing is found there."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from skillpm.content.files import HAS_MODES
from skillpm.content.lint.rules import Finding, finding
from skillpm.util import fs

if os.name != "nt":
    import grp
    import pwd


def exposed(folder: Path, *, system: bool) -> list[Finding]:
    owner = folder.stat().st_uid
    found = exposed_inside(folder, system=system)
    # A link has folders above both of its ends.
    for holder in dict.fromkeys([folder.parent, fs.real(folder).parent]):
        found += exposed_folder(holder, owner, system=system)
    return found


def exposed_inside(folder: Path, *, system: bool) -> list[Finding]:
    """Check who can change the files in a folder, and return the first finding of each rule."""
    first: dict[str, Finding] = {}
    owner = folder.stat().st_uid
    for parent, _, names in os.walk(fs.real(folder)):
        files = [os.path.join(parent, name) for name in names]
        for path in (parent, *files):
            for found in _check(path, owner, system, above=False):
                first.setdefault(found.rule, found)
    return list(first.values())


def exposed_folder(folder: Path, owner: int, *, system: bool) -> list[Finding]:
    """Report who else can write a folder that holds skills, or one above it, and so could swap them."""
    parents = [folder, *folder.parents, *fs.real(folder).parents]
    found: list[Finding] = []
    for parent in dict.fromkeys(map(fs.real, parents)):
        found += _check(str(parent), owner, system, above=True)
    return found


def _check(path: str, owner: int, system: bool, *, above: bool) -> Iterator[Finding]:
    status = os.lstat(path)
    mode = status.st_mode
    if not HAS_MODES or stat.S_ISLNK(mode):
        return
    if system and status.st_uid:
        yield finding("owner", path, 1, f"belongs to user {status.st_uid}, not to root")
    elif status.st_uid not in (0, owner):
        yield finding("writable", path, 1, f"belongs to user {status.st_uid}, who does not own the skill")
    # In a sticky folder, others can add entries but not replace them.
    if above and mode & stat.S_ISVTX:
        return
    if mode & stat.S_IWOTH:
        yield finding("writable", path, 1, "can be written by anyone")
    elif mode & stat.S_IWGRP and (system or not _is_private(status.st_gid, owner) or _has_access_list(path)):
        yield finding("writable", path, 1, f"can be written by group {status.st_gid}")


@cache
def _is_private(group: int, user: int) -> bool:
    """Return whether the group is the user's alone."""
    with suppress(KeyError):
        account = pwd.getpwuid(user)
        entry = grp.getgrgid(group)
        members = set(entry.gr_mem)
        members.update(other.pw_name for other in pwd.getpwall() if other.pw_gid == group)
        return entry.gr_name == account.pw_name and members <= {account.pw_name}
    return False


def _has_access_list(path: str) -> bool:
    """Return whether the path has an access list.

    With one, the group's bits are a ceiling for other users and groups.
    """
    with suppress(OSError):
        return hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    return False
