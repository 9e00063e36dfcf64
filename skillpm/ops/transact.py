"""Carrying out a proposal, among other skillpm processes and after ones that were killed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from skillpm.ops.outcome import Report
from skillpm.ops.proposal import Proposal, Request, propose
from skillpm.ops.run import Run
from skillpm.ops.state import State, open_fetcher, read_state
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope import journal
from skillpm.scope.gitfiles import write_git_files


def transact(run: Run, ask: Callable[[State, Fetcher], Request]) -> Report:
    """Fetching and asking happen outside the lock. If the scope changed meanwhile, the proposal is made again."""
    scope = run.scope
    with open_fetcher(run) as fetcher:

        def draft(state: State) -> Proposal:
            return propose(run, state, ask(state, fetcher), fetcher)

        state = settled_state(run)
        proposal = draft(state)
        if run.dry_run or (not proposal.has_work and not journal.is_pending(scope) and read_state(scope) == state):
            return replace(proposal.report, applied=not (run.dry_run or proposal.refused))
        with exclusive(run):
            if journal.recover(scope) or read_state(scope) != state:
                proposal = draft(read_state(scope))
            kept = journal.commit(scope, proposal.command, proposal.writes, proposal.receipts)
            write_git_files(proposal.git_files)
        return replace(proposal.report, applied=not proposal.refused, kept=list(map(str, kept)))


def settled_state(run: Run) -> State:
    """The scope as it is between changes."""
    state = read_state(run.scope)
    if run.dry_run or (not journal.is_pending(run.scope) and read_state(run.scope) == state):
        return state
    with exclusive(run):
        if record := journal.recover(run.scope):
            run.person.tell(f"finished an interrupted `skillpm {record.command}`")
        return replace(read_state(run.scope), finished=record.command if record else None)


def exclusive(run: Run) -> AbstractContextManager[None]:
    return journal.exclusive(run.scope, lambda: run.person.tell("waiting for another skillpm to finish"))
