"""`skillpm pack`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import ChangeFlags, Directory, OutputFlags, ScopeFlags, argument, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.findings import print_findings
from skillpm.cli.render.text import say
from skillpm.ops import pack as ops
from skillpm.util import fs
from skillpm.util.errors import size


def pack(
    output: OutputFlags,
    path: Annotated[Path, argument("PATH")],
    file: Annotated[
        Path | None,
        value("-o", "--output", metavar="FILE", help="The .zip or .skill file to write; NAME.zip if not given."),
    ] = None,
    flat: Annotated[
        bool, flag("--flat", help="Put SKILL.md at the top of the ZIP. claude.ai wants it in a folder.")
    ] = False,
    force: Annotated[bool, flag("--force", help="Overwrite the file even if it is not a ZIP.")] = False,
    directory: Directory = None,
) -> int:
    """Validate a skill, and write it to a ZIP file.

    PATH is the skill's folder. The same files always give the same ZIP. The hash
    that is printed is the one that `skillpm install --hash` takes.

    Example: skillpm pack skills/release-notes -o release-notes.skill
    """
    run = start(ScopeFlags(directory=directory), output, ChangeFlags(force=force), announce_scope=False)
    packed = ops.pack(run, path, file, flat=flat)
    if output.json:
        return finish(packed, output)

    # Standard output has the hash alone, even with --quiet, so that a script can take it.
    print_findings(packed.findings, err=True)
    if packed.file:
        run.ui.tell(f"wrote {fs.pretty(Path(packed.file))} ({size(packed.bytes)})")
    else:
        run.ui.tell("nothing was written")
    if packed.hash:
        say(packed.hash)
    return finish(packed, output)
