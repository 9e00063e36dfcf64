"""The first stage: from the manifest's entries to one requirement for each skill."""

from skillpm.engine.request import Install
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Requirements, Wanted
from skillpm.scope.pin import Lock
from skillpm.scope.requirement import Requirement


def expand(job: Job, old: Lock) -> Requirements:
    own = {name: _wanted(job, requirement) for name, requirement in job.manifest.skills.items()}
    requirements = Requirements({})
    if job.manifest.sets:
        from skillpm.engine.sets import expand_sets

        requirements = expand_sets(job, old)
    skills = {**requirements.skills, **own, **_skipped_skills(job, old)}
    skipped_sets = {name: pin for name, pin in old.sets.items() if name in job.request.skip}
    return requirements._replace(skills=skills, sets={**requirements.sets, **skipped_sets})


def _skipped_skills(job: Job, old: Lock) -> dict[str, Held]:
    skip = job.request.skip
    set_names = old.sets.keys() - old.skills.keys()
    named = [name for name in skip if name not in set_names]
    members = [name for name, pin in old.skills.items() if pin.set in skip]
    return {name: Held(name) for name in (*named, *members)}


def _wanted(job: Job, requirement: Requirement) -> Wanted:
    goal = job.request.goal(requirement.name)
    if isinstance(goal, Install):
        return Wanted(requirement, moves=True, path=goal.path, revision=goal.revision)
    return Wanted(requirement, moves=job.request.moves(requirement.name))
