"""A plan as the report that a person reads.

The code for what only some plans have to tell is imported when it is needed, so that an idle sync stays quick.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from skillpm.agents.table import AGENTS
from skillpm.installer.actions import Action, Verb
from skillpm.installer.entries import EntryPlan
from skillpm.installer.plan import Plan
from skillpm.model.kinds import SKILL
from skillpm.model.package import Package
from skillpm.model.report import Change, ChangeAction, Report, origin
from skillpm.ops.report.notices import add_notices
from skillpm.ops.report.settings import entry_faults, entry_notices, reminder_to_commit, settings_changes, what_waits
from skillpm.ops.session import ScopeSession, in_scope, offline_session
from skillpm.project.request import Mode
from skillpm.sources.kinds import is_followed
from skillpm.util.diagnostics import Diagnostic, Diagnostics, Severity, failure
from skillpm.util.errors import ErrorKind, SkillpmError


def report_for(session: ScopeSession, plan: Plan, entries: EntryPlan) -> Report:
    diagnostics, request = session.diagnostics, plan.request
    if plan.blocked:
        from skillpm.installer.blocked import why_blocked

        for copy in plan.blocked:
            package = plan.resolution.packages.get(copy.name)
            diagnostics.add(why_blocked(plan.scope, copy, package.required_by if package else ()))
    diagnostics.extend(plan.crowded_out)
    errors = {error.package: error for error in diagnostics.errors if error.package}
    done: dict[str, list[Action]] = {}
    for action in plan.actions:
        if action.changes_disk:
            done.setdefault(action.name, []).append(action)
    changes = _changes(plan, errors, done)
    diagnostics.extend(entry_faults(entries))
    diagnostics.warn(*entry_notices(plan, entries))
    diagnostics.hint(*what_waits(plan, entries))
    if not request.sets_up_team:
        diagnostics.hint(*reminder_to_commit(entries))

    add_notices(plan, entries, diagnostics, session.run)
    if any(change.action != "unchanged" for change in changes) or request.edits or request.goals:
        from skillpm.ops.report.arrivals import add_arrival_notices, with_details
        from skillpm.ops.report.side_effects import add_side_effects

        changes = [with_details(plan, change, done.get(change.name, ())) for change in changes]
        add_arrival_notices(session, plan)
        add_side_effects(plan, diagnostics)
    # A sync has no diagnosis, so that it stays fast.
    is_sync = not request.edits and not any(map(request.moves, request.goals or ()))
    if not is_sync and plan.changed_copies():
        from skillpm.doctor.install_warnings import add_install_warnings
        from skillpm.doctor.upstream import Upstreams

        with offline_session(session.run) as offline:
            upstreams = Upstreams(in_scope(offline, session.state).store, plan.scope, session.store.snapshots)
            add_install_warnings(plan, entries, upstreams, diagnostics)
    elif request.mode is Mode.LOCKED and not session.run.automatic and plan.changed_copies():
        # Nobody will be there to answer an agent's question of trust.
        from skillpm.doctor.install_warnings import add_loading_warnings

        add_loading_warnings(plan, entries, diagnostics)
    if entries.files:
        from skillpm.doctor.approvals import add_approval_hint

        add_approval_hint(plan.scope, entries, diagnostics)

    return Report(
        scope=plan.scope.kind,
        manifest=str(plan.scope.manifest),
        skills=changes,
        agents=_agents_served(plan, changes),
        settings=settings_changes(entries),
        dry_run=session.run.dry_run,
        checked_upstream=any(map(request.moves, request.goals or ())),
        has_upstream=any(not is_followed(package.pin.source) for package in plan.packages.values()),
        diagnostics=Diagnostics([each.as_warning() if _is_a_bystanders(plan, each) else each for each in diagnostics]),
    )


def refusal(plan: Plan, report: Report, *, strict: bool) -> Report | None:
    """Return what to report instead, where the command is all or nothing and cannot do it all."""
    if plan.request.mode is not Mode.ALL_OR_NOTHING:
        return None
    errors = [error for error in report.diagnostics.errors if plan.is_about(error.package)]
    if errors:
        named = {error.package for error in errors}
        failed = [change for change in report.skills if change.name in named]
        return replace(report, skills=failed, settings=[], diagnostics=Diagnostics(errors))
    if strict and report.warnings:
        error = SkillpmError(
            "--strict makes these warnings fail", "fix them, or leave out --strict", kind=ErrorKind.COLLISION
        )
        return replace(
            report,
            settings=[],
            skills=[],
            diagnostics=Diagnostics.of(errors=[failure(error)], warnings=report.warnings),
        )
    return None


def describe_change(
    plan: Plan, name: str, new: Package | None, error: Diagnostic | None, actions: Sequence[Action] = ()
) -> Change:
    """Describe a package by its own pin or, where only some of its builds change, by the first of those."""
    old = plan.locked.get(name)
    action = _action(old, new, actions)
    if error:
        action = "held" if error.exit_code == 1 else "failed"
    build = ""
    if old and new and old != new and old.pin == new.pin:
        differing = [key for key in {*old.pins, *new.pins} if old.pins.get(key) != new.pins.get(key)]
        build = min(differing).build if differing else ""
    before = origin(old, build)
    after = before if new is old else origin(new, build)
    folders = tuple(str(each.copy.path) for each in actions)
    whole = tuple(str(each.copy.path) for each in actions if each.copy.artifact and each.copy.artifact.is_whole)
    known = new or old or plan.state.manifest.packages.get(name)
    return Change(name, action, before, after, folders, whole, kind=known.kind if known else SKILL)


def _agents_served(plan: Plan, changes: Sequence[Change]) -> list[str]:
    """Return the agents that get a copy of a package which is added, or its parts."""
    placement = plan.placement
    served = []
    folders_of = cache(lambda id: {str(folder) for folder in placement.audiences((id,))})
    for change in changes:
        package = plan.packages.get(change.name)
        if package is None or change.action != "added":
            continue
        written = {os.path.dirname(copy) for copy in change.folders}
        for id in placement.agents_of(package.agents):
            has_parts = bool(change.whole) and AGENTS[id].settings is not None
            if has_parts or not written.isdisjoint(folders_of(id)):
                served.append(id)
    return list(dict.fromkeys(served))


def _is_a_bystanders(plan: Plan, diagnostic: Diagnostic) -> bool:
    """Return whether an error is about a package that the command does not name. A policy's always counts."""
    name = diagnostic.package
    if diagnostic.severity is not Severity.ERROR or diagnostic.code is ErrorKind.POLICY or plan.is_about(name):
        return False
    return name in plan.held or name in plan.locked or name in plan.passed or name in plan.state.names


def _changes(plan: Plan, errors: Mapping[str, Diagnostic], done: Mapping[str, Sequence[Action]]) -> list[Change]:
    troubled = errors.keys() - plan.state.manifest.sets.keys()
    changes = []
    for name in sorted({*plan.locked, *plan.packages, *done, *troubled}):
        old, new = plan.locked.get(name), plan.packages.get(name)
        change = describe_change(plan, name, new, errors.get(name), done.get(name, ()))
        if change.action == "updated" and new and old == new and plan.placement.is_disabled(new):
            change = replace(change, action="disabled")
        changes.append(change)
    return changes


def _action(old: Package | None, new: Package | None, actions: Sequence[Action]) -> ChangeAction:
    if new is None:
        return "removed"
    if old is None:
        return "added"
    if old != new:
        return "updated"
    if not actions:
        return "unchanged"
    return "added" if all(action.verb is Verb.INSTALL for action in actions) else "updated"
