"""`skillpm remove`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import Agents, ChangeFlags, OutputFlags, Personal, ScopeFlags, complete_skill
from skillpm.cli.present import as_personal, start
from skillpm.cli.render.report import finish_report
from skillpm.ops import remove as ops


def remove(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="NAME...", help="Installed skills or sets.", autocompletion=complete_skill, show_default=False
        ),
    ] = None,
    agents: Agents = None,
    personal: Personal = False,
) -> int:
    """Take skills out of the manifest, the lock and every agent's folder. With -a, away from those agents alone.

    Example: skillpm remove pdf
    """
    run = start(scope, output, change)
    if personal:
        run = as_personal(run)
    if personal and agents and not names:
        return finish_report(ops.remove_personal_agents(run, agents), output)
    if not names:
        raise BadParameter("name the skills to remove")
    report = ops.remove(run, names, agents or ())
    return finish_report(report, output)
