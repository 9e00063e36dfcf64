"""Turns the diagnosis of what an install or an update changes into short warnings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.agents.findings import agent_findings
from skillpm.agents.folders import read_folders
from skillpm.agents.survey import Survey
from skillpm.agents.table import Agent
from skillpm.content.files import Content
from skillpm.doctor.diagnosis import Diagnosis, describe, diagnose, findings, of_agents
from skillpm.doctor.hosting import project_notes
from skillpm.doctor.missing_requirements import DoctorFinding, DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.doctor.upstream import Upstreams
from skillpm.installer.entries import EntryPlan
from skillpm.installer.plan import Plan
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import count, some

_MOST_OF_A_KIND = 4


def add_install_warnings(plan: Plan, entries: EntryPlan, upstreams: Upstreams, diagnostics: Diagnostics) -> None:
    """Report what the changed copies lack.

    What one command would add is a hint, since a link is often only "see also".
    """
    planned, changed = plan.planned_copies(), plan.changed_copies()
    subjects = list(_subjects(plan, planned))
    diagnosis = _diagnose_plan(plan, planned, subjects, changed, upstreams)
    kinds: dict[tuple[DoctorRule, bool], list[MissingRequirement]] = {}
    for requirement in diagnosis.missing:
        kinds.setdefault((requirement.rule, bool(requirement.cause)), []).append(requirement)
    for (rule, has_cause), missing in kinds.items():
        report = diagnostics.hint if rule is DoctorRule.UNCHECKED or not has_cause else diagnostics.warn
        report(*_lines(plan.scope, missing))
    diagnostics.warn(*_of_agents(plan, entries, plan.placement.agents_in_play()))
    diagnostics.hint(*project_notes(plan.scope, [subject for subject in subjects if subject.path in changed]))
    diagnostics.hint(*_compatibility(plan.scope, diagnosis.compatibility))


def add_loading_warnings(plan: Plan, entries: EntryPlan, diagnostics: Diagnostics) -> None:
    """Report only the changed copies that an agent on this machine will not load."""
    diagnostics.warn(*_of_agents(plan, entries, plan.placement.detected))


def _subjects(plan: Plan, planned: Mapping[Path, Content | None]) -> Iterator[Subject]:
    for action in plan.actions:
        path, artifact = action.copy.path, action.copy.artifact
        content = planned.get(path)
        if artifact and content:
            yield Subject(path, plan.packages[artifact.package], artifact, content)


def _diagnose_plan(
    plan: Plan,
    planned: Mapping[Path, Content | None],
    subjects: Sequence[Subject],
    changed: Collection[Path],
    upstreams: Upstreams,
) -> Diagnosis:
    ours = [subject for subject in subjects if subject.path in changed]
    # An alias can break the links that other skills of its source make to it.
    sources = {subject.artifact.pin.source for subject in ours if subject.alias_of}
    bystanders = [each for each in subjects if each.path not in changed and each.artifact.pin.source in sources]

    wanted = plan.placement.wanted(plan.packages.values())
    surroundings = Surroundings(
        plan.scope, plan.state.manifest, plan.placement, plan.packages, wanted, planned, upstreams
    )
    diagnosis = diagnose(surroundings, ours)
    broken = [
        requirement
        for requirement in diagnose(surroundings, bystanders).missing
        if requirement.rule is DoctorRule.ALIAS
    ]
    return diagnosis._replace(missing=[*diagnosis.missing, *broken])


def _of_agents(plan: Plan, entries: EntryPlan, agents: Sequence[Agent]) -> Iterator[str]:
    """Warn of changed copies that an agent cannot use. Clashes of names are left to `collisions`."""
    scope, commands = plan.scope, entries.planned_skills()
    changed = {*plan.changed_copies(), *commands}
    survey = Survey(scope.own_project, plan.planned_copies() | commands)
    folders = {path.parent for path in changed}
    for agent in agents:
        if folders.isdisjoint(fs.real(folder) for _, folder in read_folders(agent, survey.project)):
            continue
        kinds: dict[str, list[DoctorFinding]] = {}
        for finding in of_agents(scope, agent_findings(agent, survey, changed)):
            kinds.setdefault(finding.rule, []).append(finding)
        kinds.pop("shadowed", None)
        for group in kinds.values():
            others = [name for finding in group for name in finding.skills][1:]
            summary = f"{group[0].message} (likewise {count(len(others), 'other skill')})"
            yield from _in_one_line(scope, [f"{finding.message}; {finding.mend}" for finding in group], summary)


def _in_one_line(scope: Scope, lines: Sequence[str], summary: str) -> Sequence[str]:
    """Return the lines, or one summary if there are too many."""
    if len(lines) <= _MOST_OF_A_KIND:
        return lines
    return [f"{summary}; {scope.command('doctor')} lists them all, and how to fix each"]


def _lines(scope: Scope, missing: Sequence[MissingRequirement]) -> Sequence[str]:
    lines = []
    for finding in findings(scope, missing):
        if not missing[0].cause:
            lines.append(f"{finding.message}, which {finding.mend} adds")
        elif missing[0].sibling:
            lines.append(f"{finding.message}; {finding.mend} fixes that")
        else:
            lines.append(f"{finding.message}; {finding.mend}")
    summary = describe([requirement._replace(cause="") for requirement in missing])
    return _in_one_line(scope, lines, f"{summary}, which will not be found")


def _compatibility(scope: Scope, prose: Mapping[str, list[str]]) -> Iterator[str]:
    if len(prose) > _MOST_OF_A_KIND:
        names = [name for names in prose.values() for name in names]
        yield f"{scope.command('doctor')} shows the compatibility notes of {some(names, 3)}"
        return
    for text, names in prose.items():
        yield f"compatibility of {some(names, 3)}: {text}"
