"""Who besides its owner could change a skill on disk. Windows has no such modes, and nothing is found there."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from skillpm import fs
from skillpm.skill.content import HAS_MODES
from skillpm.skill.rules import Finding, finding


def exposed(folder: Path, *, system: bool) -> list[Finding]:
    # A link has folders above both of its ends.
    holders, owner = dict.fromkeys([folder.parent, fs.real(folder).parent]), folder.stat().st_uid
    above = [one for holder in holders for one in exposed_folder(holder, owner, system=system)]
    return [*exposed_inside(folder, system=system), *above]


def exposed_inside(folder: Path, *, system: bool) -> list[Finding]:
    """The first finding of each rule."""
    found: dict[str, Finding] = {}
    owner = folder.stat().st_uid
    for parent, _, names in os.walk(fs.real(folder)):
        for path in (parent, *(os.path.join(parent, name) for name in names)):
            for one in _check(path, owner, system, above=False):
                found.setdefault(one.rule, one)
    return list(found.values())


def exposed_folder(folder: Path, owner: int, *, system: bool) -> list[Finding]:
    """Whoever can write a folder that holds skills, or one above it, can swap them."""
    parents = dict.fromkeys(map(fs.real, [folder, *folder.parents, *fs.real(folder).parents]))
    return [one for parent in parents for one in _check(str(parent), owner, system, above=True)]


def _check(path: str, owner: int, system: bool, *, above: bool) -> Iterator[Finding]:
    status = os.lstat(path)
    mode = status.st_mode
    if not HAS_MODES or stat.S_ISLNK(mode):
        return
    if system and status.st_uid:
        yield finding("owner", path, 1, f"belongs to user {status.st_uid}, not to root")
    elif status.st_uid not in (0, owner):
        yield finding("writable", path, 1, f"belongs to user {status.st_uid}, who does not own the skill")
    if above and mode & stat.S_ISVTX:
        return
    if mode & stat.S_IWOTH:
        yield finding("writable", path, 1, "can be written by anyone")
    elif mode & stat.S_IWGRP and (system or not _is_private(status.st_gid, owner) or _has_access_list(path)):
        yield finding("writable", path, 1, f"can be written by group {status.st_gid}")


@cache
def _is_private(group: int, user: int) -> bool:
    import grp
    import pwd

    with suppress(KeyError):
        person, entry = pwd.getpwuid(user), grp.getgrgid(group)
        members = {*entry.gr_mem, *(one.pw_name for one in pwd.getpwall() if one.pw_gid == group)}
        return entry.gr_name == person.pw_name and members <= {person.pw_name}
    return False


def _has_access_list(path: str) -> bool:
    """With one, the group's bits are a ceiling for other users and groups."""
    with suppress(OSError):
        return hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    return False
