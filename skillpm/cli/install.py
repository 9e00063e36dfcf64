"""`skillpm install`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import Agents, How, Output, Where, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.report import finish_report
from skillpm.cli.text import Cell, one_line, table
from skillpm.errors import count
from skillpm.ops import install as ops
from skillpm.ops.choose import Offers, list_offers
from skillpm.ops.sync import sync


def install(
    output: Output,
    where: Where,
    how: How,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE...", help="owner/repo, a URL, ./folder or an archive.", show_default=False),
    ] = None,
    skills: Annotated[
        list[str] | None,
        value("-s", "--skill", metavar="SKILL...", help="Names or paths; '*' is each one there is now."),
    ] = None,
    agents: Agents = None,
    dirs: Annotated[list[str] | None, value("--dir", metavar="DIR", help="Also install into this folder.")] = None,
    alias: Annotated[str | None, value("--as", metavar="NAME", help="Install one skill under another name.")] = None,
    ref: Annotated[str | None, value("--ref", metavar="REF", help="A branch, tag or commit.")] = None,
    list_only: Annotated[bool, flag("-l", "--list", help="List the source's skills, and install none.")] = False,
) -> int:
    """Add skills, pin them in the lock, and install them: all or nothing. With no source it is sync.

    Example: skillpm install anthropics/skills -s pdf docx -a claude-code codex
    """
    run = start(where, output, how)
    if not sources and (skills or alias or ref or list_only):
        raise BadParameter("give the source first, as in: skillpm install owner/repo -s NAME")
    if sources and list_only:
        return finish(
            list_offers(run, sources, ref), output, _print_offers, lambda all: count(len(all.skills), "skill")
        )
    if not (sources or agents or dirs):
        return finish_report(sync(run), output, mention_upstream=True)
    targets = ops.Targets(agents or (), dirs or ())
    return finish_report(
        ops.install(run, sources or (), skills=skills or (), targets=targets, alias=alias, ref=ref), output
    )


def _print_offers(offers: Offers) -> None:
    names = [offer.name for offer in offers.skills]
    repeated = len(set(names)) < len(names)
    rows: list[list[Cell]] = [
        [(one.name, "bold"), one.path if repeated and names.count(one.name) > 1 else "", one_line(one.description)]
        for one in offers.skills
    ]
    table(rows, fit=True)
