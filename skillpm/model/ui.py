"""How a command asks its user, and tells them what cannot wait."""

from collections.abc import Callable, Mapping, Sequence

from skillpm.model.report import Report
from skillpm.util.progress import Progress


class UI(Progress):
    """Questions and notices. The default never prompts."""

    def confirm(self, question: str) -> bool:
        return False

    def confirm_change(self, question: str, details: Sequence[str], diff: Callable[[], str]) -> bool:
        """Ask about one skill's change, after showing its details. The user may read its whole text first."""
        return False

    def pick(self, question: str, choices: Mapping[str, str]) -> Sequence[str]:
        """Ask the user to pick some of `choices`, each of which has a description."""
        return ()

    def pick_one(self, question: str, choices: Mapping[str, str]) -> str | None:
        return None

    def ask_text(self, question: str) -> str:
        return ""

    def review(self, report: Report, diff: Callable[[], str]) -> bool:
        """Ask whether to go ahead with an update."""
        return True

    def tell(self, message: str) -> None:
        """Show news that cannot wait for the result."""
