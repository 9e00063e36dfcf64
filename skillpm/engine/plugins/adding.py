"""From plugins that a person named to their entries in the manifest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.plugins.locate import Listed, find_plugin, layout_of, open_plugin
from skillpm.engine.request import Goal, Install, Remove
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.engine.typed import EVERY, Typed, open_typed
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.requirement import PluginOptions, Requirement, is_included
from skillpm.skill.names import install_name
from skillpm.source import Spec


class Pick(NamedTuple):
    marketplace: Typed
    word: str
    """A plugin's name, or `*` for all."""


class PluginChoices(NamedTuple):
    """What is not given stays as the entry has it."""

    exclude: Sequence[str] = ()
    """Patterns, each for every plugin or, written PLUGIN:PATTERN, for one."""
    skills_only: bool | None = None
    alias: str | None = None


class Added(NamedTuple):
    plugins: Mapping[str, str]
    """By name, where each is in its source."""
    goals: Mapping[str, Goal]
    """For those, and for the plain skills that they take the place of."""


class _Found(NamedTuple):
    spec: Spec
    listed: Listed
    name: str
    """The marketplace's for it, or the earlier one that the manifest has it under."""


def add_plugins(
    session: ScopeSession,
    editor: ManifestEditor,
    picks: Sequence[Pick],
    choices: PluginChoices,
    with_options: Callable[[Requirement, Requirement | None], Requirement],
    notes: Outcome,
) -> Added:
    """`with_options` completes a new entry, given the one that it replaces."""
    state = session.state
    found = _by_name([each for pick in picks for each in _find(session, pick, notes)], choices.alias)
    _require_named(choices.exclude, found)
    goals: dict[str, Goal] = {}
    for name, (spec, listed, upstream_name) in found.items():
        current = _current(state, name)
        options = _options(name, choices, current)
        select = spec.select._replace(skill=upstream_name)
        entry = with_options(Requirement(name, spec.source, select, plugin=options), current)
        absorbed = _plain_copies(session, entry, listed)
        if name not in absorbed:
            _claim_name(session, editor, entry, listed)
        for skill in absorbed:
            editor.drop_skill(skill)
            goals[skill] = Remove()
        if absorbed:
            notes.hints.append(f"{some(absorbed)} now comes with the plugin {name}, and has no entry of its own")
        editor.put_skills([entry])
    paths = {name: each.listed.origin.path for name, each in found.items()}
    return Added(paths, goals | {name: Install(path) for name, path in paths.items()})


def _find(session: ScopeSession, pick: Pick, notes: Outcome) -> Iterator[_Found]:
    typed = pick.marketplace
    snapshot = open_typed(session, replace(typed, select=typed.select._replace(version=None, skill=None)))
    marketplace = snapshot.marketplace
    path = None if marketplace.root == "." else marketplace.root
    spec = Spec(snapshot.source, snapshot.select._replace(path=path, version=typed.select.version))
    words = [pick.word]
    if pick.word == EVERY and marketplace.offered:
        words = [name for name, entry in marketplace.offered.items() if entry.origin]
        refused = [entry for entry in marketplace.offered.values() if entry.origin is None]
        notes.warnings.extend(f"skipped: {entry.name} {entry.refusal}" for entry in refused)
    for word in words:
        listed = find_plugin(session, spec.source, spec.select, word)
        if listed.entry.name != install_name(word):
            notes.hints.append(f"{word} is now called {listed.entry.name}")
        name = _name_in_manifest(session.state, spec, listed)
        if name != listed.entry.name:
            notes.hints.append(f"{listed.entry.name} is here under its earlier name, {name}")
        yield _Found(spec, listed, name)


def _name_in_manifest(state: State, spec: Spec, listed: Listed) -> str:
    entries = [entry for entry in state.manifest.skills.values() if entry.plugin and entry.source == spec.source]
    names = [entry.name for entry in entries if entry.name == entry.upstream_name]
    earlier = [name for name in names if listed.marketplace.marketplace.leads_to(name, listed.entry)]
    if earlier and listed.entry.name not in names:
        return earlier[0]
    return listed.entry.name


def _by_name(found: Sequence[_Found], alias: str | None) -> dict[str, _Found]:
    if alias and len(found) != 1:
        message = f"--as names one plugin, and {len(found)} were chosen"
        raise SkillpmError(message, "name just one", kind=ErrorKind.INVALID)
    named: dict[str, _Found] = {}
    for each in found:
        rival = named.setdefault(alias or each.name, each)
        if rival.spec != each.spec:
            raise SkillpmError(
                f"{each.listed.entry.name} is in both {rival.spec.source.label} and {each.spec.source.label}",
                "install them one at a time, the second with --as NAME",
                kind=ErrorKind.COLLISION,
            )
    return named


def _require_named(patterns: Sequence[str], plugins: Mapping[str, _Found]) -> None:
    for pattern in patterns:
        plugin, colon, _ = pattern.partition(":")
        if colon and plugin not in plugins:
            message = f"--exclude {pattern} is for {plugin}, which this command does not install"
            raise SkillpmError(message, f"it installs {some(list(plugins))}", kind=ErrorKind.USAGE)


def _options(name: str, choices: PluginChoices, current: Requirement | None) -> PluginOptions:
    had = current.plugin if current and current.plugin else PluginOptions()
    patterns = [pattern.removeprefix(f"{name}:") for pattern in choices.exclude]
    exclude = dict.fromkeys([*had.exclude, *(pattern for pattern in patterns if ":" not in pattern)])
    skills_only = had.skills_only if choices.skills_only is None else choices.skills_only
    return PluginOptions(tuple(exclude), skills_only)


def _current(state: State, name: str) -> Requirement | None:
    """What has the name now: an entry of its own, or a pin that a set or a need brought."""
    pin = state.lock.skills.get(name)
    if name in state.manifest.skills or pin is None:
        return state.manifest.skills.get(name)
    return pin.requirement(name)._replace(set=pin.set)


def _claim_name(session: ScopeSession, editor: ManifestEditor, entry: Requirement, listed: Listed) -> None:
    state, name = session.state, entry.name
    manifest = fs.pretty(state.scope.manifest)
    if name in state.manifest.sets:
        message = f"the plugin {name} collides with the set {name}, in {manifest}"
        hint = f"add --as NAME to have both; or {state.scope.command('remove', name)} first"
        raise SkillpmError(message, hint, kind=ErrorKind.COLLISION)
    current = _current(state, name)
    if current is None or _is_the_same_plugin(current, entry, listed):
        return
    if not session.run.force:
        other = f"the {'plugin' if current.plugin else 'skill'} {name} from {current.source.label}"
        raise SkillpmError(
            f"the plugin {name} from {entry.source.label} collides with {other}, in {manifest}",
            "add --as NAME to have both, or --force to replace the one that is there",
            kind=ErrorKind.COLLISION,
        )
    editor.drop("patches", name)
    if current.set in state.manifest.sets:
        editor.extend("exclude", [name], "sets", current.set or "")


def _is_the_same_plugin(current: Requirement, entry: Requirement, listed: Listed) -> bool:
    if current.plugin is None or current.source != entry.source:
        return False
    was_renamed = listed.marketplace.marketplace.leads_to(current.upstream_name, listed.entry)
    return was_renamed or current.upstream_name == entry.name


def _plain_copies(session: ScopeSession, entry: Requirement, listed: Listed) -> list[str]:
    """Skills that were installed alone, just as the plugin has them. Left as they are, each would be there twice."""
    state = session.state
    candidates = {}
    for name, pin in state.lock.skills.items():
        is_plain = name in state.manifest.skills and not (pin.plugin or pin.patch or pin.select.skill)
        if is_plain and pin.source == listed.source and _reaches_all_of(state, entry, pin.agents):
            candidates[name] = pin
    if not candidates:
        return []
    skills = layout_of(open_plugin(session, listed), listed).skills
    exclude = entry.plugin.exclude if entry.plugin else ()
    return [name for name in candidates if name in skills and is_included(name, exclude)]


def _reaches_all_of(state: State, entry: Requirement, agents: tuple[str, ...] | None) -> bool:
    return set(state.placement.agents_of(agents)).issubset(state.placement.agents_of(entry.agents))
