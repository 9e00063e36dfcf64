"""How much of its prompt an agent gives to the list of skills, where its vendor says. A new budget is a new row."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from skillpm.agents.collisions import Copy
from skillpm.agents.table import Agent
from skillpm.errors import some
from skillpm.skill.tokens import estimate_tokens


@dataclass(frozen=True)
class _Budget:
    """In characters. A share of the context window is taken of 200,000 tokens, at four characters each."""

    total: int
    basis: str
    """Where `total` comes from, for the warning."""
    per_description: int | None = None
    max_skills: int | None = None
    lists_path: bool = False
    fields: tuple[str, ...] = ("description",)
    variable: str = ""
    """The environment variable that sets another `total`."""
    hidden_by: str = ""
    """The frontmatter field that keeps a skill off the list when it is true."""


@dataclass(frozen=True)
class _Row:
    """A skill in an agent's list."""

    name: str
    description: str
    path: str


_BUDGETS = {
    "claude-code": _Budget(
        total=8000,
        basis="1% of a 200,000-token window",
        per_description=1536,
        fields=("description", "when_to_use"),
        variable="SLASH_COMMAND_TOOL_CHAR_BUDGET",
        hidden_by="disable-model-invocation",
    ),
    "codex": _Budget(total=16_000, basis="2% of a 200,000-token window", per_description=1024, lists_path=True),
    "openclaw": _Budget(total=18_000, basis="its default", max_skills=150),
}
_UNKNOWN = _Budget(total=0, basis="")
_MAX_DIGITS = 9


def listing_tokens(agent: Agent, copies: Sequence[Copy]) -> int:
    return sum(estimate_tokens(f"{row.name}: {row.description}{row.path}") for row in _rows(agent, copies))


def over_budget(agent: Agent, copies: Sequence[Copy]) -> Iterator[str]:
    """A warning for each of the agent's limits that these skills pass."""
    if agent.id not in _BUDGETS:
        return
    budget = _with_variable(_BUDGETS[agent.id])
    rows = _rows(agent, copies)

    if budget.per_description:
        too_long = [row.name for row in rows if len(row.description) > budget.per_description]
        if too_long:
            yield f"{agent.name} cuts the description of {some(too_long)} at {budget.per_description:,} characters"

    size = sum(len(row.name + row.description[: budget.per_description] + row.path) for row in rows)
    if size > budget.total:
        yield (
            f"the skills that {agent.name} lists take {size:,} characters, over its {budget.total:,} "
            f"({budget.basis}), so it would cut descriptions"
        )

    if budget.max_skills and len(rows) > budget.max_skills:
        yield f"{agent.name} lists at most {budget.max_skills} skills, and sees {len(rows):,}"


def _with_variable(budget: _Budget) -> _Budget:
    given = os.environ.get(budget.variable, "")
    if given.isdecimal() and len(given) <= _MAX_DIGITS:
        return replace(budget, total=int(given), basis=budget.variable)
    return budget


def _rows(agent: Agent, copies: Sequence[Copy]) -> list[_Row]:
    budget = _BUDGETS.get(agent.id, _UNKNOWN)
    rows = []
    for copy in copies:
        frontmatter = copy.frontmatter
        if budget.hidden_by and frontmatter.text(budget.hidden_by).lower() == "true":
            continue
        texts = [frontmatter.text(field) for field in budget.fields]
        description = " ".join(text for text in texts if text)
        path = f" {copy.path}" if budget.lists_path else ""
        rows.append(_Row(copy.name_for(agent), description, path))
    return rows
