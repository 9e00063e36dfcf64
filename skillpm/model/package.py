"""Pins, packages and artifacts: what a lock holds, and what that puts on disk."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from operator import attrgetter
from typing import ClassVar, NamedTuple

from skillpm.model.kinds import SKILL
from skillpm.model.names import SKILL_FILE, TEAM, PinKey
from skillpm.model.requirement import Requirement, SetRequirement, is_included
from skillpm.model.source import Revision, Selection, Source, Spec
from skillpm.util.frozen import frozen, frozen_no_eq
from skillpm.util.paths import is_below, join, paths_below

SCOPES_AGENTS = "*"
"""Among a package's agents, this stands for all of the scope's."""
EVERYONE_ELSE = ""
"""The audience of an artifact that goes to each folder for which its package has nothing more specific."""
PLUGIN_HOSTS = "*plugins"
"""The audience of an artifact that goes to the folders whose agents load whole plugins."""

_MANIFEST_FOLDER = ".claude-plugin"
_OPTIONS = ("set", "agents", "deps", "exclude", "skills_only")
"""The fields that a package copies from its requirement."""
_options_of = attrgetter(*_OPTIONS)


class TreeLayout(NamedTuple):
    """How to read a tree that holds several skills."""

    skills: tuple[tuple[str, str], ...]
    """The name and the folder of each. Any other folder with a SKILL.md is no part of the tree."""
    manifest: str | None = None
    """The text of a plugin manifest that is added to the tree."""
    defining_file: str | None = None
    """What the tree must have to be of its kind."""

    @property
    def folders(self) -> list[str]:
        return [folder for _, folder in self.skills]


@frozen
class Pin:
    """One tree of files: where it comes from, its hash, and how it is altered before it is installed."""

    source: Source
    select: Selection
    """Has the ref that was used, the path that was found, and `skill` for an alias."""
    revision: Revision
    hash: str
    executable: tuple[str, ...] = ()
    asked: str | None = None
    """The manifest's own path or pasted `ref/path`, where `select` does not show it."""
    archive: str | None = None
    """An archive inside the source, which the path is then relative to."""
    layout: TreeLayout | None = None
    """None for a tree that is one skill."""
    inherited: tuple[str, ...] = ()
    """The text of the patches that came with another lock."""
    patch: str | None = None
    """The hash of this scope's own patch file."""
    installed: str | None = None
    """The hash of the altered tree, if that differs."""
    source_executable: tuple[str, ...] | None = None
    """The source's executable files, where a patch makes them differ from `executable`."""
    can: tuple[str, ...] | None = field(default=None, compare=False)
    """Its capabilities, if they were assessed. They follow from the bytes, so two pins are equal without them."""

    editable: ClassVar[bool] = False

    @property
    def path(self) -> str:
        return self.select.path or "."

    @property
    def installed_hash(self) -> str:
        return self.installed or self.hash

    @property
    def source_modes(self) -> tuple[str, ...]:
        return self.executable if self.source_executable is None else self.source_executable

    @property
    def generated(self) -> str | None:
        return self.layout.manifest if self.layout else None

    @property
    def defining_file(self) -> str | None:
        return self.layout.defining_file if self.layout else SKILL_FILE

    @property
    def is_patched(self) -> bool:
        return bool(self.patch or self.inherited)

    def held_to_its_hash(self) -> "Pin":
        """Return a pin that holds to its hash."""
        return self

    @property
    def upstream(self) -> tuple[object, ...]:
        """Return everything that decides the files which this scope's own patch applies to."""
        return self.hash, self.source_modes, self.select.skill, self.inherited, self.generated


@frozen
class EditablePin(Pin):
    """A folder of the user's own that agents are linked to. It stays the same pin whatever is edited there."""

    hash: str = field(default="", compare=False)
    """Of the files as this run has read them. Empty if it has not, since a lock has none."""
    executable: tuple[str, ...] = field(default=(), compare=False)

    editable: ClassVar[bool] = True

    def held_to_its_hash(self) -> Pin:
        return Pin(self.source, self.select, self.revision, self.hash, self.executable, asked=self.asked)


class Cut(NamedTuple):
    """Says which files of a tree make up an artifact."""

    folder: str | None
    """The folder of the one skill that is taken. None takes the whole tree."""
    kept: frozenset[str]
    dropped: frozenset[str]
    """The folders of the skills that are excluded."""

    def paths(self, paths: Sequence[str]) -> dict[str, str]:
        """Map each path in the artifact to its path in the tree. `paths` must be sorted."""
        folder = self.folder or "."
        start = 0 if folder == "." else len(folder) + 1
        return {path[start:]: path for path in paths_below(paths, folder) if self._has(path)}

    def _has(self, path: str) -> bool:
        # With its manifest, a skill at the plugin's root would be the plugin all over again.
        if self.folder == "." and is_below(path, _MANIFEST_FOLDER):
            return False
        if path == SKILL_FILE:
            return "." not in self.dropped
        # A kept skill may lie inside an excluded one, so the nearest skill decides.
        folder = posixpath.dirname(path) if self.dropped else ""
        while folder and folder not in self.kept and folder not in self.dropped:
            folder = posixpath.dirname(folder)
        return folder not in self.dropped


@frozen_no_eq
class Artifact:
    """One folder to put on disk."""

    name: str
    audience: str
    """The name of a build, PLUGIN_HOSTS or EVERYONE_ELSE."""
    key: PinKey
    pin: Pin
    hash: str
    executable: tuple[str, ...]
    is_altered: bool
    """Whether its files may differ from those at its path in the source."""
    cut: Cut | None = None
    """None where it is the pin's tree as it stands."""

    @property
    def package(self) -> str:
        return self.key.name

    @property
    def folder(self) -> str:
        """Return where it lies in the pin's tree."""
        return self.cut.folder if self.cut and self.cut.folder else "."

    @property
    def path(self) -> str:
        """Return where it lies in the source."""
        return join(self.pin.path, self.folder)

    @property
    def is_part(self) -> bool:
        """Return whether it is one skill out of a tree that holds more."""
        return self.cut is not None and self.cut.folder is not None

    @property
    def is_whole(self) -> bool:
        """Return whether it holds skills and is not itself one."""
        return self.audience == PLUGIN_HOSTS


@frozen
class Package:
    """What a user names: a skill, a skill with a build for each agent, or a plugin. It moves, or is held, whole."""

    name: str
    pin: Pin
    builds: Mapping[str, Pin] = field(default_factory=dict)
    """Further trees, by the name of the build that each is."""
    kind: str = SKILL
    marketplace: Spec | None = None
    """If its kind has one, as the manifest gave it. The pin's own source is where the bytes came from."""
    exclude: tuple[str, ...] = ()
    skills_only: bool = False
    skill_hashes: tuple[tuple[str, str], ...] = ()
    """The name and the hash of each skill that is cut from its tree."""
    whole: str | None = None
    """The hash of the whole of it as that is installed. None where every agent gets plain skills."""
    set: str | None = None
    # Where a package goes, and why, is no part of its version.
    agents: tuple[str, ...] | None = field(default=None, compare=False)
    """None means the scope's."""
    deps: bool = field(default=True, compare=False)
    required_by: tuple[str, ...] = field(default=(), compare=False)
    """The packages that declare it, if nobody asked for it by name."""
    layer: str = field(default=TEAM, compare=False)

    @property
    def holds_skills(self) -> bool:
        """Return whether it holds skills, and is not itself one."""
        return self.pin.layout is not None

    @cached_property
    def pins(self) -> Mapping[PinKey, Pin]:
        """Return its own pin, and then those of its builds."""
        of_builds = {PinKey(self.name, build): self.builds[build] for build in sorted(self.builds)}
        return {PinKey(self.name): self.pin, **of_builds}

    @cached_property
    def artifacts(self) -> Sequence[Artifact]:
        """Return every artifact that any agent could get."""
        if self.pin.layout:
            return self._cut_artifacts(self.pin.layout)
        return [
            Artifact(self.name, key.build, key, pin, pin.installed_hash, pin.executable, bool(pin.installed))
            for key, pin in self.pins.items()
        ]

    @cached_property
    def skills(self) -> Mapping[str, Artifact]:
        """Return each skill that it installs, by name."""
        return {artifact.name: artifact for artifact in self.artifacts if artifact.audience == EVERYONE_ELSE}

    @property
    def excluded(self) -> dict[str, str]:
        """Return the folder of each skill in its tree that it does not install, by name."""
        installed = self.skills
        in_tree = self.pin.layout.skills if self.pin.layout else ()
        return {name: folder for name, folder in in_tree if name not in installed}

    @cached_property
    def names(self) -> frozenset[str]:
        """Return its own name, and those of the folders that it installs."""
        return frozenset([self.name, *(artifact.name for artifact in self.artifacts)])

    @property
    def asked_source(self) -> Source:
        """Return the source that the manifest names."""
        return (self.marketplace or self.pin).source

    @property
    def sources(self) -> list[Source]:
        """Return every source that had a say in its bytes."""
        draws_on = [pin.revision.draws_on for pin in self.pins.values()]
        return list(dict.fromkeys(filter(None, [self.pin.source, self.asked_source, *draws_on])))

    @property
    def remarks(self) -> tuple[object, ...]:
        """Return what the lock says of it besides its version."""
        return [pin.can for pin in self.pins.values()], self.agents, self.deps, self.required_by

    @property
    def requirement(self) -> Requirement:
        """Return a requirement for its source and selection, for a package that has no entry in the manifest."""
        source, select = self.marketplace or (self.pin.source, self.pin.select)
        return Requirement(
            self.name,
            source,
            select._replace(skill=self.pin.select.skill),
            kind=self.kind,
            exclude=self.exclude,
            skills_only=self.skills_only,
            editable=self.pin.editable,
        )

    @property
    def packaging(self) -> tuple[object, ...]:
        """Return all that decides its artifacts, besides its pins."""
        return self.kind, self.marketplace, self.exclude, self.skills_only, self.skill_hashes, self.whole

    def pins_moved_since(self, old: "Package | None") -> list[PinKey]:
        """Return the keys of the pins whose artifacts may differ from those of an earlier version."""
        if old is None or (self.packaging, self.set) != (old.packaging, old.set):
            return list(self.pins)
        return [key for key, pin in self.pins.items() if pin != old.pins.get(key)]

    def with_pins(self, pins: Mapping[PinKey, Pin]) -> "Package":
        """Return it with these pins in place of those that have their keys."""
        by_build = {key.build: pin for key, pin in {**self.pins, **pins}.items()}
        return replace(self, pin=by_build.pop(""), builds=by_build)

    def with_range(self, version: str) -> "Package":
        """Return it as if that range of versions had been asked for."""
        pins = {key: replace(pin, select=pin.select._replace(version=version)) for key, pin in self.pins.items()}
        package = self.with_pins(pins)
        if self.marketplace is None:
            return package
        source, select = self.marketplace
        return replace(package, marketplace=Spec(source, select._replace(version=version)))

    def with_options_of(self, requirement: Requirement) -> "Package":
        """Return it with the set, the agents and the other options that the requirement gives."""
        if self.has_options_of(requirement):
            return self
        return replace(self, required_by=(), **{option: getattr(requirement, option) for option in _OPTIONS})

    def has_options_of(self, requirement: Requirement) -> bool:
        return not self.required_by and _options_of(self) == _options_of(requirement)

    def obeys_its_options(self) -> bool:
        """Return whether its artifacts agree with `exclude` and `skills-only`. After a git merge they may not."""
        if self.whole and self.skills_only:
            return False
        included = self.skills.keys()
        wanted = {name for name in (*included, *self.excluded) if is_included(name, self.exclude)}
        return included == wanted or (self.pin.is_patched and included < wanted)

    def satisfies(self, requirement: Requirement) -> bool:
        """Return whether the manifest still asks for what this package answered."""
        pin, have, want = self.pin, self.pin.select, requirement.select
        if pin.archive or pin.inherited or (self.kind, pin.editable) != (requirement.kind, requirement.editable):
            return False
        if (have.skill or self.name) != requirement.upstream_name:
            return False
        if self.marketplace:
            return self.marketplace == Spec(requirement.source, want._replace(skill=None))
        if pin.source != requirement.source:
            return False
        if want.ref_and_path:
            return pin.asked == want.ref_and_path and want.ref in (None, have.ref)
        if have.version != want.version:
            return False
        if have.ref != want.ref and not want.version:
            return False
        return is_below(pin.path, want.path or ".") or pin.asked == want.path

    def _cut_artifacts(self, layout: TreeLayout) -> list[Artifact]:
        pin = self.pin

        def artifact(name: str, audience: str, hash: str, files: Cut, *, is_altered: bool) -> Artifact:
            executable = tuple(files.paths(pin.executable))
            return Artifact(name, audience, PinKey(self.name), pin, hash, executable, is_altered, files)

        folders = dict(layout.skills)
        cut = whole_cut(layout, dict(self.skill_hashes))
        artifacts = [
            artifact(skill, EVERYONE_ELSE, hash, cut._replace(folder=folders[skill]), is_altered=pin.is_patched)
            for skill, hash in self.skill_hashes
        ]
        if self.whole:
            artifacts.insert(0, artifact(self.name, PLUGIN_HOSTS, self.whole, cut, is_altered=self.whole != pin.hash))
        return artifacts


def whole_cut(layout: TreeLayout | None, included: Collection[str]) -> Cut:
    """Return the cut for the whole of a package that installs only the skills with these names."""
    skills = layout.skills if layout else ()
    kept = frozenset(folder for name, folder in skills if name in included)
    return Cut(None, kept, frozenset(folder for _, folder in skills) - kept)


class SetPin(NamedTuple):
    source: Source
    select: Selection
    """As the manifest gave it."""
    inherits: bool
    revision: Revision
    skills: tuple[str, ...]
    """Every name that it offered, excluded or not."""
    via: tuple[str, ...] = ()
    """The sources of all the locks that its own lock draws on."""

    def satisfies(self, requirement: "SetRequirement | SetPin") -> bool:
        same_place = self.source == requirement.source and self.select == requirement.select
        return same_place and self.inherits == requirement.inherits


class Lock(NamedTuple):
    packages: Mapping[str, Package] = {}
    sets: Mapping[str, SetPin] = {}
    merge_conflicts: Mapping[str, tuple[Package, Package]] | None = None
    """For a file with conflict markers: the packages that its two sides pin differently."""

    @property
    def pins(self) -> dict[PinKey, Pin]:
        return {key: pin for package in self.packages.values() for key, pin in package.pins.items()}

    def members_of(self, set_name: str) -> list[str]:
        return [name for name, package in self.packages.items() if package.set == set_name]

    def package_for(self, word: str) -> str:
        """Return the package that a word means: itself, or else the only one that holds a skill of that name."""
        holders = [] if word in self.packages else self.holders_of(word)
        return holders[0] if len(holders) == 1 else word

    def holders_of(self, skill: str) -> list[str]:
        """Return the packages that install a skill of this name under another name of their own."""
        return [name for name, package in self.packages.items() if package.holds_skills and skill in package.skills]
