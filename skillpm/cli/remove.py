"""`skillpm remove`."""

from typing import Annotated

from typer import Argument

from skillpm.cli.options import Agents, ChangeFlags, OutputFlags, ScopeFlags, complete_skill
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import remove as ops


def remove(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Installed skills or sets.", autocompletion=complete_skill)
    ],
    agents: Agents = None,
) -> int:
    """Take skills out of the manifest, the lock and every agent's folder. With -a, away from those agents alone.

    Example: skillpm remove pdf
    """
    report = ops.remove(start(scope, output, change), names, agents or ())
    return finish_report(report, output)
