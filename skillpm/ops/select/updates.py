"""The request that `update` makes, and that `outdated` and `diff` preview."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from skillpm.installer.plan import Plan
from skillpm.model.edits import Edits
from skillpm.model.kinds import PACKAGE_KINDS
from skillpm.model.package import Lock
from skillpm.model.requirement import Requirement, SetRequirement
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State
from skillpm.project.request import Request, Update
from skillpm.sources.git.versions import range_reaching
from skillpm.sources.kinds import is_followed
from skillpm.util.diagnostics import could_not_check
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


def latest_request(session: ScopeSession, names: Sequence[str]) -> Request:
    """Return an update that also moves each version range up to the newest release."""
    request, state = update_request(session, names), session.state
    newer = beyond_ranges(session, names or state.names)
    if not newer:
        return request
    # A request edits one manifest, and the team's comes first.
    layer = next(each for each in state.layers if any(state.layer_of(name) is each for name in newer))
    edits = Edits()
    for entry in layer.manifest.entries:
        if entry.name in newer:
            section = "sets" if isinstance(entry, SetRequirement) else PACKAGE_KINDS[entry.kind].table
            version = range_reaching(newer.pop(entry.name), entry.select.version or "")
            edits.put("version", version, section, entry.name)
    session.diagnostics.hint(*latest_hints(state, newer))
    return replace(request, command=" ".join(["update --latest", *names]), edits=edits, layer=layer.name)


def beyond_ranges(session: ScopeSession, names: Collection[str]) -> dict[str, str]:
    """Return the newest release of each of these entries, where that lies above its version range."""
    state = session.state
    newer = {}
    for entry in state.manifest.entries:
        name, source, select = entry.name, entry.source, entry.select
        if name not in names or not select.version:
            continue
        if isinstance(entry, Requirement):
            locked = state.lock.packages.get(name)
            if locked and locked.asked_source == source:  # the pin knows its folder, and a plugin's own repository
                source, select = locked.pin.source, locked.pin.select._replace(version=select.version)
            select = select._replace(skill=entry.upstream_name)
        try:
            session.store.admit(name, source)
            tag = session.fetcher.resolver(source).newer_version(select)
        except (SkillpmError, OSError) as error:
            session.diagnostics.add(could_not_check(error, name))
            continue
        if tag:
            newer[name] = tag
    return newer


def latest_hints(state: State, names: Collection[str]) -> Iterator[str]:
    """Yield, for each manifest, the command that takes these entries past their ranges."""
    for layer in state.layers:
        own = sorted(name for name in names if state.layer_of(name) is layer)
        if own:
            yield f"{state.scope.command('update', '--latest', *own)} moves past the range, and rewrites it"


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
