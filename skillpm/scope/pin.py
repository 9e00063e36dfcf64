"""What a lock holds: a pin for each skill, plugin and set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillpm.scope.requirement import PluginOptions, Requirement, SetRequirement
from skillpm.skill.names import skill_name
from skillpm.skill.tree import is_below
from skillpm.source import Revision, Selection, Source, Spec

SCOPES_AGENTS = "*"
"""Among a pin's agents, it stands for all of the scope's."""


class Member(NamedTuple):
    """One of a plugin's skills."""

    name: str
    path: str
    """From the plugin's folder."""
    hash: str | None = None
    """Of its copy as a plain skill. None where it is excluded."""


class PluginPin(NamedTuple):
    """What the pin of a plugin has beyond a skill's."""

    marketplace: Spec
    """As the manifest gave it. The pin's own source is where the bytes came from."""
    members: tuple[Member, ...]
    manifest: str | None = None
    """The text of the one that is generated for Claude Code."""
    options: PluginOptions = PluginOptions()
    whole: str | None = None
    """The hash of the copy that is the whole plugin. None where every agent gets plain skills."""

    @property
    def skills(self) -> dict[str, str]:
        """By name, each one's folder, excluded or not."""
        return {member.name: member.path for member in self.members}

    @property
    def folders(self) -> list[str]:
        return [member.path for member in self.members]

    @property
    def included(self) -> list[Member]:
        return [member for member in self.members if member.hash]


class Part(NamedTuple):
    """Which of a plugin's copies a pin describes."""

    plugin: str
    member: Member | None
    """None is the whole."""


@dataclass(frozen=True)
class Pin:
    source: Source
    select: Selection
    """With the ref that was used, the path that was found, and `skill` for an alias."""
    revision: Revision
    hash: str
    executable: tuple[str, ...] = ()
    installed: str | None = None
    asked: str | None = None
    """The manifest's own path or pasted `ref/path`, where the pin does not show it."""
    set: str | None = None
    archive: str | None = None
    """An archive inside the source, which `path` is then relative to."""
    inherited: tuple[str, ...] = ()
    """The text of patches that came with another lock."""
    patch: str | None = None
    """The hash of this scope's own patch file."""
    source_executable: tuple[str, ...] | None = None
    """Where a patch makes them differ from `executable`."""
    can: tuple[str, ...] | None = field(default=None, compare=False)
    """None where it has not been assessed. It follows from the bytes, so it is no part of a pin's identity."""
    build: str | None = None
    """For a further pin of a skill, the build that it is."""
    plugin: PluginPin | None = None
    part: Part | None = None
    """For a pin that is derived from a plugin's. No lock has one."""
    # Where a skill goes and why are no part of its identity either.
    agents: tuple[str, ...] | None = field(default=None, compare=False)
    """None means the scope's."""
    deps: bool = field(default=True, compare=False)
    needed_by: tuple[str, ...] = field(default=(), compare=False)
    """For a skill that nobody asked for by name, those that declare it."""

    @property
    def remarks(self) -> tuple[object, ...]:
        """What the lock says of it besides its identity."""
        return self.can, self.agents, self.deps, self.needed_by

    @property
    def path(self) -> str:
        return self.select.path or "."

    @property
    def result(self) -> str:
        """The hash of what belongs on disk."""
        return self.installed or self.hash

    @property
    def source_modes(self) -> tuple[str, ...]:
        return self.executable if self.source_executable is None else self.source_executable

    @property
    def upstream(self) -> tuple[object, ...]:
        """What decides the files that this scope's own patch applies to."""
        return self.hash, self.source_modes, self.select.skill, self.inherited, self.generated

    @property
    def generated(self) -> str | None:
        return self.plugin.manifest if self.plugin else None

    @property
    def asked_source(self) -> Source:
        """The one that the manifest names, which for a plugin is its marketplace."""
        return self.plugin.marketplace.source if self.plugin else self.source

    @property
    def sources(self) -> list[Source]:
        """Every one that had a say in its bytes."""
        return list(dict.fromkeys(filter(None, [self.source, self.asked_source, self.revision.draws_on])))

    @property
    def options(self) -> PluginOptions | None:
        return self.plugin.options if self.plugin else None

    def requirement(self, name: str) -> Requirement:
        """One that it satisfies, for a pin that has no entry in the manifest."""
        if self.plugin:
            source, select = self.plugin.marketplace
            return Requirement(name, source, select._replace(skill=self.select.skill), plugin=self.options)
        return Requirement(name, self.source, self.select)

    def with_range(self, version: str) -> "Pin":
        """As if that range had been asked for."""
        plugin = self.plugin
        if plugin:
            source, select = plugin.marketplace
            plugin = plugin._replace(marketplace=Spec(source, select._replace(version=version)))
        return replace(self, select=self.select._replace(version=version), plugin=plugin)

    def has_options_of(self, requirement: Requirement) -> bool:
        """Whether it also goes where the manifest says, and for that reason alone."""
        have = (self.set, self.agents, self.deps, self.options, self.needed_by)
        return have == (requirement.set, requirement.agents, requirement.deps, requirement.plugin, ())

    def satisfies(self, requirement: Requirement) -> bool:
        """Whether the manifest still asks for what this pin answered."""
        have, want = self.select, requirement.select
        if self.archive or self.inherited or bool(self.plugin) != bool(requirement.plugin):
            return False
        if (have.skill or skill_name(requirement.name)) != requirement.upstream_name:
            return False
        if self.plugin:
            return self.plugin.marketplace == Spec(requirement.source, want._replace(skill=None))
        if self.source != requirement.source:
            return False
        if want.ref_and_path:
            return self.asked == want.ref_and_path and want.ref in (None, have.ref)
        if have.version != want.version:
            return False
        if have.ref != want.ref and not want.version:
            return False
        return is_below(self.path, want.path or ".") or self.asked == want.path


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
    skills: Mapping[str, Pin] = {}
    """And plugins."""
    sets: Mapping[str, SetPin] = {}
    rivals: Mapping[str, tuple[Pin, Pin]] | None = None
    """For a file with conflict markers: the skills that its two sides pin differently."""

    @property
    def skill_count(self) -> int:
        return sum(pin.build is None for pin in self.skills.values())
