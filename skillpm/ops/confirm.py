"""Puts the gate's questions to the user, and holds each package that does not get its yes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from skillpm.content.files import Content
from skillpm.installer.actions import Action
from skillpm.installer.copies import CopyState
from skillpm.installer.plan import Plan
from skillpm.model.report import Report
from skillpm.ops.run import Run
from skillpm.ops.session import ScopeSession
from skillpm.policy.approvals import was_synced
from skillpm.policy.consent import Arrival, Gate, Question
from skillpm.project.request import Install, Update
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


def confirm(session: ScopeSession, plan: Plan) -> Plan:
    """Return the plan with what each arrival would run, and without the packages that still wait for a yes."""
    run = session.run
    gate = Gate(
        session.state,
        plan.state.manifest,
        plan.request,
        session.store,
        session.trust,
        run.trigger,
        _is_first_sync(session, plan),
    )
    clearances, questions = {}, {}
    waiting: dict[str, SkillpmError] = {}
    for arrival in _arrivals(plan):
        name = arrival.package.name
        try:
            clearances[name], question = gate.examine(arrival)
        except SkillpmError as error:
            waiting[name] = error
            continue
        if question:
            questions[name] = question

    _ask(session, plan, questions)
    for name, question in questions.items():
        if not (plan.is_about(name) and session.trust.answer(question.key)):
            waiting[name] = _waiting_error(run, plan, name, question)
    session.diagnostics.extend(failure(cause, name) for name, cause in waiting.items())
    checked = {name: package for name, package in plan.checked.items() if name not in waiting}
    return replace(plan, checked=checked, clearances=clearances)


def review_update(session: ScopeSession, plan: Plan, report: Report) -> None:
    """Show an update to the person at the terminal, and raise unless they take it."""
    run = session.run
    diff = partial(_diff, session, plan, [change.name for change in report.moves])
    if not (run.yes or run.dry_run or run.ui.review(report, diff)):
        raise SkillpmError("the update was declined, and nothing was changed", kind=ErrorKind.CHOICE)


def _arrivals(plan: Plan) -> Iterator[Arrival]:
    actions: dict[str, list[Action]] = {}
    for action in plan.scan.actions:
        actions.setdefault(action.name, []).append(action)
    for name in dict.fromkeys(tree.package.name for tree in plan.arrived()):
        package, own = plan.passed[name], actions.get(name, [])
        keys = [key for key in plan.placement.pins_in_use(package) if key in plan.arriving]
        new = [action.copy.artifact for action in own if action.writes or not action.copy.receipt]
        if plan.placement.is_disabled(package):
            # No copy is written now, but teammates and `enable` will take this version from the lock.
            new = list(plan.placement.places([package]).values()) if name in plan.locked else []
        present = [action.copy for action in own if action.copy.found and action.copy.receipt]
        yield Arrival(
            package,
            plan.resolution.goals.get(name),
            trees={key: plan.trees[key] for key in keys},
            new=[artifact for artifact in new if artifact],
            installed=[plan.scan.disk.content(copy.path) or Content({}) for copy in present],
            replaces=any(copy.state is not CopyState.OK for copy in present),
        )


def _is_first_sync(session: ScopeSession, plan: Plan) -> bool:
    run, goals = session.run, plan.request.goals
    is_a_sync = goals is None or all(isinstance(goals.get(name), Update) for name in session.state.names)
    is_unattended = run.trigger.may_use_new_sources and not run.ui.interactive
    return is_a_sync and is_unattended and not (run.root_was_synced or was_synced(run.scope))


def _ask(session: ScopeSession, plan: Plan, questions: Mapping[str, Question]) -> None:
    """Ask about each update by itself, and once about all the rest. Nobody is asked about a bystander."""
    blocked = {copy.name for copy in plan.blocked}
    groups: dict[str, list[str]] = {}
    for name, question in questions.items():
        if plan.is_about(name) and name not in blocked and session.trust.answer(question.key) is None:
            is_update = isinstance(plan.resolution.goals.get(name), Update)
            groups.setdefault(name if is_update else "", []).append(name)

    for names in groups.values():
        first = questions[names[0]]
        text, details = first.text, [f"{names[0]} {line}" for line in first.details]
        if len(names) > 1:
            text = f"{some(names)} need your approval"
            details = [line for name in names for line in _with_indented_details(questions[name])]
        answer = session.run.ui.confirm_change(f"{text}. Allow that?", details, partial(_diff, session, plan, names))
        for name in names:
            session.trust.record(questions[name].key, answer)


def _with_indented_details(question: Question) -> list[str]:
    return [question.text, *(f"  {line}" for line in question.details)]


def _diff(session: ScopeSession, plan: Plan, names: Collection[str]) -> str:
    from skillpm.content.patch_writer import make_patch
    from skillpm.ops.common.comparison import compare_copies, compare_update

    moved = [name for name in plan.resolution.moved() if name in names]
    text = "".join(comparison.text() for comparison in compare_update(session.store, plan, moved))
    for path, before, after in compare_copies(plan, names):
        text += make_patch(before, after, readable=f"{path.name}/")
    return text


def _waiting_error(run: Run, plan: Plan, name: str, question: Question) -> SkillpmError:
    goal = plan.resolution.goals.get(name)
    if run.automatic or not plan.is_about(name):
        hint = f"look at the change, then run {run.scope.command('sync')}"
    elif isinstance(goal, Update) and plan.checked[name] != plan.locked.get(name):
        hint = f"read the change with {run.scope.command('diff', name)}, then run this again with --yes"
    elif name not in plan.locked and isinstance(goal, Install):
        hint = "to allow that, run this again with --yes"
    else:
        hint = "run this again on a terminal, which offers the diff before it asks; or with --yes"
    message = f"{question.text}, which needs your approval"
    return SkillpmError(message, hint, kind=ErrorKind.CAPABILITY, details=question.details)
