"""Declared needs, expanded into requirements: the skills that a skill names, from its own source and revision."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.engine.pinning import pin_all, snapshot_around
from skillpm.engine.request import Goal, Install, Remove, Update
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Pinned, Resolved, Wanted
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope.pin import SCOPES_AGENTS, Lock, Pin
from skillpm.scope.requirement import Requirement, is_included
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.needs import declared_needs
from skillpm.source import Selection


class _Claim(NamedTuple):
    """That one skill needs another."""

    needer: str
    wanted: Wanted
    goal: Goal | None


def with_needs(job: Job, old: Lock, pinned: Pinned) -> Pinned:
    """Needs are read when a skill is installed or moves. Otherwise the lock's word stands, so a sync adds no skill."""
    locked_needs: dict[str, list[str]] = {}
    for name, pin in old.skills.items():
        for needer in pin.needed_by:
            locked_needs.setdefault(needer, []).append(name)
    needers: dict[str, set[str]] = {}
    result = pinned
    newest = list(pinned.skills)
    while newest:
        claims: dict[str, list[_Claim]] = {}
        for needer in newest:
            for claim in _claims(job, result, needer, locked_needs.get(needer, []), old):
                name = claim.wanted.requirement.name
                if name not in pinned.skills and name != needer:
                    needers.setdefault(name, set()).add(needer)
                if name not in result.skills:
                    claims.setdefault(name, []).append(claim)
        chosen = {name: _prevailing(rivals, old.skills.get(name), result) for name, rivals in claims.items()}
        found = _pin_claims(job, old, chosen)
        result = result | found
        newest = list(found.skills)
    return result | Pinned(
        _marked(job, result, needers), needed_by={name: needers[name] for name in result.skills.keys() & needers}
    )


def _claims(job: Job, pinned: Pinned, needer: str, locked: list[str], old: Lock) -> Iterator[_Claim]:
    skill, wanted = pinned.skills[needer], pinned.wanted.get(needer)
    if wanted and (wanted.pin or not wanted.requirement.deps):
        return  # another lock has pinned whatever its own skills need
    goal = pinned.goals.get(needer)
    names = locked
    if wanted and isinstance(skill, Resolved) and not skill.problem:
        was_without = needer in old.skills and not old.skills[needer].deps
        if skill.snapshot or isinstance(goal, Install) or was_without:
            names = _declared(job, skill)
        if skill.snapshot or wanted.moves or was_without:
            yield from _claims_on_source(
                job, skill, wanted, goal, [name for name in names if _is_welcome(job, wanted, name)], old
            )
            return
    for name in names:
        if not isinstance(job.request.goal(name), Remove):
            yield _as_locked(job, needer, name, old.skills[name])


def _declared(job: Job, skill: Resolved) -> list[str]:
    try:
        data = job.store.source(skill.name, skill.pin).files[SKILL_FILE].read()
    except (SkillpmError, OSError):
        return []  # met again when it is loaded
    if b"requires" not in data and b"depends" not in data:
        return []  # most skills, and their YAML need not be parsed
    return list(declared_needs(parse_frontmatter(data)).skills)


def _is_welcome(job: Job, needer: Wanted, name: str) -> bool:
    """What a set excludes stays out, whoever needs it."""
    entry = job.manifest.sets.get(needer.requirement.set or "")
    return entry is None or is_included(name, entry.exclude)


def _claims_on_source(
    job: Job, skill: Resolved, wanted: Wanted, goal: Goal | None, names: list[str], old: Lock
) -> Iterator[_Claim]:
    if not names:
        return
    snapshot = snapshot_around(job, wanted, skill)
    select = Selection(ref=snapshot.select.ref, version=snapshot.select.version)
    for name in names:
        sibling = posixpath.normpath(f"{skill.pin.path}/../{name}")
        is_beside = name not in old.skills and f"{sibling}/{SKILL_FILE}" in snapshot.tree.entries
        requirement = Requirement(name, skill.pin.source, select)
        need = Wanted(requirement, moves=True, path=sibling if is_beside else None, revision=snapshot.revision)
        yield _Claim(skill.name, need, Install() if isinstance(goal, Install) else goal)


def _as_locked(job: Job, needer: str, name: str, pin: Pin) -> _Claim:
    wanted = Wanted(Requirement(name, pin.source, pin.select), moves=job.request.moves(name))
    return _Claim(needer, wanted, job.request.goal(name))


def _prevailing(claims: list[_Claim], locked: Pin | None, pinned: Pinned) -> _Claim:
    """Of several skills that need one name, those that it was pinned for keep the say."""
    if locked is None:
        return claims[0]
    fitting = [claim for claim in claims if locked.satisfies(claim.wanted.requirement)]
    if fitting:
        return max(fitting, key=lambda claim: (isinstance(claim.goal, Update), claim.wanted.moves))
    others = set(locked.needed_by) - {claim.needer for claim in claims}
    if others.isdisjoint(pinned.skills):
        return claims[0]
    name = claims[0].wanted.requirement.name
    return _Claim(claims[0].needer, Wanted(Requirement(name, locked.source, locked.select)), None)


def _pin_claims(job: Job, old: Lock, claims: Mapping[str, _Claim]) -> Pinned:
    """A name that the source lacks is left out: these keys also name packages, and other sources' skills."""
    skills = pin_all(job, old, [claim.wanted for claim in claims.values()])
    for name, skill in list(skills.items()):
        if isinstance(skill, Held) and skill.problem and skill.problem.kind is ErrorKind.NOT_FOUND:
            del skills[name]
    wanted = {name: claims[name].wanted for name in skills}
    goals = {name: claim.goal for name, claim in claims.items() if name in skills and claim.goal}
    return Pinned(skills, wanted, goals)


def _marked(job: Job, pinned: Pinned, needers: Mapping[str, set[str]]) -> dict[str, Resolved | Held]:
    """Each needed skill with who needs it. It goes to every agent that one of them goes to."""
    marked: dict[str, Resolved | Held] = {}
    for name, needed_by in needers.items():
        skill = pinned.skills.get(name)
        if isinstance(skill, Resolved):
            agents = _agents_of([_agents(job, pinned, root) for root in _roots(name, needers)])
            marked[name] = skill._replace(pin=replace(skill.pin, needed_by=tuple(sorted(needed_by)), agents=agents))
    return marked


def _roots(name: str, needers: Mapping[str, set[str]]) -> list[str]:
    """The skills that were asked for, and that need this one directly or through others."""
    reached = {name}
    pending = [name]
    while pending:
        for needer in needers.get(pending.pop(), set()) - reached:
            reached.add(needer)
            pending.append(needer)
    return sorted(reached - needers.keys())


def _agents(job: Job, pinned: Pinned, name: str) -> tuple[str, ...] | None:
    skill = pinned.skills[name]
    pin = skill.pin if isinstance(skill, Resolved) else job.state.lock.skills.get(name)
    return pin.agents if pin else None


def _agents_of(choices: list[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    agents = tuple(sorted({agent for choice in choices for agent in choice or (SCOPES_AGENTS,)}))
    return None if agents == (SCOPES_AGENTS,) else agents
