"""`skillpm install`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import BadParameter

from skillpm.cli.members import with_members
from skillpm.cli.options import (
    CHANGE_PANEL,
    ChangeFlags,
    OutputFlags,
    ScopeFlags,
    Skills,
    Sources,
    agent_option,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import as_personal, finish, start
from skillpm.cli.render.offers import print_offers, summary_of
from skillpm.cli.render.report import finish_report
from skillpm.model.report import Report
from skillpm.model.syntax import NAME, split_plugin_id
from skillpm.ops.install.add import EntryOptions, add_targets
from skillpm.ops.install.offers import list_offers, names_no_library
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import parse_argument
from skillpm.ops.select.targets import Targets
from skillpm.ops.sync import sync

if TYPE_CHECKING:
    from skillpm.ops.select.marketplaces import Named

# The panels of --help.
_WHO = "Who gets the skills"
_VERSION = "Which version"
_PLUGINS = "Plugins: skills bundled with commands, hooks and servers"
_NEEDS = "Skills that need other skills"


def install(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    sources: Sources = None,
    skills: Skills = None,
    list_only: Annotated[bool, flag("-l", "--list", help="List what the source has, and install nothing.")] = False,
    follow_all: Annotated[
        bool, flag("--all", help="Install the source as a set: all its skills, and on each update any new ones.")
    ] = False,
    from_lock: Annotated[
        str | None,
        value(
            "--from",
            metavar="SOURCE",
            help="Install all that another skillpm.lock records, or a file from `skillpm export`.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        value(
            "--exclude", metavar="PATTERN", help="With --all, --from or --plugin: leave out skills whose names match."
        ),
    ] = None,
    alias: Annotated[str | None, value("--as", metavar="NAME", help="Install it under another name.")] = None,
    editable: Annotated[
        bool | None,
        flag(
            "-e", "--editable/--no-editable", help="For a folder of your own: link agents to it, so edits need no sync."
        ),
    ] = None,
    agents: Annotated[
        list[str] | None, agent_option("Add these agents, for all your skills here. `skillpm agents` lists them.", _WHO)
    ] = None,
    only: Annotated[
        list[str] | None,
        value(
            "--only",
            metavar="AGENT...",
            help="Give just these agents the skills that you name; '*' undoes that.",
            panel=_WHO,
        ),
    ] = None,
    dirs: Annotated[
        list[str] | None,
        value(
            "--dir",
            metavar="DIR",
            help="Also install into this folder, for an agent that skillpm does not know.",
            panel=_WHO,
        ),
    ] = None,
    personal: Annotated[
        bool, flag("--personal", help="For you alone in this project. No file that git tracks is changed.", panel=_WHO)
    ] = False,
    ref: Annotated[
        str | None, value("--ref", metavar="REF", help="Use this branch, tag or commit.", panel=_VERSION)
    ] = None,
    version: Annotated[
        str | None,
        value(
            "--version",
            metavar="RANGE",
            help="Use the newest version in a range, such as '>=1.2,<2'. Updates stay within it.",
            panel=_VERSION,
        ),
    ] = None,
    hash: Annotated[
        str | None,
        value(
            "--hash",
            metavar="HASH",
            help="Install only if the files have this hash (sha256:...), which `skillpm audit` prints.",
            panel=_VERSION,
        ),
    ] = None,
    plugins: Annotated[
        list[str] | None,
        value("--plugin", metavar="NAME...", help="Install these plugins of the source.", panel=_PLUGINS),
    ] = None,
    skills_only: Annotated[
        bool | None,
        flag(
            "--skills-only/--no-skills-only",
            help="Take only a plugin's skills, or (the default) all of it.",
            panel=_PLUGINS,
        ),
    ] = None,
    deps: Annotated[
        bool | None,
        flag(
            "--deps/--no-deps",
            help="Also install the skills that a skill says it requires (the default), or do not.",
            panel=_NEEDS,
        ),
    ] = None,
    with_linked: Annotated[
        bool,
        flag("--with-linked", help="Also install the skills of its source that it links to or names.", panel=_NEEDS),
    ] = False,
    allow_hidden: Annotated[
        list[str] | None,
        value(
            "--allow-hidden",
            metavar="NAME=HASH",
            help="Accept invisible text in this one version of a skill.",
            panel=CHANGE_PANEL,
        ),
    ] = None,
) -> int:
    """Install skills or plugins, and record their versions.

    They are added to skillpm.toml, their exact versions go in skillpm.lock, and
    each agent gets a copy. If one of them fails, none is installed. With no
    SOURCE, this does what `skillpm sync` does.

    SOURCE is one or more of:
      owner/repo, or a git URL    a repository
      ./folder, notes.zip, a URL  a folder, an archive or a site of skills
      python:NAME, npm:NAME       a library of this project that ships skills
      NAME, PLUGIN@MARKETPLACE    a skill or plugin that `skillpm search` finds
      npx skills add ...          another installer's line, pasted from a README

    Examples:
      skillpm install anthropics/skills --list
      skillpm install anthropics/skills -s pdf docx -a claude-code codex
      skillpm install obra/superpowers --plugin superpowers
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
        options=EntryOptions(only or (), deps, editable),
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
        return finish_report(add_targets(run, targets), output)
    tell = partial(finish_report, output=output)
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
        raise BadParameter("give --from or a source, not both")
    has_source = asked.sources or asked.from_lock or (asked.plugins and not asked.list_only)
    if asked.needs_source and not has_source:
        raise BadParameter("give the source first, as in: skillpm install owner/repo -s NAME")
    if asked.options.editable and (asked.plugins or asked.follow_all or asked.from_lock or asked.hash):
        raise BadParameter(
            "--editable is for plain skills that you name, and takes no --plugin, --all, --from or --hash"
        )
    if asked.with_linked and (asked.follow_all or not asked.sources):
        raise BadParameter("--with-linked goes with a source, and not with --all or --from")


def _install_skills(run: Run, asked: _Asked, targets: Targets) -> Report:
    from skillpm.ops.install.skills import install

    return install(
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
    """Return the plugins that are given with no source: as PLUGIN@MARKETPLACE, by a bare name, or by --plugin alone."""
    texts = list(dict.fromkeys(asked.sources or asked.plugins))
    if asked.from_lock or (asked.sources and asked.plugins):
        return []
    if asked.sources and not any(NAME.fullmatch(text) or split_plugin_id(text) for text in texts):
        return []
    if not texts:
        return []
    from skillpm.ops.select.marketplaces import named_plugin

    found = [named_plugin(run, text, asked.ref, asked.version, is_plugin=not asked.sources) for text in texts]
    named = [plugin for plugin in found if plugin]
    if named and len(named) < len(texts):
        raise BadParameter(f"{texts[found.index(None)]} is not a plugin; install plugins and skills separately")
    return named


def _install_plugins(run: Run, asked: _Asked, named: "list[Named]", targets: Targets) -> Report:
    if asked.skills or asked.follow_all or asked.from_lock or asked.with_linked:
        raise BadParameter("--plugin takes all of a plugin's skills; --exclude leaves some out")
    if not named and len(asked.sources) != 1:
        raise BadParameter("--plugin goes with one source")
    from skillpm.ops.install.plugins import install_plugins
    from skillpm.ops.select.plugins import Pick, PluginChoices

    picks = [plugin.pick for plugin in named]
    if not named:
        marketplace = parse_argument(run, asked.sources[0], asked.ref, asked.version)
        picks = [Pick(marketplace, word) for word in dict.fromkeys(asked.plugins)]
    own_alias = next((plugin.alias for plugin in named if plugin.alias), None)
    if own_alias and len(named) > 1:
        raise BadParameter(f"{own_alias} gives the plugin another name; install it in a command of its own")
    choices = PluginChoices(asked.exclude, asked.skills_only, asked.alias or own_alias)
    return install_plugins(run, picks, choices, targets, asked.options, asked.hash)


def _install_sets(run: Run, asked: _Asked, targets: Targets) -> Report:
    names_several_sets = asked.alias and len(asked.sources) > 1
    if asked.skills or asked.hash or asked.list_only or names_several_sets:
        raise BadParameter(
            "--all and --from take no -s, --hash or --list, and --as names only one set; --exclude leaves skills out"
        )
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
