"""The request that `update` makes, and that `outdated` and `diff` preview."""

from collections.abc import Sequence

from skillpm.engine.plan import Assessment
from skillpm.engine.request import Request, Update
from skillpm.engine.session import ScopeSession
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Lock
from skillpm.skill.names import skill_name


def update_request(session: ScopeSession, names: Sequence[str]) -> Request:
    state = session.state
    state.require_manifest()
    state.require_names(names)
    sources = {name: pin.asked_source for name, pin in state.lock.skills.items()}
    sources.update({entry.name: entry.source for entry in state.manifest.entries})
    moving = names or [entry.name for entry in state.manifest.entries]
    if session.run.offline and not all(is_followed(sources[name]) for name in moving):
        message = "could not check for updates, because of --offline"
        raise SkillpmError(message, "run without --offline", kind=ErrorKind.UNREACHABLE)
    # With no names it is about all that the scope knows of, so that --force also reaches what is no longer wanted.
    goals = dict.fromkeys(names or state.names, Update())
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
    return Request(request.command, request.goals, skip=session.state.names - _with_companions(lock, about))


def _with_companions(lock: Lock, names: set[str]) -> set[str]:
    """With their builds, and the skills that they need."""
    while True:
        more = {key for key, pin in lock.skills.items() if not names.isdisjoint([skill_name(key), *pin.needed_by])}
        if more <= names:
            return names
        names = names | more


def is_named(assessment: Assessment, name: str) -> bool:
    """Whether a preview is about this skill. A set that one of its skills is named for may bring others along."""
    if name in assessment.resolution.skills:
        return name in assessment.resolution.goals
    pin = assessment.job.state.lock.skills[name]
    return bool(pin.needed_by or assessment.job.request.goal(name, pin.set))
