"""A scope's manifest, lock and receipts as read at one moment, and what follows from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.builds import build_folders
from skillpm.agents.folders import every_install_folder, find_agent
from skillpm.agents.overrides import generated_overrides
from skillpm.engine.personal import displaced, joined_lock, joined_manifest, taken_by
from skillpm.engine.placement import Placement
from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.resolvers.kinds import editable_path, read_lock
from skillpm.scope import consent
from skillpm.scope.copies import Copy, Disk
from skillpm.scope.manifest import Manifest, parse_manifest
from skillpm.scope.members import Inherited, inherited_by
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.receipts import RECEIPTS, Receipts, parse_receipts
from skillpm.scope.scope import LOCK, MANIFEST, PATCHES, Scope
from skillpm.scope.stamps import Stamps
from skillpm.skill.names import build_key, skill_name


@dataclass(frozen=True)
class State:
    scope: Scope
    manifest_data: bytes | None
    lock_data: bytes | None
    receipts_data: bytes | None
    personal_data: tuple[bytes | None, bytes | None] | None = None
    """The personal manifest and lock. With them, `manifest` and `lock` have both layers' skills."""
    inherited: Inherited | None = None
    """For a member."""
    below: "State | None" = None
    """For the personal layer, the team's."""
    finished: str | None = field(default=None, compare=False)
    """The interrupted command that this run began by finishing."""

    @cached_property
    def manifest(self) -> Manifest:
        if self.personal_data:
            return joined_manifest(self.team.manifest, self.personal.manifest, self.personal.lock, self.displaced)
        if self.manifest_data is None and self.lock.skills:
            file = fs.pretty(self.scope.manifest)
            raise SkillpmError(f"{file} is missing, though {LOCK} is there", f"restore it, or delete {LOCK} too")
        return self.read(self.manifest_data, self.below.manifest if self.below else None)

    def read(self, data: bytes | None, team: Manifest | None) -> Manifest:
        """A version of this layer's manifest. A personal one adds its agents and dirs to the team's."""
        manifest = read_manifest(data, fs.pretty(self.scope.manifest), is_personal=team is not None)
        if team is None:
            return self._with_inherited(manifest)
        agents = [*Placement(self.scope, team).agents, *(manifest.agents or ())]
        return manifest._replace(agents=tuple(dict.fromkeys(agents)), dirs=(*team.dirs, *manifest.dirs))

    def _with_inherited(self, manifest: Manifest) -> Manifest:
        if self.inherited is None:
            return manifest
        agents = self.inherited.agents if manifest.agents is None else manifest.agents
        for agent in agents or ():
            find_agent(agent)
        return manifest._replace(
            agents=agents, vendor=manifest.vendor if manifest.sets_vendor else self.inherited.vendor
        )

    @cached_property
    def lock(self) -> Lock:
        if self.personal_data:
            return joined_lock(self.team.lock, self.personal.lock, self.displaced)
        return read_lock(self.lock_data, fs.pretty(self.scope.lock))

    @cached_property
    def team(self) -> "State":
        """As it would be with no personal choices."""
        return replace(self, personal_data=None) if self.personal_data else self

    @cached_property
    def personal(self) -> "State":
        manifest_data, lock_data = self.personal_data or (None, None)
        scope = self.scope.personal
        return State(scope, manifest_data, lock_data, self.receipts_data, below=self.team, finished=self.finished)

    @property
    def layers(self) -> list["State"]:
        return [self.team, self.personal] if self.personal_data else [self]

    @cached_property
    def displaced(self) -> set[str]:
        taken = taken_by(self.team.manifest, self.team.lock.skills)
        return displaced(self.personal.manifest, self.personal.lock, taken)

    def is_personal(self, name: str) -> bool:
        """Whether the skill, set or plugin in force under this name is a personal one."""
        if not self.personal_data or skill_name(name) in self.displaced:
            return False
        own = self.personal
        return any(name in names for names in (own.manifest.skills, own.manifest.sets, own.lock.skills))

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.scope, self.manifest, self.manifest.disabled if self.personal_data else ())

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
        of_team = taken_by(self.below.manifest, self.below.lock.skills) if self.below else ()
        hashes: dict[str, set[str]] = {}
        for path, receipt in self.receipts.items():
            if path.name not in of_team:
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

    def patch_file(self, name: str) -> Path:
        return (self.scope.personal if self.is_personal(name) else self.scope).patch_file(name)

    def patch(self, name: str) -> bytes:
        path = self.patch_file(name)
        data = fs.read_bytes(path)
        if data is None:
            drop = self.scope.command("patch", skill_name(name), "--drop")
            hint = f"whoever made it needs to commit it; {drop} goes on without it"
            raise SkillpmError(f"the patch {fs.pretty(path)} is missing", hint, kind=ErrorKind.NOT_FOUND)
        return data

    def require_manifest(self) -> None:
        if self.manifest_data is None and not self.manifest.entries and not self.receipts:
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
                message = f"{name} is a skill of the plugin {plugins}, which has one version for all its skills"
                raise SkillpmError(message, f"name {plugins} instead", kind=ErrorKind.NOT_FOUND)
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

    def disk(self, pins: Mapping[str, Pin], *, read_all: bool = False) -> Disk:
        """Unless it is to `read_all`, a copy whose files have their old sizes and times is taken as unchanged."""
        homes = [*self._homes_of_copies(self.lock.skills), *self._homes_of_copies(pins)]
        return Disk(
            self.receipts,
            self.lock.skills,
            homes,
            Stamps(self.scope, doubt=read_all),
            system=self.scope.kind == "system",
        )

    def copies(self, disk: Disk) -> list[Copy]:
        """Each copy that the lock wants or a receipt records."""
        return disk.survey(self.placement.wanted(self.lock.skills), self.receipts)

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
    """With both layers, whichever the scope names."""
    scope = scope.team
    return State(
        scope,
        manifest_data=fs.read_bytes(scope.contain(scope.manifest)),
        lock_data=fs.read_bytes(scope.contain(scope.lock)),
        receipts_data=fs.read_bytes(scope.own(RECEIPTS)),
        personal_data=_read_personal(scope.personal),
        inherited=inherited_by(scope),
    )


def _read_personal(scope: Scope) -> tuple[bytes | None, bytes | None] | None:
    if scope.kind == "system":
        return None
    data = fs.read_bytes(scope.manifest), fs.read_bytes(scope.lock)
    return None if data == (None, None) else data


def read_manifest(data: bytes | None, file: str, *, is_personal: bool = False) -> Manifest:
    """With its agents checked against the table."""
    manifest = parse_manifest(data, file, is_personal=is_personal)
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
    scope = scope.team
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
            f"{scope.git_command('rm -rfq', [scope.state])} deletes what git tracks there",
            kind=ErrorKind.REFUSED,
        )
    return {path for file in files for path in (file, *file.parents) if path in asked}


def require_untracked_records(scope: Scope) -> None:
    tracked_paths(scope)
