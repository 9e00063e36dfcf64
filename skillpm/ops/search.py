"""`search`: the skills and plugins in the indexes that match some words."""

from dataclasses import dataclass
from pathlib import Path

from skillpm.engine.lookup import install_command, open_registry
from skillpm.engine.run import Run
from skillpm.engine.state import read_state
from skillpm.outcome import Outcome, problem
from skillpm.resolvers.kinds import editable_path
from skillpm.scope.scope import Scope, with_wider
from skillpm.source import Source
from skillpm.syntax import parse_source


@dataclass(frozen=True)
class Match:
    name: str
    source: str
    path: str
    keywords: str
    description: str
    license: str | None
    seen: str | None
    marketplace: str | None
    """For a plugin, the name of its marketplace."""
    installed: list[str]
    """The scopes that have it."""
    command: str


@dataclass(frozen=True)
class Matches(Outcome):
    skills: list[Match]


def search(run: Run, query: str, limit: int, *, refresh: bool = False) -> Matches:
    registry = open_registry(run, refresh=refresh)
    locked = {scope.kind: _locked_skills(scope) for scope in with_wider(run.scope)}
    matches = []
    for entry in registry.search(query, limit):
        skill = (entry.name, _resolved(run.scope, parse_source(entry.source).source), entry.is_plugin)
        scopes: list[str] = [kind for kind, skills in locked.items() if skill in skills]
        matches.append(Match(**entry._asdict(), installed=scopes, command=install_command(run.scope, entry)))
    return Matches(matches, problems=list(map(problem, registry.unread)), warnings=registry.warnings)


def _locked_skills(scope: Scope) -> set[tuple[str, Source | Path, bool]]:
    """Each under the name that its source gives it, and whether it is a plugin."""
    return {
        (pin.select.skill or name, _resolved(scope, pin.asked_source), pin.plugin is not None)
        for name, pin in read_state(scope).lock.skills.items()
    }


def _resolved(scope: Scope, source: Source) -> Source | Path:
    return editable_path(source, scope.base) or source
