"""A scope's manifest, lock and receipts as read at one moment, and what follows from them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.builds import build_folders
from skillpm.agents.folders import every_install_folder, find_agent
from skillpm.agents.overrides import generated_overrides
from skillpm.engine.placement import Placement
from skillpm.errors import ErrorKind, SkillpmError, shell, some, suggest
from skillpm.resolvers.kinds import editable_path, read_lock
from skillpm.scope import consent
from skillpm.scope.copies import Copy, Disk
from skillpm.scope.manifest import Manifest, parse_manifest
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.receipts import RECEIPTS, Receipts, parse_receipts
from skillpm.scope.scope import LOCK, MANIFEST, PATCHES, Scope
from skillpm.skill.names import build_key, skill_name


@dataclass(frozen=True)
class State:
    scope: Scope
    manifest_data: bytes | None
    lock_data: bytes | None
    receipts_data: bytes | None
    finished: str | None = field(default=None, compare=False)
    """The interrupted command that this run began by finishing."""

    @cached_property
    def manifest(self) -> Manifest:
        file = fs.pretty(self.scope.manifest)
        if self.manifest_data is None and self.lock.skills:
            raise SkillpmError(f"{file} is missing, though {LOCK} is there", f"restore it, or delete {LOCK} too")
        return read_manifest(self.manifest_data, file)

    @cached_property
    def lock(self) -> Lock:
        return read_lock(self.lock_data, fs.pretty(self.scope.lock))

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.scope, self.manifest)

    @cached_property
    def receipts(self) -> Receipts:
        """Less those of another home or another profile of an agent, whose copies are not this run's to touch."""
        receipts = parse_receipts(self.scope, self.receipts_data)
        if self.scope.kind == "project":
            return receipts
        unchosen = {path.parent for path in receipts}.difference(self.placement.folders())
        foreign = unchosen - known_folders(self.scope) if unchosen else unchosen
        return {path: receipt for path, receipt in receipts.items() if path.parent not in foreign}

    @cached_property
    def written(self) -> Mapping[str, set[str]]:
        """By name, the hashes that the receipts record."""
        hashes: dict[str, set[str]] = {}
        for path, receipt in self.receipts.items():
            hashes.setdefault(path.name, set()).add(receipt.hash)
        return hashes

    @property
    def names(self) -> frozenset[str]:
        """Every skill and set that the scope knows of."""
        return frozenset(
            [*self.manifest.skills, *self.manifest.sets, *self.lock.skills, *self.lock.sets, *self.written]
        )

    def pins_of(self, name: str) -> dict[str, Pin]:
        """A locked skill's own, and those of its other builds."""
        keys = [name, *(build_key(name, build) for build in build_folders())]
        return {key: self.lock.skills[key] for key in keys if key in self.lock.skills}

    def plugins_with(self, skill: str) -> list[str]:
        """The locked plugins that install a skill of this name."""
        plugins = {name: pin.plugin for name, pin in self.lock.skills.items() if pin.plugin}
        return [name for name, plugin in plugins.items() if any(member.name == skill for member in plugin.included)]

    def patch(self, name: str) -> bytes:
        path = self.scope.patch_file(name)
        data = fs.read_bytes(path)
        if data is None:
            drop = self.scope.command("patch", skill_name(name), "--drop")
            hint = f"whoever made it needs to commit it; {drop} does without"
            raise SkillpmError(f"the patch {fs.pretty(path)} is missing", hint, kind=ErrorKind.NOT_FOUND)
        return data

    def require_manifest(self) -> None:
        if self.manifest_data is None and not self.manifest.skills and not self.receipts:
            raise SkillpmError(
                f"there is no {MANIFEST} in {self.scope.root}",
                f"{self.scope.command('install', 'SOURCE')} starts one{self._other_scope}",
                kind=ErrorKind.NOT_FOUND,
            )

    def require_names(self, names: Iterable[str]) -> None:
        known = {*self.manifest.skills, *self.manifest.sets, *map(skill_name, self.lock.skills)}
        for name in names:
            if name not in known and self.plugins_with(name):
                plugins = some(self.plugins_with(name))
                message = f"{name} is a skill of the plugin {plugins}, which is pinned as one"
                raise SkillpmError(message, f"give {plugins} in its place", kind=ErrorKind.NOT_FOUND)
            if name not in known:
                raise SkillpmError(
                    f"{name} is not in {fs.pretty(self.scope.manifest)}{suggest(name, known)}",
                    f"this scope has {some(sorted(known), 8) or 'no skills'}{self._other_scope}",
                    kind=ErrorKind.NOT_FOUND,
                )

    def homes(self, pins: Mapping[str, Pin]) -> list[tuple[str, Path]]:
        """Each local skill's name and source folder."""
        roots = {source: editable_path(source, self.scope.base) for source in {pin.source for pin in pins.values()}}
        homes = []
        for name, pin in pins.items():
            root = roots[pin.source]
            if root:
                homes.append((name, root / pin.path))
        return homes

    def disk(self, pins: Mapping[str, Pin]) -> Disk:
        homes = [*self._homes_of_copies(self.lock.skills), *self._homes_of_copies(pins)]
        return Disk(self.receipts, self.lock.skills, homes, system=self.scope.kind == "system")

    def copies(self) -> list[Copy]:
        """Each copy that the lock wants or a receipt records."""
        pins = self.lock.skills
        return self.disk(pins).survey(self.placement.wanted(pins), self.receipts)

    def _homes_of_copies(self, pins: Mapping[str, Pin]) -> list[tuple[str, Path]]:
        homes = []
        for name, home in self.homes(pins):
            plugin = pins[name].plugin
            homes.append((name, home))
            homes += [(member.name, home / member.path) for member in plugin.members] if plugin else []
        return homes

    @property
    def _other_scope(self) -> str:
        return "; -g means your own skills" if self.scope.kind == "project" else ""


def read_state(scope: Scope) -> State:
    return State(
        scope,
        manifest_data=fs.read_bytes(scope.contain(scope.manifest)),
        lock_data=fs.read_bytes(scope.contain(scope.lock)),
        receipts_data=fs.read_bytes(scope.own(RECEIPTS)),
    )


def read_manifest(data: bytes | None, file: str) -> Manifest:
    """With its agents checked against the table."""
    manifest = parse_manifest(data, file)
    for agents in (manifest.agents, *(entry.agents for entry in manifest.entries)):
        for agent in agents or ():
            try:
                find_agent(agent)
            except SkillpmError as error:
                raise SkillpmError(f"{file}: {error.message}", error.hint, kind=ErrorKind.INVALID) from None
    return manifest


def known_folders(scope: Scope) -> set[Path]:
    """Every agent's folder as the environment has it now, and each that this scope's `dirs` has named."""
    return {*every_install_folder(scope), *map(Path, consent.agreed(scope.root, "dirs"))}


def own_files(scope: Scope) -> set[str]:
    """What skillpm writes, and so leaves out of a skill that holds its own project."""
    copies = parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS)))
    generated = {copy.parent / name for copy in copies for name in (".gitignore", ".gitattributes")}
    if scope.kind == "project":
        generated.update(generated_overrides(scope.root, {copy.parent for copy in copies}))
    return set(map(str, (scope.manifest, scope.lock, scope.state, scope.base / PATCHES, *copies, *generated)))


def tracked_paths(scope: Scope, copies: Iterable[Path] = ()) -> set[Path]:
    """Those of the copies in which git tracks a file.

    It is asked before skillpm acts on the word of its own records, and raises if git tracks one of those.
    """
    if scope.kind != "project":
        return set()
    from skillpm.resolvers.git.checkout import tracked_files

    asked = set(copies)
    files = tracked_files(scope.root, [scope.state, *asked])
    records = [file for file in files if fs.is_inside(file, scope.state) and file != scope.state / ".gitignore"]
    if records:
        raise SkillpmError(
            f"git tracks {fs.pretty(records[0])}, so skillpm does not trust its records in {fs.pretty(scope.state)}",
            f"`git rm -rfq {shell(os.path.relpath(scope.state))}` deletes what git tracks there",
            kind=ErrorKind.REFUSED,
        )
    return {path for file in files for path in (file, *file.parents) if path in asked}


def require_untracked_records(scope: Scope) -> None:
    tracked_paths(scope)
