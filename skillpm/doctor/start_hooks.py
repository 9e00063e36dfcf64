"""Checks that the start hooks which `[team]` asks for are here, and that a teammate's clone has them too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillpm.agents.placement import Placement
from skillpm.agents.team.files import team_entries
from skillpm.doctor.missing_requirements import DoctorFinding
from skillpm.installer.copies import CopyState
from skillpm.installer.entries import EntryAction, EntryPlan, Owner, WantedEntries, committed_value, plan_entries
from skillpm.model.entry import Slot
from skillpm.model.names import TEAM
from skillpm.project.layers import State
from skillpm.project.scope import Scope
from skillpm.sources.git import process
from skillpm.sources.git.checkout import matched_by_ignore_rules
from skillpm.util import fs
from skillpm.util.errors import some

AUTO_SYNC = "auto-sync"


def start_hook_findings(state: State) -> Iterator[DoctorFinding]:
    """Yield what keeps a start hook from running. One that the team has adapted is no fault."""
    scope = state.scope
    plan = _plan_start_hooks(state.only(TEAM))
    init = scope.command("init", "--team")

    for fault in plan.faults:
        cause = fault.message.replace("was left as it is", "is not valid")
        message = f"a start hook cannot be read, since {cause}"
        yield DoctorFinding(AUTO_SYNC, (), None, message, f"correct it, and run {init}")
    for action in plan.actions:
        agent, file = action.entry.agent or None, fs.pretty(action.entry.slot.file)
        if action.state is CopyState.MISSING:
            message = f"{file} has no start hook" if agent else f"{file}, which the start hooks need, is missing"
            yield DoctorFinding(AUTO_SYNC, (), agent, message, init)
        elif _is_a_script_with_crlf(action):
            message = f"{file} has Windows's line endings, which sh cannot run"
            yield DoctorFinding(AUTO_SYNC, (), agent, message, scope.command("init", "--team", "--force"))
    if process.find_git():
        yield from _not_shared(scope, [action.entry.slot for action in plan.actions if action.found is not None])


def _plan_start_hooks(state: State) -> EntryPlan:
    setup = state.manifest.team._replace(workflows=False)
    entries = team_entries(state.scope, setup, Placement(state).agents)
    wanted = WantedEntries(entries, former=(), team_files=(), owner=lambda name: Owner(may_commit=True))
    # Without their receipts, the plugins' entries stay out of the plan.
    return plan_entries(replace(state, entry_receipts_data=None), wanted)


def _is_a_script_with_crlf(action: EntryAction) -> bool:
    return action.entry.slot.file.suffix == ".sh" and "\r\n" in action.found


def _not_shared(scope: Scope, slots: Sequence[Slot]) -> Iterator[DoctorFinding]:
    files = [fs.real(slot.file) for slot in slots if committed_value(slot) is None]
    ignored = matched_by_ignore_rules(scope.root, files) if files else []
    others = [file for file in files if file not in ignored]
    for group, cause, words in ((ignored, "git ignores", "add -f"), (others, "no commit has", "add")):
        if group:
            message = f"{cause} the start hooks in {some([fs.pretty(file) for file in group])}, so teammates lack them"
            yield DoctorFinding(AUTO_SYNC, (), None, message, f"{scope.git_command(words, group)}, and commit")
