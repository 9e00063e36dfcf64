"""A plan as the report that a person reads."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.engine import notices
from skillpm.engine.actions import Action, Verb
from skillpm.engine.plan import Plan
from skillpm.engine.report import Change, ChangeAction, Report, origin
from skillpm.engine.request import Mode
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.resolvers.kinds import is_editable
from skillpm.scope.pin import Pin


def report_for(plan: Plan) -> Report:
    job = plan.job
    request = job.request
    return Report(
        scope=job.scope.kind,
        manifest=str(job.scope.manifest),
        skills=_changes(plan),
        dry_run=job.run.dry_run,
        checked_upstream=any(map(request.moves, request.goals or ())),
        has_upstream=any(not is_editable(pin.source) for pin in plan.lock.skills.values()),
        problems=[*request.notes.problems, *plan.problems],
        warnings=[*request.notes.warnings, *notices.warnings(plan)],
        hints=[*request.notes.hints, *notices.hints(plan)],
    )


def refusal(plan: Plan, report: Report) -> Report | None:
    """What to report instead, where the command is all or nothing and cannot do it all."""
    if plan.job.request.mode is not Mode.ALL_OR_NOTHING:
        return None
    focus = plan.assessment.survey.focus
    left_out = plan.assessment.resolution.left_out
    problems = [found for found in plan.problems if found not in left_out and (focus is None or found.skill in focus)]
    if problems:
        named = {found.skill for found in problems}
        skills = [change for change in report.skills if change.name in named]
        return replace(report, skills=skills, problems=problems, warnings=[], hints=[])
    if plan.job.run.strict and report.warnings:
        error = SkillpmError("--strict makes these warnings fail", "mend them first", kind=ErrorKind.COLLISION)
        return replace(report, skills=[], problems=[problem(error)], hints=[])
    return None


def action_for(trouble: Problem) -> ChangeAction:
    return "held" if trouble.exit_code == 1 else "failed"


def _changes(plan: Plan) -> list[Change]:
    state = plan.job.state
    done: dict[str, list[Action]] = {}
    for action in plan.actions:
        if action.changes_disk:
            done.setdefault(action.name, []).append(action)
    troubles = {found.skill: found for found in plan.problems if found.skill}
    troubled_skills = troubles.keys() - plan.job.manifest.sets.keys()
    changes = []
    for name in sorted({*state.lock.skills, *plan.lock.skills, *done, *troubled_skills}):
        old, new = state.lock.skills.get(name), plan.lock.skills.get(name)
        actions = done.get(name, [])
        outcome = action_for(troubles[name]) if name in troubles else _outcome(old, new, actions)
        folders = tuple(str(action.copy.path) for action in actions)
        changes.append(Change(name, outcome, origin(old), origin(new), folders))
    return changes


def _outcome(old: Pin | None, new: Pin | None, actions: Sequence[Action]) -> ChangeAction:
    if new is None:
        return "removed"
    if old is None:
        return "added"
    if old != new:
        return "updated"
    if not actions:
        return "unchanged"
    return "added" if all(action.verb is Verb.INSTALL for action in actions) else "updated"
