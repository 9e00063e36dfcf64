"""Asking each skill's source what it has, and pinning the answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from skillpm.engine.request import Install, Mode
from skillpm.engine.run import Trigger
from skillpm.engine.session import Job
from skillpm.engine.standing import is_confirmed, stands, with_pinned_modes
from skillpm.engine.trust import outside_path
from skillpm.engine.values import Held, Query, Resolved, Wanted, could_not_check, hold, moved_tag
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import problem
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.fetcher import for_each_source
from skillpm.resolvers.kinds import is_followed, moves_unasked, resolver_type
from skillpm.scope import consent
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.requirement import Requirement
from skillpm.skill.content import Content
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.extract import prefetch
from skillpm.skill.names import build_of, skill_name
from skillpm.skill.tree import Tree, is_below
from skillpm.source import Source


def pin_all(job: Job, lock: Lock, skills: Sequence[Wanted]) -> dict[str, Resolved | Held]:
    """A pin that still satisfies its requirement is kept, unless it may move or every sync follows its source."""
    results: dict[str, Resolved | Held] = {}
    queries = []
    for wanted in skills:
        name, source = wanted.requirement.name, wanted.requirement.source
        job.fetcher.introduce(source)
        pin = wanted.pin or _satisfying_pin(lock.skills.get(name), wanted.requirement)
        if pin and (wanted.pin or not (wanted.moves or follows_now(job, pin.source))):
            results[name] = Resolved(name, pin)
            continue
        try:
            job.admit(name, source)
            queries.append((source, Query(wanted, pin)))
        except SkillpmError as error:
            results[name] = hold(name, error)

    def ask(queries: list[Query]) -> None:
        if not is_followed(queries[0].requirement.source):
            _fetch_ahead(job, queries)
        for query in queries:
            results[query.requirement.name] = _ask(job, query)

    for_skills = [(source, query) for source, query in queries if not query.requirement.plugin]
    for_each_source(for_skills, ask, preload=["yaml"])
    results |= _ask_for_plugins(job, [query for _, query in queries if query.requirement.plugin])
    return {name: _with_history_warning(job, result) for name, result in results.items()}


def _with_history_warning(job: Job, skill: Resolved | Held) -> Resolved | Held:
    """Warn if the ref of a new pin leads outside its repository's own history. A policy on sources refuses that."""
    if isinstance(skill, Held) or skill.snapshot is None or skill.pin.select.ref is None:
        return skill
    pin = skill.pin
    try:
        if job.fetcher.resolver(pin.source).owns(pin.revision, pin.select.ref):
            return skill
        warning = (
            f"{skill.name} is pinned to {pin.revision.id}, which no branch or tag of {pin.source.label} has in its "
            "history; it may be a fork's commit"
        )
    except (SkillpmError, OSError) as error:
        warning = (
            f"could not check that {pin.select.ref} is in the history of {pin.source.label}: {problem(error).message}"
        )
    return skill._replace(warnings=[*skill.warnings, warning])


def _ask_for_plugins(job: Job, queries: Sequence[Query]) -> dict[str, Resolved | Held]:
    if not queries:
        return {}
    from skillpm.engine.plugins.pinning import pin_plugins

    answers = pin_plugins(job, queries)
    results = {}
    for query in queries:
        answer = answers[query.requirement.name]
        results[query.requirement.name] = answer if isinstance(answer, Resolved) else _failed(job, query, answer)
    return results


def follows_now(job: Job, source: Source) -> bool:
    """Git's hook runs before a pull's libraries are installed, and must not take the lock back to the old ones."""
    if job.run.trigger is Trigger.HOOK and moves_unasked(source):
        return False
    return is_followed(source)


def snapshot_around(job: Job, wanted: Wanted, skill: Resolved) -> Snapshot:
    """The state of a skill's source that whatever comes with it is taken from."""
    if skill.snapshot:
        return skill.snapshot
    pin = skill.pin
    if wanted.moves and not skill.stays_behind:
        return _open(job, wanted)
    job.admit(skill.name, pin.source)
    return job.fetcher.open(pin.source, pin.select._replace(path=None), pin.revision)


def may_be_missing(job: Job, source: Source, error: SkillpmError, *, is_disabled: bool) -> bool:
    """Whether a pin may stand though its local source is gone.

    A project that lacks a source of its own is not as locked, unless a bundle brought the skill without it.
    A person who has disabled a skill need not have its source.
    """
    if error.kind is not ErrorKind.MISSING:
        return False
    if is_disabled:
        return True
    if moves_unasked(source):
        return any(pin.source == source for pin in job.request.pins.skills.values())
    if job.request.mode is not Mode.LOCKED or job.scope.kind != "project" or outside_path(job.scope, source):
        return True
    return source.location in consent.agreed(job.scope.root, "bundled")


def _satisfying_pin(pin: Pin | None, requirement: Requirement) -> Pin | None:
    if pin is None:
        return None
    version = requirement.select.version
    if version and pin.select.version not in (None, version):
        with suppress(SkillpmError):  # a bad range is reported when its source is asked
            if resolver_type(pin.source).in_range(pin.select.ref or "", version):
                pin = pin.with_range(version)
    if not pin.satisfies(requirement):
        return None
    if pin.has_options_of(requirement):
        return pin
    if pin.plugin and requirement.plugin:
        pin = replace(pin, plugin=pin.plugin._replace(options=requirement.plugin))
    return replace(pin, set=requirement.set, agents=requirement.agents, deps=requirement.deps, needed_by=())


def _fetch_ahead(job: Job, queries: Sequence[Query]) -> None:
    """One batch for each tree. Any error is met again, skill by skill."""
    folders: dict[Tree, list[str]] = {}
    unconfirmed = []
    for query in queries:
        with suppress(SkillpmError, OSError):
            snapshot = _open(job, query.wanted)
            old = query.old
            if old and old.revision != snapshot.revision_of(old.path) and not is_confirmed(job, old):
                unconfirmed.append(old)
            if old and job.fetcher.sightings.confirms(old, snapshot.revision_of(old.path)):
                continue
            likely = (
                [query.likely_path] if query.likely_path else snapshot.finder.likely(query.requirement.upstream_name)
            )
            folders.setdefault(snapshot.tree, []).extend(likely)
    for tree, paths in folders.items():
        with suppress(SkillpmError, OSError):
            prefetch(tree, paths)
    if unconfirmed:
        job.fetcher.resolver(unconfirmed[0].source).prefetch(unconfirmed)


def _ask(job: Job, query: Query) -> Resolved | Held:
    try:
        return _pin(job, query)
    except (SkillpmError, OSError) as error:
        return _failed(job, query, error)


def _failed(job: Job, query: Query, error: SkillpmError | OSError) -> Resolved | Held:
    name, old = query.requirement.name, query.old
    if old is None:
        return hold(name, error)
    if query.wanted.moves and not query.wanted.path:
        return Resolved(name, old, problem=could_not_check(error, name))
    if query.wanted.moves or not isinstance(error, SkillpmError):
        return Resolved(name, old, problem=problem(error, name))
    if may_be_missing(job, old.source, error, is_disabled=job.is_disabled(name, old)):
        return Resolved(name, old, warnings=[f"{name}: {error.message}, so it stays at its locked version"])
    return Resolved(name, old, problem=problem(error, name))


def _open(job: Job, wanted: Wanted) -> Snapshot:
    requirement = wanted.requirement
    select = requirement.select
    if select.version and not requirement.set:
        select = select._replace(skill=requirement.upstream_name)
    return job.fetcher.open(requirement.source, select, wanted.revision)


def _pin(job: Job, query: Query) -> Resolved:
    requirement, old = query.requirement, query.old
    name = requirement.name
    snapshot = _open(job, query.wanted)
    goal = job.request.goal(name)
    if isinstance(goal, Install) and goal.hash:
        snapshot = snapshot.with_hash(requirement.upstream_name, goal.hash)
    if old and query.likely_path == old.path and stands(job, old, snapshot):
        return Resolved(name, old)
    if old and not query.wanted.path and snapshot.has_moved_tag(old):
        return moved_tag(name, old)

    skill = _find(job, query, snapshot)
    content = snapshot.as_shared(skill.path, snapshot.content(skill.path))
    content = with_pinned_modes(snapshot, skill.path, content, old)
    pin = _new_pin(requirement, snapshot, skill, content)
    job.store.add(pin.source, content)
    job.fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
    warnings = []
    if old and old.path != skill.path:
        warnings.append(
            f"{name} moved from {old.path} to {skill.path} in {pin.source.label}, and skillpm now takes it from there"
        )
    return Resolved(name, pin, warnings=warnings, snapshot=snapshot)


def _new_pin(requirement: Requirement, snapshot: Snapshot, skill: Skill, content: Content) -> Pin:
    asked = requirement.select.ref_and_path
    if not asked and not is_below(skill.path, requirement.select.path or "."):
        asked = requirement.select.path
    alias_of = skill.name if skill.name != skill_name(requirement.name) else None
    return Pin(
        source=replace(snapshot.source, private_url=None),
        select=snapshot.select._replace(path=skill.path, skill=alias_of, ref_and_path=None),
        revision=snapshot.revision_of(skill.path),
        hash=content.hash,
        executable=content.executable,
        asked=asked,
        set=requirement.set,
        build=build_of(requirement.name),
        agents=requirement.agents,
        deps=requirement.deps,
    )


def _find(job: Job, query: Query, snapshot: Snapshot) -> Skill:
    """The skill where it is likely to be, or else wherever it has gone."""
    wanted_name = query.requirement.upstream_name
    finder = snapshot.finder
    nearest = finder.at(query.likely_path) if query.likely_path else None
    nearest = nearest or finder.at(finder.under)
    if nearest and nearest.name == wanted_name:
        return nearest
    if finder.under != "." and not finder.folders:
        finder = Finder(snapshot.tree)
    try:
        nearest = finder.find(wanted_name)
    except SkillpmError as error:
        if error.kind is not ErrorKind.NOT_FOUND or not (query.old or nearest):
            raise
    if nearest and nearest.name == wanted_name:
        return nearest
    raise _renamed(job, query, snapshot, finder) or _not_there(job, query, nearest)


def _renamed(job: Job, query: Query, snapshot: Snapshot, finder: Finder) -> SkillpmError | None:
    from skillpm.engine.renames import how_to_follow, renamed_to

    requirement, old = query.requirement, query.old
    skills = [finder.best(rivals)[0] for rivals in finder.named.values()]
    new = renamed_to(job, requirement.name, old, snapshot, skills) if old else None
    if old is None or new is None:
        return None
    # An address that was pasted has the ref and the path in one, and only the pin has them apart.
    if requirement.select.ref_and_path:
        requirement = requirement._replace(select=old.select)
    keeps = "its name here and your patch" if old.patch else "its name here"
    return SkillpmError(
        f"{requirement.upstream_name} was renamed to {new.name} in {requirement.source.label}",
        f"{how_to_follow(job.scope, requirement, new)} switches to it, and keeps {keeps}",
        kind=ErrorKind.GONE,
    )


def _not_there(job: Job, query: Query, nearest: Skill | None) -> SkillpmError:
    requirement = query.requirement
    wanted_name, label = requirement.upstream_name, requirement.source.label
    remove = job.scope.command("remove", skill_name(requirement.name))
    if nearest is None:
        message = f"{wanted_name} is no longer in {label}"
        return SkillpmError(message, f"it stays installed until you run {remove}", kind=ErrorKind.GONE)
    return SkillpmError(
        f"{label} has no skill called {wanted_name}: the one in {nearest.path} is called {nearest.name}",
        f'to keep it as {requirement.name}, add skill = "{nearest.name}" to its entry; else {remove}',
        kind=ErrorKind.GONE if query.old else ErrorKind.NOT_FOUND,
    )
