"""What a command that changes a scope returns. These fields are the JSON output, so they are a contract."""

from dataclasses import dataclass, field
from typing import Literal

from skillpm.outcome import Outcome
from skillpm.scope.pin import Pin

ChangeAction = Literal["added", "updated", "removed", "held", "failed", "unchanged"]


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
    )
