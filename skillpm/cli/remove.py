"""`skillpm remove`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, agent_option, argument, flag, value
from skillpm.cli.present import as_personal, start
from skillpm.cli.render.report import finish_report
from skillpm.ops import remove as ops


def remove(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[
        list[str] | None,
        argument("NAME...", complete_skill),
    ] = None,
    everything: Annotated[bool, flag("--all", help="Remove every skill, plugin and set.")] = False,
    skills: Annotated[list[str] | None, value("-s", "--skill", metavar="NAME...", help="As NAME.", hidden=True)] = None,
    agents: Annotated[list[str] | None, agent_option("Remove them for these agents only.")] = None,
    personal: Annotated[bool, flag("--personal", help="Remove what you installed with --personal.")] = False,
) -> int:
    """Uninstall skills or plugins.

    They leave skillpm.toml, skillpm.lock and every agent's folder. NAME is a
    skill, a plugin, a set, a pattern, or a source (for all that came from it).
    With none, you choose from a list.

    Examples:
      skillpm remove pdf
      skillpm remove 'doc*'
      skillpm remove pdf -a claude-code
    """
    if skills and names:
        raise BadParameter("give -s or names, patterns and sources, not both")
    words = names or skills or []
    if everything and words:
        raise BadParameter(
            "--all removes everything, so it takes no names; to remove one source's skills, give just the source"
        )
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
