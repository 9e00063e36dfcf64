"""The last stage: makes a plan's writes, and keeps what later runs will need."""

import os
from collections.abc import Collection
from contextlib import suppress

from skillpm.installer import journal
from skillpm.installer.backup import Backup
from skillpm.installer.entries import write_entries
from skillpm.installer.git_files import team_of, vacate
from skillpm.installer.ignore_rules import write_git_files
from skillpm.installer.plan import Plan
from skillpm.installer.writes import Writes
from skillpm.model.package import Package
from skillpm.policy.approvals import approve
from skillpm.policy.autorun import Approval, autorun_of
from skillpm.policy.capabilities import KnownCapabilities
from skillpm.policy.consent import MAY_RUN
from skillpm.project.layers import State
from skillpm.project.scope import MANIFEST
from skillpm.sources import cache
from skillpm.sources.git.checkout import ignored_files
from skillpm.sources.kinds import is_own_work
from skillpm.sources.store import ContentStore
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import some

PERSONAL_NOTE = "personal"


def apply(plan: Plan, writes: Writes, store: ContentStore, diagnostics: Diagnostics, batch: str | None) -> list[Backup]:
    """Make the writes, and return where the user's displaced things are kept. The scope must be held."""
    scope = plan.state.scope
    _cache_new_versions(plan, store)
    with suppress(OSError):  # the worst that follows is that the user is asked again
        approve(scope, _approvals(plan))
    backups = journal.commit(scope, plan.request.command, writes.journal, writes.receipts, vacate, batch)
    write_git_files(writes.git_files.stale)
    displaced, errors = write_entries(scope, writes.entries)
    diagnostics.extend(errors)

    _forget_old_versions(plan, troubled={error.package for error in diagnostics.errors})
    _remember_capabilities(plan)
    diagnostics.warn(*(f"what you had written is kept in {fs.pretty(path)}" for path in displaced))
    diagnostics.warn(*writes.git_files.warnings, *_ignored_by_git(plan, writes), *_personal_left_behind(plan.state))
    return backups


def _cache_new_versions(plan: Plan, store: ContentStore) -> None:
    """Cache what a later merge starts from and no server has. This reads copies, so it comes before they change."""
    for tree in plan.arrived():
        if tree.pin.installed:
            cache.remember(tree.content)
        if is_own_work(tree.pin.source):
            cache.remember(store.source(tree.key, tree.pin))


def _forget_old_versions(plan: Plan, troubled: Collection[str | None]) -> None:
    """Drop a local source's old versions from the cache, since it has a new one with every edit."""
    pinned = {hash for package in plan.packages.values() for hash in _hashes(package)}
    for name in {tree.package.name for tree in plan.arrived()}:
        old = plan.locked.get(name)
        if old and is_own_work(old.pin.source) and name not in troubled:
            for hash in {*_hashes(old), *plan.state.written.get(name, ())} - pinned:
                cache.forget(hash)


def _hashes(package: Package) -> list[str]:
    return [hash for pin in package.pins.values() for hash in (pin.hash, pin.installed_hash) if hash]


def _remember_capabilities(plan: Plan) -> None:
    known = KnownCapabilities(plan.state.scope)
    for tree in plan.arrived():
        if len(tree.artifacts) == 1:
            known.add(next(iter(tree.artifacts)), tree.can)
    known.save()


def _approvals(plan: Plan) -> list[Approval]:
    """Return those of the new copies, and of the ones that go, so that a way back asks nothing."""
    cleared = [clearance for name, clearance in plan.clearances.items() if name in plan.passed]
    given = [approval for clearance in cleared for approval in clearance.approvals]
    for action in plan.actions:
        content = plan.scan.disk.content(action.copy.path)
        if content and action.changes_disk and (action.keep_backup or _may_run(plan.locked.get(action.name))):
            given.append(autorun_of(content).approval)
    return given


def _may_run(package: Package | None) -> bool:
    return package is None or any(pin.can is None or MAY_RUN.intersection(pin.can) for pin in package.pins.values())


def _personal_left_behind(state: State) -> list[str]:
    """Warn if the project has moved away from its personal files, which are kept by its path."""
    scope = state.scope
    if scope.kind != "project":
        return []
    folder = scope.personal.manifest.parent
    note = scope.own(PERSONAL_NOTE)
    noted = (fs.read_bytes(note) or b"").decode(errors="replace")
    if noted == folder.name or not (noted or state.is_layered):
        return []
    with suppress(OSError):
        fs.write_atomic(note, folder.name.encode())
    if not noted.isalnum() or not os.path.isfile(folder.with_name(noted) / MANIFEST):
        return []
    return [
        "this project has moved, and your personal skills, patches and choices have not; "
        f"to have them here, copy {fs.pretty(folder.with_name(noted))} to {fs.pretty(folder)} "
        f"and run {scope.command('sync')}"
    ]


def _ignored_by_git(plan: Plan, writes: Writes) -> list[str]:
    """Warn of vendored files that git ignores. A skill must be committed whole, and some rules outrank skillpm's."""
    state = plan.state
    if not state.manifest.vendor or state.scope.kind != "project":
        return []
    committed = team_of(state, plan.lock_of(state.layers[0]), is_changing=True).copies
    written = [path for path, receipt in writes.receipts.items() if receipt and path in committed]
    ignored = set(ignored_files(state.scope.root, written)) if written else set()
    copies = sorted({path for file in ignored for path in file.parents}.intersection(written))
    if not copies:
        return []
    command = state.scope.git_command("add -f", copies)
    return [f"git ignores {some(sorted(map(fs.pretty, ignored)), 3)}, which a clone needs; {command} takes it all"]
