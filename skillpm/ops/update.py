"""`update`: move pins to what upstream has now, and sync."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.updating import update_request


def update(run: Run, names: Sequence[str] = ()) -> Report:
    run = replace(run, refreshes_policies=True)
    return change(run, lambda session: update_request(session, names), sees_both=True)
