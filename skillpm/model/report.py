"""What a command that changes a scope returns. These fields are the JSON output, so they are a contract."""

from dataclasses import field, replace
from typing import Literal

from skillpm.model.kinds import SKILL
from skillpm.model.package import Artifact, Package
from skillpm.util.diagnostics import Outcome
from skillpm.util.frozen import frozen

ChangeAction = Literal["added", "updated", "removed", "disabled", "held", "failed", "unchanged"]


@frozen
class PluginOrigin:
    marketplace: str
    skills: tuple[str, ...]
    excluded: tuple[str, ...]
    whole: bool
    """Whether Claude Code gets it as one folder, as against plain skills."""


@frozen
class Origin:
    source: str
    path: str
    ref: str | None
    commit: str | None
    hash: str | None
    installed: str | None
    """The hash of what belongs on disk, with any alias and patch. An editable skill has neither hash."""
    patched: bool
    set: str | None
    can: tuple[str, ...] | None = field(compare=False)
    agents: tuple[str, ...] | None = field(default=None, compare=False)
    """None where they are the scope's."""
    needed_by: tuple[str, ...] = field(default=(), compare=False)
    plugin: PluginOrigin | None = None
    """None for a skill."""
    release: str | None = None
    """The version of the library that ships it."""
    editable: bool = False


@frozen
class Change:
    name: str
    action: ChangeAction
    before: Origin | None
    after: Origin | None
    folders: tuple[str, ...]
    """The ones that were written or emptied."""
    whole: tuple[str, ...] = ()
    """Those of them that now hold a whole plugin."""
    holds: str = ""
    """What a plugin that arrives has, such as `14 skills, 1 hook`."""
    runs: tuple[str, ...] = ()
    """What will run by itself, and did not before."""
    kind: str = SKILL


@frozen
class SettingsChange:
    """A change to one of an agent's own files."""

    file: str
    action: Literal["added", "updated", "removed"]
    commit: bool
    """Whether the team shares the file, so that the change is one to commit."""


@frozen
class Report(Outcome):
    scope: str
    manifest: str
    skills: list[Change]
    applied: bool = False
    dry_run: bool = False
    checked_upstream: bool = False
    kept: list[str] = field(default_factory=list)
    """Where the things that --force displaced are kept for good."""
    kept_for_undo: list[str] = field(default_factory=list)
    """Where `undo` finds each of them."""
    has_upstream: bool = False
    """Whether any skill has a source that only `update` asks."""
    agents: list[str] = field(default_factory=list)
    """Those that got a copy of what was added."""
    settings: list[SettingsChange] = field(default_factory=list)

    @property
    def moves(self) -> list[Change]:
        """Return the changes that move a package to another version."""
        return [change for change in self.skills if change.before != change.after]


def origin(package: Package | None, build: str = "") -> Origin | None:
    """Describe a package by its own pin, or by that of one of its builds."""
    if package is None:
        return None
    pin = package.builds.get(build, package.pin)
    revision = pin.revision.lock_keys
    return Origin(
        source=pin.source.label,
        path=pin.path,
        ref=pin.select.ref,
        commit=revision.get("commit"),
        hash=None if pin.editable else pin.hash,
        installed=None if pin.editable else pin.installed_hash,
        patched=pin.is_patched if build else any(each.is_patched for each in package.pins.values()),
        set=package.set,
        can=pin.can,
        agents=package.agents,
        needed_by=package.required_by,
        release=revision.get("release"),
        plugin=_plugin_origin(package),
        editable=pin.editable,
    )


def _plugin_origin(package: Package) -> PluginOrigin | None:
    if not package.holds_skills:
        return None
    has_whole = package.whole is not None
    return PluginOrigin(package.asked_source.label, tuple(package.skills), tuple(package.excluded), has_whole)


def origin_of_artifact(package: Package, artifact: Artifact) -> Origin | None:
    """Describe one skill of a package as if it stood alone."""
    whole = origin(package, artifact.key.build)
    if whole is None or not artifact.is_part:
        return whole
    return replace(whole, path=artifact.path, hash=artifact.hash, installed=artifact.hash)
