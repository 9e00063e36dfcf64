"""`skillpm export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say
from skillpm.errors import count, size
from skillpm.ops import export as ops


def export(
    output: OutputFlags,
    scope: ScopeFlags,
    file: Annotated[Path, Argument(metavar="FILE", help="The ZIP to write.")],
    force: Annotated[bool, flag("--force", help="Replace a file that is not a ZIP.")] = False,
    offline: Offline = False,
) -> int:
    """Bundle a scope into one file, for a machine with no network.

    Example: skillpm export -g my-skills.zip
    """
    run = start(scope, output, ChangeFlags(force=force, offline=offline))
    exported = ops.export(run, file)
    line = f"wrote {count(exported.skills, 'skill')} to {file} ({size(exported.bytes)})"
    return finish(exported, output, body=lambda _: say(line))
