"""`skillpm import`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops.import_.plugins import import_plugins
from skillpm.ops.import_.skills import import_skills


def import_(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="Only these.", show_default=False)] = None,
    keep_edits: Annotated[bool, flag("--keep-edits", help="Record differences from upstream as patches.")] = False,
    plugins: Annotated[
        bool, flag("--plugins", help="Pin the plugins that Claude Code has installed and enabled instead.")
    ] = False,
) -> int:
    """Adopt the skills that npx skills, gh skill, apm, dotagents or agr installed, or Claude Code's plugins.

    Example: skillpm import --dry-run
    """
    if plugins and keep_edits:
        raise BadParameter("--keep-edits does not go with --plugins; edit the imported copy, then run skillpm patch")
    run = start(scope, output, change)
    if plugins:
        return finish_report(import_plugins(run, names or ()), output)
    return finish_report(import_skills(run, names or (), keep_edits=keep_edits), output)
