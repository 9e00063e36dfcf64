"""Resolving the team's manifest and then the personal one, and giving each its share of the plan."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.engine.personal import displaced, names_of, taken_by
from skillpm.engine.plan import Plan
from skillpm.engine.request import Install
from skillpm.engine.resolve import resolve_layer
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Resolution, Resolved, hold
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.scope.pin import Lock, Pin
from skillpm.skill.names import skill_name


def resolve_both(team_job: Job, personal_job: Job) -> Resolution:
    team = resolve_layer(team_job)
    taken = taken_by(team_job.manifest, _pins(team, team_job.state.lock))
    _require_free(personal_job, taken)
    old = personal_job.state.lock
    idle = displaced(personal_job.manifest, old, taken)
    request = replace(personal_job.request, skip={*personal_job.request.skip, *idle})
    personal = resolve_layer(replace(personal_job, request=request))

    pins = _pins(personal, old)
    idle.update(skill_name(key) for key, pin in pins.items() if not names_of(key, pin).isdisjoint(taken))
    skills = {key: skill for key, skill in personal.skills.items() if skill_name(key) not in idle}
    for name in idle.intersection(pins):
        if isinstance(personal_job.request.goal(name), Install):
            skills[name] = hold(name, _clash(personal_job, name, names_of(name, pins[name]) & taken))
    sets = {name: pin for name, pin in personal.sets.items() if name not in idle}
    return Resolution(
        skills={**skills, **team.skills},
        goals={**personal.goals, **team.goals},
        needed_by={**{name: by for name, by in personal.needed_by.items() if name in skills}, **team.needed_by},
        sets={**sets, **team.sets},
        problems=[*team.problems, *personal.problems],
        warnings=[*team.warnings, *personal.warnings, *_notices(personal_job, idle)],
        left_out=[*team.left_out, *personal.left_out],
        personal=frozenset(skills.keys() - team.skills.keys()),
        displaced=Lock(
            {key: pin for key, pin in pins.items() if pin and skill_name(key) in idle},
            {name: pin for name, pin in personal.sets.items() if name in idle},
        ),
    )


def shares(plan: Plan, team_job: Job, personal_job: Job) -> tuple[Plan, Plan]:
    """The plan as it concerns the team's files, and the personal ones."""
    resolution, state = plan.assessment.resolution, plan.job.state
    # A skill that is held keeps its old pin, which stays in the lock that it came from.
    was_personal = state.lock.skills.keys() - team_job.state.lock.skills.keys()
    keys = {key for key in plan.lock.skills if key in (resolution.personal if key in plan.passed else was_personal)}
    sets = {name for name in plan.lock.sets if name in personal_job.manifest.sets} - team_job.manifest.sets.keys()
    team = _share(plan, team_job, plan.lock.skills.keys() - keys, plan.lock.sets.keys() - sets)
    personal = _share(plan, personal_job, keys, sets)
    kept = resolution.displaced
    lock = Lock({**kept.skills, **personal.lock.skills}, {**kept.sets, **personal.lock.sets})
    return team, personal._replace(lock=lock)


def _share(plan: Plan, job: Job, keys: set[str], sets: set[str]) -> Plan:
    return plan._replace(
        assessment=plan.assessment._replace(job=job),
        lock=Lock({key: plan.lock.skills[key] for key in keys}, {name: plan.lock.sets[name] for name in sets}),
        passed={key: passed for key, passed in plan.passed.items() if key in keys},
    )


def _pins(resolution: Resolution, old: Lock) -> Mapping[str, Pin | None]:
    def pin_of(skill: Resolved | Held) -> Pin | None:
        return skill.pin if isinstance(skill, Resolved) else old.skills.get(skill.name)

    return {key: pin_of(skill) for key, skill in resolution.skills.items()}


def _require_free(job: Job, taken: set[str]) -> None:
    for name, goal in (job.request.goals or {}).items():
        if name in taken and isinstance(goal, Install):
            raise _clash(job, name, {name})


def _clash(job: Job, name: str, shared: set[str]) -> SkillpmError:
    hint = "add --as NAME to have both"
    if shared != {name}:
        hint = f"add --exclude {name}:{min(shared)} to leave one out"
    message = f"the project has {some(sorted(shared))} already, so a personal {name} cannot be installed beside it"
    return SkillpmError(message, hint, kind=ErrorKind.COLLISION)


def _notices(job: Job, idle: set[str]) -> list[str]:
    notices = []
    for name in sorted(idle.intersection([*job.manifest.skills, *job.manifest.sets])):
        remove = job.scope.command("remove", name)
        notices.append(f"the project's skills now take the place of your personal {name}; {remove} drops yours")
    return notices
