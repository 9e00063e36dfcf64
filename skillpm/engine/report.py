"""What operations return. These fields are the JSON output, so they are a contract."""

from dataclasses import dataclass, field
from typing import Literal

from skillpm.outcome import Outcome
from skillpm.scope.lock import Pin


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


@dataclass(frozen=True)
class Change:
    name: str
    action: Literal["added", "updated", "removed", "held", "failed", "unchanged"]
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
    """Where the things that --force displaced are."""


def origin(pin: Pin | None) -> Origin | None:
    if pin is None:
        return None
    patched = bool(pin.patch or pin.inherited)
    source = pin.source
    return Origin(source.label, pin.path, source.ref, pin.commit, pin.hash, pin.result, patched, pin.set, pin.can)
