"""`verify`: the pipeline of `sync --locked`, offline and stopped at its plan."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import field, replace

from skillpm.installer import journal
from skillpm.model.kinds import PLUGIN, SKILL
from skillpm.model.ui import UI
from skillpm.ops.common.faults import fault
from skillpm.ops.common.pre_commit import stashed_skills
from skillpm.ops.pipeline import entries_for, preview
from skillpm.ops.report.settings import entry_faults, stale_entries, what_waits
from skillpm.ops.run import Run
from skillpm.ops.session import open_scope
from skillpm.project.drift import drift
from skillpm.project.request import Mode, Request
from skillpm.resolver.provenance import ask_sources, yanked_pins
from skillpm.sources.kinds import is_followed
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import some
from skillpm.util.frozen import frozen


@frozen
class Verified(Outcome):
    skills: int
    copies: int
    files: int
    plugins: int = 0
    checked_upstream: bool = False
    kinds: Mapping[str, int] = field(default_factory=dict)
    """How many packages there are of each kind."""


def verify_upstream(run: Run) -> Verified:
    run = replace(run, refreshes_policies=True)
    verified = verify(run)
    troubled = {error.package for error in verified.diagnostics.errors}
    with open_scope(replace(run, ui=UI(), dry_run=True)) as session:
        state, store = session.state, session.store
        # A source on this machine has been read already, and its fault is told once.
        packages = [
            each
            for each in state.lock.packages.values()
            if not (each.pin.editable or (is_followed(each.pin.source) and each.name in troubled))
        ]
        errors = ask_sources(state, store, packages)
        errors += yanked_pins(state, store, packages, troubled={error.package for error in errors})
    verified.diagnostics.extend(errors)
    return replace(verified, checked_upstream=True)


def verify(run: Run) -> Verified:
    run.policies  # noqa: B018 - one that comes from elsewhere is asked for before the run goes offline
    with open_scope(replace(run, ui=UI(), offline=True, dry_run=True)) as session:
        state, diagnostics = session.state, session.diagnostics
        state.require_manifest()
        stashed = stashed_skills(state)
        plan = preview(session, Request("verify", mode=Mode.LOCKED, skip=stashed), as_installed=True)
        entries = entries_for(session, plan)

    if journal.pending(run.scope):
        diagnostics.add(drift(run.scope, None, "an earlier change was interrupted"))
    actions = [action for action in plan.scan.actions if action.name not in stashed]
    diagnostics.extend(filter(None, (fault(run.scope, action, actions) for action in actions)))
    diagnostics.extend([*entry_faults(entries), *stale_entries(run.scope, entries)])
    diagnostics.hint(*what_waits(plan, entries))
    if stashed:
        diagnostics.warn(f"{some(sorted(stashed))} was not checked, since pre-commit has set its unstaged change aside")
    found = [action.copy.found for action in actions if action.copy.found]
    files = sum(len(copy.files.digests) for copy in found)
    kinds = Counter(package.kind for package in state.lock.packages.values())
    return Verified(kinds[SKILL], len(found), files, kinds[PLUGIN], kinds=dict(kinds), diagnostics=diagnostics)
