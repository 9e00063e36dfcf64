"""`skillpm install`."""

from collections import Counter
from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import (
    Agents,
    ChangeFlags,
    OutputFlags,
    Ref,
    ScopeFlags,
    Skills,
    Sources,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import finish, start
from skillpm.cli.render.report import finish_report
from skillpm.cli.render.text import Cell, one_line, table
from skillpm.engine.targets import Targets
from skillpm.errors import count
from skillpm.ops.install import skills as ops
from skillpm.ops.install.entries import EntryOptions
from skillpm.ops.install.offers import Offers, list_offers
from skillpm.ops.sync import sync


def install(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    sources: Sources = None,
    skills: Skills = None,
    agents: Agents = None,
    only: Annotated[
        list[str] | None,
        value(
            "--only", metavar="AGENT...", help="Install these skills for just these agents; '*' is the scope's again."
        ),
    ] = None,
    deps: Annotated[
        bool | None,
        flag("--deps/--no-deps", help="Whether the skills that these declare come too. They do by default."),
    ] = None,
    with_linked: Annotated[
        bool, flag("--with-linked", help="Also install the skills of the same source that these refer to.")
    ] = False,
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
    require_utf8(sources, skills, dirs, alias, ref, version, from_lock, exclude, allow_hidden)
    run = start(scope, output, change)
    if from_lock and (sources or follow_all):
        raise BadParameter("--from takes the place of a source")
    needs_source = skills or alias or ref or version or hash or list_only or follow_all or only or deps is not None
    if needs_source and not (sources or from_lock):
        raise BadParameter("give the source first, as in: skillpm install owner/repo -s NAME")

    if with_linked and (follow_all or not sources):
        raise BadParameter("--with-linked goes with a source, and not with --all or --from")

    if sources and list_only:
        offers = list_offers(run, sources, skills or (), ref, version)
        return finish(offers, output, body=_print_offers, summary=count(len(offers.skills), "skill"))

    sources = sources or []
    targets = Targets(agents or (), dirs or (), allow_hidden or ())
    options = EntryOptions(only or (), deps)
    if from_lock or follow_all:
        names_several_sets = alias and len(sources) > 1
        if skills or hash or list_only or names_several_sets:
            raise BadParameter("a set takes every skill; --exclude leaves some out, and --as names one set")
        # This loads the code for bundles and other locks, which a plain install does not need.
        from skillpm.ops.install.sets import install_sets

        texts = [from_lock] if from_lock else sources
        report = install_sets(
            run,
            texts,
            targets,
            options,
            inherits=bool(from_lock),
            exclude=exclude or (),
            name=alias,
            ref=ref,
            version=version,
        )
        return finish_report(report, output)

    if exclude:
        raise BadParameter("--exclude goes with --all or --from")
    if not (sources or agents or dirs or allow_hidden):
        return finish_report(sync(run), output, mention_upstream=True)
    if not sources:
        return finish_report(ops.add_targets(run, targets), output)
    report = ops.install(
        run,
        sources,
        skills=skills or (),
        targets=targets,
        options=options,
        alias=alias,
        ref=ref,
        version=version,
        hash=hash,
        with_linked=with_linked,
    )
    return finish_report(report, output)


def _print_offers(offers: Offers) -> None:
    times_named = Counter(offer.name for offer in offers.skills)
    rows: list[list[Cell]] = []
    for offer in offers.skills:
        path = offer.path if times_named[offer.name] > 1 else ""
        rows.append([(offer.name, "bold"), path, one_line(offer.description)])
    table(rows, cut=True)
