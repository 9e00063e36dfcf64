"""Two skills or plugins that would share a folder. The one that has it keeps it, and the other is held."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.plugins.commands import install_words
from skillpm.engine.request import Install
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Resolved, hold
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Problem, problem
from skillpm.scope.pin import Pin


class _Claim(NamedTuple):
    name: str
    pin: Pin
    """Of the copy."""

    @property
    def is_member(self) -> bool:
        return bool(self.pin.part and self.pin.part.member)


class _Clash(NamedTuple):
    path: Path
    loser: _Claim
    winner: _Claim


def clashing(job: Job, skills: Mapping[str, Resolved | Held]) -> dict[str, Held]:
    locked = job.state.lock.skills
    pins = {name: locked[name] for name, skill in skills.items() if isinstance(skill, Held) and name in locked}
    pins.update({name: skill.pin for name, skill in skills.items() if isinstance(skill, Resolved)})
    clashes: dict[str, list[_Clash]] = {}
    for clash in _clashes(job, pins):
        if isinstance(skills[clash.loser.name], Resolved):
            clashes.setdefault(clash.loser.name, []).append(clash)
    return {name: hold(name, _error(job, pins, name, clashes)) for name in clashes}


def crowded_out(job: Job, pins: Mapping[str, Pin], held: Collection[str]) -> dict[str, Problem]:
    """Those of the new pins that want a folder which a held one was to give up."""
    before = job.state.placement.wanted(job.state.lock.skills)
    problems = {}
    for name in sorted(name for name, pin in pins.items() if pin.build is None and name not in held):
        for path in job.placement.paths(name, pins[name]):
            owner = _owner(path, before[path]) if path in before else name
            if owner in held:
                message = (
                    f"{name} needs the folder {fs.pretty(path)}, but {owner} still has it and could not be changed"
                )
                error = SkillpmError(
                    message, f"fix the problem with {owner}, then run this again", kind=ErrorKind.COLLISION
                )
                problems[name] = problem(error, name)
    return problems


def _clashes(job: Job, pins: Mapping[str, Pin]) -> list[_Clash]:
    claims: dict[Path, list[_Claim]] = {}
    for name in sorted(pins, key=lambda name: (bool(pins[name].plugin), name)):
        for path, pin in job.placement.wanted({name: pins[name]}).items():
            claims.setdefault(path, []).append(_Claim(name, pin))
    contested = {path: rivals for path, rivals in claims.items() if len(rivals) > 1}
    before = job.state.placement.wanted(job.state.lock.skills) if contested else {}
    clashes = []
    for path, rivals in contested.items():
        holder = _owner(path, before[path]) if path in before else None
        winner = next((claim for claim in rivals if claim.name == holder), rivals[0])
        clashes += [_Clash(path, claim, winner) for claim in rivals if claim is not winner]
    return clashes


def _owner(path: Path, pin: Pin) -> str:
    return pin.part.plugin if pin.part else path.name


def _error(job: Job, pins: Mapping[str, Pin], name: str, clashes: Mapping[str, list[_Clash]]) -> SkillpmError:
    first = clashes[name][0]
    skills = list(dict.fromkeys(clash.path.name for clash in clashes[name]))
    rivals = list(dict.fromkeys(_described(clash.winner) for clash in clashes[name]))
    where = fs.pretty(first.path.parent)
    message = f"{_described(first.loser)} and {some(rivals)} would both put {some(skills)} in {where}"
    if all(clash.loser.is_member for clash in clashes[name]):
        hint = f"{_without_them(job, pins, name, clashes)} leaves out those of {name}"
    else:
        taken = [f"{clash.winner.name}:{clash.path.name}" for clash in clashes[name] if not clash.loser.is_member]
        room = job.scope.command("remove", *dict.fromkeys(taken))
        hint = f"{room} makes room"
        if first.winner.name not in job.state.lock.skills:
            hint = f"leave one out with --exclude {taken[0]}"
        if isinstance(job.request.goal(name), Install):
            hint = f"add --as NAME to have both; or {hint}"
    return SkillpmError(message, hint, kind=ErrorKind.COLLISION)


def _described(claim: _Claim) -> str:
    return f"the plugin {claim.name}" if claim.pin.plugin else f"the skill {claim.name}"


def _without_them(job: Job, pins: Mapping[str, Pin], name: str, clashes: Mapping[str, list[_Clash]]) -> str:
    """An install is refused as a whole, so the command has all that it asked of that marketplace."""
    asked = [other for other in pins if isinstance(job.request.goal(other), Install) and pins[other].plugin]
    names = [other for other in asked if pins[other].asked_source == pins[name].asked_source] if name in asked else []
    words = install_words(job, {other: pins[other] for other in names or [name]})
    for other in names or [name]:
        for skill in dict.fromkeys(clash.path.name for clash in clashes.get(other, ()) if clash.loser.is_member):
            words += ["--exclude", f"{other}:{skill}"]
    return job.scope.command("install", *words)
