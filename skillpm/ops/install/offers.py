"""`install --list`: the skills that a source has, or that the project's libraries have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillpm.engine.choose import open_typed, typed_source
from skillpm.engine.run import Run
from skillpm.engine.session import Session, open_session
from skillpm.errors import ErrorKind, SkillpmError, count, from_os
from skillpm.outcome import Outcome
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.kinds import installed_sources
from skillpm.source import Selection
from skillpm.syntax import bare_library_kind


@dataclass(frozen=True)
class Offer:
    name: str
    source: str
    path: str
    description: str


@dataclass(frozen=True)
class Offers(Outcome):
    skills: list[Offer]


def list_offers(run: Run, texts: Sequence[str], words: Sequence[str], ref: str | None, version: str | None) -> Offers:
    """`words` say whose tags a range is met by."""
    found = []
    with open_session(run) as session:
        for text in texts:
            kind = bare_library_kind(text)
            if kind:
                found += _of_libraries(session, kind)
            else:
                found.append(_of_source(open_typed(session, typed_source(run, text, ref, version, names=True), words)))
    return Offers(
        [offer for offers in found for offer in offers.skills],
        warnings=[warning for offers in found for warning in offers.warnings],
        hints=[hint for offers in found for hint in offers.hints],
    )


def names_no_library(texts: Sequence[str]) -> bool:
    """Whether each is a bare `python:` or `npm:`, which can only be listed."""
    return all(map(bare_library_kind, texts))


def _of_source(snapshot: Snapshot) -> Offers:
    finder, label = snapshot.finder, snapshot.source.label
    offers = [Offer(skill.name, label, skill.path, finder.description(skill)) for skill in finder.offered()]
    return Offers(offers, warnings=finder.warnings)


def _of_libraries(session: Session, kind: str) -> list[Offers]:
    """One library that is damaged or not allowed does not hide the others."""
    scope = session.scope
    if scope.kind != "project":
        message = f"{kind}: means the libraries of a project"
        raise SkillpmError(message, "run this in the project, without -g or --system", kind=ErrorKind.INVALID)
    found = []
    for source in installed_sources(kind, scope.base):
        try:
            snapshot = session.fetcher.open(source, Selection())
            if snapshot.finder.named:
                found.append(_with_command(session, _of_source(snapshot)))
            else:
                found.append(Offers([], warnings=snapshot.finder.warnings))
        except SkillpmError as error:
            found.append(Offers([], warnings=[f"skipped: {error.message}"]))
        except OSError as error:
            found.append(Offers([], warnings=[f"skipped: {from_os(error).message}"]))
    return found


def _with_command(session: Session, offers: Offers) -> Offers:
    first = offers.skills[0]
    names = {offer.name for offer in offers.skills}
    if len(names) == 1:
        hint = f"{session.scope.command('install', first.source)} installs {first.name}"
    else:
        hint = f"{session.scope.command('install', first.source, '--all')} installs its {count(len(names), 'skill')}"
    return replace(offers, hints=[hint])
