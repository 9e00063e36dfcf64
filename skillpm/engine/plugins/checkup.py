"""What `doctor` says of plugins alone: a plugin that one needs, and a skill that an agent lists twice."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.agents.own_plugins import own_plugins
from skillpm.agents.view import View
from skillpm.engine.diagnosis import Finding
from skillpm.engine.lacks import Subject
from skillpm.engine.plugins.commands import marketplace_words
from skillpm.engine.plugins.left_out import whole_only_command
from skillpm.engine.state import State
from skillpm.errors import some
from skillpm.scope.pin import Pin
from skillpm.skill.plugin.components import Dependency, dependencies


def unmet_dependencies(state: State, subjects: Sequence[Subject], views: Sequence[View]) -> Iterator[Finding]:
    present = {name for name, pin in state.lock.skills.items() if pin.plugin}
    for view in views:
        present.update(plugin.plugin for plugin in view.plugins.loaded())
        present.update(plugin.name for plugin in own_plugins(view.settings) if view.agent.takes_plugins)
    for subject in subjects:
        for dependency in dependencies(subject.content) if subject.is_whole_plugin else ():
            if dependency.name not in present:
                message = f"{subject.name} needs the plugin {dependency.name}, which is not installed"
                yield Finding("plugin", (subject.name,), None, message, _mend(state, subject.pin, dependency))


def listed_twice(state: State, wanted: Mapping[Path, Pin], view: View) -> Iterator[str]:
    """An agent that reads two folders meets a skill in the whole plugin and again alone. Most list it once."""
    loaded = {copy.path for copy in view.loaded()}
    alone = {pin.part for path, pin in wanted.items() if path in loaded}
    for path, pin in wanted.items():
        if pin.plugin is None or pin.part is None or pin.part.member:
            continue
        inside = [member for member in pin.plugin.included if path / member.path in loaded]
        twice = [member.name for member in inside if pin.part._replace(member=member) in alone]
        if twice:
            name = pin.part.plugin
            command = whole_only_command(state.scope, name, state.manifest, pin.plugin)
            yield (
                f"{view.agent.name} lists {some(twice, 3)} twice, in the plugin {name} and alone; "
                f"{command} leaves only the plugin"
            )


def _mend(state: State, pin: Pin, dependency: Dependency) -> str:
    assert pin.plugin
    if dependency.marketplace:
        return state.scope.command("install", f"{dependency.name}@{dependency.marketplace}")
    if pin.deps:
        return f"{pin.asked_source.label} does not have it, and only its author can fix that"
    words = marketplace_words(state.scope, pin.plugin.marketplace)
    return state.scope.command("install", *words, "--plugin", dependency.name)
