"""Why an agent cannot use a skill that is in one of its folders."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Obstacle:
    rule: Literal["refused", "switched-off", "unreadable"]
    reason: str
    """A clause, in which `it` is the skill."""
    mend: str
    """How to fix it."""
