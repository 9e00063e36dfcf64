"""Each yes that the user gave to something that runs, remembered by its content and outside the project."""

from collections.abc import Iterable

from skillpm.scope import consent
from skillpm.scope.receipts import RECEIPTS
from skillpm.scope.scope import Scope, main_checkout

_TOPIC = "runs"


def approvals(scope: Scope) -> list[frozenset[str]]:
    return [frozenset(row.split()) for row in consent.agreed(main_checkout(scope.root), _TOPIC)]


def approve(scope: Scope, given: Iterable[frozenset[str]]) -> None:
    rows = [" ".join(sorted(approval)) for approval in given if approval]
    if rows:
        consent.agree(main_checkout(scope.root), _TOPIC, rows)


def was_synced(scope: Scope) -> bool:
    """Return whether the user's state or a receipt records a run here. Worktrees share their repository's record."""
    return bool(consent.agreed(main_checkout(scope.root), "seen")) or scope.own(RECEIPTS).exists()
