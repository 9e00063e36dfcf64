"""What a shell offers for the name of a skill."""

from collections.abc import Callable, Iterable
from pathlib import Path

from typer import Context

from skillpm.model.names import PERSONAL
from skillpm.project.layers import State, read_state
from skillpm.project.scope import ScopeKind, find_scope
from skillpm.util.errors import SkillpmError


def complete_skill(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, _names)


def complete_enabled(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, lambda state: _names(state) - _disabled(state))


def complete_disabled(context: Context, incomplete: str) -> list[str]:
    return _offer(context, incomplete, _disabled)


def _offer(context: Context, incomplete: str, names_in: Callable[[State], Iterable[str]]) -> list[str]:
    """Return the names that start so, in the scope that the flags typed so far mean."""
    flags = context.params
    kind: ScopeKind = "project"
    if flags.get("user"):
        kind = "user"
    if flags.get("system"):
        kind = "system"
    try:
        state = read_state(find_scope(kind, Path(flags.get("directory") or ".")))
        names = names_in(state.only(PERSONAL) if flags.get("personal") else state)
    except (SkillpmError, OSError):
        return []
    return sorted(name for name in names if name.startswith(incomplete))


def _names(state: State) -> set[str]:
    return {*state.lock.packages, *state.lock.sets}


def _disabled(state: State) -> set[str]:
    disabled = state.manifest.disabled
    return {*disabled, *(name for name, package in state.lock.packages.items() if package.set in disabled)}
