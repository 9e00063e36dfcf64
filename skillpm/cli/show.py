"""`skillpm show`."""

import base64
import sys
from functools import partial
from typing import Annotated

from typer import BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, Ref, ScopeFlags, Skills, argument, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.skill import print_skill
from skillpm.cli.render.text import print_text, say, write
from skillpm.ops.common.opening import open_named
from skillpm.ops.show import Part, Shown, describe
from skillpm.util.errors import ErrorKind, SkillpmError


def show(
    output: OutputFlags,
    scope: ScopeFlags,
    name: Annotated[
        str,
        argument("NAME|SOURCE", complete_skill),
    ],
    skills: Skills = None,
    plugin: Annotated[str | None, value("--plugin", metavar="NAME", help="Show this plugin of the source.")] = None,
    section: Annotated[
        str | None, value("--section", metavar="TITLE", help="Print the part of SKILL.md under this heading.")
    ] = None,
    files: Annotated[bool, flag("--files", help="List its files.")] = False,
    file: Annotated[str | None, value("--file", metavar="PATH", help="Print one file.")] = None,
    ref: Ref = None,
    offline: Offline = False,
) -> int:
    """Describe a skill or plugin, or print one of its files.

    Give the NAME of one that is installed, or a SOURCE such as owner/repo to
    read one before you install it.

    Examples:
      skillpm show pdf
      skillpm show anthropics/skills -s pdf --file SKILL.md
    """
    parts_asked_for = [section is not None, files, file is not None]
    if sum(parts_asked_for) > 1:
        raise BadParameter("give one of --section, --files and --file")
    run = start(scope, output, ChangeFlags(offline=offline), announce_scope=False)
    with open_named(run, name, skills or (), ref, plugin) as opened:
        if section is not None:
            data = opened.section(section).encode()
        elif file is not None:
            data = opened.files.read(file)
        else:
            return finish(describe(opened, run.scope), output, body=_print_paths if files else print_skill)
    return finish(_as_part(opened.files.name, data), output, body=partial(_print_part, data=data, file=file))


def _as_part(name: str, data: bytes) -> Part:
    try:
        return Part(name, data.decode())
    except UnicodeDecodeError:
        return Part(name, None, base64.b64encode(data).decode())


def _print_part(part: Part, *, data: bytes, file: str | None) -> None:
    """Print a file or a section. A pipe or a file gets the exact bytes, and a terminal only what is safe to show."""
    if not sys.stdout.isatty():
        write(data)
    elif part.text is None:
        raise SkillpmError(f"{file} is not text", "send it to a file with >", kind=ErrorKind.USAGE)
    else:
        print_text(part.text)


def _print_paths(shown: Shown) -> None:
    for file in shown.files:
        say(file.path)
