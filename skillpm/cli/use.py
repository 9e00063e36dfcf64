"""`skillpm use`."""

import sys
from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import (
    ChangeFlags,
    Offline,
    OutputFlags,
    Ref,
    ScopeFlags,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import print_text, write
from skillpm.ops import use as ops


def use(
    output: OutputFlags,
    scope: ScopeFlags,
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE",
            help="owner/repo, a URL, ./folder, an archive or a skill's name.",
            autocompletion=complete_skill,
        ),
    ],
    skills: Annotated[list[str] | None, value("-s", "--skill", metavar="SKILL", help="Its name or path.")] = None,
    ref: Ref = None,
    version: Annotated[
        str | None, value("--version", metavar="RANGE", help="A range of tags, such as '>=1.2,<2'.")
    ] = None,
    hash: Annotated[str | None, value("--hash", metavar="HASH", help="Use exactly these bytes, or nothing.")] = None,
    allow_hidden: Annotated[
        list[str] | None,
        value("--allow-hidden", metavar="NAME=HASH", help="Allow invisible text in that one version of a skill."),
    ] = None,
    yes: Annotated[bool, flag("-y", "--yes", help="Answer yes to questions.")] = False,
    offline: Offline = False,
) -> int:
    """Check one skill and print it as a prompt, with the path of its files. Installs nothing.

    Example: skillpm use anthropics/skills -s pdf | claude
    """
    require_utf8(source, skills, ref, version, allow_hidden)
    if skills and len(skills) > 1:
        raise BadParameter("use takes one skill")
    run = start(scope, output, ChangeFlags(yes=yes, offline=offline), announce_scope=False)
    word = skills[0] if skills else None
    outcome = ops.use(run, source, word, ref=ref, version=version, hash=hash, allow_hidden=allow_hidden or ())
    if isinstance(outcome, ops.Used) and not output.json:
        _print_prompt(outcome.prompt)
    return finish(outcome, output)


def _print_prompt(prompt: str) -> None:
    """Even with --quiet. A pipe gets the text as it is, and a terminal only what is safe to show."""
    if sys.stdout.isatty():
        print_text(prompt)
    else:
        write(prompt.encode(errors="replace"))
