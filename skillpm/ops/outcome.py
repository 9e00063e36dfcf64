"""What operations return. These fields are the JSON output, so they are a contract."""

from dataclasses import dataclass, field
from typing import Literal

from skillpm.errors import SkillpmError, from_os
from skillpm.scope.lock import Pin


@dataclass(frozen=True)
class Problem:
    skill: str | None
    kind: str
    message: str
    hint: str
    details: tuple[str, ...]
    exit_code: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)

    def exit_code(self, *, strict: bool = False) -> int:
        return max([int(strict and bool(self.warnings)), *(problem.exit_code for problem in self.problems)])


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


def problem(error: SkillpmError | OSError, skill: str | None = None) -> Problem:
    if isinstance(error, OSError):
        error = from_os(error)
    return Problem(skill, error.kind, error.message, error.hint, error.details, error.exit_code)


def origin(pin: Pin | None) -> Origin | None:
    if pin is None:
        return None
    patched = bool(pin.patch or pin.inherited)
    source = pin.source
    return Origin(source.label, pin.path, source.ref, pin.commit, pin.hash, pin.result, patched, pin.set, pin.can)
