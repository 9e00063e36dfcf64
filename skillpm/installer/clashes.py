"""Finds the packages that cannot have the folders that they need. The one that has a folder keeps it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.content.extract import windows_faults
from skillpm.model.package import Artifact, Package
from skillpm.model.requirement import Requirement
from skillpm.project.layers import State
from skillpm.project.request import Install, Request
from skillpm.project.resolution import Resolution
from skillpm.sources.commands import install_hint
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


class _Clash(NamedTuple):
    path: Path
    loser: Artifact
    winner: Artifact


def unplaceable(
    state: State, request: Request, resolution: Resolution, before: Placement, after: Placement, *, yes: bool
) -> list[Diagnostic]:
    """Return an error for each resolved package that loses a folder to another, or that this system cannot name."""
    packages = resolution.in_force()
    clashes: dict[str, list[_Clash]] = {}
    for clash in _clashes(state, packages, before, after):
        if clash.loser.package in resolution.packages:
            clashes.setdefault(clash.loser.package, []).append(clash)
    # A hint that repeats the command has its other flags too.
    flags = ["--yes"] if yes else []
    if after.agents != before.agents:
        flags = ["-a", *after.agents, *flags]
    errors = [failure(_clash_error(state, request, packages, name, clashes, flags), name) for name in clashes]
    if not fs.WINDOWS:
        return errors
    for package in resolution.packages.values():
        if not after.is_disabled(package) and windows_faults(".", [package.name]):
            errors.append(failure(_no_name_for_windows(state, package.name), package.name))
    return errors


def crowded_out(
    had: Mapping[Path, Artifact], wanted: Mapping[Path, Artifact], held: Collection[str]
) -> dict[str, Diagnostic]:
    """Return an error for each package that wants a folder which a held one was to give up."""
    errors = {}
    for path, artifact in wanted.items():
        name = artifact.package
        owner = had[path].package if path in had else name
        if owner in held and name not in held:
            message = f"{name} needs the folder {fs.pretty(path)}, but {owner} still has it and could not be changed"
            hint = f"fix the problem with {owner}, then run this again"
            errors[name] = failure(SkillpmError(message, hint, kind=ErrorKind.COLLISION), name)
    return errors


def _clashes(state: State, packages: Mapping[str, Package], before: Placement, after: Placement) -> list[_Clash]:
    claimants = Counter(name for package in packages.values() for name in package.names)
    rivals = [package for package in packages.values() if any(claimants[name] > 1 for name in package.names)]
    if not rivals:
        return []
    claims: dict[Path, list[Artifact]] = {}
    for package in sorted(rivals, key=lambda package: (package.holds_skills, package.name)):
        for path, artifact in after.wanted([package]).items():
            claims.setdefault(path, []).append(artifact)
    had = before.wanted(state.lock.packages.values())
    clashes = []
    for path, artifacts in claims.items():
        holder = had[path].package if path in had else None
        winner = next((artifact for artifact in artifacts if artifact.package == holder), artifacts[0])
        clashes += [_Clash(path, artifact, winner) for artifact in artifacts if artifact is not winner]
    return clashes


def _clash_error(
    state: State,
    request: Request,
    packages: Mapping[str, Package],
    name: str,
    clashes: Mapping[str, list[_Clash]],
    flags: Sequence[str],
) -> SkillpmError:
    own = clashes[name]
    scope = state.layer(packages[name].layer).scope
    skills = list(dict.fromkeys(clash.path.name for clash in own))
    winners = dict.fromkeys(clash.winner.package for clash in own)
    rivals = [f"the {packages[winner].kind} {winner}" for winner in winners]
    where = fs.pretty(own[0].path.parent)
    message = f"the {packages[name].kind} {name} and {some(rivals)} would both put {some(skills)} in {where}"
    taken = list(dict.fromkeys(f"{clash.winner.package}:{clash.path.name}" for clash in own if not clash.loser.is_part))
    if not taken:
        command = install_hint(scope, *_without_them(state, request, packages, name, clashes), more=flags)
        hint = f"{command} leaves out those of {name}"
        return SkillpmError(message, hint, kind=ErrorKind.COLLISION)

    hint = f"leave one out with --exclude {taken[0]}"
    if own[0].winner.package in state.lock.packages:
        hint = f"{scope.command('remove', *taken)} makes room"
    if isinstance(request.goal(name), Install):
        hint = f"add --as NAME to have both; or {hint}"
    return SkillpmError(message, hint, kind=ErrorKind.COLLISION)


def _without_them(
    state: State, request: Request, packages: Mapping[str, Package], name: str, clashes: Mapping[str, list[_Clash]]
) -> list[Requirement]:
    """Return entries that exclude the contested skills.

    An install is refused whole, so they are all that it asked for.
    """
    asked = [other for other in packages if isinstance(request.goal(other), Install)]
    alike = [other for other in asked if packages[other].asked_source == packages[name].asked_source]
    entries = []
    for other in alike if name in asked else [name]:
        entry = state.manifest.packages.get(other) or packages[other].requirement
        lost = [clash.path.name for clash in clashes.get(other, ()) if clash.loser.is_part]
        if packages[other].holds_skills:
            entries.append(entry._replace(exclude=tuple(dict.fromkeys([*entry.exclude, *lost]))))
    return entries


def _no_name_for_windows(state: State, name: str) -> SkillpmError:
    hint = "install it under another name, with --as"
    if name in state.lock.packages:
        hint = f"{state.scope.command('disable', name)} leaves it out for you alone; or remove it, and {hint}"
    message = f"{name} is not a name that Windows allows for a folder, so it was not installed"
    return SkillpmError(message, hint, kind=ErrorKind.REFUSED)
