"""`show`: one skill, installed or not, a level at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from skillpm.agents.survey import Survey
from skillpm.engine.choose import choose, typed_source
from skillpm.engine.report import Origin, origin
from skillpm.engine.run import Run
from skillpm.engine.session import Session, in_scope, open_session
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.scope.pin import Pin
from skillpm.scope.scope import with_wider
from skillpm.skill.loaded import LoadedSkill, Section
from skillpm.skill.names import install_name
from skillpm.skill.tokens import Tokens
from skillpm.syntax import NAME


@dataclass(frozen=True)
class BundledFile:
    path: str
    bytes: int
    executable: bool


@dataclass(frozen=True)
class Shown(Outcome):
    name: str
    description: str
    fields: Mapping[str, Any]
    origin: Origin | None
    folder: str | None
    hash: str
    """Of the files as they are."""
    can: tuple[str, ...]
    tokens: Tokens
    outline: list[Section]
    files: list[BundledFile]


@dataclass(frozen=True)
class Part(Outcome):
    name: str
    text: str | None
    base64: str | None = None
    """For a file that is not UTF-8."""


@contextmanager
def open_skill(run: Run, text: str, words: Sequence[str], ref: str | None) -> Iterator[tuple[LoadedSkill, Pin | None]]:
    """A bare name is an installed skill if there is one, and else is looked up."""
    with open_session(run, reading=True) as session:
        is_bare_name = NAME.fullmatch(text) and not words and not ref
        installed = _installed(session, install_name(text)) if is_bare_name else None
        yield installed or _in_source(session, text, words, ref)


def describe(skill: LoadedSkill, pin: Pin | None) -> Shown:
    content = skill.content
    files = [BundledFile(path, content.files[path].size, content.files[path].executable) for path in skill.files]
    folder = None if skill.origin is content else str(skill.origin)
    differs = pin is not None and pin.result != content.hash
    return Shown(
        name=skill.name,
        description=skill.description,
        fields=skill.fields,
        origin=origin(pin),
        folder=folder,
        hash=content.hash,
        can=skill.can,
        tokens=skill.tokens,
        outline=skill.outline,
        files=files,
        warnings=[f"{skill.name} differs from its pin here"] if differs else [],
    )


def _in_source(session: Session, text: str, words: Sequence[str], ref: str | None) -> tuple[LoadedSkill, Pin]:
    choices, _ = choose(session, [typed_source(session.run, text, ref, names=True)], words, with_internal=True)
    if len(choices) != 1:
        message = f"show reads one skill, and {some([choice.skill.name for choice in choices])} were chosen"
        raise SkillpmError(message, "name one with -s", kind=ErrorKind.CHOICE)
    skill, snapshot = choices[0].skill, choices[0].snapshot
    content = snapshot.content(skill.path)
    pin = Pin(snapshot.source, snapshot.select._replace(path=skill.path), snapshot.revision, content.hash)
    return LoadedSkill(skill.name, content), pin


def _installed(session: Session, name: str) -> tuple[LoadedSkill, Pin | None] | None:
    """The nearest scope's copy or, for a skill that is locked here but has none, what would be installed."""
    survey = Survey(session.scope.own_project)
    for scope in with_wider(session.scope):
        state = read_state(scope)
        pin = state.lock.skills.get(name)
        copies = [copy for folder in state.placement.folders() for copy in survey.scan(folder, scope.kind)]
        if pin is None:
            copies += [copy for agent in state.placement.agents_in_play() for copy in survey.seen_by(agent)]
        for copy in copies:
            if copy.scope == scope.kind and install_name(copy.path.name) == name:
                return LoadedSkill(copy.path.name, copy.path), state.placement.wanted(state.pins_of(name)).get(
                    copy.path, pin
                )
        if pin and scope is session.scope:
            return LoadedSkill(name, in_scope(session, state).store.installed(name, pin)), pin
    return None
