"""What a person should know of a plugin that was just pinned: who gets less than all of it, and what it lacks."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from skillpm.agents.table import AGENTS
from skillpm.engine.plan import Plan
from skillpm.engine.request import Install, Remove
from skillpm.errors import SkillpmError, listed, some, suggest
from skillpm.outcome import Outcome
from skillpm.resolvers import cache
from skillpm.resolvers.kinds import resolver_type
from skillpm.scope.parts import cut_for
from skillpm.scope.pin import Pin, PluginPin
from skillpm.skill.content import Content
from skillpm.skill.plugin.components import Dependency, dependencies
from skillpm.skill.plugin.holdings import besides_skills, for_other_agents, in_words
from skillpm.skill.plugin.ranges import from_npm


def plugin_notices(plan: Plan) -> Outcome:
    notes = Outcome()
    for name, passed in plan.passed.items():
        plugin = passed.pin.plugin
        is_news = name in plan.newly_pinned() or isinstance(plan.job.request.goal(name), Install)
        if plugin and passed.arrives and (is_news or plan.job.request.edits_a_manifest):
            tree = cut_for(plugin, None).of(plan.content(name))
            notes.hints.extend(_came_and_went(name, plan.job.state.lock.skills.get(name), plugin))
            notes.hints.extend(_left_out(plan, name, passed.pin, tree))
            notes.warnings.extend(_idle_patterns(name, plugin) if is_news else ())
            notes.warnings.extend(_unmet(plan, name, passed.pin, tree) if is_news else ())
    notes.warnings.extend(_left_wanting(plan))
    return notes


def holdings(pin: Pin, tree: Content) -> str:
    """Such as `14 skills, 1 hook`."""
    assert pin.plugin
    whole = cut_for(pin.plugin, None).of(tree) if pin.plugin.whole else None
    return in_words(len(pin.plugin.included), whole)


def _came_and_went(name: str, old: Pin | None, plugin: PluginPin) -> Iterator[str]:
    """Upstream's doing, and not that of `exclude`."""
    if old is None or old.plugin is None:
        return
    came = [member.name for member in plugin.included if member.name not in old.plugin.skills]
    went = [member.name for member in old.plugin.included if member.name not in plugin.skills]
    if came:
        yield f"{name} now also has {some(came)}"
    if went:
        yield f"{name} no longer has {some(went)}"


def _left_wanting(plan: Plan) -> Iterator[str]:
    """For each plugin that the command removes by name, those that stay and declare it. No source is asked."""
    job = plan.job
    going = [name for name, pin in job.state.lock.skills.items() if pin.plugin and name not in plan.lock.skills]
    removed = [name for name in going if isinstance(job.request.goal(name), Remove)]
    for name, pin in plan.lock.skills.items() if removed else ():
        if pin.plugin is None:
            continue
        tree = cache.recall(pin.result) or job.store.on_disk(name, pin.plugin.whole or pin.result)
        for dependency in dependencies(tree) if tree else ():
            if dependency.name in removed:
                yield f"{dependency.name} is needed by {name}, which may not work without it"


def _left_out(plan: Plan, name: str, pin: Pin, tree: Content) -> Iterator[str]:
    assert pin.plugin
    agents = [AGENTS[id] for id in plan.job.placement.agents_of(pin.agents)]
    others = [agent.name for agent in agents if not (agent.takes_plugins and pin.plugin.whole)]
    extras = besides_skills(tree)
    gets = "gets" if len(others) == 1 else "get"
    if others and not pin.plugin.included:
        yield f"{some(others)} {gets} nothing of {name}, which has no skill to give"
    elif others and extras:
        yield f"{some(others)} {gets} the skills of {name} without its {listed(extras)}"
    foreign = for_other_agents(tree)
    if foreign:
        yield f"{name} also has {listed(foreign)}, which only an agent's own plugin installer takes"


def _idle_patterns(name: str, plugin: PluginPin) -> Iterator[str]:
    for pattern in plugin.options.exclude:
        if not any(fnmatchcase(skill, pattern) for skill in plugin.skills):
            yield f"{name} has no skill that {pattern} excludes{suggest(pattern, plugin.skills)}"


def _unmet(plan: Plan, name: str, pin: Pin, tree: Content) -> Iterator[str]:
    for dependency in dependencies(tree):
        held = plan.lock.skills.get(dependency.name)
        needs = f"{name} needs the plugin {dependency.name}"
        if held and held.plugin:
            if not _is_in_range(held, dependency):
                yield f"{needs} at {dependency.version}, and the one here is not pinned to such a version"
        elif dependency.marketplace:
            command = plan.job.scope.command("install", f"{dependency.name}@{dependency.marketplace}")
            yield f"{needs} of the marketplace {dependency.marketplace}; {command} adds it"
        elif pin.deps and not held and dependency.name not in plan.assessment.resolution.skills:
            yield f"{needs}, which {pin.asked_source.label} does not have"


def _is_in_range(pin: Pin, dependency: Dependency) -> bool:
    version = from_npm(dependency.version)
    if version is None:
        return False
    try:
        return version == "*" or resolver_type(pin.source).in_range(pin.select.ref or "", version)
    except SkillpmError:
        return False
