"""The request that `update` makes, and that `outdated` and `diff` preview."""

from collections.abc import Sequence

from skillpm.engine.plan import Assessment
from skillpm.engine.request import Goal, Keep, Request, Update
from skillpm.engine.session import ScopeSession
from skillpm.engine.values import Resolved
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.kinds import is_editable


def update_request(session: ScopeSession, names: Sequence[str]) -> Request:
    state = session.state
    state.require_manifest()
    state.require_names(names)
    sources = {name: pin.source for name, pin in state.lock.skills.items()}
    sources.update({entry.name: entry.source for entry in state.manifest.entries})
    moving = names or [entry.name for entry in state.manifest.entries]
    if session.run.offline and not all(is_editable(sources[name]) for name in moving):
        message = "could not check upstream: --offline forbids it"
        raise SkillpmError(message, "run without --offline", kind=ErrorKind.UNREACHABLE)
    goals: dict[str, Goal] = {name: Update() for name in moving}
    if not names:
        # --force also reaches what is no longer wanted.
        members = {name for name, pin in state.lock.skills.items() if pin.set in goals}
        goals.update({name: Keep() for name in state.names - goals.keys() - members})
    return Request(" ".join(["update", *names]), goals)


def preview_request(session: ScopeSession, names: Sequence[str]) -> Request:
    """An update of the named skills and sets, in which nothing else counts."""
    request = update_request(session, names)
    if not names:
        return request
    lock = session.state.lock
    about = set(names)
    for name, pin in lock.skills.items():
        if pin.set and name in names:
            about.add(pin.set)
        elif pin.set in names:
            about.add(name)
    return Request(request.command, request.goals, skip=session.state.names - about)


def is_named(assessment: Assessment, name: str) -> bool:
    """Whether a preview is about this skill. A set that one of its skills is named for may bring others along."""
    job = assessment.job
    skill = assessment.resolution.skills.get(name)
    pin = skill.pin if isinstance(skill, Resolved) else job.state.lock.skills[name]
    return job.request.goal(name, pin.set) is not None
