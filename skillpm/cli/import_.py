"""`skillpm import`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, argument, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops.import_.plugins import import_plugins
from skillpm.ops.import_.skills import import_skills


def import_(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[list[str] | None, argument("NAME...")] = None,
    keep_edits: Annotated[
        bool, flag("--keep-edits", help="Where a copy was edited, save the edits as a patch.")
    ] = False,
    plugins: Annotated[bool, flag("--plugins", help="Import Claude Code's enabled plugins instead.")] = False,
) -> int:
    """Take over skills that another tool installed.

    It reads the records of npx skills, gh skill, apm, dotagents and agr, and
    adds their skills to skillpm.toml and skillpm.lock. Give a NAME or several to
    import only those.

    Example: skillpm import --dry-run
    """
    if plugins and keep_edits:
        raise BadParameter("--keep-edits does not go with --plugins; edit the imported copy, then run skillpm patch")
    run = start(scope, output, change)
    if plugins:
        return finish_report(import_plugins(run, names or ()), output)
    return finish_report(import_skills(run, names or (), keep_edits=keep_edits), output)
