"""What a person should know of a plugin that was just pinned: who gets less than all of it, and what it lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from skillpm.agents.folders import name_agents
from skillpm.agents.parts.translate import Verdict, translate
from skillpm.agents.table import AGENTS
from skillpm.content.files import Content
from skillpm.content.pinned import PinnedTree
from skillpm.content.plugin.components import Dependency, declared_plugins
from skillpm.content.plugin.cut import whole_plugin
from skillpm.content.plugin.holdings import besides_skills, for_other_agents, in_words
from skillpm.content.plugin.parts import noun_for
from skillpm.content.ranges import from_npm
from skillpm.installer.plan import Plan
from skillpm.model.kinds import PLUGIN
from skillpm.model.package import Package, Pin
from skillpm.project.request import Install, Remove
from skillpm.sources import cache
from skillpm.sources.kinds import ref_in_range
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import SkillpmError, count, listed, some, suggest

_MOST_LINES = 3


def add_plugin_notices(plan: Plan, store: ContentStore, diagnostics: Diagnostics) -> None:
    newly_pinned = plan.newly_pinned()
    left_out: dict[str, list[str]] = {}
    for tree in plan.arrived():
        plugin = tree.package
        is_news = plugin.name in newly_pinned or isinstance(plan.request.goal(plugin.name), Install)
        if plugin.kind != PLUGIN or not (is_news or plan.request.edits):
            continue
        whole = whole_plugin(plugin, tree.content)
        diagnostics.hint(*_came_and_went(plan.locked.get(plugin.name), plugin))
        left_out[plugin.name] = list(_left_out(plan, plugin, whole))
        if is_news:
            diagnostics.warn(*_idle_patterns(plugin), *_unmet(plan, plugin, whole))
    diagnostics.hint(*_in_few_lines({name: lines for name, lines in left_out.items() if lines}))
    diagnostics.warn(*_left_wanting(plan, store))


def holdings(tree: PinnedTree) -> str:
    """Count what a plugin has, as in `14 skills, 1 hook`."""
    whole = next((content for artifact, content in tree.artifacts.items() if artifact.is_whole), None)
    return in_words(len(tree.package.skills), whole)


def _in_few_lines(left_out: Mapping[str, list[str]]) -> list[str]:
    if len(left_out) <= _MOST_LINES:
        return [line for lines in left_out.values() for line in lines]
    first, *others = left_out
    return [f"{left_out[first][0]} (likewise {count(len(others), 'other plugin')})"]


def _came_and_went(old: Package | None, new: Package) -> Iterator[str]:
    """Name the skills that upstream, and not `exclude`, has added or taken away."""
    if old is None or old.kind != PLUGIN:
        return
    had, has = ({*each.skills, *each.excluded} for each in (old, new))
    came = [name for name in new.skills if name not in had]
    went = [name for name in old.skills if name not in has]
    if came:
        yield f"{new.name} now also has {some(came)}"
    if went:
        yield f"{new.name} no longer has {some(went)}"


def _left_wanting(plan: Plan, store: ContentStore) -> Iterator[str]:
    """Name the plugins that stay and declare one that the command removes. No source is asked."""
    going = [name for name, old in plan.locked.items() if old.kind == PLUGIN and name not in plan.packages]
    removed = [name for name in going if isinstance(plan.request.goal(name), Remove)]
    if not removed:
        return
    for name, package in plan.packages.items():
        if package.kind != PLUGIN:
            continue
        hash = package.pin.installed_hash
        tree = cache.recall(hash) or store.on_disk(name, package.whole or hash)
        for dependency in declared_plugins(tree) if tree else ():
            if dependency.name in removed:
                yield f"{dependency.name} is needed by {name}, which may not work without it"


def _left_out(plan: Plan, plugin: Package, whole: Content) -> Iterator[str]:
    name = plugin.name
    has_whole = plugin.whole is not None
    agents = [AGENTS[id] for id in plan.placement.agents_of(plugin.agents)]
    root = plan.placement.plugin_root(plugin)
    served = [agent for agent in agents if (agent.takes_plugins and has_whole) or (agent.settings and root)]
    others = [agent.id for agent in agents if agent not in served]
    extras = besides_skills(whole)
    if others == ["universal"] and has_whole:
        # That names a folder, and no program. It is worth a word only for an agent that is here and could have more.
        here = [agent for agent in plan.placement.detected if agent.settings and agent not in served]
        if here and extras:
            command = plan.scope.command("install", "-a", *(agent.id for agent in here))
            yield f"{name} has more than skills; {command} gives that to {name_agents(agent.id for agent in here)}"
    elif others and (extras or not plugin.skills):
        gets = "gets" if len(others) == 1 and others != ["universal"] else "get"
        what = f"nothing of {name}, which has no skill to give"
        if plugin.skills:
            what = f"the skills of {name} without its {listed(extras)}"
        yield f"{name_agents(others)} {gets} {what}"
    if root:
        yield from _untranslated(
            plan, name, translate(plan.scope, root, whole, [agent.id for agent in agents]).verdicts
        )
    foreign = for_other_agents(whole)
    if foreign:
        yield f"{name} also has {listed(foreign)}, which only an agent's own plugin installer takes"


def _untranslated(plan: Plan, name: str, verdicts: Iterable[Verdict]) -> Iterator[str]:
    """Count, in one line, the parts that each agent goes without."""
    nouns: dict[str, Counter[str]] = {}
    for verdict in verdicts:
        if verdict.left_out:
            nouns.setdefault(AGENTS[verdict.agent].name, Counter())[noun_for(verdict.part)] += 1
    lacks = [f"{agent}, {listed([count(n, noun) for noun, n in each.items()])}" for agent, each in nouns.items()]
    if lacks:
        yield f"left out of {name}: for {'; for '.join(lacks)} ({plan.scope.command('show', name)} says why)"


def _idle_patterns(plugin: Package) -> Iterator[str]:
    skills = [*plugin.skills, *plugin.excluded]
    for pattern in plugin.exclude:
        if not any(fnmatchcase(skill, pattern) for skill in skills):
            yield f"{plugin.name} has no skill that {pattern} excludes{suggest(pattern, skills)}"


def _unmet(plan: Plan, plugin: Package, whole: Content) -> Iterator[str]:
    for dependency in declared_plugins(whole):
        holder = plan.packages.get(dependency.name)
        needs = f"{plugin.name} needs the plugin {dependency.name}"
        was_tried = dependency.name in plan.held or dependency.name in plan.resolution.packages
        if holder and holder.kind == PLUGIN:
            if not _is_in_range(holder.pin, dependency):
                yield f"{needs} at {dependency.version}, and the one here is not pinned to such a version"
        elif dependency.marketplace:
            command = plan.scope.command("install", f"{dependency.name}@{dependency.marketplace}")
            yield f"{needs} of the marketplace {dependency.marketplace}; {command} adds it"
        elif plugin.deps and not holder and not was_tried:
            yield f"{needs}, which {plugin.asked_source.label} does not have"


def _is_in_range(pin: Pin, dependency: Dependency) -> bool:
    version = from_npm(dependency.version)
    if version is None:
        return False
    try:
        return version == "*" or ref_in_range(pin.source, pin.select.ref or "", version)
    except SkillpmError:
        return False
