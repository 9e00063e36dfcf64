"""`skillpm install`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import BadParameter

from skillpm.cli.members import with_members
from skillpm.cli.options import (
    Agents,
    ChangeFlags,
    OutputFlags,
    Personal,
    Ref,
    ScopeFlags,
    Skills,
    Sources,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import as_personal, finish, start
from skillpm.cli.render.offers import print_offers, summary_of
from skillpm.cli.render.report import finish_report
from skillpm.engine.choose import typed_source
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.targets import Targets
from skillpm.ops.install import skills as ops
from skillpm.ops.install.entries import EntryOptions
from skillpm.ops.install.offers import list_offers, names_no_library
from skillpm.ops.sync import sync
from skillpm.syntax import NAME, split_plugin_id

if TYPE_CHECKING:
    from skillpm.engine.plugins.lookup import Named


def install(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    sources: Sources = None,
    skills: Skills = None,
    plugins: Annotated[
        list[str] | None,
        value("--plugin", metavar="NAME...", help="Plugins of the source, with their hooks, commands and servers."),
    ] = None,
    skills_only: Annotated[
        bool | None,
        flag("--skills-only/--no-skills-only", help="Whether a plugin gives every agent nothing but its skills."),
    ] = None,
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
    personal: Personal = False,
    dirs: Annotated[list[str] | None, value("--dir", metavar="DIR", help="Also install into this folder.")] = None,
    alias: Annotated[str | None, value("--as", metavar="NAME", help="Install one skill under another name.")] = None,
    ref: Ref = None,
    version: Annotated[
        str | None, value("--version", metavar="RANGE", help="Of tags or a catalogue's versions: '>=1.2,<2'.")
    ] = None,
    follow_all: Annotated[bool, flag("--all", help="Follow every skill in the source, later ones too.")] = False,
    from_lock: Annotated[
        str | None,
        value("--from", metavar="SOURCE", help="Take what another skillpm.lock pins, or an exported bundle."),
    ] = None,
    exclude: Annotated[
        list[str] | None, value("--exclude", metavar="PATTERN", help="With --all, --from or --plugin, leave these out.")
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

    A source may also be PLUGIN@MARKETPLACE, or a line from a README: npx skills add ..., /plugin install ...

    Example: skillpm install anthropics/skills -s pdf docx -a claude-code codex
    """
    require_utf8(sources, skills, plugins, dirs, alias, ref, version, from_lock, exclude, allow_hidden)
    run = start(scope, output, change)
    if personal:
        run = as_personal(run)
    targets = Targets(agents or (), dirs or (), allow_hidden or ())
    asked = _Asked(
        sources=sources or [],
        skills=skills or [],
        plugins=plugins or [],
        skills_only=skills_only,
        exclude=exclude or [],
        options=EntryOptions(only or (), deps),
        alias=alias,
        ref=ref,
        version=version,
        hash=hash,
        from_lock=from_lock,
        follow_all=follow_all,
        with_linked=with_linked,
        list_only=list_only,
    )
    _check_source(asked)

    asks_what_there_is = names_no_library(asked.sources) and not asked.needs_source
    if sources and (list_only or asks_what_there_is):
        offers = list_offers(run, sources, asked.skills, ref, version)
        return finish(offers, output, body=print_offers, summary=summary_of(offers))
    named = _named_plugins(run, asked)
    if plugins or named:
        return finish_report(_install_plugins(run, asked, named, targets), output)
    if skills_only is not None:
        raise BadParameter("--skills-only goes with --plugin")
    if from_lock or follow_all:
        return finish_report(_install_sets(run, asked, targets), output)
    if exclude:
        raise BadParameter("--exclude goes with --all, --from or --plugin")
    if sources:
        return finish_report(_install_skills(run, asked, targets), output)
    if targets != Targets():
        return finish_report(ops.add_targets(run, targets), output)
    tell = partial(finish_report, output=output, mention_upstream=True)
    return with_members(run, output, lambda each, _: sync(each), tell)


class _Asked(NamedTuple):
    """The flags that say what to install."""

    sources: list[str]
    skills: list[str]
    plugins: list[str]
    skills_only: bool | None
    exclude: list[str]
    options: EntryOptions
    alias: str | None
    ref: str | None
    version: str | None
    hash: str | None
    from_lock: str | None
    follow_all: bool
    with_linked: bool
    list_only: bool

    @property
    def needs_source(self) -> bool:
        picks = (self.skills, self.alias, self.ref, self.version, self.hash, self.list_only, self.follow_all)
        return any(picks) or self.options != EntryOptions()


def _check_source(asked: _Asked) -> None:
    if asked.from_lock and (asked.sources or asked.follow_all):
        raise BadParameter("--from takes the place of a source")
    has_source = asked.sources or asked.from_lock or (asked.plugins and not asked.list_only)
    if asked.needs_source and not has_source:
        raise BadParameter("give the source first, as in: skillpm install owner/repo -s NAME")
    if asked.with_linked and (asked.follow_all or not asked.sources):
        raise BadParameter("--with-linked goes with a source, and not with --all or --from")


def _install_skills(run: Run, asked: _Asked, targets: Targets) -> Report:
    return ops.install(
        run,
        asked.sources,
        skills=asked.skills,
        targets=targets,
        options=asked.options,
        alias=asked.alias,
        ref=asked.ref,
        version=asked.version,
        hash=asked.hash,
        with_linked=asked.with_linked,
    )


def _named_plugins(run: Run, asked: _Asked) -> "list[Named]":
    """Those that are given with no source: as PLUGIN@MARKETPLACE, by a bare name, or by --plugin alone."""
    texts = list(dict.fromkeys(asked.sources or asked.plugins))
    if asked.from_lock or (asked.sources and asked.plugins):
        return []
    if asked.sources and not any(NAME.fullmatch(text) or split_plugin_id(text) for text in texts):
        return []
    found = []
    for text in texts:
        from skillpm.engine.plugins.lookup import named_plugin

        found.append(named_plugin(run, text, asked.ref, asked.version, is_plugin=not asked.sources))
    named = [plugin for plugin in found if plugin]
    if named and len(named) < len(texts):
        raise BadParameter(f"{texts[found.index(None)]} is not a plugin; install plugins and skills separately")
    return named


def _install_plugins(run: Run, asked: _Asked, named: "list[Named]", targets: Targets) -> Report:
    if asked.skills or asked.follow_all or asked.from_lock or asked.with_linked:
        raise BadParameter("--plugin takes all of a plugin's skills; --exclude leaves some out")
    if not named and len(asked.sources) != 1:
        raise BadParameter("--plugin goes with one source")
    from skillpm.engine.plugins.adding import Pick, PluginChoices
    from skillpm.ops.install.plugins import install_plugins

    picks = [plugin.pick for plugin in named]
    if not named:
        marketplace = typed_source(run, asked.sources[0], asked.ref, asked.version)
        picks = [Pick(marketplace, word) for word in dict.fromkeys(asked.plugins)]
    own_alias = next((plugin.alias for plugin in named if plugin.alias), None)
    if own_alias and len(named) > 1:
        raise BadParameter(f"{own_alias} is an alias; install it by itself")
    choices = PluginChoices(asked.exclude, asked.skills_only, asked.alias or own_alias)
    return install_plugins(run, picks, choices, targets, asked.options, asked.hash)


def _install_sets(run: Run, asked: _Asked, targets: Targets) -> Report:
    names_several_sets = asked.alias and len(asked.sources) > 1
    if asked.skills or asked.hash or asked.list_only or names_several_sets:
        raise BadParameter("a set takes every skill; --exclude leaves some out, and --as names one set")
    # This loads the code for bundles and other locks, which a plain install does not need.
    from skillpm.ops.install.sets import install_sets

    return install_sets(
        run,
        [asked.from_lock] if asked.from_lock else asked.sources,
        targets,
        asked.options,
        inherits=bool(asked.from_lock),
        exclude=asked.exclude,
        name=asked.alias,
        ref=asked.ref,
        version=asked.version,
    )
