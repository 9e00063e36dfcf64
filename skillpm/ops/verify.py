"""`verify`: `sync --locked`, offline and stopped before it loads or writes anything."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillpm import fs
from skillpm.engine.actions import Action, Verb
from skillpm.engine.check import check
from skillpm.engine.drift import capability_drift, drift, lock_drift
from skillpm.engine.load import load_in_place
from skillpm.engine.plan import Assessment
from skillpm.engine.request import Mode, Request
from skillpm.engine.resolve import resolve
from skillpm.engine.run import UI, Run
from skillpm.engine.session import Job, in_scope, open_session, start_job
from skillpm.engine.stash import stashed_skills
from skillpm.engine.survey import survey
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome, Problem, problem
from skillpm.resolvers import cache
from skillpm.resolvers.kinds import is_followed
from skillpm.scope import journal
from skillpm.scope.copies import Copy, CopyState, Found, Shape, differences
from skillpm.scope.pin import Pin
from skillpm.scope.receipts import Receipt, receipt_for
from skillpm.scope.scope import Scope

_STALE_BECAUSE = {
    Shape.LINK_TO_COPY: "is a link to another agent's copy, not a copy of its own",
    Shape.EXPOSED: "could be changed by somebody besides root",
}


@dataclass(frozen=True)
class Verified(Outcome):
    skills: int
    copies: int
    files: int
    plugins: int = 0
    checked_upstream: bool = False


def verify_upstream(run: Run) -> Verified:
    from skillpm.engine.provenance import ask_sources
    from skillpm.engine.yanked import yanked_pins

    run = replace(run, refreshes_policies=True)
    verified = verify(run)
    troubled = {found.skill for found in verified.problems}
    with open_session(replace(run, ui=UI(), dry_run=True)) as opened:
        session = in_scope(opened)
        lock = session.state.lock
        # A source on this machine has been read already, and its fault is told once.
        pins = {key: pin for key, pin in lock.skills.items() if not (is_followed(pin.source) and key in troubled)}
        problems = ask_sources(session, pins, lock.sets)
        problems += yanked_pins(session, pins, troubled={found.skill for found in problems})
    return replace(verified, problems=[*verified.problems, *problems], checked_upstream=True)


def verify(run: Run) -> Verified:
    run.policies  # noqa: B018 - one that comes from elsewhere is asked for before the run goes offline
    with open_session(replace(run, ui=UI(), offline=True, dry_run=True)) as opened:
        session = in_scope(opened)
        state = session.state
        state.require_manifest()
        problems = lock_drift(state)
        stashed = stashed_skills(state)
        drifted = {found.skill or "" for found in problems} if state.lock.rivals is None else state.names
        assessment = _assess(start_job(session, Request("verify", mode=Mode.LOCKED, skip={*drifted, *stashed})))
    if journal.pending(run.scope):
        problems.append(drift(run.scope, None, "an earlier change was interrupted"))
    actions = [action for action in assessment.survey.actions if action.name not in stashed]
    problems += filter(None, (fault(run.scope, action, actions) for action in actions))
    problems += [*capability_drift(state, assessment.verdicts, assessment.contents), *assessment.problems()]
    warnings = assessment.warnings()
    if stashed:
        warnings.append(f"{some(sorted(stashed))} was not checked, since pre-commit has set its unstaged change aside")
    found = [action.copy.found for action in actions if action.copy.found]
    files = sum(len(copy.files.digests) for copy in found)
    plugins = sum(pin.plugin is not None for pin in state.lock.skills.values())
    return Verified(state.lock.skill_count - plugins, len(found), files, plugins, problems=problems, warnings=warnings)


def _assess(job: Job) -> Assessment:
    resolution = resolve(job)
    copies = survey(job, resolution)
    contents = load_in_place(copies, resolution.resolved())
    return Assessment(job, resolution, copies, contents, check(job, resolution, contents))


def fault(scope: Scope, action: Action, every_action: Sequence[Action]) -> Problem | None:
    """Whatever a sync would write, or would stop at."""
    copy = action.copy
    if action.verb in (Verb.KEEP, Verb.FORGET):
        return None
    place = fs.pretty(copy.path)
    if copy.found is None:
        return drift(scope, copy.name, f"{place} is missing")
    if copy.pin is None:
        return drift(scope, copy.name, f"{place} is installed but not in the lock")
    if copy.found.shape in _STALE_BECAUSE:
        return drift(scope, copy.name, f"{place} {_STALE_BECAUSE[copy.found.shape]}")
    if copy.state is CopyState.STALE:
        return drift(scope, copy.name, f"{place} is not the version that the lock pins", _hashes(copy.pin, copy.found))
    return problem(_differs(scope, copy, copy.pin, copy.found, every_action), copy.name)


def _differs(scope: Scope, copy: Copy, pin: Pin, found: Found, every_action: Sequence[Action]) -> SkillpmError:
    place = fs.pretty(copy.path)
    hint = f"{scope.command('sync', '--force')} restores it and keeps a backup"
    known = copy.receipt or _pinned_files(pin, every_action)
    files = differences(found.files, known) if known else []
    if files:
        details = files if len(files) > 5 else ()
        return SkillpmError(
            f"{place} differs from its locked version ({some(files)})", hint, kind=ErrorKind.EDITED, details=details
        )
    if found.shape is Shape.CLONE:
        return SkillpmError(f"{place} holds a git repository of yours", hint, kind=ErrorKind.EDITED)
    return SkillpmError(
        f"{place} differs from its locked version", hint, kind=ErrorKind.EDITED, details=_hashes(pin, found)
    )


def _hashes(pin: Pin, found: Found) -> list[str]:
    return [f"expected {pin.result}", f"actual   {found.files.hash}"]


def _pinned_files(pin: Pin, actions: Sequence[Action]) -> Receipt | None:
    """With no receipt, an intact copy or the cache can still say which files differ."""
    for action in actions:
        found = action.copy.found
        if found and found.files.hash == pin.result:
            return Receipt(found.files.digests, pin.executable)
    cached = cache.recall(pin.result)
    return receipt_for(cached.with_modes(pin.executable)) if cached else None
