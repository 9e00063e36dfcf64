"""`search`, and looking up a bare name."""

import shlex
from dataclasses import dataclass, replace

from skillpm.engine.run import Run
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.registry import Known, Registry
from skillpm.outcome import Outcome, problem
from skillpm.scope.scope import with_wider
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.names import install_name
from skillpm.source import Source, parse_source


@dataclass(frozen=True)
class Match:
    name: str
    source: str
    path: str
    keywords: str
    description: str
    license: str | None
    seen: str | None
    installed: list[str]
    """The scopes that have it."""
    command: str


@dataclass(frozen=True)
class Matches(Outcome):
    skills: list[Match]


def search(run: Run, query: str, limit: int, *, refresh: bool = False) -> Matches:
    registry = Registry(run, refresh=refresh)
    locks = {
        state.scope.kind: {(pin.source.skill or name, pin.source.location) for name, pin in state.lock.skills.items()}
        for state in map(read_state, with_wider(run.scope))
    }
    matches = []
    for one in registry.search(query, limit):
        installed: list[str] = [kind for kind in locks if (one.name, parse_source(one.source).location) in locks[kind]]
        matches.append(Match(**one._asdict(), installed=installed, command=_command(run, one)))
    return Matches(matches, problems=list(map(problem, registry.unread)), warnings=registry.warnings)


def look_up(run: Run, word: str) -> Source:
    """The source that a bare name stands for. It is never guessed."""
    if (run.scope.cwd / word / SKILL_FILE).is_file():
        hint = f"write ./{word} for the folder; `skillpm search {word}` shows the others"
        raise SkillpmError(f"{word} could mean the folder here or a skill in an index", hint, kind=ErrorKind.CHOICE)
    registry, name = Registry(run), install_name(word)
    if registry.unread:
        raise registry.unread[0]  # that index may have the name too
    for warning in registry.warnings:
        run.ui.tell(warning)
    found = registry.named(name)
    if not found:
        near = list(dict.fromkeys(one.name for one in registry.search(word, 3)))
        message = f"no index has a skill called {word}" + (f"; did you mean {some(near)}?" if near else "")
        raise SkillpmError(
            message, "`skillpm search WORDS` finds skills; a folder is written ./NAME", kind=ErrorKind.NOT_FOUND
        )
    if len(found) > 1:
        options = {one.source: one.description or one.keywords for one in found}
        picked = run.ui.pick_one(f"Which {name}?", options) if run.ui.interactive else None
        if picked is None:
            details = [_command(run, one) for one in found]
            message = f"{len(found)} sources offer a skill called {name}"
            raise SkillpmError(message, "name the source, as those lines do", kind=ErrorKind.CHOICE, details=details)
        found = [one for one in found if one.source == picked]
    run.ui.tell(f"{name} is in {found[0].source}")
    return replace(parse_source(found[0].source), skill=name, last_seen=found[0].path)


def _command(run: Run, one: Known) -> str:
    return f"skillpm install{run.scope.flag} {shlex.join([one.source, '-s', one.name])}"
