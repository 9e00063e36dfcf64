"""`install --plugin`: finds the entries for some plugins."""

from collections.abc import Sequence

from skillpm.model.kinds import PLUGIN
from skillpm.model.names import check_name
from skillpm.model.report import Report
from skillpm.model.requirement import Requirement, is_included
from skillpm.ops.install.add import Addition, EntryOptions, add, checked_hash, current_entry, warn_of_sources
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument
from skillpm.ops.select.plugins import FoundPlugin, Pick, PluginChoices, find_plugins
from skillpm.ops.select.targets import Targets, typed_hash
from skillpm.ops.session import ScopeSession
from skillpm.project.request import Install
from skillpm.resolver.marketplaces import Listed, layout_of, open_plugin


def install_plugins(
    run: Run,
    picks: Sequence[Pick],
    choices: PluginChoices,
    targets: Targets,
    options: EntryOptions,
    hash: str | None = None,
) -> Report:
    if hash is not None:
        hash = typed_hash(hash, "--hash")
    if choices.alias is not None:
        check_name(choices.alias, "--as")
    options.check(run.scope)

    def select(session: ScopeSession) -> list[Addition]:
        warn_of_sources(session, [pick.marketplace for pick in picks])
        found = find_plugins(session, picks, choices)
        goal = Install(hash=checked_hash(hash, len(found), "plugin"))
        return [plugin_addition(session, name, plugin, goal, choices, options) for name, plugin in found.items()]

    return add(run, select, targets)


def picked_additions(
    session: ScopeSession, picked: Sequence[tuple[SourceArgument, str]], options: EntryOptions
) -> list[Addition]:
    """Return the additions for the plugins that were picked from a list."""
    found = find_plugins(session, [Pick(*each) for each in picked], PluginChoices())
    return [plugin_addition(session, name, each, Install(), PluginChoices(), options) for name, each in found.items()]


def plugin_addition(
    session: ScopeSession, name: str, found: FoundPlugin, goal: Install, choices: PluginChoices, options: EntryOptions
) -> Addition:
    spec, listed, upstream_name = found
    current = current_entry(session.state, name)
    select = spec.select._replace(skill=upstream_name)
    entry = _with_choices(Requirement(name, spec.source, select, kind=PLUGIN), choices, current)
    entry = options.applied(entry, current)
    was_renamed = current is not None and (
        current.upstream_name == name or listed.marketplace.marketplace.leads_to(current.upstream_name, listed.entry)
    )
    return Addition(entry, goal._replace(path=listed.location.path), was_renamed, _plain_copies(session, entry, listed))


def _with_choices(entry: Requirement, choices: PluginChoices, current: Requirement | None) -> Requirement:
    had = current or entry
    patterns = [pattern.removeprefix(f"{entry.name}:") for pattern in choices.exclude]
    exclude = dict.fromkeys([*had.exclude, *(pattern for pattern in patterns if ":" not in pattern)])
    skills_only = had.skills_only if choices.skills_only is None else choices.skills_only
    return entry._replace(exclude=tuple(exclude), skills_only=skills_only)


def _plain_copies(session: ScopeSession, entry: Requirement, listed: Listed) -> list[str]:
    """Return the skills that were installed alone, just as the plugin has them. Each would be there twice."""
    state, agents_of = session.state, session.placement.agents_of
    candidates = []
    for name, package in state.lock.packages.items():
        pin = package.pin
        is_plain = name in state.manifest.packages and not (package.holds_skills or pin.patch or pin.select.skill)
        if is_plain and pin.source == listed.source and set(agents_of(package.agents)) <= set(agents_of(entry.agents)):
            candidates.append(name)
    if not candidates:
        return []
    skills = layout_of(open_plugin(session.fetcher, listed), listed).skills
    return [name for name in candidates if name in skills and is_included(name, entry.exclude)]
