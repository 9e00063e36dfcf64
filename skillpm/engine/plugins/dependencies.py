"""The plugins that a plugin declares. Those of its own marketplace come with it; no other is contacted unasked."""

from collections.abc import Iterator

from skillpm.engine.session import Job
from skillpm.engine.values import Resolved
from skillpm.scope.requirement import PluginOptions, Requirement
from skillpm.skill.plugin.components import dependencies
from skillpm.skill.plugin.ranges import from_npm


def declared_plugins(job: Job, skill: Resolved) -> Iterator[Requirement]:
    plugin = skill.pin.plugin
    assert plugin
    source, select = plugin.marketplace
    select = select._replace(version=None)
    for dependency in dependencies(job.store.base(skill.name, skill.pin)):
        if dependency.marketplace and dependency.marketplace != job.fetcher.open(source, select).marketplace.name:
            continue
        version = from_npm(dependency.version)
        wanted = select
        if version not in (None, "*") and source.has_refs and not select.ref_and_path:
            wanted = select._replace(ref=None, version=version)
        options = PluginOptions(skills_only=plugin.options.skills_only)
        yield Requirement(dependency.name, source, wanted, plugin=options)
