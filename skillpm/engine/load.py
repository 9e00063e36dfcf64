"""From pins to content, for the skills that are to be written or looked at. The others' bytes are never loaded."""

from collections.abc import Mapping
from typing import NamedTuple

from skillpm.engine.actions import Verb
from skillpm.engine.request import Install, Update
from skillpm.engine.session import Job
from skillpm.engine.survey import Survey
from skillpm.engine.values import Held, Resolution, Resolved, hold
from skillpm.errors import SkillpmError
from skillpm.skill.content import Content


class Loaded(NamedTuple):
    content: Content
    arrives: bool
    """Whether it is to be written or is newly pinned, as against being there already."""


def load(job: Job, resolution: Resolution, survey: Survey) -> Mapping[str, Loaded | Held]:
    resolved = resolution.resolved()
    written = {action.key for action in survey.actions if action.writes}
    in_place = load_in_place(resolution, survey)
    arriving = {}
    loaded: dict[str, Loaded | Held] = {}
    for name, skill in resolved.items():
        moved = skill.pin != job.state.lock.skills.get(name)
        if name in written or (moved and name not in in_place):
            arriving[name] = skill
        elif name in in_place and (
            moved or job.run.policies or isinstance(resolution.goals.get(name), Update | Install)
        ):
            loaded[name] = Loaded(in_place[name].content, arrives=moved)
    job.store.fetch({name: skill.pin for name, skill in arriving.items()})
    loaded.update({name: _load(job, skill) for name, skill in arriving.items()})
    return loaded


def load_in_place(resolution: Resolution, survey: Survey) -> dict[str, Loaded]:
    """Each skill that has a copy in order, from that copy."""
    loaded = {}
    for action in survey.actions:
        copy = action.copy
        if action.verb is not Verb.KEEP or copy.key in loaded:
            continue
        content = survey.disk.content(copy.path)
        if content and copy.pin and isinstance(resolution.skills.get(copy.key), Resolved):
            loaded[copy.key] = Loaded(content.with_modes(copy.pin.executable), arrives=False)
    return loaded


def _load(job: Job, skill: Resolved) -> Loaded | Held:
    try:
        return Loaded(job.store.installed(skill.name, skill.pin, skill.patch), arrives=True)
    except (SkillpmError, OSError) as error:
        return hold(skill.name, error)
