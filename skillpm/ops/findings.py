"""What `validate` and `audit` return."""

from dataclasses import dataclass

from skillpm.outcome import Outcome
from skillpm.skill.rules import Finding


@dataclass(frozen=True)
class Findings(Outcome):
    findings: list[Finding]

    def exit_code(self, *, strict: bool = False) -> int:
        failed = any(strict or one.level == "error" for one in self.findings)
        return max(int(failed), super().exit_code(strict=strict))
