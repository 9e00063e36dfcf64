"""The worklist: pins what is asked for, then what those packages need, until nothing more is needed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.model.package import SCOPES_AGENTS, Lock
from skillpm.project.request import Goal, Install, Remove, Update
from skillpm.resolver.inputs import Held, Inputs, Pinned, Wanted
from skillpm.resolver.pinning import kind_module, pin_wanted
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError


class Closure(NamedTuple):
    results: dict[str, Pinned | Held]
    goals: dict[str, Goal]
    required_by: dict[str, set[str]]
    """For each package that only others ask for, those others."""


class _Claim(NamedTuple):
    """Says that one package needs another."""

    needer: str
    wanted: Wanted


def pin_with_dependencies(inputs: Inputs, asked_for: Mapping[str, Wanted | Held]) -> Closure:
    wanted = {name: each for name, each in asked_for.items() if isinstance(each, Wanted)}
    results: dict[str, Pinned | Held] = {name: each for name, each in asked_for.items() if isinstance(each, Held)}
    results |= pin_wanted(inputs, wanted.values())
    locked_needs = _locked_needs(inputs.locked)
    every_claim: list[_Claim] = []
    newest = list(results)
    while newest:
        open_claims: dict[str, list[_Claim]] = {}
        for needer in newest:
            locked = locked_needs.get(needer, [])
            try:
                needs = _needs(inputs, wanted.get(needer), results[needer], locked)
            except (SkillpmError, OSError) as error:
                results[needer] = Held(failure(error, needer))
                needs = _as_locked(inputs, locked)
            for claim in (_Claim(needer, need) for need in needs):
                every_claim.append(claim)
                if claim.wanted.name not in results:
                    open_claims.setdefault(claim.wanted.name, []).append(claim)
        chosen = {name: _prevailing(inputs, claims, results) for name, claims in open_claims.items()}
        # A name that the source lacks is left out: these keys also name packages, and other sources' skills.
        found = {name: each for name, each in pin_wanted(inputs, chosen.values()).items() if not _is_unknown(each)}
        wanted |= {name: chosen[name] for name in found}
        results |= found
        newest = list(found)

    required_by: dict[str, set[str]] = {}
    for needer, need in every_claim:
        if need.name in results and need.name not in asked_for and need.name != needer:
            required_by.setdefault(need.name, set()).add(needer)
        _warn_of_stand_in(inputs, results[needer], results.get(need.name))
    _mark_required(inputs, results, required_by)
    goals = {name: wanted[name].goal if name in wanted else inputs.request.goal(name) for name in results}
    return Closure(results, {name: goal for name, goal in goals.items() if goal}, required_by)


def _locked_needs(lock: Lock) -> dict[str, list[str]]:
    """Return, for each package, those that the lock has for its sake."""
    needs: dict[str, list[str]] = {}
    for name, package in lock.packages.items():
        for needer in package.required_by:
            needs.setdefault(needer, []).append(name)
    return needs


def _needs(inputs: Inputs, wanted: Wanted | None, result: Pinned | Held, locked: list[str]) -> list[Wanted]:
    """Return what a package needs. That is read only when it is installed or moves, so a sync adds nothing."""
    if wanted and (wanted.inherited or not wanted.requirement.deps):
        return []  # another lock has pinned whatever its own packages need
    if wanted is None or isinstance(result, Held) or result.error:
        return _as_locked(inputs, locked)
    old = inputs.locked.packages.get(wanted.name)
    is_read_anew = result.snapshot or isinstance(wanted.goal, Install) or (old and not old.deps)
    if not (is_read_anew or wanted.moves):
        return _as_locked(inputs, locked)
    needs = kind_module(result.package.kind).dependencies(inputs, wanted, result, None if is_read_anew else locked)
    goal = Install() if isinstance(wanted.goal, Install) else wanted.goal
    return [need._replace(goal=goal) for need in needs]


def _as_locked(inputs: Inputs, names: Iterable[str]) -> list[Wanted]:
    request = inputs.request
    needs = [
        Wanted(inputs.locked.packages[name].requirement, request.goal(name), request.moves(name)) for name in names
    ]
    return [need for need in needs if not isinstance(need.goal, Remove)]


def _prevailing(inputs: Inputs, claims: list[_Claim], results: Collection[str]) -> Wanted:
    """Prefer the requirement that the lock already satisfies, when several packages require one name."""
    first = claims[0].wanted
    locked = inputs.locked.packages.get(first.name)
    if locked is None:
        return first
    fitting = [claim.wanted for claim in claims if locked.satisfies(claim.wanted.requirement)]
    if fitting:
        return max(fitting, key=lambda wanted: (isinstance(wanted.goal, Update), wanted.moves))
    others = set(locked.required_by) - {claim.needer for claim in claims}
    return first if others.isdisjoint(results) else Wanted(locked.requirement)


def _is_unknown(result: Pinned | Held) -> bool:
    return isinstance(result, Held) and result.error is not None and result.error.code is ErrorKind.NOT_FOUND


def _warn_of_stand_in(inputs: Inputs, needer: Pinned | Held, holder: Pinned | Held | None) -> None:
    """Warn if a new pin's need is met from another source or ref, since a name has only one package."""
    if not (isinstance(needer, Pinned) and isinstance(holder, Pinned) and needer.snapshot):
        return
    ours, theirs = needer.package, holder.package
    if theirs.asked_source != ours.asked_source:
        other = f"is from {theirs.asked_source.label}"
    elif theirs.requirement.select.ref != ours.requirement.select.ref and not theirs.requirement.select.version:
        other = f"is at {theirs.requirement.select.ref or 'the default branch'}"
    else:
        return
    warning = f"{ours.name} needs the {theirs.name} that comes with it, but the {theirs.name} here {other}"
    inputs.diagnostics.warn(warning, package=ours.name)


def _mark_required(inputs: Inputs, results: dict[str, Pinned | Held], required_by: Mapping[str, set[str]]) -> None:
    """Record in each needed package who needs it. It goes to every agent that one of those goes to."""
    agents: dict[str, set[str]] = {name: set() for name in required_by}
    needs: dict[str, list[str]] = {}
    for name, needers in required_by.items():
        for needer in needers:
            needs.setdefault(needer, []).append(name)
    pending = []
    for root in needs.keys() - required_by.keys():
        result = results[root]
        package = result.package if isinstance(result, Pinned) else inputs.locked.packages.get(root)
        agents[root] = set((package and package.agents) or [SCOPES_AGENTS])
        pending.append(root)
    while pending:
        needer = pending.pop()
        for name in needs.get(needer, ()):
            if not agents[needer] <= agents[name]:
                agents[name] |= agents[needer]
                pending.append(name)
    for name, needers in required_by.items():
        result = results[name]
        if isinstance(result, Pinned):
            own = None if agents[name] <= {SCOPES_AGENTS} else tuple(sorted(agents[name]))
            package = replace(result.package, required_by=tuple(sorted(needers)), agents=own)
            results[name] = result._replace(package=package)
