"""Follows the links from some skills to their siblings, and from those to theirs, before anything is installed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.doctor.diagnosis import diagnose
from skillpm.doctor.missing_requirements import DoctorRule, Subject, Surroundings
from skillpm.doctor.siblings import Sibling
from skillpm.doctor.upstream import Upstreams
from skillpm.model.package import Package
from skillpm.project.layers import State
from skillpm.project.scope import Scope


class PendingSkill(NamedTuple):
    """A skill that is about to be installed."""

    package: Package
    content: Content


def linked_siblings(
    state: State,
    scope: Scope,
    upstreams: Upstreams,
    chosen: Sequence[PendingSkill],
    read: Callable[[Sibling], PendingSkill | None],
) -> list[Sibling]:
    """Return the siblings that would be missing.

    Those that are declared in the same source come by themselves, and are left out. Another source is not read.
    """
    placement = Placement(state)
    packages = dict(state.lock.packages)
    artifacts = placement.wanted(packages.values())
    planned: dict[Path, Content | None] = {}
    linked: dict[str, Sibling] = {}
    seen = {candidate.package.name for candidate in chosen}
    while chosen:
        subjects = []
        for package, content in chosen:
            packages[package.name] = package
            places = placement.wanted([package])
            artifacts |= places
            planned |= dict.fromkeys(places, content)
            subjects += [Subject(path, package, artifact, content) for path, artifact in places.items()]
        surroundings = Surroundings(scope, state.manifest, placement, packages, artifacts, planned, upstreams)

        found = []
        for missing in diagnose(surroundings, subjects).missing:
            sibling = missing.sibling
            if not sibling or missing.rule is not DoctorRule.SKILL or sibling.is_personal != scope.is_personal:
                continue
            if sibling.name in seen or (missing.is_declared and not packages[missing.skill].deps):
                continue
            seen.add(sibling.name)
            if not sibling.is_elsewhere:
                found.append(read(sibling))
            if sibling.is_elsewhere or not missing.is_declared:
                linked[sibling.name] = sibling
        chosen = [candidate for candidate in found if candidate]
    return list(linked.values())
