"""`sync`: make the disk match the manifest and the lock, once or after every change."""

from collections.abc import Iterator
from dataclasses import replace

from skillpm.engine.drift import lock_drift
from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.request import Mode, Request
from skillpm.engine.run import Run, Trigger
from skillpm.engine.session import ScopeSession
from skillpm.engine.stash import stashed_skills
from skillpm.engine.state import read_state
from skillpm.errors import SkillpmError
from skillpm.resolvers.once import Once


def sync(run: Run, *, locked: bool = False) -> Report:
    def make_request(session: ScopeSession) -> Request:
        if not run.automatic:
            session.state.require_manifest()
        mode = Mode.LOCKED if locked else Mode.EACH
        return Request("sync", mode=mode, skip=stashed_skills(session.state))

    has_shared_policy = any(policy.parent for policy in run.policies)
    if has_shared_policy and not locked and lock_drift(read_state(run.scope)):
        run = run.with_fresh_policies()
    return change(run, make_request, sees_both=True)


def watch(run: Run) -> Iterator[Report | SkillpmError | OSError]:
    """Goes on until interrupted. A mistake in a file that is being edited is reported, and the watch continues."""
    from skillpm.engine.watch import changes

    for _ in changes(run.scope):
        try:
            yield sync(run)
        except (SkillpmError, OSError) as error:
            yield error
        run = replace(run, trigger=Trigger.WATCH, fetched_policies=Once())
