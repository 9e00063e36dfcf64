"""`diff`: the text that `update` would change, that has changed since a git ref, or that you have edited."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from skillpm.content.as_written import restore_endings
from skillpm.content.files import HAS_MODES, Content
from skillpm.content.patch_writer import make_patch
from skillpm.installer.actions import Verb
from skillpm.installer.copies import differences
from skillpm.installer.edits import edits_of
from skillpm.installer.plan import Plan
from skillpm.model.names import TEAM, PinKey
from skillpm.model.package import Lock, Package, Pin
from skillpm.ops.common.comparison import compare, compare_conflicts, compare_copies, compare_update, keys_to_compare
from skillpm.ops.common.project_at_ref import ProjectAtRef
from skillpm.ops.common.review import Review, Reviewed, label_of, member_path, review, review_update, warnings_for
from skillpm.ops.common.workspace import Project, workspace_of
from skillpm.ops.pipeline import preview
from skillpm.ops.run import Run
from skillpm.ops.select.updates import named_moves, preview_request
from skillpm.ops.session import ScopeSession, open_scope
from skillpm.project.drift import state_drift
from skillpm.project.layers import read_state
from skillpm.project.receipts import receipt_for
from skillpm.project.scope import Scope
from skillpm.sources.kinds import is_followed, is_own_work, outside_path
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome, Severity, failure
from skillpm.util.errors import ErrorKind, SkillpmError, suggest
from skillpm.util.frozen import frozen


@frozen
class Difference:
    name: str
    folder: str | None
    files: list[str]
    text: str


@frozen
class Differences(Outcome):
    skills: list[Difference]


class Since(NamedTuple):
    """What `--base` compares, for a root and its members."""

    root: Scope
    past: ProjectAtRef
    names: Sequence[str]
    members: Sequence[Project]
    """Those that it had then."""


def diff(run: Run, names: Sequence[str] = (), member: str | None = None) -> Differences:
    with open_scope(replace(run, dry_run=True)) as session:
        plan = preview(session, preview_request(session, names))
        rows = []
        for each in (*compare_update(session.store, plan, named_moves(plan)), *compare_conflicts(session.store, plan)):
            rows.append(_difference(each.key, *each.contents, label_of(member, str(each.key))))
            if each.unavailable:
                session.diagnostics.warn(
                    f"{each.key}: the pinned version is not available, so all its files show as new"
                )
        stale = {action.name for action in plan.scan.actions if action.verb is Verb.REPLACE}
        for path, before, after in compare_copies(plan, stale & plan.resolution.goals.keys()):
            rows.append(_difference(PinKey(path.name), before, after, label_of(member, path.name)))
    return Differences(rows, diagnostics=_for_a_reader(plan, session.diagnostics))


def review_of_update(run: Run, names: Sequence[str] = (), member: str | None = None) -> Review:
    """Review what an update would change. It is for the team to read, so personal skills stay out."""
    with open_scope(replace(run, dry_run=True), TEAM) as session:
        plan = preview(session, preview_request(session, names))
        rows = review_update(session, plan, member)
    session.diagnostics.warn(*warnings_for(rows))
    return Review(rows, diagnostics=_for_a_reader(plan, session.diagnostics))


def since(run: Run, ref: str, names: Sequence[str] = ()) -> Since:
    past = ProjectAtRef(run.scope, ref)
    found = Since(run.scope, past, names, past.members(run.scope))
    known: set[str] = set()
    for _, scope in (*workspace_of(run.scope).projects, *found.members) if names else ():
        for lock in (past.lock(scope), read_state(scope).layer(TEAM).lock):
            known.update(lock.packages, lock.sets)
    for name in names:
        if name not in known:
            message = f"{name} is in neither this lock nor the one at {ref}{suggest(name, known)}"
            raise SkillpmError(message, "with no name, every skill is compared", kind=ErrorKind.NOT_FOUND)
    return found


def diff_since(run: Run, since: Since) -> Review:
    """Review the change from the team's lock at a ref to the one that is here now."""
    with open_scope(replace(run, dry_run=True), TEAM) as session:
        state, diagnostics = session.state, session.diagnostics
        old, new = since.past.lock(run.scope), state.lock
        if new.merge_conflicts is not None:
            message = f"{fs.pretty(run.scope.lock)} has a merge conflict"
            raise SkillpmError(message, f"run {run.scope.command('sync')} first", kind=ErrorKind.CONFLICT)
        member = member_path(since.root, run.scope)
        if member is None and not old.packages:
            state.require_manifest()
        diagnostics.warn(*(f"only the lock is compared, and {found.message}" for found in state_drift(state)))
        rows = _review_locks(session, since, old, member)
        for name, package in new.packages.items():
            if not _answers_to(since.names, package):
                continue
            if package.pin.editable and outside_path(run.scope, package.pin.source):
                diagnostics.warn(
                    f"{label_of(member, name)} is editable and outside the project, so no edit to it shows"
                )
            elif _has_unlocked_edits(session, package.pin):
                changed = f"{package.pin.source.label} has changed since {label_of(member, name)} was locked"
                diagnostics.warn(f"only the lock is compared, and {changed}; run {run.scope.command('sync')}")
    diagnostics.warn(*warnings_for(rows))
    return Review(rows, since.past.commit, diagnostics=diagnostics)


def _review_locks(session: ScopeSession, since: Since, old: Lock, member: str | None) -> list[Reviewed]:
    new, store = session.state.lock, session.store
    changed = _changed(session, since, old)
    for entry in session.state.manifest.entries:
        session.fetcher.introduce(entry.source)
    for lock in (new, old):
        store.fetch({key: pin for key, pin in lock.pins.items() if key.name in changed and not is_followed(pin.source)})

    rows = []
    for name, (before, after) in changed.items():
        keys = keys_to_compare(session.placement, before, after)
        try:
            comparisons = compare(before, after, keys, partial(since.past.installed, session), store.installed)
            rows += [review(session.placement, comparison, member) for comparison in comparisons]
        except (SkillpmError, OSError) as error:
            cause = failure(error, name)
            message = f"the new text of {label_of(member, name)} is not available: {cause.message}"
            session.diagnostics.add(replace(cause, message=message))
    return rows


def _has_unlocked_edits(session: ScopeSession, pin: Pin) -> bool:
    """Return whether a folder of the project's own has changed since it was pinned."""
    if pin.editable or not is_own_work(pin.source) or outside_path(session.scope, pin.source):
        return False
    try:
        return restore_endings(session.fetcher.resolver(pin.source).restore(pin), pin.hash) is None
    except (SkillpmError, OSError):
        return True


def _changed(session: ScopeSession, since: Since, old: Lock) -> dict[str, tuple[Package | None, Package | None]]:
    new, names = session.state.lock, since.names
    changed = {}
    for name in sorted({*old.packages, *new.packages}):
        before, after = old.packages.get(name), new.packages.get(name)
        is_same = before and after and before == after and before.agents == after.agents
        is_asked = _answers_to(names, before) or _answers_to(names, after)
        if is_asked and (not is_same or (after and _is_edited_since(session, since, after))):
            changed[name] = (before, after)
    return changed


def _is_edited_since(session: ScopeSession, since: Since, package: Package) -> bool:
    """Return whether an editable skill in the project has changed since the ref, which no lock shows."""
    key, pin = PinKey(package.name), package.pin
    if not pin.editable or outside_path(session.scope, pin.source):
        return False
    try:
        before, after = since.past.installed(session, key, pin), session.store.installed(key, pin)
    except (SkillpmError, OSError):
        return True
    return restore_endings(after, before.hash) is None or (HAS_MODES and before.executable != after.executable)


def _answers_to(names: Sequence[str], package: Package | None) -> bool:
    return package is not None and (not names or package.name in names or package.set in names)


def _for_a_reader(plan: Plan, diagnostics: Diagnostics) -> Diagnostics:
    """Turn what a check has against a version into a warning. Reading the change is how a person settles that."""
    refused = {key.name for key in plan.trees} - plan.checked.keys()
    kept = Diagnostics()
    for found in diagnostics:
        if found.severity is Severity.ERROR and found.package in refused:
            kept.warn(found.message, package=found.package)
        else:
            kept.add(found)
    return kept


def diff_local(run: Run, names: Sequence[str] = ()) -> Differences:
    rows = []
    with open_scope(run) as session:
        state = session.state
        state.require_manifest()
        state.require_names(names)
        for package in state.lock.packages.values():
            if not _answers_to(names, package):
                continue
            try:
                edits = edits_of(state, session.placement, session.store, package)
            except (SkillpmError, OSError) as error:
                session.diagnostics.error(error, package.name)
                continue
            for edit in edits:
                folder = fs.pretty(next(iter(edit.copies)))
                # A plugin's paths are those of its tree, whichever copy was edited.
                prefix = package.name if package.pin.layout else folder
                rows.append(_difference(edit.key, edit.before, edit.after, prefix, folder))
    return Differences(rows, diagnostics=session.diagnostics)


def _difference(key: PinKey, before: Content, after: Content, prefix: str, folder: str | None = None) -> Difference:
    files = differences(receipt_for(after), receipt_for(before))
    return Difference(str(key), folder, files, make_patch(before, after, readable=f"{prefix}/"))
