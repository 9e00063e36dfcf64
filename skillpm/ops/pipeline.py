"""The stages in their order: stopped early for a preview, or carried through among other skillpm processes.

    select -> resolve -> place -> scan -> fetch -> check -> plan -> confirm -> entries -> apply -> report

The stages that a run with nothing to do can skip are imported when they are first needed.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillpm.agents.placement import PARTS, Placement
from skillpm.installer import journal
from skillpm.installer.clashes import unplaceable
from skillpm.installer.entries import EntryPlan, plan_entries
from skillpm.installer.plan import Plan, focus_of
from skillpm.installer.scan import Scan, scan
from skillpm.installer.wanted_entries import wanted_by_plan
from skillpm.installer.writes import Writes, writes_for
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import PinKey
from skillpm.model.package import Package
from skillpm.model.report import Change, Report
from skillpm.model.source import Source
from skillpm.ops.report.summary import refusal, report_for
from skillpm.ops.run import Run
from skillpm.ops.session import ScopeSession, Session, in_scope, open_session
from skillpm.policy.capabilities import KnownCapabilities
from skillpm.project import trust_store
from skillpm.project.drift import raise_drift
from skillpm.project.layers import State, read_state
from skillpm.project.merges import start_merge
from skillpm.project.request import Install, Mode, Request, Trigger, Update
from skillpm.project.resolution import Resolution
from skillpm.project.scope import Scope
from skillpm.resolver.resolve import resolve
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, Diagnostics, Severity
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.once import Once

if TYPE_CHECKING:
    from skillpm.content.pinned import PinnedTree

MakeRequest = Callable[[ScopeSession], Request]
"""A command's own stage, select. It is called again if the scope changes before the commit."""


class _Draft(NamedTuple):
    session: ScopeSession
    plan: Plan
    report: Report
    writes: Writes | None
    """None where the command was refused as a whole."""


def change(run: Run, make_request: MakeRequest, *, sees_all: bool = False) -> Report:
    """Take a command through every stage. Unless it `sees_all`, it is shown only the layer that the run's scope names.

    Fetching and asking happen outside the scope's lock. If the scope changed meanwhile, the draft is made again.
    """
    if not run.dry_run:
        run.scope.require_rights()
    with open_session(run) as session:
        state, draft = _settled_state(run), None
        try:
            draft = _draft(session, state, make_request, sees_all=sees_all, reviewed=())
        except (SkillpmError, OSError):
            # Another command may have taken away a file that this one was reading.
            if run.dry_run or _is_current(state):
                raise
        if draft and run.dry_run:
            return draft.report
        if draft and not draft.writes and not draft.plan.resolution.merges and _is_current(state):
            return _commit(draft)
        with exclusive(run):
            if recover(run) or draft is None or not _is_current(state):
                reviewed = draft.report.moves if draft else ()
                draft = _draft(session, read_state(run.scope), make_request, sees_all=sees_all, reviewed=reviewed)
            return _commit(draft)


def repeat_on_change(run: Run, command: Callable[[Run], Report]) -> Iterator[Report | SkillpmError | OSError]:
    """Run a command now, and again after each change to the scope's files. An error is yielded, and does not end it."""
    from skillpm.ops.common.watch import changes

    for _ in changes(run.scope):
        try:
            yield command(run)
        except (SkillpmError, OSError) as error:
            yield error
        run = replace(run, trigger=Trigger.WATCH, fetched_policies=Once())


def preview(session: ScopeSession, request: Request, *, as_installed: bool = False) -> Plan:
    """Take a request as far as its plan, and report each package's first error. Nothing is written.

    With `as_installed`, only the copies that are there are checked, and a lock that is out of date is one more error.
    """
    run, found = session.run, Diagnostics()
    is_locked = request.mode is Mode.LOCKED
    session.trust.limit_yes_to(request.goals)
    state = session.state.edited(request.layer, request.edits)
    placement = Placement(state)
    resolution = resolve(
        state,
        request,
        session.store,
        found,
        is_disabled=placement.is_disabled,
        trigger=run.trigger,
        dry_run=run.dry_run,
    )
    if is_locked and not as_installed:
        _require_locked(run.scope, found)
    _require_hashes(request, resolution, found)
    for layer, edits in resolution.edits.items():
        state = state.edited(layer, edits)
    if any(resolution.edits.values()):
        placement = Placement(state)

    clashes = unplaceable(state, request, resolution, session.placement, placement, yes=run.yes)
    found.extend(clashes)
    resolution = resolution.holding([clash.package for clash in clashes if clash.package])

    focus = focus_of(request, state, resolution)
    session.trust.limit_yes_to(focus)
    copies = scan(
        state,
        placement,
        request,
        resolution,
        forced=lambda name: run.force and (focus is None or name in focus),
        read_all=is_locked or run.force,
        trigger=run.trigger,
    )

    arriving = set() if as_installed else _arriving(resolution, copies)
    plan = Plan(
        run.scope, request, session.placement, state, placement, resolution, copies, {}, arriving, resolution.packages
    )
    examined = _examined(run.scope, resolution, everything=as_installed or bool(run.policies))
    if arriving or examined or run.policies:
        plan = _fetch_and_check(session, plan, examined, found, as_installed=as_installed)
    if is_locked and not as_installed:
        _require_locked(run.scope, found)
    session.diagnostics.warn(*run.policies.warnings)
    session.diagnostics.extend(_with_first_errors(run.scope, found))
    return plan


def entries_for(session: ScopeSession, plan: Plan) -> EntryPlan:
    """Return what a plan means for the entries in agents' settings."""
    run = session.run
    return plan_entries(plan.state, wanted_by_plan(session.state, plan, session.store, run.trigger, force=run.force))


def check_locked(
    session: ScopeSession, packages: Iterable[Package], trees: "Mapping[PinKey, PinnedTree]", *, arrive: bool
) -> Diagnostics:
    """Run only the check, on these packages as they are locked and on those of their trees that are given."""
    from skillpm.policy.check import Checks

    found = Diagnostics()
    resolution = Resolution({package.name: package for package in packages}, (), session.state.lock.packages, {})
    checks = Checks(session.state, session.placement, session.run.policies, session.store, found)
    checks.passed(resolution, trees, trees if arrive else ())
    return found


def exclusive(run: Run) -> AbstractContextManager[None]:
    """Hold the scope against every other skillpm."""
    return journal.exclusive(run.scope, lambda: run.ui.tell("waiting for another skillpm to finish"))


def recover(run: Run) -> str | None:
    """Finish the change that an earlier run left half made, and return its command. The scope must be held."""
    if not journal.pending(run.scope):
        return None
    from skillpm.installer import replay

    return replay.recover(run.scope, replay.Supervisor(lambda: run.policies, run.ui, run.trigger))


def _draft(
    opened: Session, state: State, make_request: MakeRequest, *, sees_all: bool, reviewed: Sequence[Change]
) -> _Draft:
    run = opened.run
    session = in_scope(opened, state)
    if sees_all:
        request = make_request(session)
    else:
        in_one_layer = replace(session, state=state.only(run.scope.layer))
        request = replace(make_request(in_one_layer), layer=run.scope.layer)
    if Placement(state).waiting and _agrees_to_parts(session, request):
        trust_store.agree(run.scope.root, PARTS, ["yes"])
    plan = preview(session, request)
    if plan.arriving:
        from skillpm.ops.confirm import confirm

        plan = confirm(session, plan)

    entries = entries_for(session, plan)
    report = report_for(session, plan, entries)
    refused = refusal(plan, report, strict=run.strict)
    if refused:
        return _Draft(session, plan, refused, None)
    if request.is_an_update and run.ui.interactive and report.moves and report.moves != reviewed:
        from skillpm.ops.confirm import review_update

        review_update(session, plan, report)
    return _Draft(session, plan, report, writes_for(plan, entries, run.trigger))


def _agrees_to_parts(session: ScopeSession, request: Request) -> bool:
    """Ask whether plugins that only Claude Code has had in full may now give their parts to the other agents."""
    waiting = Placement(session.state).waiting
    is_about_all = request.goals is None or all(isinstance(request.goal(name), Install) for name in waiting)
    question = f"Give your other agents the servers, subagents, commands and hooks of {some(list(waiting))}?"
    return is_about_all and not (session.run.dry_run or session.run.automatic) and session.trust.ask(PARTS, question)


def _commit(draft: _Draft) -> Report:
    session, plan, report, writes = draft
    # Even a command that is refused lays out its conflicts, since its hint sends the user there.
    for merge in plan.resolution.merges:
        start_merge(merge)
    if writes is None:
        return report
    backups = []
    if writes:
        from skillpm.installer.apply import apply

        backups = apply(plan, writes, session.store, report.diagnostics, session.run.batch)
    with suppress(OSError):  # the worst that follows is that a hook asks again
        _remember_use(session, plan, troubled={error.package for error in session.diagnostics.errors})
    kept = [str(backup.for_good) for backup in backups]
    return replace(report, applied=True, kept=kept, kept_for_undo=[str(backup.for_undo) for backup in backups])


def _arriving(resolution: Resolution, copies: Scan) -> set[PinKey]:
    """Return the pins that are new, or that a copy is to be written from."""
    written = [action.copy.artifact for action in copies.actions if action.writes]
    keys = {artifact.key for artifact in written if artifact and artifact.package in resolution.packages}
    for name, package in resolution.packages.items():
        if package is not resolution.previous.get(name):
            keys.update(package.pins_moved_since(resolution.previous.get(name)))
    return keys


def _examined(scope: Scope, resolution: Resolution, *, everything: bool) -> set[PinKey]:
    """Return the pins whose files are to be checked even if they stay as they are."""
    known = KnownCapabilities(scope)

    def is_examined(package: Package) -> bool:
        goal = resolution.goals.get(package.name)
        return everything or isinstance(goal, Install) or (isinstance(goal, Update) and not known.confirm(package))

    return {key for package in filter(is_examined, resolution.packages.values()) for key in package.pins}


def _fetch_and_check(
    session: ScopeSession, plan: Plan, examined: Collection[PinKey], found: Diagnostics, *, as_installed: bool
) -> Plan:
    from skillpm.installer.fetch import fetch
    from skillpm.policy.check import Checks

    policies, resolution = session.run.policies, plan.resolution

    def needs_whole(key: PinKey) -> bool:
        return key in plan.arriving or (policies.approves_by_hash and not as_installed)

    failures = Diagnostics()
    trees = fetch(
        session.store,
        resolution.packages,
        plan.scan,
        failures,
        arriving=plan.arriving,
        examined=examined,
        needs_whole=needs_whole,
    )
    found.extend(failures)
    unfetched = {error.package for error in failures if error.package}
    stopped_by_policy = {error.package for error in found.errors if error.code is ErrorKind.POLICY}

    checks = Checks(plan.state, plan.placement, policies, session.store, found, plan.request.mode.keeps_pins)
    checked = checks.passed(resolution.holding(unfetched), trees, plan.arriving)
    held = [resolution.packages[name] for name in unfetched]
    held += [plan.locked[name] for name in resolution.held if name in stopped_by_policy and name in plan.locked]
    checks.explain_denials([*held, *(merge.package for merge in resolution.merges)], resolution.goals)
    # Nobody should be left to merge a version that is denied.
    denied = {error.package for error in found.errors if error.code is ErrorKind.POLICY}
    merges = [merge for merge in resolution.merges if merge.key.name not in denied]
    return replace(plan, resolution=resolution._replace(merges=merges), trees=trees, checked=checked)


def _with_first_errors(scope: Scope, found: Diagnostics) -> list[Diagnostic]:
    """Keep one error for each package. That is its first, unless a policy has a later word."""
    first: dict[str, Diagnostic] = {}
    for error in found.errors:
        name = error.package or error.message
        if name not in first or error.code is ErrorKind.POLICY:
            first[name] = replace(error, hint=scope.add_scope_flags(error.hint, "update"))
    others = [diagnostic for diagnostic in found if diagnostic.severity is not Severity.ERROR]
    return [*others, *(first[name] for name in sorted(first))]


def _require_locked(scope: Scope, found: Diagnostics) -> None:
    message = f"{fs.pretty(scope.lock)} is out of date, and --locked forbids changing it"
    raise_drift(found, message, f"run {scope.command('sync')}, and commit the lock")


def _require_hashes(request: Request, resolution: Resolution, found: Diagnostics) -> None:
    troubled = {error.package for error in found.errors}
    for name, goal in (request.goals or {}).items():
        package = resolution.packages.get(name)
        if package and isinstance(goal, Install) and goal.hash not in (None, package.pin.hash) and name not in troubled:
            raise SkillpmError(
                f"{name} from {package.pin.source.label} is not what --hash names, so nothing was installed",
                "it has changed since that hash was taken; --ref names an earlier commit",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {goal.hash}", f"actual   {package.pin.hash}"],
            )


def _remember_use(session: ScopeSession, plan: Plan, troubled: Collection[str | None]) -> None:
    """Record outside the project which sources and folders this run has used."""
    run, state = session.run, plan.state
    sources: set[Source] = set()
    if not run.automatic:
        unused = {*troubled, *plan.request.skip}
        sources.update(entry.source for entry in state.manifest.sets.values() if entry.name not in unused)
        sources.update(source for each in plan.passed.values() for source in (each.pin.source, each.asked_source))
    # A first sync that installs nothing, as on a dead network, leaves the next one its place.
    if plan.passed or not (troubled or run.automatic):
        session.trust.remember(sources, [(tree.key.name, tree.pin.source, tree.can) for tree in plan.arrived()])

    if any(package.kind == PLUGIN for package in plan.packages.values()) and not plan.before.waiting:
        trust_store.agree(run.scope.root, PARTS, ["yes"])

    given = plan.request.pins.packages.values()
    bundled = [each.pin.source.location for each in given if not all(map(Path.exists, plan.scan.disk.homes(each)))]
    if bundled:
        trust_store.agree(run.scope.root, "bundled", bundled)
    if run.scope.kind != "project" and plan.placement.dirs():
        trust_store.agree(run.scope.root, "dirs", map(str, plan.placement.dirs()))


def _settled_state(run: Run) -> State:
    """Read the scope as it is between changes."""
    state = read_state(run.scope)
    if run.dry_run or _is_current(state):
        return state
    with exclusive(run):
        command = recover(run)
        if command:
            run.ui.tell(f"finished an interrupted `skillpm {command}`")
        return replace(read_state(run.scope), finished=command)


def _is_current(state: State) -> bool:
    return not journal.pending(state.scope) and read_state(state.scope, state) == state
