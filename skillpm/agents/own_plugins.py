"""The plugins that an agent has installed itself."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.agents.claude_plugins import plugins_folder
from skillpm.agents.settings import Settings, as_table, as_text, list_or_empty, setting
from skillpm.util import fs

_SETTINGS_OF_SCOPE = {
    "user": "{home}/settings.json",
    "project": ".claude/settings.json",
    "local": ".claude/settings.local.json",
}

_OURS_IN_COPILOT = "skillpm-user"
"""The marketplace through which skillpm gives Copilot a plugin. What it lists is not Copilot's own."""


class OwnPlugin(NamedTuple):
    name: str
    folder: Path | None
    """None where only its settings name it."""
    words: tuple[str, ...]
    """The arguments for the agent's uninstall command."""
    is_enabled: bool = True
    also_named_in: Path | None = None
    """A settings file that will still name the plugin after that command."""


Plugins = Iterator[OwnPlugin]


def own_plugins(settings: Settings) -> Plugins:
    """Yield the agent's own plugins that are switched on."""
    return (plugin for plugin in installed_plugins(settings) if plugin.is_enabled)


def installed_plugins(settings: Settings) -> Plugins:
    """Yield the agent's own plugins. One that is switched off is included only if it can still block another."""
    home = settings.path("{home}")
    if settings.agent.plugins and home:
        yield from _READERS[settings.agent.plugins](settings, home)


def _registered(settings: Settings, home: Path) -> Plugins:
    """Yield Claude Code's plugins: the settings name them, and installed_plugins.json says which folder is current."""
    register = as_table(settings.read_at(plugins_folder() / "installed_plugins.json").get("plugins"))
    for id, (is_enabled, file) in plugin_switches(settings).items():
        name, _, marketplace = as_text(id).partition("@")
        record = _record_for_here(settings, register.get(id))
        if record:
            scope = as_text(record.get("scope"))
            flags = ("--scope", scope) if scope in ("project", "local") else ()
            scope_file = settings.path(_SETTINGS_OF_SCOPE.get(scope, _SETTINGS_OF_SCOPE["user"]))
            also_named_in = None if file == scope_file else file
            yield OwnPlugin(name, Path(record["installPath"]), (id, *flags), is_enabled, also_named_in)
        elif marketplace in settings.read_at(plugins_folder() / "known_marketplaces.json"):
            yield OwnPlugin(name, None, (id,), is_enabled, file)


def _record_for_here(settings: Settings, records: object) -> dict[str, Any] | None:
    for record in map(as_table, list_or_empty(records)):
        if as_text(record.get("installPath")) and record.get("projectPath") in (None, str(settings.project)):
            return record
    return None


def _cached(settings: Settings, home: Path) -> Plugins:
    """Yield Codex's plugins: config.toml names them, and the newest version in the cache is used."""
    for id, options in as_table(settings.read_at(home / "config.toml").get("plugins")).items():
        name, _, marketplace = as_text(id).partition("@")
        versions = _folders_in(home / "plugins/cache" / marketplace / name)
        if name and versions and as_table(options).get("enabled") is not False:
            yield OwnPlugin(name, max(versions, key=_version_rank), (id,))


def _enabled(settings: Settings, home: Path) -> Plugins:
    """Yield Copilot's plugins: those installed directly, then those enabled from a marketplace."""
    yield from _installed_directly(settings, home)
    yield from _enabled_from_marketplaces(settings, home)


def _installed_directly(settings: Settings, home: Path) -> Plugins:
    records = list_or_empty(settings.read_at(home / "config.json").get("installedPlugins"))
    for record in map(as_table, records):
        folder = as_text(record.get("cache_path"))
        if folder and record.get("enabled") and not record.get("marketplace"):
            name = as_text(record.get("name"))
            yield OwnPlugin(name, Path(folder), (name,))


def _enabled_from_marketplaces(settings: Settings, home: Path) -> Plugins:
    marketplaces = as_table(settings.read_at(home / "settings.json").get("extraKnownMarketplaces"))
    for id, (is_enabled, _) in plugin_switches(settings).items():
        name, _, marketplace = as_text(id).partition("@")
        if not is_enabled or not name or marketplace == _OURS_IN_COPILOT:
            continue
        local = as_text(setting(marketplaces.get(marketplace), "source.path"))
        if local:
            # A marketplace that is a folder on this machine is read in place.
            for folder in _listed_folders(settings, Path(local), name):
                yield OwnPlugin(name, folder, (id,))
        else:
            yield OwnPlugin(name, home / "installed-plugins" / marketplace / name, (id,))


def _listed_folders(settings: Settings, marketplace: Path, name: str) -> Iterator[Path]:
    """Yield the folders that a local marketplace's catalogues give for the plugin of this name."""
    for catalogue in (".github/plugin/marketplace.json", ".claude-plugin/marketplace.json"):
        entries = list_or_empty(settings.read_at(marketplace / catalogue).get("plugins"))
        for entry in map(as_table, entries):
            if entry.get("name") == name and as_text(entry.get("source")):
                yield marketplace / entry["source"]


def _extensions(settings: Settings, home: Path) -> Plugins:
    """Yield Gemini CLI's extensions. One is on unless the last rule that covers this folder starts with `!`."""
    extensions = home / ".gemini/extensions"
    enablement = settings.read_at(extensions / "extension-enablement.json")
    # The rules begin with a slash on Windows too: /C:/Users/...
    here = f"/{(settings.project or home).as_posix().removeprefix('/')}/"
    for folder in _folders_in(extensions):
        overrides = map(as_text, list_or_empty(setting(enablement.get(folder.name), "overrides")))
        rules = [rule for rule in overrides if _covers(rule.removeprefix("!"), here)]
        if not rules or not rules[-1].startswith("!"):
            yield OwnPlugin(folder.name, folder, (folder.name,))


def _packages(settings: Settings, home: Path) -> Plugins:
    """Yield Pi's packages: the project's, then the user's."""
    for base in filter(None, (settings.path(".pi"), home)):
        for entry in list_or_empty(settings.read_at(base / "settings.json").get("packages")):
            source = as_text(entry) or as_text(as_table(entry).get("source"))
            if source and as_table(entry).get("skills") != []:
                folder = _package_folder(source, base)
                word = source if source.startswith(("npm:", "git:", "https:")) else str(folder)
                flags = () if base == home else ("-l",)
                yield OwnPlugin(folder.name, folder, (word, *flags))


def _package_folder(source: str, base: Path) -> Path:
    unpinned = re.sub(r"(?<=\w)@[^/]*$", "", source)
    if source.startswith("npm:"):
        return base / "npm/node_modules" / unpinned.removeprefix("npm:")
    if source.startswith(("git:", "https:")):
        return base / "git" / re.sub(r"^(git:)?(https://)?", "", unpinned).removesuffix(".git")
    return fs.real(base / os.path.expanduser(source))


def plugin_switches(settings: Settings) -> dict[str, tuple[bool, Path | None]]:
    """Map each plugin id in the agent's `enabledPlugins` settings to whether it is on and which file says so."""
    switch = settings.agent.switch
    if switch is None:
        return {}
    switches = {}
    for file in switch.files:
        for id, value in as_table(settings.read(file).get("enabledPlugins")).items():
            switches[id] = (bool(value), settings.path(file))
    return switches


def _covers(rule: str, folder: str) -> bool:
    return folder.startswith(rule.removesuffix("*")) if rule.endswith("*") else folder == rule


def _version_rank(folder: Path) -> tuple[bool, list[int]]:
    return folder.name == "local", [int(number) for number in re.findall(r"[0-9]+", folder.name)]


def _folders_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError:
        return []


_READERS: dict[str, Callable[[Settings, Path], Plugins]] = {
    "registered": _registered,
    "cached": _cached,
    "enabled": _enabled,
    "extensions": _extensions,
    "packages": _packages,
}
