"""`skillpm disable` and `skillpm enable`."""

from typing import Annotated

from typer import Argument

from skillpm.cli.completion import complete_disabled, complete_enabled
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import disable as ops

_HELP = "Skills, sets or plugins, or patterns such as 'gws-*'. With none, choose from a list."
_Enabled = Annotated[
    list[str] | None, Argument(metavar="NAME...", help=_HELP, autocompletion=complete_enabled, show_default=False)
]
_Disabled = Annotated[
    list[str] | None, Argument(metavar="NAME...", help=_HELP, autocompletion=complete_disabled, show_default=False)
]


def disable(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, patterns: _Enabled = None) -> int:
    """Switch skills off for yourself. They keep their pins and patches, and the team's files do not change.

    Example: skillpm disable pdf 'gws-*'
    """
    return finish_report(ops.disable(start(scope, output, change), patterns or ()), output)


def enable(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, patterns: _Disabled = None) -> int:
    """Switch skills that you disabled on again.

    Example: skillpm enable pdf
    """
    return finish_report(ops.enable(start(scope, output, change), patterns or ()), output)
