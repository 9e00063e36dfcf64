"""What every operation is given: the scope, the common flags, and whoever can be asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skillpm.ops.outcome import Report
from skillpm.resolvers.progress import Progress
from skillpm.scope.scope import Scope


class Person(Progress):
    """Whoever runs skillpm. This one is not there to ask; the command line has one who is."""

    def confirm(self, question: str) -> bool:
        return False

    def pick(self, question: str, choices: Mapping[str, str]) -> Sequence[str]:
        """Some of `choices`, each of which has a description."""
        return ()

    def review(self, report: Report, diff: Callable[[], str]) -> bool:
        """Whether to go ahead with an update."""
        return True

    def tell(self, message: str) -> None:
        """News that cannot wait for the result."""


@dataclass(frozen=True)
class Run:
    scope: Scope
    person: Person = field(default_factory=Person)
    yes: bool = False
    force: bool = False
    dry_run: bool = False
    offline: bool = False
    strict: bool = False
