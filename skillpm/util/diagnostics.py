"""Errors, warnings and hints: what commands and stages report, and the one collector that they report to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from skillpm.util.errors import ErrorKind, SkillpmError, from_os
from skillpm.util.frozen import frozen


class Severity(Enum):
    ERROR = auto()
    WARNING = auto()
    HINT = auto()


@frozen
class Diagnostic:
    severity: Severity
    message: str
    package: str | None = None
    """The skill, plugin or set that it is about."""
    code: ErrorKind = ErrorKind.FINDING
    hint: str = ""
    """The way out of an error."""
    details: tuple[str, ...] = ()
    exit_code: int = 0

    def as_warning(self) -> "Diagnostic":
        """Return this error as a warning, for a command whose own job does not depend on it."""
        subject = "" if self.package is None or self.package in self.message else f"{self.package}: "
        message = "; ".join(filter(None, [subject + self.message, self.hint]))
        return Diagnostic(Severity.WARNING, message, self.package, self.code)


def failure(error: SkillpmError | OSError, package: str | None = None) -> Diagnostic:
    """Describe an exception as a diagnostic."""
    if isinstance(error, OSError):
        error = from_os(error)
    return Diagnostic(Severity.ERROR, error.message, package, error.kind, error.hint, error.details, error.exit_code)


def could_not_check(error: SkillpmError | OSError, package: str) -> Diagnostic:
    """Describe a failure to ask a source, where the pin stays as it is."""
    found = failure(error, package)
    if found.exit_code == 2:
        return replace(found, message=f"could not check: {found.message}")
    return found


@dataclass
class Diagnostics:
    """Collects diagnostics in the order in which they are reported."""

    items: list[Diagnostic] = field(default_factory=list)

    @classmethod
    def of(
        cls, *, errors: Iterable[Diagnostic] = (), warnings: Iterable[str] = (), hints: Iterable[str] = ()
    ) -> "Diagnostics":
        diagnostics = cls(list(errors))
        diagnostics.warn(*warnings)
        diagnostics.hint(*hints)
        return diagnostics

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self.items)

    def add(self, diagnostic: Diagnostic) -> None:
        self.items.append(diagnostic)

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.items.extend(diagnostics)

    def error(self, error: SkillpmError | OSError, package: str | None = None) -> None:
        self.add(failure(error, package))

    def warn(self, *messages: str, package: str | None = None) -> None:
        self.extend(Diagnostic(Severity.WARNING, message, package) for message in messages)

    def hint(self, *messages: str, package: str | None = None) -> None:
        self.extend(Diagnostic(Severity.HINT, message, package) for message in messages)

    @property
    def errors(self) -> list[Diagnostic]:
        return [item for item in self.items if item.severity is Severity.ERROR]

    def messages(self, severity: Severity) -> list[str]:
        """Return the messages of one severity, each once."""
        return list(dict.fromkeys(item.message for item in self.items if item.severity is severity))


@frozen
class Problem:
    """An error as the JSON output and the Python API give it."""

    skill: str | None
    kind: ErrorKind
    message: str
    hint: str
    details: tuple[str, ...]
    exit_code: int


@frozen
class Outcome:
    """What every command returns. A subclass's fields, and the three properties here, are the JSON output."""

    diagnostics: Diagnostics = field(default_factory=Diagnostics, kw_only=True)

    @property
    def problems(self) -> Sequence[Problem]:
        errors = self.diagnostics.errors
        return [
            Problem(item.package, item.code, item.message, item.hint, item.details, item.exit_code) for item in errors
        ]

    @property
    def warnings(self) -> Sequence[str]:
        return self.diagnostics.messages(Severity.WARNING)

    @property
    def hints(self) -> Sequence[str]:
        return self.diagnostics.messages(Severity.HINT)

    def exit_code(self, *, strict: bool = False) -> int:
        return max([int(strict and bool(self.warnings)), *(error.exit_code for error in self.diagnostics.errors)])
