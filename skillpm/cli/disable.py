"""`skillpm disable` and `skillpm enable`."""

from datetime import timedelta
from typing import Annotated

from skillpm.cli.completion import complete_disabled, complete_enabled
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, argument, unused_option
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import disable as ops

_Enabled = Annotated[list[str] | None, argument("NAME...", complete_enabled)]
_Disabled = Annotated[list[str] | None, argument("NAME...", complete_disabled)]


def disable(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    patterns: _Enabled = None,
    unused: Annotated[timedelta | None, unused_option("Those with no use in this time, such as 30d.")] = None,
) -> int:
    """Switch skills off, for you alone.

    Your copies are removed, but skillpm.toml and skillpm.lock do not change, so
    your team keeps the skills. NAME is a skill, a plugin, a set, a pattern or
    a source. With none, you choose from a list.

    Examples:
      skillpm disable pdf 'doc*'
      skillpm disable --unused 30d
    """
    run = start(scope, output, change)
    if unused:
        from skillpm.ops.disable_unused import disable_unused

        return finish_report(disable_unused(run, patterns or (), unused), output)
    return finish_report(ops.disable(run, patterns or ()), output)


def enable(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, patterns: _Disabled = None) -> int:
    """Switch disabled skills back on.

    NAME is a skill, a plugin, a set, a pattern or a source. With none, you
    choose from a list.

    Example: skillpm enable pdf
    """
    return finish_report(ops.enable(start(scope, output, change), patterns or ()), output)
