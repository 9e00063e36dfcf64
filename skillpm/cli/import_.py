"""`skillpm import`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, argument, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops.import_ import command


def import_(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[list[str] | None, argument("NAME...")] = None,
    every: Annotated[bool, flag("--all", help="Take all that it finds, without asking which.")] = False,
    keep_edits: Annotated[
        bool, flag("--keep-edits", help="Where a copy was edited, save the edits as a patch.")
    ] = False,
    plugins: Annotated[bool, flag("--plugins", help="Take only Claude Code's enabled plugins.")] = False,
) -> int:
    """Take over the skills and plugins that you already have.

    It finds hand-made skills, Claude Code's plugins, and the skills of npx skills,
    gh skill, apm, dotagents and agr. On a terminal it asks which to take, unless
    you give a NAME or --all.
    A hand-made skill moves to skills/ beside skillpm.toml, and becomes editable.

    Example: skillpm import --all --dry-run
    """
    if plugins and keep_edits:
        raise BadParameter("--keep-edits does not go with --plugins; edit the imported copy, then run skillpm patch")
    if every and names:
        raise BadParameter("give names or --all, not both")
    run = start(scope, output, change)
    report = command.import_(run, names or (), every=every, only_plugins=plugins, keep_edits=keep_edits)
    return finish_report(report, output)
