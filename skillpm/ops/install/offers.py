"""`install --list`: the skills and plugins that a source has, or that the project's libraries have."""

from collections.abc import Iterator, Sequence
from dataclasses import field

from skillpm.model.source import Selection, Spec
from skillpm.model.syntax import bare_library_kind
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import open_argument, parse_argument
from skillpm.ops.select.skills import fetch_descriptions, plugins_of
from skillpm.ops.session import Session, open_session
from skillpm.sources.base import Snapshot
from skillpm.sources.commands import marketplace_words
from skillpm.sources.kinds import installed_sources
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError, count
from skillpm.util.frozen import frozen


@frozen
class Offer:
    name: str
    source: str
    path: str
    description: str
    plugins: list[str]
    """Those that it is a skill of."""


@frozen
class PluginOffer:
    name: str
    source: str
    description: str
    elsewhere: str | None
    """The source that has its files, where that is not the marketplace."""
    refusal: str | None
    """Why it cannot be installed."""


@frozen
class Offers(Outcome):
    skills: list[Offer]
    plugins: list[PluginOffer] = field(default_factory=list)


def list_offers(run: Run, texts: Sequence[str], words: Sequence[str], ref: str | None, version: str | None) -> Offers:
    """List what each source has. `words` say whose tags a range is met by."""
    found = []
    with open_session(run) as session:
        for text in texts:
            kind = bare_library_kind(text)
            if kind:
                found += _of_libraries(session, kind)
            else:
                snapshot = open_argument(session, parse_argument(run, text, ref, version, names_for="install"), words)
                found.append(_with_plugin_command(session, snapshot, _of_source(snapshot)))
    return Offers(
        [offer for offers in found for offer in offers.skills],
        [plugin for offers in found for plugin in offers.plugins],
        diagnostics=Diagnostics([diagnostic for offers in found for diagnostic in offers.diagnostics]),
    )


def names_no_library(texts: Sequence[str]) -> bool:
    """Return whether each is a bare `python:` or `npm:`, which can only be listed."""
    return all(map(bare_library_kind, texts))


def _of_source(snapshot: Snapshot) -> Offers:
    finder, label = snapshot.finder, snapshot.source.label
    fetch_descriptions(snapshot)
    plugins = list(_plugins(snapshot))
    has_only_plugins = plugins and not finder.named
    offers = []
    skills = [] if has_only_plugins else finder.offered()
    for skill in skills:
        offers.append(Offer(skill.name, label, skill.path, finder.description(skill), plugins_of(snapshot, skill)))
    faults = snapshot.marketplace.faults if snapshot.membership else []
    return Offers(
        offers,
        plugins,
        diagnostics=Diagnostics.of(warnings=[*finder.warnings, *(f"skipped: {fault.message}" for fault in faults)]),
    )


def _plugins(snapshot: Snapshot) -> Iterator[PluginOffer]:
    entries = snapshot.marketplace.offered if snapshot.membership else {}
    for name, entry in sorted(entries.items()):
        other = entry.location.source if entry.location else None
        elsewhere = other.label if other else None
        yield PluginOffer(name, snapshot.source.label, entry.description, elsewhere, entry.refusal or None)


def _with_plugin_command(session: Session, snapshot: Snapshot, offers: Offers) -> Offers:
    names = [plugin.name for plugin in offers.plugins if not plugin.refusal]
    if not names:
        return offers

    words = marketplace_words(session.scope, Spec(snapshot.source, snapshot.select))
    command = session.scope.command("install", *words, "--plugin", names[0])
    offers.diagnostics.hint(f"{command} installs a plugin, with any hooks, commands and servers that it has")
    return offers


def _of_libraries(session: Session, kind: str) -> list[Offers]:
    """List the skills of the project's libraries. One that is damaged or not allowed does not hide the others."""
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
                found.append(Offers([], diagnostics=Diagnostics.of(warnings=snapshot.finder.warnings)))
        except (SkillpmError, OSError) as error:
            warning = f"skipped: {failure(error).message}"
            found.append(Offers([], diagnostics=Diagnostics.of(warnings=[warning])))
    return found


def _with_command(session: Session, offers: Offers) -> Offers:
    first = offers.skills[0]
    names = {offer.name for offer in offers.skills}
    if len(names) == 1:
        hint = f"{session.scope.command('install', first.source)} installs {first.name}"
    else:
        hint = f"{session.scope.command('install', first.source, '--all')} installs its {count(len(names), 'skill')}"
    offers.diagnostics.hint(hint)
    return offers
