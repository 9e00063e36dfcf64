"""`diff`: the text that `update` would change, that has changed since a git ref, or that you have edited."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.drift import lock_drift
from skillpm.engine.flow import assess
from skillpm.engine.members import Project, workspace_of
from skillpm.engine.past import Past
from skillpm.engine.plan import Assessment
from skillpm.engine.review import (
    Review,
    Reviewed,
    Side,
    label_of,
    member_path,
    review,
    review_update,
    side_of,
    warnings_for,
)
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession, in_scope, open_session
from skillpm.engine.state import read_state
from skillpm.engine.trust import outside_path
from skillpm.engine.updating import is_named, preview_request
from skillpm.engine.values import Loaded, Versions
from skillpm.engine.versions import around_conflicts, around_edits, around_update
from skillpm.errors import ErrorKind, SkillpmError, suggest
from skillpm.outcome import Outcome, problem
from skillpm.resolvers.kinds import is_editable, is_followed
from skillpm.scope.copies import differences
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.receipts import receipt_for
from skillpm.scope.scope import Scope
from skillpm.skill.endings import restore_endings
from skillpm.skill.names import skill_name
from skillpm.skill.patch import make_patch


@dataclass(frozen=True)
class Difference:
    name: str
    folder: str | None
    files: list[str]
    text: str


@dataclass(frozen=True)
class Differences(Outcome):
    skills: list[Difference]


class Since(NamedTuple):
    """What `--base` compares, for a root and its members."""

    root: Scope
    past: Past
    names: Sequence[str]
    members: Sequence[Project]
    """Those that it had then."""


def diff(run: Run, names: Sequence[str] = (), member: str | None = None) -> Differences:
    with open_session(replace(run, dry_run=True)) as opened:
        session = in_scope(opened)
        assessment = assess(session, preview_request(session, names))
        pairs = list(around_update(assessment, [name for name in assessment.moved() if is_named(assessment, name)]))
        pairs += around_conflicts(assessment)
        result = Differences([_difference(pair, member) for pair in pairs], warnings=assessment.warnings())
    result.warnings.extend(pair.warning for pair in pairs if pair.warning)
    _add_problems(result, assessment)
    return result


def review_of_update(run: Run, names: Sequence[str] = (), member: str | None = None) -> Review:
    """It is for the team to read, so personal skills stay out."""
    with open_session(replace(run, dry_run=True)) as opened:
        session = in_scope(opened, read_state(run.scope).team)
        assessment = assess(session, preview_request(session, names))
        rows = review_update(assessment, member)
    result = Review(rows, warnings=[*assessment.warnings(), *warnings_for(rows)])
    _add_problems(result, assessment)
    return result


def since(run: Run, ref: str, names: Sequence[str] = ()) -> Since:
    past = Past(run.scope, ref)
    found = Since(run.scope, past, names, past.members(run.scope))
    known: set[str] = set()
    for _, scope in (*workspace_of(run.scope).projects, *found.members) if names else ():
        for lock in (past.lock(scope), read_state(scope).team.lock):
            known.update(map(skill_name, lock.skills), lock.sets)
    for name in names:
        if name not in known:
            message = f"{name} is in neither this lock nor the one at {ref}{suggest(name, known)}"
            raise SkillpmError(message, "with no name, every skill is compared", kind=ErrorKind.NOT_FOUND)
    return found


def diff_since(run: Run, since: Since) -> Review:
    """From the team's lock at a ref to the one that is here now."""
    state = read_state(run.scope).team
    old, new = since.past.lock(run.scope), state.lock
    if new.rivals is not None:
        message = f"{fs.pretty(run.scope.lock)} has a merge conflict"
        raise SkillpmError(message, f"run {run.scope.command('sync')} first", kind=ErrorKind.CONFLICT)
    member = member_path(since.root, run.scope)
    if member is None and not old.skills:
        state.require_manifest()
    result = Review([], since.past.commit)
    result.warnings.extend(f"only the lock is compared, and {found.message}" for found in lock_drift(state))
    keys = _changed(old, new, since.names)
    with open_session(replace(run, dry_run=True)) as opened:
        session = in_scope(opened, state)
        for entry in state.manifest.entries:
            session.fetcher.introduce(entry.source)
        for lock in (new, old):
            pins = {key: lock.skills[key] for key in keys if key in lock.skills}
            session.store.fetch({key: pin for key, pin in pins.items() if not is_followed(pin.source)})
        for key in keys:
            try:
                result.skills.append(_review_since(session, since.past, old, key, member))
            except (SkillpmError, OSError) as error:
                found = problem(error, skill_name(key))
                message = f"the new text of {label_of(member, key)} is not available: {found.message}"
                result.problems.append(replace(found, message=message))
        for key, pin in new.skills.items():
            if _answers_to(since.names, key, pin) and _has_unlocked_edits(session, pin):
                changed = f"{pin.source.label} has changed since {label_of(member, key)} was locked"
                result.warnings.append(f"only the lock is compared, and {changed}; run {run.scope.command('sync')}")
    result.warnings.extend(warnings_for(result.skills))
    return result


def _has_unlocked_edits(session: ScopeSession, pin: Pin) -> bool:
    """In a folder of the project's own."""
    if not is_editable(pin.source) or outside_path(session.scope, pin.source):
        return False
    try:
        return restore_endings(session.fetcher.resolver(pin.source).restore(pin), pin.hash) is None
    except (SkillpmError, OSError):
        return True


def _changed(old: Lock, new: Lock, names: Sequence[str]) -> list[str]:
    keys = []
    for key in sorted({*old.skills, *new.skills}):
        before, after = old.skills.get(key), new.skills.get(key)
        is_same = before and after and before == after and before.agents == after.agents
        if not is_same and (_answers_to(names, key, before) or _answers_to(names, key, after)):
            keys.append(key)
    return keys


def _answers_to(names: Sequence[str], key: str, pin: Pin | None) -> bool:
    return pin is not None and (not names or skill_name(key) in names or pin.set in names)


def _review_since(session: ScopeSession, past: Past, old: Lock, key: str, member: str | None) -> Reviewed:
    pin = session.state.lock.skills.get(key)
    after = Side(pin, session.store.installed(key, pin)) if pin else None
    # A build that is new takes the place of the skill's own pin.
    old_key = key if key in old.skills else skill_name(key)
    old_pin = old.skills.get(old_key)
    before = side_of(old_pin, partial(past.installed, session, old_key, old_pin)) if old_pin else None
    return review(session, key, before, after, member)


def _add_problems(result: Outcome, assessment: Assessment) -> None:
    unresolved = assessment.resolution.every_problem()
    for found in assessment.problems():
        # Reading a change is how a person settles what the gate holds, so a verdict does not fail the reading.
        is_verdict = found not in unresolved and isinstance(assessment.contents.get(found.skill or ""), Loaded)
        if not is_verdict:
            result.problems.append(found)
        elif found.kind is not ErrorKind.CAPABILITY:
            result.warnings.append(found.message)


def diff_local(run: Run, names: Sequence[str] = ()) -> Differences:
    result = Differences([])
    with open_session(run) as opened:
        session = in_scope(opened)
        session.state.require_manifest()
        session.state.require_names(names)
        for name, pin in session.state.lock.skills.items():
            if pin.build or (names and name not in names and pin.set not in names):
                continue
            try:
                result.skills.extend(map(_difference, around_edits(session, name)))
            except (SkillpmError, OSError) as error:
                result.problems.append(problem(error, name))
    return result


def _difference(pair: Versions, member: str | None = None) -> Difference:
    folder = fs.pretty(pair.folder) if pair.folder else None
    files = differences(receipt_for(pair.after), receipt_for(pair.before))
    # A plugin's paths are those of its tree, whichever copy was edited.
    prefix = folder if folder and not pair.is_plugin else label_of(member, pair.name)
    return Difference(pair.name, folder, files, make_patch(pair.before, pair.after, readable=f"{prefix}/"))
