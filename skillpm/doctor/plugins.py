"""Diagnoses a plugin's skills: those inside its whole copy, and what they miss because it was excluded."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.agents.own_plugins import own_plugins
from skillpm.agents.view import View
from skillpm.content.plugin.components import Dependency, declared_plugins
from skillpm.content.plugin.cut import artifact_content
from skillpm.content.references import Reference, ReferenceKind
from skillpm.doctor.left_out import whole_only_command
from skillpm.doctor.missing_requirements import DoctorFinding, DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.model.kinds import PLUGIN
from skillpm.model.package import Artifact, Package
from skillpm.model.requirement import Requirement
from skillpm.project.layers import State
from skillpm.sources.commands import install_hint
from skillpm.util import fs
from skillpm.util.errors import some
from skillpm.util.paths import is_below


def skills_inside(whole: Subject) -> Iterator[Subject]:
    for skill in whole.package.skills.values():
        content = artifact_content(skill, whole.content)
        yield Subject(whole.path / skill.folder, whole.package, skill, content, in_whole=True)


def unmet_by_plugin(subject: Subject, references: Sequence[Reference]) -> Sequence[Reference]:
    """Leave out references to ${CLAUDE_PLUGIN_ROOT} inside a whole copy, where it is set."""
    if not subject.in_whole:
        return references
    return [reference for reference in references if reference.kind is not ReferenceKind.PLUGIN_ROOT]


def with_exclusions(
    surroundings: Surroundings, subject: Subject, references: Sequence[Reference], found: Iterable[MissingRequirement]
) -> Iterator[MissingRequirement]:
    """Blame `exclude` for what a skill lacks of its own plugin. Installing a sibling alone puts nothing into that."""
    excluded = subject.package.excluded
    for missing in found:
        if missing.sibling and missing.sibling.name in excluded:
            yield _for_exclusion(surroundings, subject, missing, missing.sibling.name)
        else:
            yield missing
    for reference in references if subject.in_whole else ():
        for name, folder in excluded.items() if reference.kind is ReferenceKind.PLUGIN_ROOT else ():
            if folder != "." and is_below(posixpath.normpath(reference.targets[0]), folder):
                missing = MissingRequirement(DoctorRule.SKILL, subject.name, reference.text, place=reference.place)
                yield _for_exclusion(surroundings, subject, missing, name)


def _for_exclusion(
    surroundings: Surroundings, subject: Subject, requirement: MissingRequirement, name: str
) -> MissingRequirement:
    plugin, scope = subject.package.name, surroundings.scope
    fix = f"take {name} out of the exclude of {plugin} in {fs.pretty(scope.manifest)}, and run {scope.command('sync')}"
    return requirement._replace(cause=f"which is excluded from {plugin}", fix=fix, sibling=None)


def unmet_dependencies(state: State, subjects: Sequence[Subject], views: Sequence[View]) -> Iterator[DoctorFinding]:
    present = {name for name, package in state.lock.packages.items() if package.kind == PLUGIN}
    for view in views:
        present.update(plugin.plugin for plugin in view.plugins.loaded())
        present.update(plugin.name for plugin in own_plugins(view.settings) if view.agent.takes_plugins)
    for subject in subjects:
        for dependency in declared_plugins(subject.content) if subject.artifact.is_whole else ():
            if dependency.name not in present:
                message = f"{subject.name} needs the plugin {dependency.name}, which is not installed"
                yield DoctorFinding("plugin", (subject.name,), None, message, _fix(state, subject.package, dependency))


def listed_twice(state: State, wanted: Mapping[Path, Artifact], view: View) -> Iterator[str]:
    """Name the skills that an agent meets in the whole plugin and again alone, and lists both times."""
    loaded = {copy.path for copy in view.loaded()}
    alone = {artifact for path, artifact in wanted.items() if path in loaded}
    for path, artifact in wanted.items():
        plugin = state.lock.packages[artifact.package]
        inside = plugin.skills.values() if artifact.is_whole else ()
        twice = [skill.name for skill in inside if path / skill.folder in loaded and skill in alone]
        if twice:
            yield (
                f"{view.agent.name} lists {some(twice, 3)} twice, in the plugin {plugin.name} and alone; "
                f"{whole_only_command(state.scope, state.manifest, plugin)} leaves only the plugin"
            )


def _fix(state: State, plugin: Package, dependency: Dependency) -> str:
    if dependency.marketplace:
        return state.scope.command("install", f"{dependency.name}@{dependency.marketplace}")
    if plugin.deps:
        return f"{plugin.asked_source.label} does not have it, and only its author can fix that"
    asked = plugin.requirement
    return install_hint(
        state.scope,
        Requirement(dependency.name, asked.source, asked.select._replace(skill=None), kind=PLUGIN),
    )
