"""Asking each source whether a lock tells the truth about it. Neither the cache of skills nor a copy is believed."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.engine.session import ScopeSession
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.resolvers.fetcher import for_each_source
from skillpm.resolvers.kinds import is_fixed
from skillpm.scope.pin import Pin, SetPin
from skillpm.skill.content import HAS_MODES
from skillpm.skill.endings import restore_endings
from skillpm.skill.names import skill_name

_Entry = tuple[str, Pin | SetPin]


def ask_sources(session: ScopeSession, pins: Mapping[str, Pin], sets: Mapping[str, SetPin]) -> list[Problem]:
    """A problem for each pin that its source does not bear out, or that could not be checked."""
    problems: list[Problem] = []
    for entry in session.state.manifest.entries:
        session.fetcher.introduce(entry.source)
    entries: list[_Entry] = [*pins.items(), *((name, pin) for name, pin in sets.items() if pin.revision.id)]
    admitted = []
    for name, pin in entries:
        try:
            session.trust.admit(name, pin.source, is_locked=True)
            session.fetcher.resolver(pin.source)
            admitted.append((pin.source, (name, pin)))
        except SkillpmError as error:
            problems.append(_unchecked(name, error))

    def ask(of_source: list[_Entry]) -> None:
        resolver = session.fetcher.resolver(of_source[0][1].source)
        resolver.prefetch([pin for _, pin in of_source if isinstance(pin, Pin)])
        for name, pin in of_source:
            try:
                fault = _fault(session, name, pin)
            except (SkillpmError, OSError) as error:
                problems.append(_unchecked(name, error))
                continue
            if fault:
                problems.append(problem(fault, skill_name(name)))

    for_each_source(admitted, ask)
    return sorted(problems, key=lambda found: (found.skill or "", found.message))


def _fault(session: ScopeSession, name: str, pin: Pin | SetPin) -> SkillpmError | None:
    """Raises where the source gave no answer."""
    resolver = session.fetcher.resolver(pin.source)
    label = pin.source.label
    if not resolver.owns(pin.revision, pin.select.ref):
        return SkillpmError(
            f"{name} is pinned to {pin.revision.id}, which no branch or tag of {label} has in its history",
            f"it may be a fork's commit, or the history was rewritten; {_how_to_pin_anew(session, name, pin)}",
            kind=ErrorKind.MISMATCH,
        )
    if isinstance(pin, SetPin):
        return None
    content = resolver.restore_afresh(pin)
    content = restore_endings(content, pin.hash) or content
    if content.hash != pin.hash:
        details = [f"expected {pin.hash}", f"actual   {content.hash}"]
    elif content.executable != pin.source_modes and (HAS_MODES or not resolver.followed):
        details = [f"expected executable: {list(pin.source_modes)}", f"actual   executable: {list(content.executable)}"]
    else:
        session.fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
        return None
    place = f"{label} at {pin.revision.id[:14]}" if pin.revision.id else label
    return SkillpmError(
        f"the lock pins other files for {name} than {place} has",
        f"the lock was edited, or the source has changed; {_how_to_pin_anew(session, name, pin, moves=False)}",
        kind=ErrorKind.MISMATCH,
        details=details,
    )


def _how_to_pin_anew(session: ScopeSession, name: str, pin: Pin | SetPin, *, moves: bool = True) -> str:
    entry = pin.set if isinstance(pin, Pin) and pin.set else skill_name(name)
    update = f"{session.scope.command('update', entry)} pins what the source has now"
    if moves and isinstance(pin, Pin) and is_fixed(pin):
        return f"with the ref taken out of the manifest's entry, {update}"
    return update


def _unchecked(name: str, error: SkillpmError | OSError) -> Problem:
    found = problem(error, skill_name(name))
    return replace(found, message=f"could not check {name} upstream: {found.message}")
