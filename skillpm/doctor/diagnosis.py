"""Checks whether installed skills will work: all of them for `doctor`, and the changed ones for an install."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillpm.agents.findings import AgentFinding
from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.content.needs import Needs, declared_needs
from skillpm.content.references import Reference, references
from skillpm.doctor import siblings
from skillpm.doctor.hosting import missing_node_packages
from skillpm.doctor.missing_requirements import DoctorFinding, DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.doctor.plugins import skills_inside, unmet_by_plugin, with_exclusions
from skillpm.doctor.references import ReferenceChecker
from skillpm.doctor.upstream import Address
from skillpm.doctor.wrong_build import wrong_build
from skillpm.model.names import SKILL_FILE
from skillpm.project.scope import Scope
from skillpm.util.errors import some

_MOST_NAMED = 3
_MOST_PROSE = 500


class Diagnosis(NamedTuple):
    missing: Sequence[MissingRequirement]
    compatibility: dict[str, list[str]]
    """Each piece of prose, with the skills that have it."""


class _Requirements(NamedTuple):
    references: Sequence[Reference]
    needs: Needs
    compatibility: str


def diagnose(surroundings: Surroundings, subjects: Sequence[Subject]) -> Diagnosis:
    readings: dict[str, _Requirements] = {}
    programs: dict[str, bool] = {}
    missing = [each for subject in subjects for each in missing_node_packages(surroundings, subject)]
    compatibility: dict[str, list[str]] = {}
    for subject in _skills_among(surroundings.placement, subjects):
        if subject.content.hash not in readings:
            readings[subject.content.hash] = _read(subject.content)
        reading = readings[subject.content.hash]
        missing += _in_the_surroundings(surroundings, subject, reading)
        missing += _from_other_sources(surroundings, subject, reading.needs)
        missing += _on_this_machine(subject.name, reading.needs, programs)
        if reading.compatibility and subject.name not in compatibility.setdefault(reading.compatibility, []):
            compatibility[reading.compatibility].append(subject.name)
    missing = [_unless_disabled(surroundings, requirement) for requirement in missing]
    return Diagnosis(_once_each(_for_all_agents(surroundings, missing)), compatibility)


def findings(scope: Scope, missing: Sequence[MissingRequirement]) -> list[DoctorFinding]:
    """Group the missing requirements into one finding for each cause and fix."""
    commands = {}
    for rule in DoctorRule:
        of_rule = [requirement.sibling for requirement in missing if requirement.sibling and requirement.rule is rule]
        commands[rule] = siblings.commands(scope, of_rule)
    groups: dict[tuple[DoctorRule, str, str], list[MissingRequirement]] = {}
    for requirement in missing:
        fix = commands[requirement.rule][requirement.sibling] if requirement.sibling else requirement.fix
        groups.setdefault((requirement.rule, requirement.cause, fix), []).append(requirement)
    found = []
    for (rule, _, fix), group in groups.items():
        details = tuple(f"{requirement.skill}/{requirement.place}: {requirement.target}" for requirement in group)
        found.append(DoctorFinding(rule, _skills(group), None, describe(group), fix, details))
    return sorted(found, key=lambda finding: (list(DoctorRule).index(DoctorRule(finding.rule)), finding.skills))


def of_agents(scope: Scope, found: Iterable[AgentFinding]) -> list[DoctorFinding]:
    """Merge each agent's findings that have the same rule and fix."""
    groups: dict[tuple[str, str, str], list[AgentFinding]] = {}
    told = set()
    for item in found:
        if item.message not in told:
            told.add(item.message)
            key = item.fix if item.copy else item.message
            groups.setdefault((item.rule, item.agent.id, key), []).append(item)
    merged = []
    for (rule, agent, _), group in groups.items():
        skills = tuple(dict.fromkeys(item.plugin or item.copy.path.name for item in group if item.copy))
        message = group[0].message
        if len(skills) > 1:
            message += f" (likewise {some(skills[1:], _MOST_NAMED)})"
        details = tuple(item.message for item in group) if len(group) > 1 else ()
        merged.append(DoctorFinding(rule, skills, agent, message, scope.add_scope_flags(group[0].fix, "sync"), details))
    return merged


def describe(missing: Sequence[MissingRequirement]) -> str:
    skills = _skills(missing)
    if all(requirement.is_declared for requirement in missing):
        verb = "needs" if len(skills) == 1 else "need"
    else:
        verb = "refers to" if len(skills) == 1 else "refer to"
    targets = list(dict.fromkeys(requirement.target for requirement in missing))
    sentence = f"{some(skills, _MOST_NAMED)} {verb} {some(targets, _MOST_NAMED)}"
    causes = {requirement.cause for requirement in missing}
    return f"{sentence}, {missing[0].cause}" if len(causes) == 1 and missing[0].cause else sentence


def _skills(missing: Iterable[MissingRequirement]) -> tuple[str, ...]:
    return tuple(sorted({requirement.skill for requirement in missing}))


def _skills_among(placement: Placement, subjects: Iterable[Subject]) -> Iterator[Subject]:
    for subject in subjects:
        if not subject.artifact.is_whole:
            yield subject
        elif not placement.takers_at(subject.path, subject.package):
            yield from skills_inside(subject)


def _in_the_surroundings(
    surroundings: Surroundings, subject: Subject, reading: _Requirements
) -> list[MissingRequirement]:
    checker = ReferenceChecker(surroundings, subject)
    missing = checker.missing_requirements(unmet_by_plugin(subject, reading.references), reading.needs.skills)
    return [*with_exclusions(surroundings, subject, reading.references, missing), *wrong_build(surroundings, subject)]


def _read(content: Content) -> _Requirements:
    if SKILL_FILE not in content.files:
        return _Requirements((), Needs(), "")
    data = content.files[SKILL_FILE].read()
    # Most skills declare nothing, and are spared the parsing of their YAML.
    if not any(word in data for word in (b"requires", b"depends", b"compatibility")):
        return _Requirements(references(content), Needs(), "")
    head = parse_frontmatter(data)
    prose = " ".join(head.text("compatibility")[:_MOST_PROSE].split())
    return _Requirements(references(content), declared_needs(head), prose)


def _unless_disabled(surroundings: Surroundings, requirement: MissingRequirement) -> MissingRequirement:
    """Suggest `enable` for a required skill that is disabled, since no install brings it back."""
    name = requirement.sibling.name if requirement.sibling else requirement.target
    disabled = surroundings.disabled.get(name)
    if requirement.rule is not DoctorRule.SKILL or disabled is None:
        return requirement
    fix = f"{surroundings.scope.command('enable', disabled)} brings it back"
    return requirement._replace(cause="which you have disabled", fix=fix, sibling=None)


def _for_all_agents(surroundings: Surroundings, missing: Sequence[MissingRequirement]) -> Iterator[MissingRequirement]:
    """Give a sibling to all the agents whose skills want it, since a command for each would undo the others."""
    wanted: dict[str, dict[tuple[str, ...] | None, None]] = {}
    for requirement in missing:
        if requirement.sibling:
            wanted.setdefault(requirement.sibling.name, {})[requirement.sibling.agents] = None
    for requirement in missing:
        if requirement.sibling and len(wanted[requirement.sibling.name]) > 1:
            agents = surroundings.only_for(requirement.sibling.name, *wanted[requirement.sibling.name])
            requirement = requirement._replace(sibling=requirement.sibling._replace(agents=agents))
        yield requirement


def _once_each(missing: Iterable[MissingRequirement]) -> list[MissingRequirement]:
    """Drop repeats. A skill's copies mostly miss the same things, and it may refer to one sibling in several ways."""
    first: dict[tuple[object, ...], MissingRequirement] = {}
    for requirement in missing:
        first.setdefault(
            (requirement.skill, requirement.sibling or (requirement.rule, requirement.target)), requirement
        )
    return list(first.values())


def _from_other_sources(surroundings: Surroundings, subject: Subject, needs: Needs) -> Iterator[MissingRequirement]:
    for source, name in needs.elsewhere:
        if not surroundings.finds_skill(subject.path.parent, name):
            agents = surroundings.only_for(name, subject.package.agents)
            is_personal = surroundings.scope_for(subject, name).is_personal
            sibling = siblings.Sibling(name, Address(source, None, name, name), agents, is_personal, is_elsewhere=True)
            yield MissingRequirement(
                DoctorRule.SKILL, subject.name, f"{source}@{name}", sibling=sibling, is_declared=True
            )


def _on_this_machine(name: str, needs: Needs, programs: dict[str, bool]) -> Iterator[MissingRequirement]:
    """Yield the required programs and variables that are missing. `programs` caches which are on PATH."""
    for program in {*needs.commands, *needs.any_command} - programs.keys():
        programs[program] = "\0" not in program and shutil.which(program) is not None
    missing = [program for program in needs.commands if not programs[program]]
    if needs.any_command and not any(programs[program] for program in needs.any_command):
        missing.append(" or ".join(needs.any_command))
    for program in missing:
        yield MissingRequirement(
            DoctorRule.PROGRAM, name, program, "not found on PATH", "install what is missing", is_declared=True
        )
    for variable in needs.variables:
        # An author may have written NAME=value.
        variable = variable.partition("=")[0]
        if variable and not os.environ.get(variable):
            fix = "set what is missing where the agent starts"
            yield MissingRequirement(
                DoctorRule.VARIABLE, name, variable, "not set in the environment", fix, is_declared=True
            )
