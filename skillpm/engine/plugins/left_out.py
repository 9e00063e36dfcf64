"""What stays behind when a skill is taken out of its plugin, and the command that brings it."""

from collections.abc import Iterable, Iterator, Sequence

from skillpm.agents.table import AGENTS
from skillpm.engine.choose import Choice
from skillpm.engine.plugins.commands import marketplace_words
from skillpm.errors import listed, some
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import PluginPin
from skillpm.scope.scope import Scope
from skillpm.skill.content import PLUGIN_MANIFEST
from skillpm.skill.tree import join
from skillpm.source import Selection, Source, Spec

_TAKER = next(agent for agent in AGENTS.values() if agent.takes_plugins)
_MOST_LINES = 3


def left_out_notices(scope: Scope, manifest: Manifest, choices: Sequence[Choice], agents: Sequence[str]) -> list[str]:
    """A line for each plugin, or one for all where there are many."""
    lines = []
    names: dict[Spec, list[str]] = {}
    for spec, plugin, extras in _left_out(choices):
        is_installed = plugin in manifest.skills and manifest.skills[plugin].plugin
        if extras and not is_installed:
            command = plugin_command(scope, spec, [plugin], agents)
            lines.append(f"left out of the plugin {plugin}: {listed(extras)}; {command} installs all of it")
            names.setdefault(spec, []).append(plugin)
    if len(lines) <= _MOST_LINES:
        return lines
    return [
        f"left out of the plugins {some(plugins, 3)}: all but their skills; "
        f"{plugin_command(scope, spec, plugins[:1], agents)} installs all of one"
        for spec, plugins in names.items()
    ]


def plugin_command(scope: Scope, marketplace: Spec, which: Sequence[str], agents: Iterable[str]) -> str:
    """The one that gives a whole copy, also where none of these agents takes plugins."""
    words = [*marketplace_words(scope, marketplace), "--plugin", *which]
    if not any(AGENTS[id].takes_plugins for id in agents if id in AGENTS):
        words += ["--only", _TAKER.id]
    return scope.command("install", *words)


def whole_only_command(scope: Scope, name: str, manifest: Manifest, plugin: PluginPin) -> str:
    """The one that leaves an installed plugin with its whole copy, and no other."""
    entry = manifest.skills.get(name)
    words = [entry.upstream_name if entry else name]
    if words != [name]:
        words += ["--as", name]
    if plugin.options.skills_only:
        words.append("--no-skills-only")
    return plugin_command(scope, plugin.marketplace, words, agents=())


def marketplace_at(source: Source, select: Selection) -> Spec:
    """The root of the source that a skill was selected in, at the same ref."""
    return Spec(source, Selection(ref=select.ref))


def _left_out(choices: Sequence[Choice]) -> Iterator[tuple[Spec, str, list[str]]]:
    """Each plugin once."""
    seen = set()
    for choice in choices:
        membership = choice.snapshot.membership
        plugins = membership.plugins_of(choice.skill.path) if membership else []
        comes_whole = join(choice.skill.path, PLUGIN_MANIFEST) in choice.snapshot.tree.entries
        if membership and plugins and not comes_whole and (choice.source, plugins[0].name) not in seen:
            seen.add((choice.source, plugins[0].name))
            marketplace = marketplace_at(choice.source, choice.snapshot.select)
            yield marketplace, plugins[0].name, membership.besides_skills(plugins[0])
