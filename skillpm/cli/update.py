"""`skillpm update`."""

from functools import partial
from typing import Annotated

from skillpm.cli.members import with_members
from skillpm.cli.options import ChangeFlags, Names, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import update as ops


def update(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Names = None,
    latest: Annotated[
        bool, flag("--latest", help="Go past each version range, and rewrite it in skillpm.toml.")
    ] = False,
) -> int:
    """Install newer versions of your skills.

    It asks each source what it has now, and records that in skillpm.lock. If a
    new version can do more than the old one, such as run a script, you are asked
    first. NAME is an installed skill, plugin or set; with none, all are updated.

    Examples:
      skillpm update
      skillpm update pdf
    """
    run = start(scope, output, change)
    command = partial(ops.update, latest=latest)
    return with_members(run, output, command, lambda report: finish_report(report, output), names or ())
