"""What every command returns. These fields are the JSON output, so they are a contract."""

from dataclasses import dataclass, field

from skillpm.errors import ErrorKind, SkillpmError, from_os


@dataclass(frozen=True)
class Problem:
    skill: str | None
    kind: ErrorKind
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


def problem(error: SkillpmError | OSError, skill: str | None = None) -> Problem:
    if isinstance(error, OSError):
        error = from_os(error)
    return Problem(skill, error.kind, error.message, error.hint, error.details, error.exit_code)
