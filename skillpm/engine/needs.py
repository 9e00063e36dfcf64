"""Declared needs, expanded into requirements: the skills that a skill names, from its own source and revision."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.engine.pinning import pin_all, snapshot_around
from skillpm.engine.request import Goal, Install, Remove, Update
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Pinned, Resolved, Wanted, hold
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

    @property
    def name(self) -> str:
        return self.wanted.requirement.name


def with_needs(job: Job, old: Lock, asked_for: Pinned) -> Pinned:
    """Each round pins what the last round's skills need, until nothing more is."""
    locked_needs = _locked_needs(old)
    needers: dict[str, set[str]] = {}
    every_claim: list[_Claim] = []
    pinned = asked_for
    newest = list(asked_for.skills)
    while newest:
        claims, failed = _claims_of(job, old, pinned, {needer: locked_needs.get(needer, []) for needer in newest})
        every_claim += claims
        open_claims: dict[str, list[_Claim]] = {}
        for claim in claims:
            if claim.name not in asked_for.skills and claim.name != claim.needer:
                needers.setdefault(claim.name, set()).add(claim.needer)
            if claim.name not in pinned.skills:
                open_claims.setdefault(claim.name, []).append(claim)
        chosen = {name: _prevailing(rivals, old.skills.get(name), pinned) for name, rivals in open_claims.items()}
        found = _pin_claims(job, old, chosen)
        pinned = pinned | Pinned(failed) | found
        newest = list(found.skills)
    needers = {name: needed_by for name, needed_by in needers.items() if name in pinned.skills}
    pinned = pinned | Pinned(_warned_of_stand_ins(pinned, every_claim))
    return pinned | Pinned(_marked(job, pinned, needers), needed_by=needers)


def _warned_of_stand_ins(pinned: Pinned, claims: list[_Claim]) -> dict[str, Resolved]:
    """Each newly pinned skill whose need is met from another source or ref, since a name has only one pin."""
    warned: dict[str, Resolved] = {}
    for claim in claims:
        needer = warned.get(claim.needer) or pinned.skills[claim.needer]
        holder = pinned.skills.get(claim.name)
        if not (isinstance(needer, Resolved) and isinstance(holder, Resolved) and needer.snapshot):
            continue
        if holder.pin.asked_source != needer.pin.asked_source:
            other = f"is from {holder.pin.asked_source.label}"
        elif holder.pin.select.ref != needer.pin.select.ref and not needer.pin.plugin:
            other = f"is at {holder.pin.select.ref or 'the default branch'}"
        else:
            continue
        warning = f"{needer.name} needs the {claim.name} that comes with it, but the {claim.name} here {other}"
        warned[needer.name] = needer._replace(warnings=[*needer.warnings, warning])
    return warned


def _locked_needs(old: Lock) -> dict[str, list[str]]:
    """By skill, those that the lock has for its sake."""
    needs: dict[str, list[str]] = {}
    for name, pin in old.skills.items():
        for needer in pin.needed_by:
            needs.setdefault(needer, []).append(name)
    return needs


def _claims_of(
    job: Job, old: Lock, pinned: Pinned, locked_needs: Mapping[str, list[str]]
) -> tuple[list[_Claim], dict[str, Held]]:
    """Of these skills. One whose source cannot be read for them is held, and keeps what it had."""
    claims, failed = [], {}
    for needer, locked in locked_needs.items():
        try:
            claims += _claims(job, old, pinned, needer, locked)
        except (SkillpmError, OSError) as error:
            failed[needer] = hold(needer, error)
            claims += _locked_claims(job, old, needer, locked)
    return claims, failed


def _claims(job: Job, old: Lock, pinned: Pinned, needer: str, locked: list[str]) -> list[_Claim]:
    """Needs are read when a skill is installed or moves. Otherwise the lock's word stands, so a sync adds no skill."""
    skill, wanted, goal = pinned.skills[needer], pinned.wanted.get(needer), pinned.goals.get(needer)
    if wanted and wanted.pin:
        return []  # another lock has pinned whatever its own skills need
    if wanted and not wanted.requirement.deps:
        return []
    if wanted is None or isinstance(skill, Held) or skill.problem:
        return _locked_claims(job, old, needer, locked)
    was_without_deps = needer in old.skills and not old.skills[needer].deps
    is_read_anew = bool(skill.snapshot) or isinstance(goal, Install) or was_without_deps
    if skill.pin.plugin and (is_read_anew or wanted.moves):
        return _claims_of_plugin(job, old, skill, goal)
    if is_read_anew:
        names = [name for name in _declared(job, skill) if _is_welcome(job, wanted, name)]
        return list(_claims_on_source(job, skill, wanted, goal, names, old))
    if wanted.moves:
        return list(_claims_on_source(job, skill, wanted, goal, locked, old))
    return _locked_claims(job, old, needer, locked)


def _locked_claims(job: Job, old: Lock, needer: str, names: list[str]) -> list[_Claim]:
    claims = []
    for name in names:
        pin, goal = old.skills[name], job.request.goal(name)
        if not isinstance(goal, Remove):
            wanted = Wanted(pin.requirement(name), moves=job.request.moves(name))
            claims.append(_Claim(needer, wanted, goal))
    return claims


def _claims_of_plugin(job: Job, old: Lock, skill: Resolved, goal: Goal | None) -> list[_Claim]:
    from skillpm.engine.plugins.dependencies import declared_plugins

    claims = []
    for requirement in declared_plugins(job, skill):
        wanted = Wanted(requirement, moves=goal is not None or requirement.name not in old.skills)
        claims.append(_Claim(skill.name, wanted, Install() if isinstance(goal, Install) else goal))
    return claims


def _declared(job: Job, skill: Resolved) -> list[str]:
    data = job.store.source(skill.name, skill.pin).files[SKILL_FILE].read()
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
    # A tag is a version of the whole source, but in a catalogue each skill has numbers of its own.
    select = Selection(ref=snapshot.select.ref, version=snapshot.select.version if snapshot.source.has_refs else None)
    for name in names:
        sibling = posixpath.normpath(f"{skill.pin.path}/../{name}")
        is_beside = name not in old.skills and f"{sibling}/{SKILL_FILE}" in snapshot.tree.entries
        requirement = Requirement(name, skill.pin.source, select)
        need = Wanted(requirement, moves=True, path=sibling if is_beside else None, revision=snapshot.revision)
        yield _Claim(skill.name, need, Install() if isinstance(goal, Install) else goal)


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
    return _Claim(claims[0].needer, Wanted(locked.requirement(claims[0].name)), None)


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
