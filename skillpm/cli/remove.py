"""`skillpm remove`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import Agents, ChangeFlags, OutputFlags, Personal, ScopeFlags, flag, value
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
            metavar="NAME...",
            help="Skills, plugins or sets; patterns such as 'gws-*'; or sources. With none, choose from a list.",
            autocompletion=complete_skill,
            show_default=False,
        ),
    ] = None,
    everything: Annotated[bool, flag("--all", help="Every skill, plugin and set of this scope.")] = False,
    skills: Annotated[list[str] | None, value("-s", "--skill", metavar="NAME...", help="As NAME.", hidden=True)] = None,
    agents: Agents = None,
    personal: Personal = False,
) -> int:
    """Take skills out of the manifest, the lock and every agent's folder. With -a, away from those agents alone.

    Example: skillpm remove pdf 'gws-*' obra/superpowers
    """
    if skills and names:
        raise BadParameter("-s takes the place of names, patterns and sources")
    words = names or skills or []
    if everything and words:
        raise BadParameter("--all takes everything, so give it no names; a source alone takes all that came from it")
    if everything:
        words = [ops.EVERYTHING]
    run = start(scope, output, change)
    if personal:
        run = as_personal(run)
    if personal and agents and not words:
        return finish_report(ops.remove_personal_agents(run, agents), output)
    if words:
        return finish_report(ops.remove(run, words, agents or ()), output)
    if not run.ui.interactive:
        raise BadParameter("name the skills to remove, or give a pattern, a source or --all")
    return finish_report(ops.remove_picked(run, agents or ()), output)
