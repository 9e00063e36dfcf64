"""`install --list`: the skills that a source has."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillpm.engine.choose import open_typed, typed_source
from skillpm.engine.run import Run
from skillpm.engine.session import open_session
from skillpm.outcome import Outcome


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
    offers = []
    warnings = []
    with open_session(run) as session:
        for text in texts:
            snapshot = open_typed(session, typed_source(run, text, ref, version, names=True), words)
            finder = snapshot.finder
            finder.require_any()
            for skill in finder.offered():
                offers.append(Offer(skill.name, snapshot.source.label, skill.path, finder.description(skill)))
            warnings += finder.warnings
    return Offers(offers, warnings=warnings)
