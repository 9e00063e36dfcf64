"""What a shell offers for the name of a skill."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

from skillpm.errors import SkillpmError
from skillpm.scope.scope import ScopeKind, find_scope
from skillpm.skill.names import skill_name

if TYPE_CHECKING:
    from skillpm.engine.state import State


def complete_skill(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, _names)


def complete_enabled(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, lambda state: _names(state) - _disabled(state))


def complete_disabled(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, _disabled)


def _offer(context: Context, incomplete: str, names_in: "Callable[[State], Iterable[str]]") -> list[str]:
    """From the scope that the flags typed so far mean."""
    # This loads the resolvers, which some commands never need.
    from skillpm.engine.state import read_state

    flags = context.params
    kind: ScopeKind = "project"
    if flags.get("user"):
        kind = "user"
    if flags.get("system"):
        kind = "system"
    try:
        state = read_state(find_scope(kind, Path(flags.get("directory") or ".")))
        names = names_in(state.personal if flags.get("personal") else state)
    except (SkillpmError, OSError):
        return []
    return sorted(name for name in names if name.startswith(incomplete))


def _names(state: "State") -> set[str]:
    return {*map(skill_name, state.lock.skills), *state.lock.sets}


def _disabled(state: "State") -> set[str]:
    return {*state.manifest.disabled, *map(skill_name, state.placement.disabled(state.lock.skills))}
