"""`skillpm disable` and `skillpm enable`."""

from typing import Annotated

from skillpm.cli.completion import complete_disabled, complete_enabled
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, argument
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import disable as ops

_Enabled = Annotated[list[str] | None, argument("NAME...", complete_enabled)]
_Disabled = Annotated[list[str] | None, argument("NAME...", complete_disabled)]


def disable(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, patterns: _Enabled = None) -> int:
    """Switch skills off, for you alone.

    Your copies are removed, but skillpm.toml and skillpm.lock do not change, so
    your team keeps the skills. NAME is a skill, a plugin, a set or a pattern.
    With none, you choose from a list.

    Example: skillpm disable pdf 'doc*'
    """
    return finish_report(ops.disable(start(scope, output, change), patterns or ()), output)


def enable(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, patterns: _Disabled = None) -> int:
    """Switch disabled skills back on.

    NAME is a skill, a plugin, a set or a pattern. With none, you choose from a
    list.

    Example: skillpm enable pdf
    """
    return finish_report(ops.enable(start(scope, output, change), patterns or ()), output)
