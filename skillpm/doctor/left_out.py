"""What stays behind when a skill is taken out of its plugin, and the command that brings it."""

from collections.abc import Iterable, Iterator, Sequence

from skillpm.agents.table import AGENTS
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import PLUGIN_MANIFEST
from skillpm.model.package import Package
from skillpm.model.source import Selection, Source, Spec
from skillpm.project.manifest import Manifest
from skillpm.project.scope import Scope
from skillpm.sources.base import Snapshot
from skillpm.sources.commands import install_hint, marketplace_words
from skillpm.util.errors import listed, some
from skillpm.util.paths import join

_TAKER = next(agent for agent in AGENTS.values() if agent.takes_plugins)
_MOST_LINES = 3


def left_out_notices(
    scope: Scope, manifest: Manifest, skills: Sequence[tuple[Snapshot, str]], agents: Sequence[str]
) -> list[str]:
    """Return a line for the plugin around each of these paths, or one for all where there are many."""
    lines = []
    names: dict[Spec, list[str]] = {}
    for spec, plugin, extras in _left_out(skills):
        is_installed = plugin in manifest.packages and manifest.packages[plugin].kind == PLUGIN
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
    """Return the command that installs a whole copy of a plugin, even if none of these agents takes plugins."""
    words = [*marketplace_words(scope, marketplace), "--plugin", *which]
    if not any(AGENTS[id].takes_plugins for id in agents if id in AGENTS):
        words += ["--only", _TAKER.id]
    return scope.command("install", *words)


def whole_only_command(scope: Scope, manifest: Manifest, plugin: Package) -> str:
    """Return the command that leaves an installed plugin with its whole copy, and no other."""
    entry = manifest.packages.get(plugin.name) or plugin.requirement
    more = ["--no-skills-only"] if entry.skills_only else []
    return install_hint(scope, entry._replace(agents=(_TAKER.id,), deps=True, exclude=(), skills_only=False), more=more)


def marketplace_at(source: Source, select: Selection) -> Spec:
    """Return the root of the source that a skill was selected in, at the same ref."""
    return Spec(source, Selection(ref=select.ref))


def _left_out(skills: Sequence[tuple[Snapshot, str]]) -> Iterator[tuple[Spec, str, list[str]]]:
    """Yield each plugin that these skills belong to, once, with its marketplace and its other parts."""
    seen = set()
    for snapshot, path in skills:
        membership = snapshot.membership
        plugins = membership.plugins_of(path) if membership else []
        comes_whole = join(path, PLUGIN_MANIFEST) in snapshot.tree.entries
        if membership and plugins and not comes_whole and (snapshot.source, plugins[0].name) not in seen:
            seen.add((snapshot.source, plugins[0].name))
            marketplace = marketplace_at(snapshot.source, snapshot.select)
            yield marketplace, plugins[0].name, membership.besides_skills(plugins[0])
