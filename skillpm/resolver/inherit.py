"""Reading somebody else's skillpm.lock, and restating its pins so that they hold from here."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace

from skillpm.content.extract import follow
from skillpm.content.tree import Tree
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.model.source import Selection, Source, Spec
from skillpm.model.syntax import LOCAL, parse_source
from skillpm.project.bundle import patch_path
from skillpm.project.layers import patch_hash
from skillpm.project.lockfile import read_lock
from skillpm.project.scope import LOCK, PATCHES, Scope
from skillpm.sources.base import Snapshot
from skillpm.sources.git import process
from skillpm.sources.kinds import is_own_work, own_work_path
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.frozen import frozen
from skillpm.util.paths import join


@frozen
class OtherLock:
    packages: Mapping[str, Package | SkillpmError]
    """Each package, or why it cannot be had from here."""
    via: tuple[str, ...]


def read_other_lock(scope: Scope, snapshot: Snapshot) -> OtherLock:
    _refuse_cycle(scope, snapshot, ())
    folder, lock = find_lock(snapshot)
    snapshot.tree.prefetch(snapshot.tree.below(join(folder, PATCHES)))
    packages: dict[str, Package | SkillpmError] = {}
    for name, package in lock.packages.items():
        try:
            packages[name] = _restate_package(package, snapshot, folder)
        except SkillpmError as error:
            packages[name] = error
    drawn_on = []
    for set_pin in lock.sets.values():
        if set_pin.inherits:
            drawn_on += [_address(set_pin.source, set_pin.select), *set_pin.via]
    via = tuple(dict.fromkeys(_from_here(address, snapshot.source, folder) for address in drawn_on))
    _refuse_cycle(scope, snapshot, via)
    return OtherLock(packages, via)


def find_lock(snapshot: Snapshot) -> tuple[str, Lock]:
    """Return the lock at the source's path, or else the only one below it, with its folder."""
    tree = snapshot.tree
    path = _lock_path(tree, snapshot.select.path or ".")
    label = f"{path} in {tree.label}"
    lock = read_lock(read_file(tree, path), label)
    if lock.merge_conflicts is not None:
        raise SkillpmError(f"{label} has a merge conflict", "its owner can fix it with `skillpm sync`")
    return posixpath.dirname(path) or ".", lock


def read_file(tree: Tree, path: str) -> bytes:
    target = follow(tree, path)
    entry = tree.entries.get(target)
    if entry is None or entry.kind != "file":
        message = f"{tree.label} lacks the file {path}"
        raise SkillpmError(message, "its owner needs to commit it", kind=ErrorKind.NOT_FOUND)
    return tree.file(target).read()


def _lock_path(tree: Tree, under: str) -> str:
    if posixpath.basename(under) == LOCK:
        under = posixpath.dirname(under) or "."
    paths = [path for path in tree.below(under) if posixpath.basename(path) == LOCK]
    if join(under, LOCK) in paths:
        return join(under, LOCK)
    if not paths:
        hint = "--from needs a lock; to install all of a source's skills, use --all"
        raise SkillpmError(f"{tree.label} has no {LOCK}", hint, kind=ErrorKind.NOT_FOUND)
    if len(paths) > 1:
        hint = "give the folder of the one that you want, as in owner/repo/folder"
        raise SkillpmError(f"{tree.label} has several locks: {some(paths)}", hint, kind=ErrorKind.CHOICE)
    return paths[0]


def _restate_package(package: Package, snapshot: Snapshot, folder: str) -> Package:
    if package.pin.editable:
        package = replace(package, pin=_pin_editable(package.name, package.pin, snapshot, folder))
    if package.marketplace and is_own_work(package.asked_source):
        # A marketplace in the other project is, from here, a part of that project's source.
        package = replace(package, marketplace=Spec(snapshot.source.public))
    pins = {key: _with_patch_inside(key, pin, snapshot.tree, folder) for key, pin in package.pins.items()}
    return package.with_pins({key: _restate(key.name, pin, snapshot, folder) for key, pin in pins.items()})


def _pin_editable(name: str, pin: Pin, snapshot: Snapshot, folder: str) -> Pin:
    """Pin the other project's editable skill to what its folder holds in this snapshot."""
    path = posixpath.normpath(posixpath.join(folder, pin.source.location, pin.path))
    if not snapshot.has_skill(path):
        message = f"{name} is editable, and its folder {pin.source.label} is not in {snapshot.tree.label}"
        raise SkillpmError(message, f"leave it out with --exclude {name}", kind=ErrorKind.NOT_FOUND)
    content = snapshot.content(path)
    return replace(pin, hash=content.hash, executable=content.executable).held_to_its_hash()


def _with_patch_inside(key: PinKey, pin: Pin, tree: Tree, folder: str) -> Pin:
    """Put the text of the other scope's patch into the pin, since that file is not here."""
    if not pin.patch:
        return pin
    path = join(folder, patch_path(key))
    patch = read_file(tree, path)
    if patch_hash(patch) != pin.patch:
        raise SkillpmError(
            f"{path} in {tree.label} is not the patch that its lock pins",
            "its owner needs to run `skillpm sync`, and commit the lock",
            kind=ErrorKind.MISMATCH,
        )
    return replace(pin, patch=None, inherited=(*pin.inherited, fs.decode(patch, path)))


def _restate(name: str, pin: Pin, snapshot: Snapshot, folder: str) -> Pin:
    """Turn a path that is relative to the other lock into a place in that lock's source."""
    location = pin.source.location
    if not is_own_work(pin.source) or not location.startswith("."):
        return pin
    if snapshot.folder:
        return replace(pin, source=replace(pin.source, location=_from_here(location, snapshot.source, folder)))
    place = posixpath.normpath(posixpath.join(folder, location))
    if place == ".." or place.startswith("../"):
        message = f"{name} comes from {location}, which is outside {snapshot.tree.label}"
        raise SkillpmError(message, f"leave it out with --exclude {name}", kind=ErrorKind.NOT_FOUND)
    is_archive = place in snapshot.tree.entries
    path = pin.path if is_archive else join(place, pin.path)
    return replace(
        pin,
        source=snapshot.source.public,
        select=snapshot.select._replace(path=path, skill=pin.select.skill, ref_and_path=None),
        revision=snapshot.revision_of(path),
        archive=place if is_archive else None,
    )


def _address(source: Source, select: Selection) -> str:
    return f"{source.label}#{select.path}" if select.path and source.has_refs else source.label


def _from_here(address: str, source: Source, folder: str) -> str:
    if not address.startswith(".") or not is_own_work(source):
        return address
    path = posixpath.normpath(posixpath.join(source.location.removesuffix(LOCK), folder, address))
    return path if LOCAL.match(path) else f"./{path}"


def _refuse_cycle(scope: Scope, snapshot: Snapshot, via: tuple[str, ...]) -> None:
    """Raise if the locks lead back to this one or to each other. Their skills could never be removed or updated."""
    chain = [_address(snapshot.source, snapshot.select), *via]
    own_remotes = _own_remotes(scope) if via else set()
    for index, address in enumerate(chain):
        location, _, path = address.partition("#")
        source = parse_source(location).source
        is_this_folder = own_work_path(source, scope.base) in (scope.base, scope.base / LOCK)
        is_this_repository = not path and _repository(source) in own_remotes
        if is_this_folder or is_this_repository or address in chain[:index]:
            raise SkillpmError(
                f"these sets form a cycle: {' -> '.join(['this scope', *chain[: index + 1]])}",
                "remove one of them, so that no lock depends on itself",
                kind=ErrorKind.INVALID,
            )


def _own_remotes(scope: Scope) -> set[str]:
    if not (scope.base / ".git").exists():
        return set()
    try:
        urls = process.run(["-C", str(scope.base), "config", "--get-all", "remote.origin.url"])
        return {_repository(parse_source(url).source) for url in urls.decode(errors="replace").splitlines()}
    except SkillpmError:
        return set()


def _repository(source: Source) -> str:
    """Return a key that is the same for a repository's SSH and HTTPS addresses."""
    host_and_path = source.location.rpartition("://")[2].rpartition("@")[2]
    return host_and_path.replace(":", "/").removesuffix(".git").lower()
