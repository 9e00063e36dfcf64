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
    skip = job.request.skip
    skipped = {name: Held(name) for name, pin in old.skills.items() if pin.set in skip}
    skipped.update({name: Held(name) for name in skip if name not in old.sets or name in old.skills})
    skipped_sets = {name: pin for name, pin in old.sets.items() if name in skip}
    return requirements._replace(
        skills={**requirements.skills, **own, **skipped}, sets={**requirements.sets, **skipped_sets}
    )


def _wanted(job: Job, requirement: Requirement) -> Wanted:
    goal = job.request.goal(requirement.name)
    if isinstance(goal, Install):
        return Wanted(requirement, moves=True, path=goal.path, revision=goal.revision)
    return Wanted(requirement, moves=job.request.moves(requirement.name))
