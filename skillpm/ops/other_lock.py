"""Reading somebody else's skillpm.lock, and restating its pins so that they hold from here."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.patching import patch_hash
from skillpm.resolvers.fetcher import Snapshot, local_path
from skillpm.resolvers.folder import FolderTree
from skillpm.scope.lock import Lock, Pin, parse_lock
from skillpm.scope.scope import LOCK, PATCHES
from skillpm.skill.extract import follow
from skillpm.skill.tree import Tree, join
from skillpm.source import LOCAL, Source, parse_source


@dataclass(frozen=True)
class OtherLock:
    pins: Mapping[str, Pin]
    faults: Mapping[str, SkillpmError]
    via: tuple[str, ...]


def read_other_lock(run: Run, snapshot: Snapshot) -> OtherLock:
    _refuse_cycle(run, snapshot.source, ())
    folder, lock = find_lock(snapshot)
    snapshot.tree.prefetch(snapshot.tree.below(join(folder, PATCHES)))
    pins, faults = {}, {}
    for name, pin in lock.skills.items():
        try:
            pins[name] = _restate(name, pin, snapshot, folder)
        except SkillpmError as error:
            faults[name] = error
    drawn_on = [
        address
        for one in lock.sets.values()
        if one.want.key == "from"
        for address in (_address(one.want.source), *one.via)
    ]
    via = tuple(dict.fromkeys(_from_here(address, snapshot.source, folder) for address in drawn_on))
    _refuse_cycle(run, snapshot.source, via)
    return OtherLock(pins, faults, via)


def find_lock(snapshot: Snapshot) -> tuple[str, Lock]:
    """The lock at the source's path, or else the only one below it, with its folder."""
    tree, under = snapshot.tree, snapshot.source.path or "."
    under = posixpath.dirname(under) or "." if posixpath.basename(under) == LOCK else under
    paths = [path for path in tree.below(under) if posixpath.basename(path) == LOCK]
    paths = [join(under, LOCK)] if join(under, LOCK) in paths else paths
    if not paths:
        raise SkillpmError(
            f"{tree.label} has no {LOCK}", "--all follows a source's skills themselves", kind=ErrorKind.NOT_FOUND
        )
    if len(paths) > 1:
        hint = "name one's folder, as in owner/repo/folder"
        raise SkillpmError(f"{tree.label} has several locks: {some(paths)}", hint, kind=ErrorKind.CHOICE)
    lock = parse_lock(read_file(tree, paths[0]), file := f"{paths[0]} in {tree.label}")
    if lock.rivals is not None:
        raise SkillpmError(f"{file} has a merge conflict", "its owner can mend it with `skillpm sync`")
    return posixpath.dirname(paths[0]) or ".", lock


def read_file(tree: Tree, path: str) -> bytes:
    entry = tree.entries.get(target := follow(tree, path))
    if entry is None or entry.kind != "file":
        raise SkillpmError(
            f"{tree.label} lacks the file {path}", "its owner needs to commit it", kind=ErrorKind.NOT_FOUND
        )
    return tree.file(target).read()


def _restate(name: str, pin: Pin, snapshot: Snapshot, folder: str) -> Pin:
    if pin.patch:
        path = join(folder, f"{PATCHES}/{name}.patch")
        if patch_hash(patch := read_file(snapshot.tree, path)) != pin.patch:
            hint = "its owner needs to run `skillpm sync`, and commit the lock"
            raise SkillpmError(
                f"{path} in {snapshot.tree.label} is not the patch that its lock pins", hint, kind=ErrorKind.MISMATCH
            )
        pin = replace(pin, patch=None, inherited=(*pin.inherited, fs.decode(patch, path)))
    if pin.source.kind != "local" or not pin.source.location.startswith("."):
        return pin
    if isinstance(snapshot.tree, FolderTree):
        return replace(
            pin, source=replace(pin.source, location=_from_here(pin.source.location, snapshot.source, folder))
        )
    place = posixpath.normpath(posixpath.join(folder, pin.source.location))
    if place.startswith("../") or place == "..":
        message = f"{name} comes from {pin.source.location}, which is outside {snapshot.tree.label}"
        raise SkillpmError(message, f"leave it out with --exclude {name}", kind=ErrorKind.NOT_FOUND)
    archive = place if place in snapshot.tree.entries else None
    source = replace(snapshot.source, path=pin.path if archive else join(place, pin.path), skill=pin.source.skill)
    return replace(
        pin, source=replace(source, private_url=None, ref_and_path=None), commit=snapshot.commit, archive=archive
    )


def _address(source: Source) -> str:
    return f"{source.label}#{source.path}" if source.path and source.kind == "git" else source.label


def _from_here(address: str, source: Source, folder: str) -> str:
    if not (address.startswith(".") and source.kind == "local"):
        return address
    path = posixpath.normpath(posixpath.join(source.location.removesuffix(LOCK), folder, address))
    return path if LOCAL.match(path) else f"./{path}"


def _refuse_cycle(run: Run, source: Source, via: tuple[str, ...]) -> None:
    """A skill that two locks take from each other could never be removed or updated."""
    scope, chain = run.scope, [_address(source), *via]
    remotes = _own_remotes(run) if via else set()
    for index, address in enumerate(chain):
        location, _, path = address.partition("#")
        other = parse_source(location)
        here = other.kind == "local" and local_path(scope.base, other) in (scope.base, scope.base / LOCK)
        if here or (not path and _repository(other) in remotes) or address in chain[:index]:
            raise SkillpmError(
                f"these sets form a cycle: {' -> '.join(['this scope', *chain[: index + 1]])}",
                "remove one of them, so that skills flow one way",
                kind=ErrorKind.INVALID,
            )


def _own_remotes(run: Run) -> set[str]:
    from skillpm.resolvers.git import process as git_process

    if not (run.scope.base / ".git").exists():
        return set()
    try:
        listing = git_process.run(["-C", str(run.scope.base), "config", "--get-regexp", r"^remote\.origin\.url$"])
        return {_repository(parse_source(line.partition(" ")[2])) for line in listing.decode().splitlines()}
    except SkillpmError:
        return set()


def _repository(source: Source) -> str:
    """The same for a repository's SSH and HTTPS addresses."""
    return source.location.rpartition("://")[2].rpartition("@")[2].replace(":", "/").removesuffix(".git").lower()
