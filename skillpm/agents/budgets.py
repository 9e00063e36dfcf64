"""How much of its prompt an agent gives to the list of skills, where its vendor says. A new budget is a new row."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpm.agents.collisions import Copy
from skillpm.agents.table import Agent
from skillpm.errors import some
from skillpm.skill.tokens import estimate_tokens


class _Budget(NamedTuple):
    """In characters. A share of the context window is taken of 200,000 tokens, at four characters each."""

    whole: int
    basis: str
    each: int | None = None
    skills: int | None = None
    with_path: bool = False
    fields: tuple[str, ...] = ("description",)
    variable: str = ""


_BUDGETS = {
    "claude-code": _Budget(
        8000,
        "1% of a 200,000-token window",
        1536,
        fields=("description", "when_to_use"),
        variable="SLASH_COMMAND_TOOL_CHAR_BUDGET",
    ),
    "codex": _Budget(16_000, "2% of a 200,000-token window", 1024, with_path=True),
    "openclaw": _Budget(18_000, "its default", skills=150),
}


def listing_tokens(agent: Agent, copies: Sequence[Copy]) -> int:
    return sum(estimate_tokens(f"{name}: {text}{path}") for name, text, path in _listing(agent, copies))


def over_budget(agent: Agent, copies: Sequence[Copy]) -> Iterator[str]:
    if (budget := _BUDGETS.get(agent.id)) is None:
        return
    rows = list(_listing(agent, copies))
    if long := [name for name, text, _ in rows if budget.each and len(text) > budget.each]:
        yield f"{agent.name} cuts the description of {some(long)} at {budget.each:,} characters"
    if (given := os.environ.get(budget.variable, "")).isdecimal() and len(given) < 10:
        budget = budget._replace(whole=int(given), basis=budget.variable)
    if (size := sum(len(name + text[: budget.each] + path) for name, text, path in rows)) > budget.whole:
        yield (
            f"the skills that {agent.name} lists take {size:,} characters, over its {budget.whole:,} "
            f"({budget.basis}), so it would cut descriptions"
        )
    if budget.skills and len(rows) > budget.skills:
        yield f"{agent.name} lists at most {budget.skills} skills, and sees {len(rows):,}"


def _listing(agent: Agent, copies: Sequence[Copy]) -> Iterator[tuple[str, str, str]]:
    budget = _BUDGETS.get(agent.id, _Budget(0, ""))
    for copy in copies:
        head = copy.frontmatter
        if not (agent.id == "claude-code" and head.text("disable-model-invocation").lower() == "true"):
            text = " ".join(filter(None, map(head.text, budget.fields)))
            yield copy.name_for(agent), text, f" {copy.path}" if budget.with_path else ""
