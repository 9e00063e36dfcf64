"""`skillpm new`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import Directory, OutputFlags, ScopeFlags, argument, require_utf8, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say
from skillpm.ops import new as ops
from skillpm.util import fs


def new(
    output: OutputFlags,
    name: Annotated[Path, argument("NAME")],
    description: Annotated[
        str | None, value("-d", "--description", metavar="TEXT", help="What it does, and when to use it.")
    ] = None,
    directory: Directory = None,
) -> int:
    """Create a skill's folder, with a SKILL.md to fill in.

    NAME is the skill's name, or a path that ends in it.

    Example: skillpm new skills/release-notes
    """
    require_utf8(description)
    run = start(ScopeFlags(directory=directory), output, announce_scope=False)
    created = ops.new(run, name, description)
    return finish(created, output, body=lambda _: say(f"wrote {fs.pretty(Path(created.file))}"))
