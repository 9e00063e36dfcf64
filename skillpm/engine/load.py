"""From pins to content, for the skills that are to be written or looked at. The others' bytes are never loaded."""

from collections.abc import Mapping

from skillpm.engine.actions import Verb
from skillpm.engine.request import Install, Update
from skillpm.engine.session import Job
from skillpm.engine.survey import Surveyed
from skillpm.engine.values import Held, Loaded, Resolution, Resolved, hold
from skillpm.errors import SkillpmError
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content


def load(job: Job, resolution: Resolution, survey: Surveyed) -> Mapping[str, Loaded | Held]:
    resolved = resolution.resolved()
    written = {action.key for action in survey.actions if action.writes}
    moved = {name for name, skill in resolved.items() if skill.pin != job.state.lock.skills.get(name)}
    asked_for = {name for name, goal in resolution.goals.items() if isinstance(goal, Update | Install)}
    examined = resolved.keys() if job.run.policies else moved | asked_for
    arriving = written | moved
    in_place = load_in_place(survey, {name: resolved[name] for name in (examined & resolved.keys()) - written})

    loaded: dict[str, Loaded | Held] = {}
    for name, found in in_place.items():
        if isinstance(found, Held):
            loaded[name] = found
        elif not (found.is_partial and (name in moved or job.run.approves_by_hash)):
            loaded[name] = found._replace(arrives=name in moved)
    needed = (arriving | in_place.keys()) - loaded.keys()
    lacking = [skill for name, skill in resolved.items() if name in needed]
    job.store.fetch({skill.name: skill.pin for skill in lacking})
    loaded.update({skill.name: _load(job, skill, arrives=skill.name in arriving) for skill in lacking})
    return loaded


def load_in_place(survey: Surveyed, skills: Mapping[str, Resolved]) -> dict[str, Loaded | Held]:
    """Each of these skills that has a copy in order, from that copy."""
    copies: dict[str, list[tuple[Pin, Content]]] = {}
    for action in survey.actions if skills else ():
        copy = action.copy
        content = survey.disk.content(copy.path) if action.verb is Verb.KEEP and copy.key in skills else None
        if content and copy.pin:
            copies.setdefault(copy.key, []).append((copy.pin, content))
    return {name: _from_copies(skills[name], found) for name, found in copies.items()}


def _from_copies(skill: Resolved, copies: list[tuple[Pin, Content]]) -> Loaded | Held:
    pin, content = copies[0]
    if skill.pin.plugin is None:
        return Loaded(content.with_modes(pin.executable), arrives=False)
    from skillpm.engine.plugins.copies import from_copies

    try:
        return from_copies(skill.name, skill.pin, copies)
    except SkillpmError as error:
        return hold(skill.name, error)


def _load(job: Job, skill: Resolved, *, arrives: bool) -> Loaded | Held:
    try:
        content = job.store.installed(skill.name, skill.pin, skill.patch)
        if skill.pin.plugin:
            from skillpm.engine.plugins.copies import confirm_copies

            confirm_copies(skill.name, skill.pin, content)
    except (SkillpmError, OSError) as error:
        return hold(skill.name, error)
    return Loaded(content, arrives)
