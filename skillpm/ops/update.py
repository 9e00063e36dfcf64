"""`update`: move pins to what upstream has now, and sync."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.model.report import Report
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.updates import latest_request, update_request


def update(run: Run, names: Sequence[str] = (), *, latest: bool = False) -> Report:
    make_request = latest_request if latest else update_request
    run = replace(run, refreshes_policies=True)
    return change(run, lambda session: make_request(session, names), sees_all=True)
