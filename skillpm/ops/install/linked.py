"""`--with-linked`: the siblings that the chosen skills refer to, taken as the printed commands would take them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from skillpm.engine.choose import Choice, choose
from skillpm.engine.flow import examine
from skillpm.engine.notices import planned_copies
from skillpm.engine.plan import make_plan
from skillpm.engine.request import Request
from skillpm.engine.session import ScopeSession
from skillpm.engine.typed import typed_source
from skillpm.errors import count, some
from skillpm.ops.install.entries import EntryOptions
from skillpm.scope.requirement import Requirement

if TYPE_CHECKING:
    from skillpm.engine.siblings import Sibling


class Linked(NamedTuple):
    choice: Choice
    agents: tuple[str, ...] | None
    """As `--only` would give them."""

    def entry(self, name: str, current: Requirement | None) -> Requirement:
        entry = Requirement(name, self.choice.source, self.choice.select)
        return EntryOptions(only=self.agents or ()).applied(entry, current)


Draft = Callable[[Mapping[str, Linked]], Request]
"""The install's request, with these skills besides."""


def linked_skills(session: ScopeSession, draft: Draft, *, take: bool, offer: bool) -> dict[str, Linked]:
    """With `take`, all of them. With `offer`, all or none, as the person at the terminal says."""
    run = session.run
    may_ask = offer and run.ui.interactive and not (run.yes or run.dry_run)
    if not take and not may_ask:
        return {}
    linked = _closure(session, draft)
    if take or not linked:
        return linked
    question = f"This refers to {count(len(linked), 'other skill')} of its source: {some(sorted(linked), 12)}"
    them = "them" if len(linked) > 1 else "it"
    if run.ui.confirm(f"{question}. Install {them} too?"):
        return linked
    return {}


def _closure(session: ScopeSession, draft: Draft) -> dict[str, Linked]:
    # `install` with no source is a sync, which must not load the diagnosis.
    from skillpm.engine.briefing import linked_siblings

    linked: dict[str, Linked] = {}
    while True:
        request = draft(linked)
        plan = make_plan(examine(session, request))
        siblings = linked_siblings(plan, planned_copies(plan))
        new = {sibling.name: sibling for sibling in siblings if sibling.name not in (request.goals or {})}
        if not new:
            return linked
        linked |= {name: _linked(session, sibling) for name, sibling in new.items()}


def _linked(session: ScopeSession, sibling: "Sibling") -> Linked:
    address = sibling.address
    typed = typed_source(session.run, address.source, address.ref)
    [choice], _ = choose(session, [typed], [address.word] if address.word else [])
    return Linked(choice, sibling.agents)
