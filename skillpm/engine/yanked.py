"""Telling those who have a version that its publisher has withdrawn it, and why."""

from collections.abc import Collection, Mapping

from skillpm.engine.session import ScopeSession
from skillpm.engine.values import could_not_check
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.scope.pin import Pin


def yanked_pins(session: ScopeSession, pins: Mapping[str, Pin], troubled: Collection[str | None]) -> list[Problem]:
    """A source that cannot be asked is not told of again for a skill that is `troubled` already."""
    problems = []
    for name, pin in pins.items():
        if not pin.revision.can_be_yanked:
            continue
        try:
            session.admit(name, pin.source)
            yank = session.fetcher.resolver(pin.source).yank_of(pin)
        except (SkillpmError, OSError) as error:
            if name not in troubled:
                problems.append(could_not_check(error, name))
            continue
        if yank:
            message = f"{name} {yank.version} was yanked from {pin.source.label}: {yank.reason}"
            hint = _way_out(session, name, pin, can_update=yank.has_replacement)
            problems.append(problem(SkillpmError(message, hint, kind=ErrorKind.GONE), name))
    return problems


def _way_out(session: ScopeSession, name: str, pin: Pin, *, can_update: bool) -> str:
    state = session.state
    scope = state.scope.personal if state.is_personal(name) else state.scope.team
    remove = f"{scope.command('remove', name)} removes it"
    if state.manifest.inherits(pin.set):
        return f"this version comes from the lock behind the set {pin.set}; until that lock is updated, {remove}"
    if can_update:
        return f"{scope.command('update', name)} replaces it"
    within = f" that meets {pin.select.version}" if pin.select.version else ""
    return f"there is no other version of {name}{within}; {remove}"
