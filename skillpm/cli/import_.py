"""`skillpm import`."""

from typing import Annotated

from typer import Argument

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import import_ as ops


def import_(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="Only these.", show_default=False)] = None,
    keep_edits: Annotated[bool, flag("--keep-edits", help="Record differences from upstream as patches.")] = False,
) -> int:
    """Adopt the skills that npx skills, gh skill, apm, dotagents or agr installed.

    Example: skillpm import --dry-run
    """
    run = start(scope, output, change)
    report = ops.import_(run, names or (), keep_edits=keep_edits)
    return finish_report(report, output)
