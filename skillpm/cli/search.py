"""`skillpm search`."""

from typing import Annotated

from typer import Argument

from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import Cell, fit, one_line, say
from skillpm.ops import search as ops

# What GitHub calls a licence that it does not recognise.
_UNKNOWN_LICENSE = "NOASSERTION"


def search(
    output: OutputFlags,
    scope: ScopeFlags,
    words: Annotated[list[str], Argument(metavar="WORDS...", help="What the skill should do, or its name.")],
    limit: Annotated[
        int, value("-n", "--limit", metavar="N", help="Show this many; 10 if not given.", min=1, max=10**6)
    ] = 10,
    refresh: Annotated[bool, flag("--refresh", help="Ask your own indexes now, not once an hour.")] = False,
    offline: Offline = False,
) -> int:
    """Find skills in the registry index and in your own indexes, and plugins in your marketplaces.

    Example: skillpm search pdf forms
    """
    run = start(scope, output, ChangeFlags(offline=offline), announce_scope=False)
    found = ops.search(run, " ".join(words), limit, refresh=refresh)
    if not found.skills:
        return finish(found, output, summary="no skill matches; try other or fewer words")
    return finish(found, output, body=_print_matches)


def _print_matches(found: ops.Matches) -> None:
    for skill in found.skills:
        title: list[Cell] = [(skill.name, "bold"), "  "]
        if skill.marketplace is not None:
            title.append(("plugin", "dim"))
        if skill.license and skill.license != _UNKNOWN_LICENSE:
            title.append((skill.license, "dim"))
        if skill.installed:
            title.append((f"  installed ({', '.join(skill.installed)})", "green"))
        say(*title)
        about = one_line(skill.description or skill.keywords)
        if about:
            say("  ", fit(about, 2))
        say("  ", (skill.command, "cyan"))
