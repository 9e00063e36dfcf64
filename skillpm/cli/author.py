"""`skillpm new` and `pack`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm import fs
from skillpm.cli.options import Directory, How, Output, Where, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.findings import print_findings
from skillpm.cli.render.text import say
from skillpm.errors import size
from skillpm.ops import author


def new(
    output: Output,
    name: Annotated[Path, Argument(metavar="NAME", help="The skill's name, or a path that ends in it.")],
    description: Annotated[
        str | None, value("-d", "--description", metavar="TEXT", help="What it does, and when to use it.")
    ] = None,
    directory: Directory = None,
) -> int:
    """Start a skill.

    Example: skillpm new skills/release-notes
    """
    done = author.new(start(Where(directory=directory), output, scoped=False), name, description)
    return finish(done, output, lambda _: say(f"wrote {fs.pretty(Path(done.file))}"))


def pack(
    output: Output,
    path: Annotated[Path, Argument(metavar="PATH", help="The skill's folder.")],
    file: Annotated[
        Path | None, value("-o", "--output", metavar="FILE", help="A .zip or .skill; NAME.zip if not given.")
    ] = None,
    flat: Annotated[bool, flag("--flat", help="Put SKILL.md at the top, not in a folder as claude.ai wants.")] = False,
    force: Annotated[bool, flag("--force", help="Replace a file that is not a ZIP.")] = False,
    directory: Directory = None,
) -> int:
    """Validate a skill and write its ZIP, whose bytes depend only on the content. Prints the hash for --hash.

    Example: skillpm pack skills/release-notes -o release-notes.skill
    """
    run = start(Where(directory=directory), output, How(force=force), scoped=False)
    done = author.pack(run, path, file, flat=flat)
    if not output.json:
        print_findings(done.findings, err=True)
        run.ui.tell(f"wrote {fs.pretty(Path(done.file))} ({size(done.bytes)})" if done.file else "nothing was written")
        if done.hash:
            say(done.hash)
    return finish(done, output, lambda _: None)
