"""From pins to content, for the skills that are to be written or looked at. The others' bytes are never loaded."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillpm.engine.actions import Verb
from skillpm.engine.request import Install, Update
from skillpm.engine.session import Job
from skillpm.engine.survey import Surveyed
from skillpm.engine.values import Held, Resolution, Resolved, hold
from skillpm.errors import SkillpmError
from skillpm.skill.content import Content


class Loaded(NamedTuple):
    content: Content
    arrives: bool
    """Whether it is to be written or is newly pinned, as against being there already."""


def load(job: Job, resolution: Resolution, survey: Surveyed) -> Mapping[str, Loaded | Held]:
    resolved = resolution.resolved()
    written = {action.key for action in survey.actions if action.writes}
    moved = {name for name, skill in resolved.items() if skill.pin != job.state.lock.skills.get(name)}
    asked_for = {name for name, goal in resolution.goals.items() if isinstance(goal, Update | Install)}
    examined = resolved.keys() if job.run.policies else moved | asked_for
    in_place = load_in_place(survey, (examined & resolved.keys()) - written)
    arriving = [
        skill for name, skill in resolved.items() if name in written or (name in moved and name not in in_place)
    ]
    job.store.fetch({skill.name: skill.pin for skill in arriving})
    loaded: dict[str, Loaded | Held] = {name: Loaded(found.content, name in moved) for name, found in in_place.items()}
    loaded.update({skill.name: _load(job, skill) for skill in arriving})
    return loaded


def load_in_place(survey: Surveyed, names: Collection[str]) -> dict[str, Loaded]:
    """Each of these skills that has a copy in order, from that copy."""
    loaded = {}
    for action in survey.actions if names else ():
        copy = action.copy
        if action.verb is not Verb.KEEP or copy.key in loaded or copy.key not in names:
            continue
        content = survey.disk.content(copy.path)
        if content and copy.pin:
            loaded[copy.key] = Loaded(content.with_modes(copy.pin.executable), arrives=False)
    return loaded


def _load(job: Job, skill: Resolved) -> Loaded | Held:
    try:
        return Loaded(job.store.installed(skill.name, skill.pin, skill.patch), arrives=True)
    except (SkillpmError, OSError) as error:
        return hold(skill.name, error)
