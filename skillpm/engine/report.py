"""What a command that changes a scope returns. These fields are the JSON output, so they are a contract."""

from dataclasses import dataclass, field
from typing import Literal

from skillpm.outcome import Outcome
from skillpm.scope.pin import Pin, PluginPin

ChangeAction = Literal["added", "updated", "removed", "disabled", "held", "failed", "unchanged"]


@dataclass(frozen=True)
class PluginOrigin:
    marketplace: str
    skills: tuple[str, ...]
    excluded: tuple[str, ...]
    whole: bool
    """Whether Claude Code gets it as one folder, as against plain skills."""


@dataclass(frozen=True)
class Origin:
    source: str
    path: str
    ref: str | None
    commit: str | None
    hash: str
    installed: str
    """The hash of what belongs on disk, with any alias and patch."""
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


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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


def origin(pin: Pin | None) -> Origin | None:
    if pin is None:
        return None
    return Origin(
        source=pin.source.label,
        path=pin.path,
        ref=pin.select.ref,
        commit=pin.revision.lock_keys.get("commit"),
        hash=pin.hash,
        installed=pin.result,
        patched=bool(pin.patch or pin.inherited),
        set=pin.set,
        can=pin.can,
        agents=pin.agents,
        needed_by=pin.needed_by,
        release=pin.revision.lock_keys.get("release"),
        plugin=_plugin_origin(pin.plugin) if pin.plugin else None,
    )


def _plugin_origin(plugin: PluginPin) -> PluginOrigin:
    return PluginOrigin(
        marketplace=plugin.marketplace.source.label,
        skills=tuple(member.name for member in plugin.included),
        excluded=tuple(member.name for member in plugin.members if not member.hash),
        whole=plugin.whole is not None,
    )
