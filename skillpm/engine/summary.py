"""A plan as the report that a person reads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillpm.engine import reach
from skillpm.engine.actions import Action, Verb
from skillpm.engine.notices import notices
from skillpm.engine.plan import Plan
from skillpm.engine.report import Change, ChangeAction, Report, origin
from skillpm.engine.request import Mode
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Pin
from skillpm.skill.names import skill_name


def report_for(plan: Plan) -> Report:
    job = plan.job
    request = job.request
    noticed = notices(plan)
    waiting = [found for found in plan.problems if _is_a_waiting_bystander(plan, found)]
    problems = [found for found in plan.problems if found not in waiting]
    of_waiting = [f"{found.message}; {found.hint}" for found in waiting]
    return Report(
        scope=job.scope.kind,
        manifest=str(job.scope.manifest),
        skills=_changes(plan),
        dry_run=job.run.dry_run,
        checked_upstream=any(map(request.moves, request.goals or ())),
        has_upstream=any(not is_followed(pin.source) for pin in plan.lock.skills.values()),
        problems=[*request.notes.problems, *problems],
        warnings=[
            *request.notes.warnings,
            *noticed.warnings,
            *reach.warnings(plan),
            *of_waiting,
        ],
        hints=[*request.notes.hints, *noticed.hints, *reach.hints(plan)],
    )


def _is_a_waiting_bystander(plan: Plan, found: Problem) -> bool:
    needs_yes = found.kind in (ErrorKind.CAPABILITY, ErrorKind.CONSENT)
    return needs_yes and not plan.assessment.is_about(found.skill or "")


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
        error = SkillpmError(
            "--strict makes these warnings fail", "fix them, or leave out --strict", kind=ErrorKind.COLLISION
        )
        return replace(report, skills=[], problems=[problem(error)], hints=[])
    return None


def action_for(trouble: Problem) -> ChangeAction:
    return "held" if trouble.exit_code == 1 else "failed"


def pins_by_skill(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> dict[str, tuple[Pin | None, Pin | None]]:
    """Each skill's own pin before and after or, where only one of its builds changes, that build's."""
    pins: dict[str, tuple[Pin | None, Pin | None]] = {}
    for key in sorted({*old, *new}, key=len):
        name = skill_name(key)
        if name not in pins or pins[name][0] == pins[name][1]:
            before, after = old.get(key) or old.get(name), new.get(key) or new.get(name)
            if name not in pins or before != after:
                pins[name] = (before, after)
    return pins


def _changes(plan: Plan) -> list[Change]:
    state = plan.job.state
    done: dict[str, list[Action]] = {}
    for action in plan.actions:
        if action.changes_disk:
            done.setdefault(action.name, []).append(action)
    troubles = {found.skill: found for found in plan.problems if found.skill}
    troubled_skills = troubles.keys() - plan.job.manifest.sets.keys()
    changes = []
    pins = pins_by_skill(state.lock.skills, plan.lock.skills)
    for name in sorted({*pins, *done, *troubled_skills}):
        old, new = pins.get(name, (None, None))
        actions = done.get(name, [])
        outcome = action_for(troubles[name]) if name in troubles else change_of(old, new, actions)
        if outcome == "updated" and old == new and plan.job.placement.is_disabled(name, new):
            outcome = "disabled"
        folders = tuple(str(action.copy.path) for action in actions)
        before = origin(old)
        after = before if new is old else origin(new)
        changes.append(_with_details(plan, Change(name, outcome, before, after, folders), actions))
    return changes


def _with_details(plan: Plan, change: Change, actions: Sequence[Action]) -> Change:
    """What runs in it, and what a plugin holds."""
    keys = dict.fromkeys(action.key for action in actions if action.key in plan.passed)
    change = replace(change, runs=tuple(dict.fromkeys(line for key in keys for line in plan.passed[key].runs)))
    passed = plan.passed.get(change.name)
    if passed is None or not passed.arrives or passed.pin.plugin is None:
        return change
    from skillpm.engine.plugins.notices import holdings

    parts = {action.copy.path: action.copy.pin.part for action in actions if action.copy.pin}
    whole = tuple(str(path) for path, part in parts.items() if part and part.member is None)
    return replace(change, whole=whole, holds=holdings(passed.pin, plan.content(change.name)))


def change_of(old: Pin | None, new: Pin | None, actions: Sequence[Action] = ()) -> ChangeAction:
    if new is None:
        return "removed"
    if old is None:
        return "added"
    if old != new:
        return "updated"
    if not actions:
        return "unchanged"
    return "added" if all(action.verb is Verb.INSTALL for action in actions) else "updated"
