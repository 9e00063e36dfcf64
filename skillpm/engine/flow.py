"""The stages in their order: stopped early for a preview, or carried through among other skillpm processes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.check import check
from skillpm.engine.commit import commit, exclusive
from skillpm.engine.drift import capability_drift, lock_drift, raise_drift
from skillpm.engine.gate import gate
from skillpm.engine.load import load
from skillpm.engine.plan import Assessment, Plan, make_plan
from skillpm.engine.report import Change, Report
from skillpm.engine.request import Install, Mode, Request, Update
from skillpm.engine.resolve import resolve
from skillpm.engine.run import Run
from skillpm.engine.session import Job, ScopeSession, Session, in_scope, open_session, start_job
from skillpm.engine.state import State, read_state
from skillpm.engine.summary import refusal, report_for
from skillpm.engine.survey import survey
from skillpm.engine.values import Resolution
from skillpm.engine.versions import update_text
from skillpm.engine.writes import Writes, writes_for
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Problem
from skillpm.scope import journal
from skillpm.skill.names import skill_name

MakeRequest = Callable[[ScopeSession], Request]
"""A command's part. It is called again if the scope changes before the commit."""


class _Draft(NamedTuple):
    plan: Plan
    report: Report
    writes: Writes | None
    """None where the command was refused as a whole."""


def assess(session: ScopeSession, request: Request) -> Assessment:
    """Run every stage that only looks. Whatever needs a yes is held, and nobody is asked."""
    return gate(examine(session, request), may_ask=False)


def examine(session: ScopeSession, request: Request) -> Assessment:
    """Run the stages before the gate."""
    job = start_job(session, request)
    job.trust.limit_yes_to(request.goals)
    is_locked = request.mode is Mode.LOCKED
    if is_locked:
        _require_locked(job, lock_drift(job.state))
    resolution = resolve(job)
    if is_locked:
        _require_locked(job, resolution.every_problem())
    _require_hashes(job, resolution)
    copies = survey(job, resolution)
    contents = load(job, resolution, copies)
    return Assessment(job, resolution, copies, contents, check(job, resolution, contents))


def change(run: Run, make_request: MakeRequest, *, sees_both: bool = False) -> Report:
    """Fetching and asking happen outside the lock. If the scope changed meanwhile, the draft is made again.

    Unless it `sees_both`, the command is shown one layer alone: the team's, or the personal one if the scope is that.
    """
    scope = run.scope
    if not sees_both:
        make_request = partial(_for_one_layer, make_request)
    if not run.dry_run:
        scope.require_rights()
    with open_session(run) as session:
        state = _settled_state(run)
        draft = _draft(session, state, make_request)
        _review(draft, approved=[])
        if draft.writes is None or run.dry_run:
            return draft.report
        if not draft.writes and _is_current(state):
            return commit(draft.plan, draft.writes, draft.report)
        with exclusive(run):
            if _recover(run) or not _is_current(state):
                approved = _moves(draft.report)
                draft = _draft(session, read_state(scope), make_request)
                _review(draft, approved)
            if draft.writes is None:
                return draft.report
            return commit(draft.plan, draft.writes, draft.report)


def _for_one_layer(make_request: MakeRequest, session: ScopeSession) -> Request:
    if not session.scope.is_personal:
        return make_request(replace(session, state=session.state.team))
    state = session.state.personal
    request = make_request(replace(session, state=state))
    text = state.manifest_data if request.manifest is None else request.manifest
    return replace(request, manifest=None, personal=text or b"")


def for_names(run: Run, names: Sequence[str]) -> Run:
    """The run, turned to the personal layer if that is where these skills are."""
    if run.scope.is_personal:
        return run
    state = read_state(run.scope)
    personal = [name for name in names if any(map(state.is_personal, [name, *_plugins_with(state, name)]))]
    if personal and len(personal) < len(names):
        message = f"{some(personal)} is personal, and the others are the project's"
        raise SkillpmError(
            message, "run the command once for the personal skills, and once for the others", kind=ErrorKind.CHOICE
        )
    return replace(run, scope=run.scope.personal) if personal else run


def _plugins_with(state: State, skill: str) -> list[str]:
    return state.plugins_with(skill.rpartition(":")[2]) if state.personal_data else []


def _draft(session: Session, state: State, make_request: MakeRequest) -> _Draft:
    scoped = in_scope(session, state)
    assessment = gate(_keeping_disabled(scoped, examine(scoped, make_request(scoped))), may_ask=True)
    job = assessment.job
    if job.request.mode is Mode.LOCKED:
        _require_locked(job, capability_drift(state, assessment.verdicts, assessment.contents))
    plan = make_plan(assessment)
    report = report_for(plan)
    refused = refusal(plan, report)
    if refused:
        return _Draft(plan, refused, None)
    return _Draft(plan, report, writes_for(plan))


def _keeping_disabled(session: ScopeSession, assessment: Assessment) -> Assessment:
    """Assessed again, if a disabled skill would come back under another name."""
    job = assessment.job
    gone = [name for name in job.manifest.disabled if name not in assessment.resolution.skills]
    if not gone or not any(action.writes for action in assessment.survey.actions):
        return assessment
    from skillpm.engine.renames import renamed_in_sets

    renamed = renamed_in_sets(assessment, gone)
    if not renamed:
        return assessment
    notes = job.request.notes
    hints = [
        f"{new} stays disabled, as it was under the name {old}; {job.scope.command('enable', new)} gives you a copy"
        for old, new in renamed.items()
    ]
    return examine(session, replace(job.request, renamed=renamed, notes=replace(notes, hints=[*notes.hints, *hints])))


def _review(draft: _Draft, approved: list[Change]) -> None:
    """An update waits for the word of a person at a terminal."""
    job = draft.plan.job
    run = job.run
    is_update = any(isinstance(goal, Update) for goal in (job.request.goals or {}).values())
    if not is_update or not run.ui.interactive or run.yes or run.dry_run:
        return
    moves = _moves(draft.report)
    if not moves or moves == approved:
        return
    assessment = draft.plan.assessment
    names = {move.name for move in moves}
    diff = partial(update_text, assessment, [key for key in assessment.moved() if skill_name(key) in names])
    if not run.ui.review(draft.report, diff):
        raise SkillpmError("the update was declined, and nothing was changed", kind=ErrorKind.CHOICE)


def _moves(report: Report) -> list[Change]:
    return [skill for skill in report.skills if skill.before != skill.after]


def _require_locked(job: Job, problems: list[Problem]) -> None:
    message = f"{fs.pretty(job.scope.lock)} is out of date, and --locked forbids changing it"
    raise_drift(problems, message, f"run {job.scope.command('sync')}, and commit the lock")


def _require_hashes(job: Job, resolution: Resolution) -> None:
    for name, skill in resolution.resolved().items():
        goal = job.request.goal(name)
        if isinstance(goal, Install) and goal.hash not in (None, skill.pin.hash) and not skill.problem:
            raise SkillpmError(
                f"{name} from {skill.pin.source.label} is not what --hash names, so nothing was installed",
                "it has changed since that hash was taken; --ref names an earlier commit",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {goal.hash}", f"actual   {skill.pin.hash}"],
            )


def _settled_state(run: Run) -> State:
    """The scope as it is between changes."""
    state = read_state(run.scope)
    if run.dry_run or _is_current(state):
        return state
    with exclusive(run):
        command = _recover(run)
        if command:
            run.ui.tell(f"finished an interrupted `skillpm {command}`")
        return replace(read_state(run.scope), finished=command)


def _is_current(state: State) -> bool:
    return not journal.pending(state.scope) and read_state(state.scope) == state


def _recover(run: Run) -> str | None:
    if not journal.pending(run.scope):
        return None
    from skillpm.engine.replay import recover

    return recover(run)
