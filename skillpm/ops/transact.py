"""Carrying out a proposal, among other skillpm processes and after ones that were killed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State, open_fetcher, read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.changes import changes_text
from skillpm.ops.proposal import Proposal, propose
from skillpm.ops.replay import recover
from skillpm.ops.request import Request
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope import journal
from skillpm.scope.gitfiles import write_git_files
from skillpm.scope.lock import Lock, Pin, render_lock
from skillpm.skill.content import Content, write_folder


def transact(run: Run, ask: Callable[[State, Fetcher], Request]) -> Report:
    """Fetching and asking happen outside the lock. If the scope changed meanwhile, the proposal is made again."""
    scope = run.scope
    if not run.dry_run:
        scope.require_rights()
    reviewed: list[object] = []
    with open_fetcher(run) as fetcher:

        def draft(state: State) -> Proposal:
            proposal = propose(run, state, ask(state, fetcher), fetcher)
            moves = [change for change in proposal.report.skills if change.before != change.after]
            if (
                proposal.request.review
                and moves
                and moves not in reviewed
                and run.ui.interactive
                and not (run.yes or run.dry_run)
            ):
                if not run.ui.review(proposal.report, partial(changes_text, proposal.pinner)):
                    raise SkillpmError("the update was declined, and nothing was changed", kind=ErrorKind.CHOICE)
                reviewed.append(moves)
            return proposal

        state = settled_state(run)
        proposal = draft(state)
        if run.dry_run or (not proposal.has_work and not journal.pending(scope) and read_state(scope) == state):
            return _conclude(run, proposal, [])
        with exclusive(run):
            if recover(run) or read_state(scope) != state:
                proposal = draft(read_state(scope))
            kept = journal.commit(scope, proposal.request.command, proposal.writes, proposal.receipts)
            write_git_files(proposal.git_files)
            for folder, (content, pin) in proposal.pinner.conflicts.items():
                _start_merge(folder, content, pin)
        return _conclude(run, proposal, kept)


def _conclude(run: Run, proposal: Proposal, kept: list[Path]) -> Report:
    if applied := not (run.dry_run or proposal.refused):
        with suppress(OSError):  # the worst that follows is that a hook asks again
            proposal.pinner.supply.trust.remember()
    return replace(proposal.report, applied=applied, kept=list(map(str, kept)))


def settled_state(run: Run) -> State:
    """The scope as it is between changes."""
    state = read_state(run.scope)
    if run.dry_run or (not journal.pending(run.scope) and read_state(run.scope) == state):
        return state
    with exclusive(run):
        if command := recover(run):
            run.ui.tell(f"finished an interrupted `skillpm {command}`")
        return replace(read_state(run.scope), finished=command)


def _start_merge(folder: Path, content: Content, pin: Pin) -> None:
    """Lay out a conflict with the pin that it leads to. A merge that is under way is somebody's work, and stays."""
    if not folder.exists():
        fs.write_atomic(folder.with_suffix(".lock"), render_lock(Lock({"merge": pin})))
        fs.remove(partial_folder := folder.with_suffix(".partial"))
        write_folder(content, partial_folder)
        partial_folder.rename(folder)


def exclusive(run: Run) -> AbstractContextManager[None]:
    return journal.exclusive(run.scope, lambda: run.ui.tell("waiting for another skillpm to finish"))
