"""From the plugins that a person named to their entries for the manifest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpm.model.kinds import PLUGIN
from skillpm.model.names import install_name
from skillpm.model.source import Spec
from skillpm.ops.select.arguments import EVERY, SourceArgument, open_argument
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State
from skillpm.resolver.marketplaces import Listed, find_plugin
from skillpm.util.errors import ErrorKind, SkillpmError, some


class Pick(NamedTuple):
    marketplace: SourceArgument
    word: str
    """A plugin's name, or `*` for all."""


class PluginChoices(NamedTuple):
    """What is not given stays as the entry has it."""

    exclude: Sequence[str] = ()
    """Patterns, each for every plugin or, written PLUGIN:PATTERN, for one."""
    skills_only: bool | None = None
    alias: str | None = None


class FoundPlugin(NamedTuple):
    spec: Spec
    listed: Listed
    name: str
    """The marketplace's for it, or the earlier one that the manifest has it under."""


def find_plugins(session: ScopeSession, picks: Sequence[Pick], choices: PluginChoices) -> dict[str, FoundPlugin]:
    """Return the plugins that were picked, by the names that they are to have."""
    found = _by_name([each for pick in picks for each in _find(session, pick)], choices.alias)
    _require_named(choices.exclude, found)
    return found


def _find(session: ScopeSession, pick: Pick) -> Iterator[FoundPlugin]:
    typed = pick.marketplace
    snapshot = open_argument(session, replace(typed, select=typed.select._replace(version=None, skill=None)))
    marketplace = snapshot.marketplace
    path = None if marketplace.root == "." else marketplace.root
    spec = Spec(snapshot.source, snapshot.select._replace(path=path, version=typed.select.version))
    words = [pick.word]
    if pick.word == EVERY and marketplace.offered:
        words = [name for name, entry in marketplace.offered.items() if entry.location]
        refused = [entry for entry in marketplace.offered.values() if entry.location is None]
        session.diagnostics.warn(*(f"skipped: {entry.name} {entry.refusal}" for entry in refused))
    for word in words:
        listed = find_plugin(session.fetcher, spec.source, spec.select, word)
        if listed.entry.name != install_name(word):
            session.diagnostics.hint(f"{word} is now called {listed.entry.name}")
        name = _name_in_manifest(session.state, spec, listed)
        if name != listed.entry.name:
            session.diagnostics.hint(f"{listed.entry.name} is here under its earlier name, {name}")
        yield FoundPlugin(spec, listed, name)


def _name_in_manifest(state: State, spec: Spec, listed: Listed) -> str:
    entries = [
        entry for entry in state.manifest.packages.values() if entry.kind == PLUGIN and entry.source == spec.source
    ]
    names = [entry.name for entry in entries if entry.name == entry.upstream_name]
    earlier = [name for name in names if listed.marketplace.marketplace.leads_to(name, listed.entry)]
    if earlier and listed.entry.name not in names:
        return earlier[0]
    return listed.entry.name


def _by_name(found: Sequence[FoundPlugin], alias: str | None) -> dict[str, FoundPlugin]:
    if alias and len(found) != 1:
        message = f"--as names one plugin, and {len(found)} were chosen"
        raise SkillpmError(message, "name just one", kind=ErrorKind.INVALID)
    named: dict[str, FoundPlugin] = {}
    for each in found:
        rival = named.setdefault(alias or each.name, each)
        if rival.spec != each.spec:
            raise SkillpmError(
                f"{each.listed.entry.name} is in both {rival.spec.source.label} and {each.spec.source.label}",
                "install them one at a time, the second with --as NAME",
                kind=ErrorKind.COLLISION,
            )
    return named


def _require_named(patterns: Sequence[str], plugins: Mapping[str, FoundPlugin]) -> None:
    for pattern in patterns:
        plugin, colon, _ = pattern.partition(":")
        if colon and plugin not in plugins:
            message = f"--exclude {pattern} is for {plugin}, which this command does not install"
            raise SkillpmError(message, f"it installs {some(list(plugins))}", kind=ErrorKind.USAGE)
