"""The last stage: making a plan's writes, and keeping what later runs will need."""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from skillpm import fs
from skillpm.engine.abilities import KnownCapabilities
from skillpm.engine.approvals import approve
from skillpm.engine.gate import MAY_RUN
from skillpm.engine.git_files import vacate
from skillpm.engine.plan import Plan
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.running import Approval, running_in_copy
from skillpm.engine.values import Merge
from skillpm.engine.writes import Writes
from skillpm.errors import SkillpmError, some
from skillpm.resolvers import cache
from skillpm.resolvers.kinds import is_editable, read_lock
from skillpm.scope import consent, journal
from skillpm.scope.gitfiles import write_git_files
from skillpm.scope.lock import render_lock
from skillpm.scope.pin import Lock
from skillpm.scope.scope import MANIFEST
from skillpm.skill.content import write_folder
from skillpm.skill.names import skill_name
from skillpm.source import Source

PERSONAL_NOTE = "personal"
MERGE_PIN = "merge"
"""The name of the one pin in the lock that lies beside a merge."""


def exclusive(run: Run) -> AbstractContextManager[None]:
    return journal.exclusive(run.scope, lambda: run.ui.tell("waiting for another skillpm to finish"))


def commit(plan: Plan, writes: Writes, report: Report) -> Report:
    """The scope must be held, unless there is nothing to write."""
    job = plan.job
    backups = []
    of_a_move = []
    if writes:
        _cache_new_versions(plan)
        with suppress(OSError):  # the worst that follows is that the user is asked again
            approve(job.scope, _approvals(plan))
        backups = journal.commit(job.scope, job.request.command, writes.journal, writes.receipts, vacate, job.run.batch)
        write_git_files(writes.git_files.stale)
        for merge in writes.merges:
            _start_merge(merge)
        _forget_old_versions(plan)
        _remember_capabilities(plan)
        of_a_move = _personal_left_behind(plan)
    with suppress(OSError):  # the worst that follows is that a hook asks again
        _remember_use(plan)
    return replace(
        report,
        applied=True,
        kept=[str(backup.for_good) for backup in backups],
        kept_for_undo=[str(backup.for_undo) for backup in backups],
        warnings=[*report.warnings, *writes.git_files.warnings, *_ignored_by_git(plan, writes), *of_a_move],
    )


def _start_merge(merge: Merge) -> None:
    """Lay out a conflict with the pin that it leads to. A merge that is under way is somebody's work, and stays."""
    folder = merge.folder
    if folder.exists() and _is_under_way(merge):
        return
    if folder.exists():
        folder.rename(folder.with_name(f"{folder.name}-given-up-{os.urandom(3).hex()}"))
    fs.write_atomic(folder.with_suffix(".lock"), render_lock(Lock({MERGE_PIN: replace(merge.pin, build=None)})))
    staging = folder.with_suffix(".partial")
    fs.remove(staging)
    write_folder(merge.content, staging)
    staging.rename(folder)


def _is_under_way(merge: Merge) -> bool:
    """Whether its folder is for this conflict, and not for one between other branches."""
    file = merge.folder.with_suffix(".lock")
    try:
        pin = read_lock(fs.read_bytes(file), str(file)).skills.get(MERGE_PIN)
    except SkillpmError:
        return True  # `patch --resolved` reports it
    return pin is None or pin.patch == merge.pin.patch


def _cache_new_versions(plan: Plan) -> None:
    """A later merge starts from these, and no server has them. It reads copies, so it comes before they change."""
    for name, verdict in plan.passed.items():
        if verdict.arrives and verdict.pin.installed:
            cache.remember(plan.content(name))
        if verdict.arrives and is_editable(verdict.pin.source):
            cache.remember(plan.job.store.source(name, verdict.pin))


def _forget_old_versions(plan: Plan) -> None:
    """A local source has a new version with every edit."""
    state = plan.job.state
    pinned = {hash for pin in plan.lock.skills.values() for hash in (pin.hash, pin.result)}
    troubled = {found.skill for found in plan.problems}
    for name, verdict in plan.passed.items():
        old = state.lock.skills.get(name)
        if verdict.arrives and old and is_editable(old.source) and name not in troubled:
            for hash in {old.hash, old.result, *state.written.get(skill_name(name), ())} - pinned:
                cache.forget(hash)


def _remember_capabilities(plan: Plan) -> None:
    known = KnownCapabilities(plan.job.scope)
    for key, passed in plan.passed.items():
        if passed.arrives and passed.can is not None and passed.pin.plugin is None:
            known.add(key, passed.pin, passed.can)
    known.save()


def _approvals(plan: Plan) -> list[Approval]:
    """Return those of the new copies, and of the ones that go, so that a way back asks nothing."""
    given = [approval for passed in plan.passed.values() for approval in passed.approvals]
    locked = plan.job.state.lock.skills
    for action in plan.actions:
        old = locked.get(action.key)
        is_known_to_run_nothing = old and old.can is not None and MAY_RUN.isdisjoint(old.can)
        content = plan.assessment.survey.disk.content(action.copy.path)
        if content and action.changes_disk and (action.keep_backup or not is_known_to_run_nothing):
            given.append(running_in_copy(content).approval)
    return given


def _remember_use(plan: Plan) -> None:
    job = plan.job
    arrived = []
    for name, passed in plan.passed.items():
        if passed.arrives:
            arrived.append((name, passed.pin.source, passed.can or ()))
    # A first sync that installs nothing, as on a dead network, leaves the next one its place.
    if plan.passed or not (plan.problems or job.run.automatic):
        job.trust.remember(_sources_used_by_hand(plan), arrived)
    bundled = _brought_without_their_sources(plan)
    if bundled:
        consent.agree(job.scope.root, "bundled", bundled)
    if job.scope.kind != "project" and job.manifest.dirs:
        consent.agree(job.scope.root, "dirs", map(str, job.placement.dirs()))


def _sources_used_by_hand(plan: Plan) -> set[Source]:
    job = plan.job
    if job.run.automatic:
        return set()
    unused = {found.skill for found in plan.problems}.union(job.request.skip)
    of_sets = {entry.source for entry in job.manifest.sets.values() if entry.name not in unused}
    pins = [verdict.pin for verdict in plan.passed.values()]
    return {*of_sets, *(pin.source for pin in pins), *(pin.asked_source for pin in pins)}


def _brought_without_their_sources(plan: Plan) -> list[str]:
    """The local sources of a bundle's skills that this scope does not have."""
    pins = plan.job.request.pins.skills
    return [pins[name].source.location for name, home in plan.job.state.homes(pins) if not home.exists()]


def _personal_left_behind(plan: Plan) -> list[str]:
    """Personal files are kept by the project's path. A note in the project says where they were before a move."""
    job = plan.job
    if job.scope.kind != "project":
        return []
    folder = job.scope.personal.manifest.parent
    note = job.scope.own(PERSONAL_NOTE)
    noted = (fs.read_bytes(note) or b"").decode(errors="replace")
    if noted == folder.name or not (noted or job.layers):
        return []
    with suppress(OSError):
        fs.write_atomic(note, folder.name.encode())
    if not noted.isalnum() or not os.path.isfile(folder.with_name(noted) / MANIFEST):
        return []
    return [
        "this project has moved, and your personal skills, patches and choices have not; "
        f"to have them here, copy {fs.pretty(folder.with_name(noted))} to {fs.pretty(folder)} "
        f"and run {job.scope.team.command('sync')}"
    ]


def _ignored_by_git(plan: Plan, writes: Writes) -> list[str]:
    """A vendored skill must be committed whole, and some ignore rules outrank skillpm's own."""
    job = plan.job
    if not job.manifest.vendor or job.scope.kind != "project":
        return []
    written = [path for path, receipt in writes.receipts.items() if receipt]
    if written and job.layers:
        team = plan.layers()[0]
        teams_copies = team.job.placement.places(team.lock.skills)
        written = [path for path in written if path in teams_copies]
    if not written:
        return []
    from skillpm.resolvers.git.checkout import ignored_files

    ignored = set(ignored_files(job.scope.root, written))
    copies = sorted({path for file in ignored for path in file.parents}.intersection(written))
    if not copies:
        return []
    command = job.scope.git_command("add -f", copies)
    return [f"git ignores {some(sorted(map(fs.pretty, ignored)), 3)}, which a clone needs; {command} takes it all"]
