"""What a skill costs in a model's context."""

import math
from collections.abc import Sequence

from skillpm.content.frontmatter import Frontmatter
from skillpm.util.frozen import frozen


@frozen
class Tokens:
    always: int
    """Its name and description, which are in every prompt."""
    on_use: int
    """The body of its SKILL.md."""

    @staticmethod
    def total(costs: "Sequence[Tokens]") -> "Tokens":
        return Tokens(sum(cost.always for cost in costs), sum(cost.on_use for cost in costs))


def estimate_tokens(text: str) -> int:
    """Estimate the tokens of a text at four bytes each, which is how Codex counts."""
    return math.ceil(len(text.encode(errors="replace")) / 4)


def token_cost(name: str, head: Frontmatter) -> Tokens:
    listing = f"{name}: {head.text('description')}"
    return Tokens(always=estimate_tokens(listing), on_use=estimate_tokens(head.body))
