"""Sets, expanded into requirements: every skill in a source, or every skill that another lock pins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from skillpm.agents.builds import build_folders
from skillpm.engine.inherit import read_other_lock
from skillpm.engine.internal import is_internal, left_out_notice
from skillpm.engine.pinning import follows_now, may_be_missing
from skillpm.engine.request import Mode
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Requirements, Wanted, could_not_check, hold
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.fetcher import for_each_source
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Lock, Pin, SetPin
from skillpm.scope.requirement import SetRequirement
from skillpm.scope.tables import quote_key
from skillpm.skill.discover import Skill
from skillpm.skill.extract import prefetch
from skillpm.skill.names import build_key, build_of
from skillpm.skill.tree import is_below
from skillpm.source import Revision, Source


@dataclass(frozen=True)
class _Listing:
    """What a set's source has. With no pin, that could not be found out."""

    pin: SetPin | None
    paths: Mapping[str, str] = field(default_factory=dict)
    inherited: Mapping[str, Pin | SkillpmError] | None = None
    """For another lock that was read: each skill's pin, or why it cannot be had from here."""
    problem: Problem | None = None
    warnings: Sequence[str] = ()


def expand_sets(job: Job, old: Lock) -> Requirements:
    # A set that is locked already has the first claim to a name.
    sets = sorted(job.manifest.sets.values(), key=lambda entry: entry.name not in old.sets)
    sets = [entry for entry in sets if entry.name not in job.request.skip]
    listings = _list_all(job, old, sets)
    owners = {name: requirement.source for name, requirement in job.manifest.skills.items()}
    expanded = Requirements({})
    for entry in sets:
        more = _expand(job, old, entry, listings[entry.name], owners)
        owners.update({name: _source_of(member) or entry.source for name, member in more.skills.items()})
        expanded = Requirements(
            skills={**more.skills, **expanded.skills},
            sets={**expanded.sets, **more.sets},
            problems=[*expanded.problems, *more.problems],
            warnings=[*expanded.warnings, *more.warnings],
        )
    return expanded


def _expand(
    job: Job, old: Lock, entry: SetRequirement, listing: _Listing, owners: Mapping[str, Source]
) -> Requirements:
    """One set. `owners` has the source of each name that is taken already."""
    problems = [listing.problem] if listing.problem else []
    if listing.pin is None:
        held = {name: Held(name) for name in _locked_members(old, entry) if name not in owners}
        pins = {entry.name: old.sets[entry.name]} if entry.name in old.sets else {}
        return Requirements(held, pins, problems)
    pin = _set_pin(job, old, entry, listing.pin)
    skills: dict[str, Wanted | Held] = {}
    for name in entry.included(pin.skills):
        member = _member(job, old, entry, listing, name)
        source = _source_of(member)
        if name not in owners:
            skills[name] = member
            skills.update(_inherited_builds(job, old, entry, listing, member))
        elif source and source != owners[name]:
            problems.append(problem(_collision(name, entry, source, owners[name]), name))
    return Requirements(skills, {entry.name: pin}, problems, listing.warnings)


def _list_all(job: Job, old: Lock, sets: Sequence[SetRequirement]) -> dict[str, _Listing]:
    listings = {entry.name: _Listing(_current_pin(old, entry)) for entry in sets}
    to_read = []
    for entry in sets:
        if _is_read_anew(job, old, entry) or _lacks_members(job, old, entry):
            try:
                job.admit(entry.name, entry.source)
                to_read.append((entry.source, entry))
            except SkillpmError as error:
                listings[entry.name] = _Listing(_current_pin(old, entry), problem=problem(error, entry.name))

    def read(entries: list[SetRequirement]) -> None:
        for entry in entries:
            listings[entry.name] = _list(job, old, entry)

    for_each_source(to_read, read)
    return listings


def _list(job: Job, old: Lock, entry: SetRequirement) -> _Listing:
    current = _current_pin(old, entry)
    moves = job.request.moves(entry.name)
    try:
        if current and not _is_read_anew(job, old, entry):
            snapshot = job.fetcher.open(entry.source, entry.select._replace(version=None), current.revision)
            return _read(job, old, entry, snapshot)
        return _read(job, old, entry, job.fetcher.open(entry.source, entry.select))
    except (SkillpmError, OSError) as error:
        if current and moves:
            return _Listing(current, problem=could_not_check(error, entry.name))
        if current and isinstance(error, SkillpmError):
            disabled = {job.is_disabled(key, pin) for key, pin in old.skills.items() if pin.set == entry.name}
            if may_be_missing(job, entry.source, error, is_disabled=disabled == {True}):
                return _Listing(current)
        return _Listing(current, problem=problem(error, entry.name))


def _read(job: Job, old: Lock, entry: SetRequirement, snapshot: Snapshot) -> _Listing:
    pin = SetPin(replace(entry.source, private_url=None), entry.select, entry.inherits, snapshot.revision, skills=())
    if entry.inherits:
        return _read_lock(job, pin, snapshot)
    return _read_skills(job, old, entry, pin, snapshot)


def _read_lock(job: Job, pin: SetPin, snapshot: Snapshot) -> _Listing:
    other = read_other_lock(job.scope, snapshot)
    names = tuple(sorted(key for key in other.skills if not build_of(key)))
    return _Listing(pin._replace(skills=names, via=other.via), inherited=other.skills)


def _read_skills(job: Job, old: Lock, entry: SetRequirement, pin: SetPin, snapshot: Snapshot) -> _Listing:
    finder = snapshot.finder
    if not entry.exclude and not is_followed(entry.source):
        prefetch(snapshot.tree, finder.folders)
    paths = {skill.name: skill.path for skill in finder.every()}
    before = old.sets[entry.name].skills if entry.name in old.sets else ()
    offered = {*paths, *_not_known_to_be_gone(old, entry, snapshot, before)}

    # A skill that the set has already stays in it, internal or not.
    newcomers = [Skill(name, paths[name]) for name in entry.included(paths) if name not in before]
    internal = [skill for skill in newcomers if is_internal(snapshot, skill)]
    offered -= {skill.name for skill in internal}
    warnings = [*finder.warnings, *_internal_notices(job, old, entry, snapshot, internal)]

    arrivals = [skill for skill in newcomers if skill.name in offered]
    for name, new in _renamed_members(job, old, entry, snapshot, offered, arrivals).items():
        if name in job.manifest.patches:
            # It would lose its patch. As a member that is not found, it stays, and says how to follow it.
            offered.add(name)
            offered.discard(new)
        else:
            warnings.append(
                f"{name} was renamed to {new} in {entry.source.label}, so the set now has it under that name"
            )
    return _Listing(pin._replace(skills=tuple(sorted(offered))), paths, warnings=warnings)


def _not_known_to_be_gone(old: Lock, entry: SetRequirement, snapshot: Snapshot, before: Sequence[str]) -> set[str]:
    """Members that now share their name with another skill, or lie in a part of the source that could not be read."""
    finder = snapshot.finder
    names = finder.named.keys() & before
    for name in _locked_members(old, entry):
        is_unread = any(is_below(old.skills[name].path, folder) for folder in finder.unread)
        if name in before and is_unread:
            names.add(name)
    return names


def _renamed_members(
    job: Job, old: Lock, entry: SetRequirement, snapshot: Snapshot, offered: set[str], arrivals: Sequence[Skill]
) -> dict[str, str]:
    """Each one's new name."""
    gone = [name for name in entry.included(_locked_members(old, entry)) if name not in offered and not build_of(name)]
    if not (gone and arrivals):
        return {}
    from skillpm.engine.renames import renamed_to

    found = {name: renamed_to(job, name, old.skills[name], snapshot, arrivals) for name in gone}
    return {name: skill.name for name, skill in found.items() if skill}


def _internal_notices(
    job: Job, old: Lock, entry: SetRequirement, snapshot: Snapshot, internal: Sequence[Skill]
) -> list[str]:
    """Not at every sync of a folder, nor for a skill that is here by its own name."""
    if not _moves_whole(job, old, entry):
        return []
    absent = [skill for skill in internal if skill.name not in job.manifest.skills and skill.name not in old.skills]
    return [left_out_notice(job.scope, entry.source, snapshot.select, skill) for skill in absent]


def _current_pin(old: Lock, entry: SetRequirement) -> SetPin | None:
    pin = old.sets.get(entry.name)
    return pin if pin and pin.satisfies(entry) else None


def _locked_members(old: Lock, entry: SetRequirement) -> list[str]:
    return [name for name, pin in old.skills.items() if pin.set == entry.name]


def _moves_whole(job: Job, old: Lock, entry: SetRequirement) -> bool:
    return _current_pin(old, entry) is None or job.request.moves(entry.name)


def _follows_source(job: Job, old: Lock, entry: SetRequirement) -> bool:
    """Whether members may come and go in this run."""
    return _moves_whole(job, old, entry) or (follows_now(job, entry.source) and not entry.inherits)


def _is_read_anew(job: Job, old: Lock, entry: SetRequirement) -> bool:
    if _follows_source(job, old, entry):
        return True
    return entry.inherits and any(map(job.request.moves, _locked_members(old, entry)))


def _lacks_members(job: Job, old: Lock, entry: SetRequirement) -> bool:
    """As when a name is taken out of `exclude`."""
    members = job.manifest.skills_of_set(entry.name, old.sets[entry.name].skills)
    return any(name not in old.skills and name not in job.request.skip for name in members)


def _set_pin(job: Job, old: Lock, entry: SetRequirement, listed: SetPin) -> SetPin:
    """The old pin stands while the set has the same members, and its revision is still to be had."""
    current = _current_pin(old, entry)
    if current is None:
        return listed
    if _follows_source(job, old, entry):
        if entry.included(current.skills) != entry.included(listed.skills):
            return listed
        may_move = job.request.mode is not Mode.LOCKED
        if may_move and listed.revision != current.revision and not _still_has(job, entry, current.revision):
            return listed
    return current._replace(via=listed.via)


def _still_has(job: Job, entry: SetRequirement, revision: Revision) -> bool:
    try:
        return job.fetcher.open(entry.source, entry.select).still_has(revision)
    except SkillpmError:
        return False


def _member(job: Job, old: Lock, entry: SetRequirement, listing: _Listing, name: str) -> Wanted | Held:
    requirement = entry.member(name)
    moves = _moves_whole(job, old, entry) or job.request.moves(name)
    locked = old.skills.get(name)
    if entry.inherits:
        return _inherited_member(job, entry, listing, Wanted(requirement, moves), locked)
    if locked and locked.satisfies(requirement):
        return Wanted(requirement, moves)
    # A range is met skill by skill, so only without one does a new member start from the set's revision.
    revision = listing.pin.revision if listing.pin and not entry.select.version else None
    return Wanted(requirement, moves, listing.paths.get(name), revision)


def _inherited_member(
    job: Job, entry: SetRequirement, listing: _Listing, wanted: Wanted, locked: Pin | None
) -> Wanted | Held:
    name = wanted.requirement.name
    locked = locked if locked and locked.set == entry.name else None
    if locked and (not wanted.moves or listing.inherited is None):
        return wanted._replace(pin=replace(locked, agents=entry.agents or locked.agents))
    offered = (listing.inherited or {}).get(name)
    if offered is None:
        hint = f"{job.scope.command('update', entry.name)} brings the set up to date"
        return hold(name, SkillpmError(f"{name} is no longer in the set {entry.name}", hint, kind=ErrorKind.GONE))
    if isinstance(offered, SkillpmError):
        return hold(name, offered)
    pin = locked if locked and _stands(job, entry, locked, offered) else offered
    agents = entry.agents or offered.agents
    return wanted._replace(pin=replace(pin, set=entry.name, agents=agents, deps=True, needed_by=()))


def _inherited_builds(
    job: Job, old: Lock, entry: SetRequirement, listing: _Listing, member: Wanted | Held
) -> dict[str, Wanted | Held]:
    """The other lock's builds of a member come and go with it."""
    if not entry.inherits or isinstance(member, Held):
        return {}
    name = member.requirement.name
    is_taken_anew = listing.inherited is not None and (member.moves or name not in old.skills)
    pins = listing.inherited if is_taken_anew else old.skills
    keys = [build_key(name, build) for build in build_folders() if build_key(name, build) in (pins or ())]
    wanted = {key: member._replace(requirement=entry.member(key), pin=None) for key in keys}
    return {key: _inherited_member(job, entry, listing, wanted[key], old.skills.get(key)) for key in keys}


def _stands(job: Job, entry: SetRequirement, locked: Pin, offered: Pin) -> bool:
    """Whether an inherited pin is as good as the one that the other lock has now."""
    if locked.upstream != offered.upstream or locked.source != offered.source:
        return False
    if locked.source == entry.source:
        # A folder of the other lock's own repository, whose revision moves with every commit there.
        return _still_has(job, entry, locked.revision)
    return locked.revision == offered.revision


def _source_of(member: Wanted | Held) -> Source | None:
    if isinstance(member, Held):
        return None
    return member.pin.source if member.pin else member.requirement.source


def _collision(name: str, entry: SetRequirement, source: Source, owner: Source) -> SkillpmError:
    return SkillpmError(
        f"{name} from {source.location}, in the set {entry.name}, collides with {name} from {owner.location}",
        f'leave it out with --exclude {name}, or with exclude = ["{name}"] under [sets.{quote_key(entry.name)}]',
        kind=ErrorKind.COLLISION,
    )
