"""`skillpm install`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import Agents, How, Output, Ref, Skills, Sources, Where, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.report import finish_report
from skillpm.cli.render.text import Cell, one_line, table
from skillpm.errors import count
from skillpm.ops import install as ops
from skillpm.ops.choose import Offers, list_offers
from skillpm.ops.sync import sync


def install(
    output: Output,
    where: Where,
    how: How,
    sources: Sources = None,
    skills: Skills = None,
    agents: Agents = None,
    dirs: Annotated[list[str] | None, value("--dir", metavar="DIR", help="Also install into this folder.")] = None,
    alias: Annotated[str | None, value("--as", metavar="NAME", help="Install one skill under another name.")] = None,
    ref: Ref = None,
    version: Annotated[
        str | None, value("--version", metavar="RANGE", help="A range of tags, such as '>=1.2,<2'.")
    ] = None,
    follow_all: Annotated[bool, flag("--all", help="Follow every skill in the source, later ones too.")] = False,
    from_lock: Annotated[
        str | None,
        value("--from", metavar="SOURCE", help="Take what another skillpm.lock pins, or an exported bundle."),
    ] = None,
    exclude: Annotated[
        list[str] | None, value("--exclude", metavar="PATTERN", help="With --all or --from, leave these out.")
    ] = None,
    hash: Annotated[
        str | None, value("--hash", metavar="HASH", help="Install exactly these bytes, or nothing.")
    ] = None,
    allow_hidden: Annotated[
        list[str] | None,
        value("--allow-hidden", metavar="NAME=HASH", help="Allow invisible text in that one version of a skill."),
    ] = None,
    list_only: Annotated[bool, flag("-l", "--list", help="List the source's skills, and install none.")] = False,
) -> int:
    """Add skills, pin them in the lock, and install them: all or nothing. With no source it is sync.

    Example: skillpm install anthropics/skills -s pdf docx -a claude-code codex
    """
    run = start(where, output, how)
    targets = ops.Targets(agents or (), dirs or (), allow_hidden or ())
    if from_lock and (sources or follow_all):
        raise BadParameter("--from takes the place of a source")
    if not (sources or from_lock) and (skills or alias or ref or version or hash or list_only or follow_all):
        raise BadParameter("give the source first, as in: skillpm install owner/repo -s NAME")
    if sources and list_only:
        return finish(
            list_offers(run, sources, ref), output, _print_offers, lambda all: count(len(all.skills), "skill")
        )
    if from_lock or follow_all:
        if skills or hash or list_only or (alias and len(sources or ()) > 1):
            raise BadParameter("a set takes every skill; --exclude leaves some out, and --as names one set")
        from skillpm.ops.install_set import install_set

        texts = [from_lock] if from_lock else sources or []
        report = install_set(
            run,
            "from" if from_lock else "source",
            texts,
            targets,
            exclude=exclude or (),
            name=alias,
            ref=ref,
            version=version,
        )
    elif exclude:
        raise BadParameter("--exclude goes with --all or --from")
    elif sources or agents or dirs or allow_hidden:
        report = ops.install(
            run, sources or (), skills=skills or (), targets=targets, alias=alias, ref=ref, version=version, hash=hash
        )
    else:
        return finish_report(sync(run), output, mention_upstream=True)
    return finish_report(report, output)


def _print_offers(offers: Offers) -> None:
    names = [offer.name for offer in offers.skills]
    repeated = len(set(names)) < len(names)
    rows: list[list[Cell]] = [
        [(one.name, "bold"), one.path if repeated and names.count(one.name) > 1 else "", one_line(one.description)]
        for one in offers.skills
    ]
    table(rows, cut=True)
