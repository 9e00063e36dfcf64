"""`skillpm search` and `show`."""

import base64
import sys
import textwrap
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter

from skillpm import fs
from skillpm.cli.options import How, Offline, Output, Ref, Skills, Where, complete_skill, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import describe_can, describe_origin
from skillpm.cli.render.text import Cell, fit, one_line, print_text, say, table
from skillpm.errors import ErrorKind, SkillpmError, size
from skillpm.skill.capabilities import TOOL_KEYS

if TYPE_CHECKING:
    from skillpm.ops.search import Matches
    from skillpm.ops.show import Shown


def search(
    output: Output,
    where: Where,
    words: Annotated[list[str], Argument(metavar="WORDS...", help="What the skill should do, or its name.")],
    limit: Annotated[
        int, value("-n", "--limit", metavar="N", help="Show this many; 10 if not given.", min=1, max=10**6)
    ] = 10,
    refresh: Annotated[bool, flag("--refresh", help="Ask your own indexes now, not once an hour.")] = False,
    offline: Offline = False,
) -> int:
    """Find skills in the registry index and in your own indexes.

    Example: skillpm search pdf forms
    """
    from skillpm.ops.search import search

    def body(found: "Matches") -> None:
        for one in found.skills:
            mark = f"  installed ({', '.join(one.installed)})" if one.installed else ""
            say(
                (one.name, "bold"),
                "  ",
                (one.license or "" if one.license != "NOASSERTION" else "", "dim"),
                (mark, "green"),
            )
            if about := one_line(one.description or one.keywords):
                say("  ", fit(about, 2))
            say("  ", (one.command, "cyan"))

    found = search(start(where, output, How(offline=offline), scoped=False), " ".join(words), limit, refresh=refresh)
    return finish(found, output, body, lambda _: "" if found.skills else "no skill matches; try other or fewer words")


def show(
    output: Output,
    where: Where,
    name: Annotated[
        str, Argument(metavar="NAME|SOURCE", help="An installed skill, or any source.", autocompletion=complete_skill)
    ],
    skills: Skills = None,
    section: Annotated[str | None, value("--section", metavar="TITLE", help="Print one section.")] = None,
    files: Annotated[bool, flag("--files", help="List its files.")] = False,
    file: Annotated[str | None, value("--file", metavar="PATH", help="Print one file.")] = None,
    ref: Ref = None,
    offline: Offline = False,
) -> int:
    """Describe one skill, installed or not, or print a part of it.

    Example: skillpm show anthropics/skills -s pdf --file SKILL.md
    """
    from skillpm.ops.show import Part, describe, open_skill

    if (section is not None) + files + (file is not None) > 1:
        raise BadParameter("give one of --section, --files and --file")
    with open_skill(start(where, output, How(offline=offline), scoped=False), name, skills or (), ref) as (skill, pin):
        if section is None and file is None:
            return finish(describe(skill, pin), output, _print_files if files else _print_skill)
        data = skill.section(section).encode() if section is not None else skill.read(file or "")
    try:
        part = Part(skill.name, data.decode())
    except UnicodeDecodeError:
        part = Part(skill.name, None, base64.b64encode(data).decode())

    def body(part: Part) -> None:
        if not sys.stdout.isatty():
            sys.stdout.buffer.write(data)
        elif part.text is None:
            raise SkillpmError(f"{file} is not text", "send it to a file with >", kind=ErrorKind.USAGE)
        else:
            print_text(part.text)

    return finish(part, output, body)


def _print_files(shown: "Shown") -> None:
    for one in shown.files:
        say(one.path)


def _print_skill(shown: "Shown") -> None:
    say((shown.name, "bold"))
    for line in textwrap.wrap(one_line(shown.description), max(min(get_terminal_size().columns - 1, 100), 20)):
        say(line)
    origin, fields, metadata = shown.origin, shown.fields, shown.fields.get("metadata")
    facts = {
        "source": origin and describe_origin(origin) + ("" if origin.path == "." else f" ({origin.path})"),
        "folder": fs.pretty(Path(shown.folder)) if shown.folder else "not installed",
        "hash": shown.hash,
        "can": describe_can(shown.can, len(shown.can)) or "instructions only",
        "tokens": f"about {shown.tokens.always:,} always loaded, {shown.tokens.on_use:,} on use",
    }
    own = {**fields, **(metadata if isinstance(metadata, dict) else {})}
    rows: list[list[Cell]] = [[(key, "dim"), text] for key, text in facts.items() if text]
    rows += [
        [(key if key in fields else f"metadata.{key}", "dim"), one_line(text)]
        for key, text in own.items()
        if isinstance(text, str) and key not in ("name", "description", *facts, *TOOL_KEYS)
    ]
    say()
    table(rows)
    top = min((one.level for one in shown.outline), default=1)
    for title, lines in (
        ("sections", [["  " * (one.level - top) + one.title, f"{one.tokens:,} tokens"] for one in shown.outline]),
        ("files", [[one.path + "*" * one.executable, size(one.bytes)] for one in shown.files]),
    ):
        if lines:
            say()
            say((title, "dim"))
            table([[name, (amount, "dim")] for name, amount in lines[:60]], indent="  ")
        if len(lines) > 60:
            say((f"  and {len(lines) - 60:,} more, which --json lists", "dim"))
