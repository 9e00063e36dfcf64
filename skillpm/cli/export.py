"""`skillpm export`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags, argument, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say
from skillpm.ops import export as ops
from skillpm.util.errors import count, size


def export(
    output: OutputFlags,
    scope: ScopeFlags,
    file: Annotated[Path, argument("FILE")],
    force: Annotated[bool, flag("--force", help="Overwrite the file even if it is not a ZIP.")] = False,
    offline: Offline = False,
) -> int:
    """Put your skills in one file, for a machine with no network.

    FILE is the ZIP to write. On the other machine, run `skillpm install --from
    FILE`.

    Example: skillpm export my-skills.zip
    """
    run = start(scope, output, ChangeFlags(force=force, offline=offline))
    exported = ops.export(run, file)
    line = f"wrote {count(exported.skills, 'skill')} to {file} ({size(exported.bytes)})"
    return finish(exported, output, body=lambda _: say(line))
