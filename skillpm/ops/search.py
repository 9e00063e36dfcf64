"""`search`: the skills and plugins that match some words, in the indexes and, if asked, in a public directory."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from skillpm.index.indexes import IndexEntry
from skillpm.model.kinds import PLUGIN
from skillpm.model.source import Source
from skillpm.model.syntax import parse_source
from skillpm.ops.run import Run
from skillpm.ops.select.lookup import install_command, open_registry
from skillpm.project.layers import read_state
from skillpm.project.scope import Scope, with_wider
from skillpm.sources.kinds import own_work_path
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import SkillpmError, count
from skillpm.util.frozen import frozen

DIRECTORY = "skills.sh"
_Identity = tuple[str, Source | Path, bool]
"""The name that its source gives it, that source, and whether it is a plugin."""


@frozen
class Match:
    name: str
    source: str
    path: str
    keywords: str
    description: str
    """Its author's, or else the index's summary."""
    summary: str
    license: str | None
    seen: str | None
    marketplace: str | None
    """For a plugin, the name of its marketplace."""
    installed: list[str]
    """The scopes that have it."""
    command: str
    directory: str | None = None
    """The public directory that gave it, if no index did."""
    installs: int | None = None
    """As that directory counts them."""


@frozen
class Matches(Outcome):
    skills: list[Match]
    corrections: dict[str, str]
    """What each unknown word was taken for."""
    asked: str | None = None
    """The public directory that was to be asked."""


def search(run: Run, query: str, limit: int, *, refresh: bool = False, online: bool = False) -> Matches:
    registry = open_registry(run, refresh=refresh)
    locked: dict[str, set[_Identity]] = {scope.kind: _locked_skills(scope) for scope in with_wider(run.scope)}
    entries, ranking = registry.search(query, limit)
    matches = [_match(run.scope, entry, locked) for entry in entries]
    diagnostics = Diagnostics.of(errors=map(failure, registry.unread), warnings=registry.warnings)
    if online:
        shown = {_identity(run.scope, entry) for entry in entries}
        for entry, installs in _ask_directory(run, query, limit, diagnostics).items():
            if _identity(run.scope, entry) not in shown:
                known = next((row for row in registry.named(entry.name) if _is_same_skill(row, entry)), entry)
                matches.append(replace(_match(run.scope, known, locked), directory=DIRECTORY, installs=installs))
    elif matches and not ranking.has_all_words:
        diagnostics.hint(f"no skill has all of your words; --online asks {DIRECTORY} too")
    return Matches(matches, ranking.corrections, DIRECTORY if online else None, diagnostics=diagnostics)


def _ask_directory(run: Run, query: str, limit: int, diagnostics: Diagnostics) -> dict[IndexEntry, int | None]:
    """Return the directory's results, each with its number of installs. A failure is only a warning."""
    from skillpm.index import directory
    from skillpm.sources.http import Web

    try:
        run.policies.check_source(directory.SOURCE)
        run.ui.tell(f"sending your words to {DIRECTORY}")
        with closing(Web(run.ui, offline=False)) as web:
            reply = directory.ask(web, query, limit)
    except SkillpmError as error:
        diagnostics.warn(f"{DIRECTORY} gave no results, so these results come only from the indexes: {error.message}")
        return {}
    if reply.unusable:
        diagnostics.warn(f"left out {count(reply.unusable, 'result')} of {DIRECTORY} with no usable name or source")
    return {IndexEntry(row.name, row.source, ""): row.installs for row in reply.listings[:limit]}


def _match(scope: Scope, entry: IndexEntry, locked: dict[str, set[_Identity]]) -> Match:
    identity = _identity(scope, entry)
    return Match(
        name=entry.name,
        source=entry.source,
        path=entry.path,
        keywords=entry.keywords,
        description=entry.description or entry.summary,
        summary=entry.about,
        license=entry.license,
        seen=entry.seen,
        marketplace=entry.marketplace,
        installed=[kind for kind, skills in locked.items() if identity in skills],
        command=install_command(scope, entry),
    )


def _is_same_skill(indexed: IndexEntry, listed: IndexEntry) -> bool:
    return not indexed.is_plugin and indexed.source.lower() == listed.source.lower()


def _identity(scope: Scope, entry: IndexEntry) -> _Identity:
    return entry.name, _resolved(scope, parse_source(entry.source).source), entry.is_plugin


def _locked_skills(scope: Scope) -> set[_Identity]:
    return {
        (package.pin.select.skill or name, _resolved(scope, package.asked_source), package.kind == PLUGIN)
        for name, package in read_state(scope).lock.packages.items()
    }


def _resolved(scope: Scope, source: Source) -> Source | Path:
    location = own_work_path(source, scope.base)
    if location:
        return location
    # GitHub takes a repository's name in any case, and directories write it in their own.
    return replace(source, location=source.location.lower()) if source.github else source
