"""`skillpm use`."""

import sys
from typing import Annotated

from typer import BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import (
    ChangeFlags,
    Offline,
    OutputFlags,
    Ref,
    ScopeFlags,
    argument,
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
        argument("SOURCE", complete_skill),
    ],
    skills: Annotated[
        list[str] | None, value("-s", "--skill", metavar="SKILL", help="Which of the source's skills, by name or path.")
    ] = None,
    ref: Ref = None,
    version: Annotated[
        str | None, value("--version", metavar="RANGE", help="Use the newest version in a range, such as '>=1.2,<2'.")
    ] = None,
    hash: Annotated[
        str | None, value("--hash", metavar="HASH", help="Go on only if the files have this hash (sha256:...).")
    ] = None,
    allow_hidden: Annotated[
        list[str] | None,
        value("--allow-hidden", metavar="NAME=HASH", help="Accept invisible text in this one version of a skill."),
    ] = None,
    yes: Annotated[bool, flag("-y", "--yes", help="Answer yes to questions.")] = False,
    offline: Offline = False,
) -> int:
    """Print a skill as a prompt, to try it without installing it.

    The skill gets the same checks as in an install, and the prompt says where
    its files are. SOURCE is owner/repo, a URL, ./folder, an archive or a skill's
    name.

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
    """Print the prompt, even with --quiet. A pipe gets it as it is, and a terminal only what is safe to show."""
    if sys.stdout.isatty():
        print_text(prompt)
    else:
        write(prompt.encode(errors="replace"))
