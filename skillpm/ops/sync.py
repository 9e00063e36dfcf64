"""`sync`: make the disk match the manifest and the lock, once or after every change."""

from collections.abc import Iterator

from skillpm.model.report import Report
from skillpm.ops.common.pre_commit import stashed_skills
from skillpm.ops.pipeline import change, repeat_on_change
from skillpm.ops.run import Run
from skillpm.ops.session import ScopeSession
from skillpm.project.drift import state_drift
from skillpm.project.layers import read_state
from skillpm.project.request import Mode, Request
from skillpm.util.errors import SkillpmError


def sync(run: Run, mode: Mode = Mode.EACH) -> Report:
    def make_request(session: ScopeSession) -> Request:
        if not run.automatic:
            session.state.require_manifest()
        return Request("sync", mode=mode, skip=stashed_skills(session.state))

    has_shared_policy = any(policy.parent for policy in run.policies)
    if has_shared_policy and not mode.keeps_pins and state_drift(read_state(run.scope)):
        run = run.with_fresh_policies()
    return change(run, make_request, sees_all=True)


def watch(run: Run) -> Iterator[Report | SkillpmError | OSError]:
    """Sync now and after each change, until interrupted."""
    return repeat_on_change(run, sync)
