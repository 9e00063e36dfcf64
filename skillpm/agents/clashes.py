"""Describes the skills and plugins that an agent has twice, and says which of them it loads."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.own_plugins import OwnPlugin, own_plugins
from skillpm.agents.survey import FoundCopy, Survey, differ
from skillpm.agents.table import Agent
from skillpm.agents.view import View
from skillpm.util import fs
from skillpm.util.errors import shell


class PluginClash(NamedTuple):
    plugin: str
    copy: FoundCopy
    """The plugin, or one of its skills."""
    message: str
    fix: str


def clash_warnings(
    agent: Agent, survey: Survey, clashing: Mapping[str, list[FoundCopy]], plugins: Mapping[Path, str]
) -> list[str]:
    """Warn of clashes between skills and between plugins, leaving out copies that the agent would not load anyway."""
    view = View(agent, survey, trusting=True)
    usable = {name: view.usable(copies) for name, copies in clashing.items()}
    warnings = [clash_warning(agent, name, copies) for name, copies in usable.items() if differ(copies)]
    if plugins and agent.plugins:
        warnings += [f"{clash.message}; {clash.fix}" for clash in plugin_clashes(view, plugins)]
    return warnings


def clash_warning(agent: Agent, name: str, copies: Sequence[FoundCopy]) -> str:
    places = [fs.pretty(copy.path) for copy in copies]
    if agent.clash == "first-wins":
        outcome = f"{agent.name} loads {places[0]}"
    elif agent.clash == "keep-all":
        which = "both" if len(copies) == 2 else "them all"
        outcome = f"{agent.name} lists {which}"
    elif agent.clash == "varies":
        outcome = f"which one {agent.name} loads varies from run to run"
    else:
        outcome = f"the vendor of {agent.name} does not say which it loads"
    return f"{name} differs between {' and '.join(places)}; {outcome}"


def plugin_clashes(view: View, managed: Mapping[Path, str]) -> Iterator[PluginClash]:
    """Yield the plugins that the agent has twice.

    `managed` maps each copy that skillpm made of a plugin, or of one of its skills, to the plugin's name.
    """
    yield from _whole_plugin_clashes(view, managed)
    yield from _plain_skill_clashes(view, managed)


def _whole_plugin_clashes(view: View, managed: Mapping[Path, str]) -> Iterator[PluginClash]:
    """Yield the plugins in the agent's skills folders that lose to another plugin of the same name."""
    agent = view.agent
    for plugin in view.plugins.found.values():
        name = managed.get(plugin.path, plugin.plugin)
        winner = view.plugins.winner_over(plugin)
        if isinstance(winner, OwnPlugin):
            if winner.is_enabled:
                outcome = "loads the one that it installed"
            else:
                outcome = "loads neither, since the one that it installed is switched off"
            yield _clash_with_own(agent, name, plugin, winner, outcome)
        elif winner and differ([winner, plugin]):
            places = f"{fs.pretty(winner.path)} and {fs.pretty(plugin.path)}"
            message = f"the plugin {plugin.plugin} differs between {places}; {agent.name} loads the first"
            yield PluginClash(name, plugin, message, f"remove or rename one of {places}")


def _plain_skill_clashes(view: View, managed: Mapping[Path, str]) -> Iterator[PluginClash]:
    """Yield the plugins that skillpm installed as plain skills, and that the agent has also installed itself."""
    installed = {own.name: own for own in own_plugins(view.settings)}
    if installed.keys().isdisjoint(managed.values()):
        return
    if view.agent.prefixes:
        outcome = "lists the skills of both"
    else:
        outcome = "loads these skills, and the rest of the plugin from its own copy"
    for name, skill in _plain_skills(view, managed).items():
        if name in installed:
            yield _clash_with_own(view.agent, name, skill, installed[name], outcome)


def _plain_skills(view: View, managed: Mapping[Path, str]) -> dict[str, FoundCopy]:
    """Return one skill of each plugin that the agent sees only as plain skills, by the plugin's name."""
    skills: dict[str, FoundCopy] = {}
    for copy in view.usable(view.found):
        name = managed_name(copy.path, managed)
        if name and not view.plugins.holding(copy) and copy.path not in view.plugins.found:
            skills.setdefault(name, copy)
    return skills


def managed_name(path: Path, managed: Mapping[Path, str]) -> str | None:
    """Return the name of the managed plugin that is at this path or above it."""
    return next((managed[folder] for folder in (path, *path.parents) if folder in managed), None)


def _clash_with_own(agent: Agent, name: str, copy: FoundCopy, own: OwnPlugin, outcome: str) -> PluginClash:
    folder = fs.pretty(copy.path.parent)
    message = f"the plugin {name} is in {folder}, and {agent.name} has installed it too, so it {outcome}"
    steps = []
    if own.folder:
        steps.append(f"`{shell(*agent.uninstall.split(), *own.words)}` removes its own")
    if own.also_named_in:
        steps.append(f"take {own.words[0]} out of enabledPlugins in {fs.pretty(own.also_named_in)}")
    return PluginClash(name, copy, message, "; then ".join(steps))
