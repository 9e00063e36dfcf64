"""The marketplace that PLUGIN@MARKETPLACE, or a plugin's bare name, stands for. It is never guessed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from skillpm.agents.claude_plugins import marketplace_spec, read_marketplaces
from skillpm.index.indexes import index_address, well_known_marketplaces
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import install_name
from skillpm.model.source import Spec
from skillpm.model.syntax import NAME, narrow, parse_source, split_plugin_id
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument, from_entry, spell_path
from skillpm.ops.select.lookup import complete_registry, install_command, named_indexes, own_entry
from skillpm.ops.select.plugins import Pick
from skillpm.ops.session import open_fetcher
from skillpm.sources.kinds import own_work_path
from skillpm.util.errors import ErrorKind, SkillpmError, shell, suggest
from skillpm.util.regex import regex

_GITHUB_OVER_SSH = regex(r"^(ssh://)?git@github\.com[:/]")


class Named(NamedTuple):
    pick: Pick
    alias: str | None = None
    """What the manifest calls it, if that is not its own name."""


def named_plugin(run: Run, text: str, ref: str | None, version: str | None, *, is_plugin: bool) -> Named | None:
    """Return the plugin that the text names, or None for a source or a skill's name.

    With `is_plugin`, a bare name can only be a plugin's.
    """
    id = split_plugin_id(text)
    if id:
        name, marketplace = id
        spec = _only(run, name, _claims_to(run, name, marketplace), f"a marketplace called {marketplace}")
    else:
        name = install_name(text)
        own = own_entry(run, name) if is_plugin or NAME.fullmatch(text) else None
        if own and own.kind == PLUGIN:
            typed = from_entry(own, ref, version)
            alias = name if own.upstream_name != name else None
            return Named(Pick(replace(typed, select=typed.select._replace(skill=None)), own.upstream_name), alias)
        if not is_plugin and (own or not NAME.fullmatch(text) or not _is_an_indexed_plugin(run, name)):
            return None
        spec = _only(run, name, _listing(run, name), f"a plugin called {name}")
    run.ui.tell(f"taking {name} from {index_address(spec)}")
    if version:
        spec = Spec(spec.source, spec.select._replace(ref=None))
    return Named(Pick(as_marketplace(run, narrow(spec, ref=ref, version=version), name), name))


def as_marketplace(run: Run, spec: Spec, plugin: str) -> SourceArgument:
    """Spell an address that was found in some file as this scope's manifest would hold it."""
    path = own_work_path(spec.source, run.scope.base)
    source = parse_source(spell_path(run.scope, path)).source if path else spec.source
    return SourceArgument(source, spec.select, looked_up=plugin)


def _claims_to(run: Run, plugin: str, marketplace: str) -> list[Spec]:
    """Return a marketplace's sources: from the user's indexes, then Claude Code's list, then the registry index."""
    claims = [(entry.marketplace, entry.source) for entry in complete_registry(run).plugins()]
    specs = [parse_source(source) for name, source in dict.fromkeys(claims) if _is_same_name(name, marketplace)]
    register = read_marketplaces()
    if register.unreadable:
        raise SkillpmError(register.unreadable[0], f"fix that, or {_name_the_source(run, plugin)}")
    known = register.marketplaces
    specs += [marketplace_spec(name, known[name]) for name in known if _is_same_name(name, marketplace)]
    shipped = well_known_marketplaces()
    specs += [spec for name, spec in shipped.items() if _is_same_name(name, marketplace)]
    if specs:
        return specs
    names = [*(name for name, _ in claims if name), *known, *shipped]
    raise SkillpmError(
        f"no marketplace called {marketplace} is known here{suggest(marketplace, names)}",
        f"paste its README's `marketplace add` line first, or {_name_the_source(run, plugin)}",
        kind=ErrorKind.NOT_FOUND,
    )


def _is_same_name(name: str | None, typed: str) -> bool:
    return name is not None and name.lower() == typed.lower()


def _is_an_indexed_plugin(run: Run, name: str) -> bool:
    """Return whether a marketplace that the user added has this plugin. Raise if a skill has the name too."""
    if not named_indexes(run):
        return False
    registry = complete_registry(run)
    plugins = [entry for entry in registry.plugins() if entry.name == name]
    skills = [entry for entry in registry.named(name) if not entry.is_plugin]
    if plugins and skills:
        raise SkillpmError(
            f"{name} is the name of both a skill and a plugin",
            "name the source too, as in one of the commands above",
            kind=ErrorKind.CHOICE,
            details=[install_command(run.scope, entry) for entry in (*plugins, *skills)],
        )
    return bool(plugins)


def _listing(run: Run, name: str) -> list[Spec]:
    """Return the marketplaces that list a plugin, among those that the user has added here or to Claude Code."""
    registry = complete_registry(run)
    plugins = registry.plugins()
    specs = [parse_source(entry.source) for entry in plugins if entry.name == name]
    specs += _listing_in_claude_code(run, name)
    if specs:
        return specs
    raise SkillpmError(
        f"no marketplace that you have added has a plugin called {name}{suggest(name, [row.name for row in plugins])}",
        f"write {name}@MARKETPLACE, or {_name_the_source(run, name)}",
        kind=ErrorKind.NOT_FOUND,
        details=[install_command(run.scope, entry) for entry in registry.named(name) if entry.is_plugin],
    )


def _listing_in_claude_code(run: Run, plugin: str) -> Iterator[Spec]:
    """Yield the marketplaces of Claude Code that list a plugin.

    One that cannot be reached may have the name too, so that is an error. One that is ruled out is not.
    """
    specs = []
    for name, source in read_marketplaces().marketplaces.items():
        with suppress(SkillpmError):
            spec = marketplace_spec(name, source)
            run.policies.check_source(as_marketplace(run, spec, plugin).source)
            specs.append(spec)
    with open_fetcher(run) as fetcher:
        for spec in specs:
            typed = as_marketplace(run, spec, plugin)
            try:
                listed = fetcher.open(typed.source, typed.select).marketplace.listed
            except SkillpmError as error:
                message = f"could not read Claude Code's marketplace {spec.source.label}: {error.message}"
                raise SkillpmError(message, f"write {plugin}@MARKETPLACE", kind=error.kind) from None
            if plugin in listed:
                yield spec


def _only(run: Run, plugin: str, specs: Sequence[Spec], what: str) -> Spec:
    distinct: dict[tuple[str, str], Spec] = {}
    for spec in specs:
        distinct.setdefault(_identity(spec), spec)
    if len(distinct) == 1:
        return specs[0]
    commands = [shell(index_address(spec), "--plugin", plugin) for spec in distinct.values()]
    raise SkillpmError(
        f"{len(distinct)} sources have {what}",
        "name the source too, as in one of the commands above",
        kind=ErrorKind.CHOICE,
        details=[f"skillpm install{run.scope.flag} {words}" for words in commands],
    )


def _identity(spec: Spec) -> tuple[str, str]:
    """Return a key that is the same for one repository at any ref and, on GitHub, in any case and over SSH too."""
    location = _GITHUB_OVER_SSH.sub("https://github.com/", spec.source.location).removesuffix(".git")
    if location.startswith("https://github.com/"):
        location = location.lower()
    return location, (spec.select.path or "").removeprefix(".")


def _name_the_source(run: Run, plugin: str) -> str:
    return f"name its source: skillpm install{run.scope.flag} SOURCE --plugin {shell(plugin)}"
