"""The diagnosis of what an install or an update changes, told briefly."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillpm import fs
from skillpm.agents.findings import agent_findings
from skillpm.agents.folders import read_folders
from skillpm.agents.survey import Survey
from skillpm.engine.diagnosis import Diagnosis, Finding, describe, diagnose, findings, of_agents
from skillpm.engine.lacks import Lack, Layout, Rule, Subject
from skillpm.engine.personal import choices_in
from skillpm.engine.plan import Plan
from skillpm.engine.siblings import Sibling
from skillpm.engine.upstream import Upstreams, offline_session
from skillpm.errors import count, some
from skillpm.outcome import Outcome
from skillpm.scope.scope import Scope
from skillpm.skill.content import Content

_MOST_OF_A_KIND = 4


def briefing(plan: Plan, planned: Mapping[Path, Content | None]) -> Outcome:
    """A skill that one command would add is a hint, since a link is often only "see also". The rest are warnings."""
    changed = plan.changed_copies()
    scope = plan.job.scope
    diagnosis = _diagnose_plan(plan, planned)
    kinds: dict[tuple[Rule, bool], list[Lack]] = {}
    for lack in diagnosis.lacks:
        kinds.setdefault((lack.rule, bool(lack.cause)), []).append(lack)
    warnings: list[str] = []
    hints: list[str] = []
    for (rule, has_cause), lacks in kinds.items():
        is_hint = rule is Rule.UNCHECKED or not has_cause
        (hints if is_hint else warnings).extend(_lines(scope, lacks))
    warnings += _of_agents(plan, Survey(scope.own_project, planned), changed)
    hints += _compatibility(scope, diagnosis.compatibility)
    return Outcome(warnings=warnings, hints=hints)


def linked_siblings(plan: Plan, planned: Mapping[Path, Content | None]) -> list[Sibling]:
    """Less those that are declared, which come by themselves unless --no-deps keeps them out."""
    lacks = _diagnose_plan(plan, planned).lacks
    linked = [lack.sibling for lack in lacks if lack.sibling and lack.rule is Rule.SKILL and not lack.is_declared]
    return [sibling for sibling in linked if sibling.is_personal == plan.job.scope.is_personal]


def _diagnose_plan(plan: Plan, planned: Mapping[Path, Content | None]) -> Diagnosis:
    job = plan.job
    pins = {action.copy.path: action.copy.pin for action in plan.actions if action.copy.pin}
    resolved = plan.assessment.resolution.resolved().values()
    opened = {skill.pin: skill.snapshot for skill in resolved if skill.snapshot}
    subjects = []
    for path, pin in pins.items():
        content = planned.get(path)
        if content:
            subjects.append(Subject(path, pin, content))
    changed = plan.changed_copies()
    # An alias can break the links that other skills of its source make to it.
    sources = {pin.source for path, pin in pins.items() if path in changed and pin.select.skill}
    bystanders = [subject for subject in subjects if subject.path not in changed and subject.pin.source in sources]
    with offline_session(job.run) as session:
        wanted = job.placement.wanted(plan.lock.skills)
        choices = choices_in(job.placement, plan.lock, plan.layers()[0].lock)
        layout = Layout(job.scope, job.manifest, job.placement, wanted, planned, Upstreams(session, opened), choices)
        diagnosis = diagnose(layout, [subject for subject in subjects if subject.path in changed])
        broken = [lack for lack in diagnose(layout, bystanders).lacks if lack.rule is Rule.ALIAS]
    return diagnosis._replace(lacks=[*diagnosis.lacks, *broken])


def _of_agents(plan: Plan, survey: Survey, changed: set[Path]) -> Iterator[str]:
    """Rivals are left to the warnings of collisions, which a sync gives too."""
    scope = plan.job.scope
    folders = {path.parent for path in changed}
    for agent in plan.job.placement.agents_in_play():
        if folders.isdisjoint(fs.real(folder) for _, folder in read_folders(agent, survey.project)):
            continue
        kinds: dict[str, list[Finding]] = {}
        for finding in of_agents(scope, agent_findings(agent, survey, changed)):
            kinds.setdefault(finding.rule, []).append(finding)
        kinds.pop("shadowed", None)
        for group in kinds.values():
            others = [name for finding in group for name in finding.skills][1:]
            summary = f"{group[0].message} (likewise {count(len(others), 'other skill')})"
            yield from _in_one_line(scope, [f"{finding.message}; {finding.mend}" for finding in group], summary)


def _in_one_line(scope: Scope, lines: Sequence[str], summary: str) -> Sequence[str]:
    """Many of a kind are not worth a line each."""
    if len(lines) <= _MOST_OF_A_KIND:
        return lines
    return [f"{summary}; {scope.command('doctor')} lists them all, and how to fix each"]


def _lines(scope: Scope, lacks: Sequence[Lack]) -> Sequence[str]:
    lines = []
    for finding in findings(scope, lacks):
        if not lacks[0].cause:
            lines.append(f"{finding.message}, which {finding.mend} adds")
        elif lacks[0].sibling:
            lines.append(f"{finding.message}; {finding.mend} fixes that")
        else:
            lines.append(f"{finding.message}; {finding.mend}")
    summary = describe([lack._replace(cause="") for lack in lacks])
    return _in_one_line(scope, lines, f"{summary}, which will not be found")


def _compatibility(scope: Scope, prose: Mapping[str, list[str]]) -> Iterator[str]:
    if len(prose) > _MOST_OF_A_KIND:
        names = [name for names in prose.values() for name in names]
        yield f"{scope.command('doctor')} shows the compatibility notes of {some(names, 3)}"
        return
    for text, names in prose.items():
        yield f"compatibility of {some(names, 3)}: {text}"
