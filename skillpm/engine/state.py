"""A scope's manifest, lock and receipts as read at one moment, and what follows from them."""

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import default_agents, detect, find_agent, install_folders
from skillpm.agents.table import AGENTS, Agent
from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.resolvers.fetcher import Fetcher, local_path
from skillpm.scope.disk import Disk
from skillpm.scope.lock import Lock, Pin, parse_lock
from skillpm.scope.manifest import Manifest, parse_manifest
from skillpm.scope.receipts import RECEIPTS, Receipts, parse_receipts
from skillpm.scope.scope import LOCK, MANIFEST, PATCHES, Scope
from skillpm.source import Source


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
        return parse_lock(self.lock_data, fs.pretty(self.scope.lock))

    @cached_property
    def receipts(self) -> Receipts:
        return parse_receipts(self.scope, self.receipts_data)

    @cached_property
    def written(self) -> Mapping[str, set[str]]:
        """By name, the hashes that the receipts record."""
        hashes: dict[str, set[str]] = {}
        for path, receipt in self.receipts.items():
            hashes.setdefault(path.name, set()).add(receipt.hash)
        return hashes

    def patch(self, name: str) -> bytes:
        if (data := fs.read_bytes(path := self.scope.patch_file(name))) is None:
            hint = f"whoever made it needs to commit it; `skillpm patch{self.scope.flag} {name} --drop` does without"
            raise SkillpmError(f"the patch {fs.pretty(path)} is missing", hint, kind=ErrorKind.NOT_FOUND)
        return data

    def require_manifest(self) -> None:
        if self.manifest_data is None and not self.manifest.skills and not self.receipts:
            other = "; -g means your own skills" if self.scope.kind == "project" else ""
            raise SkillpmError(
                f"there is no {MANIFEST} in {self.scope.root}",
                f"`skillpm install{self.scope.flag} SOURCE` starts one{other}",
                kind=ErrorKind.NOT_FOUND,
            )

    def require_names(self, names: Iterable[str]) -> None:
        known = {*self.manifest.skills, *self.manifest.sets, *self.lock.skills}
        for name in names:
            if name not in known:
                other = "; -g means your own skills" if self.scope.kind == "project" else ""
                raise SkillpmError(
                    f"{name} is not in {fs.pretty(self.scope.manifest)}{suggest(name, known)}",
                    f"this scope has {some(sorted(known), 8) or 'no skills'}{other}",
                    kind=ErrorKind.NOT_FOUND,
                )

    def homes(self, pins: Mapping[str, Pin]) -> list[tuple[str, Path]]:
        """Each local skill's name and source folder."""
        local = {name: pin for name, pin in pins.items() if pin.source.kind == "local"}
        sources = {pin.source.location: pin.source for pin in local.values()}
        roots = {location: local_path(self.scope.base, source) for location, source in sources.items()}
        return [(name, roots[pin.source.location] / pin.path) for name, pin in local.items()]

    def disk(self, pins: Mapping[str, Pin]) -> Disk:
        return Disk(self.receipts, self.lock.skills, [*self.homes(self.lock.skills), *self.homes(pins)])


def read_manifest(data: bytes | None, file: str) -> Manifest:
    manifest = parse_manifest(data, file)
    for agent in manifest.agents or ():
        try:
            find_agent(agent)
        except SkillpmError as error:
            raise SkillpmError(f"{file}: {error.message}", error.hint, kind=ErrorKind.INVALID) from None
    return manifest


def read_state(scope: Scope) -> State:
    paths = (scope.contain(scope.manifest), scope.contain(scope.lock), scope.own(RECEIPTS))
    manifest, lock, receipts = map(fs.read_bytes, paths)
    return State(scope, manifest, lock, receipts)


def require_untracked(scope: Scope) -> None:
    """Before skillpm acts on the word of its own records. One that git tracks was written by somebody else."""
    if scope.kind != "project":
        return
    from skillpm.resolvers.git.checkout import tracked_files

    records = [file for file in tracked_files(scope.root, [scope.state]) if file != scope.state / ".gitignore"]
    if records:
        raise SkillpmError(
            f"git tracks {fs.pretty(records[0])}, so skillpm does not trust its records in {fs.pretty(scope.state)}",
            f"`git rm -rfq {shlex.quote(os.path.relpath(scope.state))}` deletes what git tracks there",
            kind=ErrorKind.REFUSED,
        )


def chosen_agents(scope: Scope, manifest: Manifest) -> tuple[str, ...]:
    return default_agents(scope) if manifest.agents is None else manifest.agents


def target_folders(scope: Scope, manifest: Manifest) -> list[Path]:
    folders = install_folders(scope, chosen_agents(scope, manifest), manifest.dirs)
    if not folders:
        raise SkillpmError(f"{fs.pretty(scope.manifest)} has no agent and no dir", "add one with -a or --dir")
    return folders


def agents_in_play(scope: Scope, manifest: Manifest) -> list[Agent]:
    """The chosen agents, and any other on this machine."""
    chosen = [AGENTS[id] for id in chosen_agents(scope, manifest)]
    return list(dict.fromkeys([*chosen, *detect(scope.project)]))


def open_fetcher(run: Run, *, own: bool = False) -> Fetcher:
    """`own` is for reading an author's files, which are not being installed, so that no policy applies to them."""

    def permit(source: Source) -> None:
        if not (own and source.kind == "local"):
            run.check_source(source)

    return Fetcher(run.scope.base, run.ui, offline=run.offline, skip=lambda: own_files(run.scope), permit=permit)


def own_files(scope: Scope) -> set[str]:
    """What skillpm writes, and so leaves out of a skill that holds its own project."""
    copies = read_state(scope).receipts
    generated = {copy.parent / name for copy in copies for name in (".gitignore", ".gitattributes")}
    return set(map(str, (scope.manifest, scope.lock, scope.state, scope.base / PATCHES, *copies, *generated)))


def outside_path(scope: Scope, source: Source) -> Path | None:
    """Where a project's source is, if that is on this machine but not in the project."""
    if scope.kind != "project" or not (source.kind == "local" or source.location.startswith("file://")):
        return None
    path = local_path(scope.base, source)
    # A repository in the project can borrow its objects from any other on the machine.
    return None if source.kind == "local" and fs.is_inside(path, scope.root) else path
