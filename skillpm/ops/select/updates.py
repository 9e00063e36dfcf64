"""The request that `update` makes, and that `outdated` and `diff` preview."""

from collections.abc import Sequence

from skillpm.installer.plan import Plan
from skillpm.model.package import Lock
from skillpm.model.request import Request, Update
from skillpm.ops.session import ScopeSession
from skillpm.sources.kinds import is_followed
from skillpm.util.errors import ErrorKind, SkillpmError


def update_request(session: ScopeSession, names: Sequence[str]) -> Request:
    state = session.state
    state.require_manifest()
    state.require_names(names)
    sources = {name: package.asked_source for name, package in state.lock.packages.items()}
    sources.update({entry.name: entry.source for entry in state.manifest.entries})
    moving = names or [entry.name for entry in state.manifest.entries]
    if session.run.offline and not all(is_followed(sources[name]) for name in moving):
        message = "could not check for updates, because of --offline"
        raise SkillpmError(message, "run without --offline", kind=ErrorKind.UNREACHABLE)
    # With no names it is about all that the scope knows of, so that --force also reaches what is no longer wanted.
    goals = dict.fromkeys(names or state.names, Update())
    return Request(" ".join(["update", *names]), goals)


def preview_request(session: ScopeSession, names: Sequence[str]) -> Request:
    """Return an update of the named skills and sets, in which nothing else counts."""
    request = update_request(session, names)
    if not names:
        return request
    lock = session.state.lock
    about = set(names)
    for name, package in lock.packages.items():
        if package.set and name in names:
            about.add(package.set)
        elif package.set in names:
            about.add(name)
    return Request(request.command, request.goals, skip=session.state.names - _with_companions(lock, about))


def _with_companions(lock: Lock, names: set[str]) -> set[str]:
    """Add the packages that these need."""
    while True:
        more = {name for name, package in lock.packages.items() if not names.isdisjoint(package.required_by)}
        if more <= names:
            return names
        names = names | more


def is_named(plan: Plan, name: str) -> bool:
    """Return whether a preview is about this package.

    A set that one of its skills is named for may bring others along.
    """
    if name in plan.resolution.packages or name in plan.resolution.held:
        return name in plan.resolution.goals
    going = plan.locked[name]
    return bool(going.required_by or plan.request.goal(name, going.set))


def named_moves(plan: Plan) -> list[str]:
    """Return the packages that a preview is about, and that would come, go or move."""
    return [name for name in plan.resolution.moved() if is_named(plan, name)]
