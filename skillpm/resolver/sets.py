"""Sets, expanded into requirements: every skill in a source, or every skill that another lock pins."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import partial

from skillpm.content.discover import Skill
from skillpm.content.extract import prefetch
from skillpm.model.package import Lock, Package, SetPin
from skillpm.model.requirement import SetRequirement, is_included
from skillpm.model.source import Revision, Source
from skillpm.resolver.inherit import read_other_lock
from skillpm.resolver.inputs import Held, Inputs, Wanted
from skillpm.resolver.internal import is_internal, left_out_notice
from skillpm.resolver.renames import renames_among
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import for_each_source
from skillpm.sources.kinds import is_followed
from skillpm.util.diagnostics import could_not_check, failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.paths import is_below
from skillpm.util.toml import quote_key


@frozen
class _Contents:
    """What a set's source has. With no pin, that could not be found out."""

    pin: SetPin | None
    paths: Mapping[str, str] = field(default_factory=dict)
    inherited: Mapping[str, Package | SkillpmError] | None = None
    """For another lock that was read: each package, or why it cannot be had from here."""
    excluded: Sequence[str] = ()
    """The new names of skills that the set excludes under their old ones."""


def expand_sets(inputs: Inputs) -> tuple[dict[str, Wanted | Held], dict[str, SetPin]]:
    """Return the members of every set, and the sets' pins."""
    locked = inputs.locked
    # A set that is locked already has the first claim to a name.
    entries = sorted(inputs.manifest.sets.values(), key=lambda entry: entry.name not in locked.sets)
    entries = [entry for entry in entries if entry.name not in inputs.request.skip]
    contents = _read_all(inputs, entries)
    owners = {name: requirement.source for name, requirement in inputs.manifest.packages.items()}
    members: dict[str, Wanted | Held] = {}
    pins = {entry.name: locked.sets[entry.name] for entry in entries if entry.name in locked.sets}
    for entry in entries:
        found = contents[entry.name]
        if found.excluded:
            inputs.edits.extend("exclude", found.excluded, "sets", entry.name)
            entry = entry._replace(exclude=(*entry.exclude, *found.excluded))
        offered: dict[str, Wanted | Held] = dict.fromkeys(locked.members_of(entry.name), Held())
        if found.pin:
            pins[entry.name] = _set_pin(inputs, entry, found.pin)
            offered = {name: _member(inputs, entry, found, name) for name in entry.included(pins[entry.name].skills)}
        for name, member in offered.items():
            source = _source_of(member)
            if name not in owners:
                members[name] = member
                owners[name] = source or entry.source
            elif source and source != owners[name]:
                inputs.diagnostics.error(_collision(name, entry, source, owners[name]), name)
    return members, pins


def _read_all(inputs: Inputs, entries: Sequence[SetRequirement]) -> dict[str, _Contents]:
    contents = {entry.name: _Contents(_current_pin(inputs, entry)) for entry in entries}
    to_read = []
    for entry in entries:
        if _is_read_anew(inputs, entry) or _lacks_members(inputs, entry):
            try:
                inputs.store.admit(entry.name, entry.source)
                to_read.append((entry.source, entry))
            except SkillpmError as error:
                inputs.diagnostics.error(error, entry.name)

    def read(of_source: list[SetRequirement]) -> None:
        for entry in of_source:
            try:
                contents[entry.name] = _read(inputs, entry)
            except (SkillpmError, OSError) as error:
                _report_failure(inputs, entry, error)

    for_each_source(to_read, read)
    return contents


def _report_failure(inputs: Inputs, entry: SetRequirement, error: SkillpmError | OSError) -> None:
    is_locked = _current_pin(inputs, entry) is not None
    if is_locked and inputs.request.moves(entry.name):
        inputs.diagnostics.add(could_not_check(error, entry.name))
        return
    members = [inputs.locked.packages[name] for name in inputs.locked.members_of(entry.name)]
    is_disabled = bool(members) and all(map(inputs.is_disabled, members))
    may_stay = isinstance(error, SkillpmError) and inputs.may_be_missing(entry.source, error, is_disabled=is_disabled)
    if not (is_locked and may_stay):
        inputs.diagnostics.error(error, entry.name)


def _read(inputs: Inputs, entry: SetRequirement) -> _Contents:
    current = _current_pin(inputs, entry)
    if current and not _is_read_anew(inputs, entry):
        snapshot = _open_at(inputs, entry, current.revision)
    else:
        snapshot = inputs.fetcher.open(entry.source, entry.select)
    pin = SetPin(entry.source.public, entry.select, entry.inherits, snapshot.revision, skills=())
    if not entry.inherits:
        return _read_skills(inputs, entry, pin, snapshot)
    other = read_other_lock(inputs.scope, snapshot)
    return _Contents(pin._replace(skills=tuple(sorted(other.packages)), via=other.via), inherited=other.packages)


def _open_at(inputs: Inputs, entry: SetRequirement, revision: Revision) -> Snapshot:
    return inputs.fetcher.open(entry.source, entry.select._replace(version=None), revision)


def _read_skills(inputs: Inputs, entry: SetRequirement, pin: SetPin, snapshot: Snapshot) -> _Contents:
    finder, label = snapshot.finder, entry.source.label
    warn = partial(inputs.diagnostics.warn, package=entry.name)
    if not entry.exclude and not is_followed(entry.source):
        prefetch(snapshot.tree, finder.folders)
    paths = {skill.name: skill.path for skill in finder.every()}
    before = set(inputs.locked.sets[entry.name].skills if entry.name in inputs.locked.sets else ())
    offered = {*paths, *_not_known_to_be_gone(inputs.locked, entry, snapshot, before)}

    # A skill that the set has already stays in it, internal or not.
    newcomers = [Skill(name, paths[name]) for name in entry.included(paths) if name not in before]
    internal = [skill for skill in newcomers if is_internal(snapshot, skill)]
    offered -= {skill.name for skill in internal}
    warn(*finder.warnings, *_internal_notices(inputs, entry, snapshot, internal))

    arrivals = [skill for skill in newcomers if skill.name in offered]
    patched = {key.name for key in inputs.manifest.patches}
    excluded = []
    for name, new in _renamed(inputs, entry, snapshot, sorted(before - offered), arrivals).items():
        if not is_included(name, entry.exclude):
            excluded.append(new)
            warn(f"{name} was renamed to {new} in {label}, so the set now excludes that name too")
        elif name in patched:
            # It would lose its patch. As a member that is not found, it stays, and says how to follow it.
            offered.add(name)
            offered.discard(new)
        else:
            warn(f"{name} was renamed to {new} in {label}, so the set now has it under that name")
    return _Contents(pin._replace(skills=tuple(sorted(offered))), paths, excluded=excluded)


def _not_known_to_be_gone(locked: Lock, entry: SetRequirement, snapshot: Snapshot, before: set[str]) -> set[str]:
    """Return the members that now share their name with another skill, or lie where the source could not be read."""
    finder = snapshot.finder
    names = finder.named.keys() & before
    for name in before.intersection(locked.members_of(entry.name)):
        if any(is_below(locked.packages[name].pin.path, folder) for folder in finder.unread):
            names.add(name)
    return names


def _renamed(
    inputs: Inputs, entry: SetRequirement, snapshot: Snapshot, gone: Sequence[str], arrivals: Sequence[Skill]
) -> dict[str, str]:
    """Return the new name of each skill that is gone from the set and has arrived again."""
    if not arrivals:
        return {}
    renames = renames_among(snapshot, arrivals)
    renamed = {}
    for name in gone:
        old, new = inputs.locked.packages.get(name), None
        if old and old.set == entry.name:
            new = renames.of_package(inputs, old)
        elif not is_included(name, entry.exclude):
            # The lock has no pin for it, but it was there at the set's own revision.
            with suppress(SkillpmError, OSError):
                then = _open_at(inputs, entry, inputs.locked.sets[entry.name].revision)
                new = renames.of_content(name, then.content(then.finder.find(name).path))
        if new:
            renamed[name] = new.name
    return renamed


def _internal_notices(
    inputs: Inputs, entry: SetRequirement, snapshot: Snapshot, internal: Sequence[Skill]
) -> list[str]:
    """Name the internal skills that a set leaves out, when the set is added or updated."""
    if not _moves_whole(inputs, entry):
        return []
    absent = [
        skill
        for skill in internal
        if skill.name not in inputs.manifest.packages and skill.name not in inputs.locked.packages
    ]
    return [left_out_notice(inputs.scope, entry.source, snapshot.select, skill) for skill in absent]


def _current_pin(inputs: Inputs, entry: SetRequirement) -> SetPin | None:
    pin = inputs.locked.sets.get(entry.name)
    return pin if pin and pin.satisfies(entry) else None


def _moves_whole(inputs: Inputs, entry: SetRequirement) -> bool:
    return _current_pin(inputs, entry) is None or inputs.request.moves(entry.name)


def _follows_source(inputs: Inputs, entry: SetRequirement) -> bool:
    """Return whether members may come and go in this run."""
    return _moves_whole(inputs, entry) or (inputs.follows(entry.source) and not entry.inherits)


def _is_read_anew(inputs: Inputs, entry: SetRequirement) -> bool:
    if _follows_source(inputs, entry):
        return True
    return entry.inherits and any(map(inputs.request.moves, inputs.locked.members_of(entry.name)))


def _lacks_members(inputs: Inputs, entry: SetRequirement) -> bool:
    """Return whether the set has a member with no pin, as when a name is taken out of `exclude`."""
    members = inputs.manifest.skills_of_set(entry.name, inputs.locked.sets[entry.name].skills)
    return any(name not in inputs.locked.packages and name not in inputs.request.skip for name in members)


def _set_pin(inputs: Inputs, entry: SetRequirement, listed: SetPin) -> SetPin:
    """Return the set's pin. The old one stays while the members are the same, and its revision is still to be had."""
    current = _current_pin(inputs, entry)
    if current is None:
        return listed
    if _follows_source(inputs, entry):
        if entry.included(current.skills) != entry.included(listed.skills):
            return listed
        may_move = not inputs.request.mode.keeps_pins
        if may_move and listed.revision != current.revision and not _still_has(inputs, entry, current.revision):
            return listed
    return current._replace(via=listed.via)


def _still_has(inputs: Inputs, entry: SetRequirement, revision: Revision) -> bool:
    try:
        return inputs.fetcher.open(entry.source, entry.select).still_has(revision)
    except SkillpmError:
        return False


def _member(inputs: Inputs, entry: SetRequirement, found: _Contents, name: str) -> Wanted | Held:
    moves = _moves_whole(inputs, entry) or inputs.request.moves(name)
    wanted = Wanted(entry.member(name), inputs.request.goal(name, entry.name), moves)
    if entry.inherits:
        return _inherited_member(inputs, entry, found, wanted)
    locked = inputs.locked.packages.get(name)
    if locked and locked.satisfies(wanted.requirement):
        return wanted
    # A range is met skill by skill, so only without one does a new member start from the set's revision.
    revision = found.pin.revision if found.pin and not entry.select.version else None
    return wanted._replace(path=found.paths.get(name), revision=revision)


def _inherited_member(inputs: Inputs, entry: SetRequirement, found: _Contents, wanted: Wanted) -> Wanted | Held:
    name = wanted.name
    locked = inputs.locked.packages.get(name)
    locked = locked if locked and locked.set == entry.name else None
    if locked and (not wanted.moves or found.inherited is None):
        return wanted._replace(inherited=replace(locked, agents=entry.agents or locked.agents))
    offered = (found.inherited or {}).get(name)
    if offered is None:
        hint = f"{inputs.scope.command('update', entry.name)} brings the set up to date"
        offered = SkillpmError(f"{name} is no longer in the set {entry.name}", hint, kind=ErrorKind.GONE)
    if isinstance(offered, SkillpmError):
        return Held(failure(offered, name))
    package = locked if locked and _is_as_good(inputs, entry, locked, offered) else offered
    agents = entry.agents or offered.agents
    return wanted._replace(inherited=replace(package, set=entry.name, agents=agents, deps=True, required_by=()))


def _is_as_good(inputs: Inputs, entry: SetRequirement, locked: Package, offered: Package) -> bool:
    """Return whether an inherited package is as good as the one that the other lock has now."""
    if locked.pins.keys() != offered.pins.keys() or locked.packaging != offered.packaging:
        return False
    if any(
        (pin.upstream, pin.source) != (offered.pins[key].upstream, offered.pins[key].source)
        for key, pin in locked.pins.items()
    ):
        return False
    if locked.pin.source == entry.source:
        # A folder of the other lock's own repository, whose revision moves with every commit there.
        return _still_has(inputs, entry, locked.pin.revision)
    return locked.pin.revision == offered.pin.revision


def _source_of(member: Wanted | Held) -> Source | None:
    if isinstance(member, Held):
        return None
    return member.inherited.pin.source if member.inherited else member.requirement.source


def _collision(name: str, entry: SetRequirement, source: Source, owner: Source) -> SkillpmError:
    return SkillpmError(
        f"{name} from {source.location}, in the set {entry.name}, collides with {name} from {owner.location}",
        f'leave it out with --exclude {name}, or with exclude = ["{name}"] under [sets.{quote_key(entry.name)}]',
        kind=ErrorKind.COLLISION,
    )
