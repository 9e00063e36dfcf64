"""`show`: one skill, installed or not, a level at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from skillpm.agents.collisions import Survey
from skillpm.engine.report import Origin, origin
from skillpm.engine.run import Run
from skillpm.engine.state import agents_in_play, open_fetcher, read_state, target_folders
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.choose import choose, open_typed, typed_source
from skillpm.ops.supply import Supply
from skillpm.outcome import Outcome
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.lock import Pin
from skillpm.scope.scope import with_wider
from skillpm.skill.loaded import LoadedSkill, Section
from skillpm.skill.names import install_name
from skillpm.skill.tokens import Tokens
from skillpm.source import NAME, narrow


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
    with open_fetcher(run, own=True) as fetcher:
        if NAME.fullmatch(text) and not (words or ref) and (found := _installed(run, fetcher, text)):
            yield found
            return
        source = typed_source(run, text, ref, names=True)
        choices, _ = choose(run, fetcher, [source], words)
        if len(choices) != 1:
            names = some([one.skill.name for one in choices])
            raise SkillpmError(
                f"show reads one skill, and {names} were chosen", "name one with -s", kind=ErrorKind.CHOICE
            )
        snapshot, skill = open_typed(run, fetcher, source), choices[0].skill
        content = snapshot.content(skill.path)
        yield (
            LoadedSkill(skill.name, content),
            Pin(narrow(snapshot.source, path=skill.path), content.hash, snapshot.commit),
        )


def describe(skill: LoadedSkill, pin: Pin | None) -> Shown:
    content = skill.content
    files = [BundledFile(path, content.files[path].size, content.files[path].executable) for path in skill.files]
    folder = None if skill.origin is content else str(skill.origin)
    return Shown(
        skill.name,
        skill.description,
        skill.fields,
        origin(pin),
        folder,
        content.hash,
        skill.can,
        skill.tokens,
        skill.outline,
        files,
        warnings=[f"{skill.name} differs from its pin here"] if pin and pin.result != content.hash else [],
    )


def _installed(run: Run, fetcher: Fetcher, text: str) -> tuple[LoadedSkill, Pin | None] | None:
    scope, name = run.scope, install_name(text)
    survey = Survey(scope.own_project)
    for one in with_wider(scope):
        state = read_state(one)
        pin = state.lock.skills.get(name)
        copies = [copy for folder in target_folders(one, state.manifest) for copy in survey.scan(folder, one.kind)]
        copies += [copy for agent in agents_in_play(one, state.manifest) for copy in survey.seen_by(agent) if not pin]
        for copy in copies:
            if copy.scope == one.kind and install_name(copy.path.name) == name:
                return LoadedSkill(copy.path.name, copy.path), pin
        if pin and one is scope:
            return LoadedSkill(name, Supply(run, state, fetcher).installed(name, pin)), pin
    return None
