"""Each yes that the user gave to something that runs, remembered by its content and outside the project."""

from collections.abc import Iterable

from skillpm.project import trust_store
from skillpm.project.receipts import RECEIPTS
from skillpm.project.scope import Scope, main_checkout

_TOPIC = "runs"


def approvals(scope: Scope) -> list[frozenset[str]]:
    return [frozenset(row.split()) for row in trust_store.agreed(main_checkout(scope.root), _TOPIC)]


def approve(scope: Scope, given: Iterable[frozenset[str]]) -> None:
    rows = [" ".join(sorted(approval)) for approval in given if approval]
    if rows:
        trust_store.agree(main_checkout(scope.root), _TOPIC, rows)


def was_synced(scope: Scope) -> bool:
    """Return whether the user's state or a receipt records a run here. Worktrees share their repository's record."""
    return bool(trust_store.agreed(main_checkout(scope.root), "seen")) or scope.own(RECEIPTS).exists()
