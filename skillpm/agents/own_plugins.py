"""The plugins that an agent has installed itself and has switched on, each by its name and its folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from skillpm import fs
from skillpm.agents.settings import Settings, as_list, as_table, as_text, setting

Plugins = Iterator[tuple[str, Path]]


def own_plugins(settings: Settings) -> Plugins:
    home = settings.path("{home}")
    if settings.agent.plugins and home:
        yield from _READERS[settings.agent.plugins](settings, home)


def _registered(settings: Settings, home: Path) -> Plugins:
    """Old versions linger in the cache, so the register says which folder counts."""
    enabled = _enabled_plugins(settings)
    register = settings.read_at(home / "plugins/installed_plugins.json")
    for id, records in as_table(register.get("plugins")).items():
        if not enabled.get(id):
            continue
        for record in map(as_table, as_list(records)):
            folder = as_text(record.get("installPath"))
            is_for_here = record.get("projectPath") in (None, str(settings.project))
            if folder and is_for_here:
                yield id.partition("@")[0], Path(folder)
                break


def _cached(settings: Settings, home: Path) -> Plugins:
    for id, options in as_table(settings.read_at(home / "config.toml").get("plugins")).items():
        name, _, marketplace = as_text(id).partition("@")
        versions = _folders_in(home / "plugins/cache" / marketplace / name)
        if name and versions and as_table(options).get("enabled") is not False:
            yield name, max(versions, key=_version_rank)


def _enabled(settings: Settings, home: Path) -> Plugins:
    """A marketplace that is a folder on this machine is read in place."""
    for record in map(as_table, as_list(settings.read_at(home / "config.json").get("installedPlugins"))):
        folder = as_text(record.get("cache_path"))
        if folder and record.get("enabled") and not record.get("marketplace"):
            yield as_text(record.get("name")), Path(folder)

    marketplaces = as_table(settings.read_at(home / "settings.json").get("extraKnownMarketplaces"))
    for id, is_enabled in _enabled_plugins(settings).items():
        name, _, marketplace = as_text(id).partition("@")
        if not is_enabled or not name:
            continue
        local = as_text(setting(marketplaces.get(marketplace), "source.path"))
        if not local:
            yield name, home / "installed-plugins" / marketplace / name
            continue
        for catalogue in (".github/plugin/marketplace.json", ".claude-plugin/marketplace.json"):
            for entry in map(as_table, as_list(settings.read_at(Path(local, catalogue)).get("plugins"))):
                if entry.get("name") == name and as_text(entry.get("source")):
                    yield name, Path(local, entry["source"])


def _extensions(settings: Settings, home: Path) -> Plugins:
    """An extension is on, unless the last rule for this folder starts with `!`."""
    extensions = home / ".gemini/extensions"
    enablement = settings.read_at(extensions / "extension-enablement.json")
    here = f"{(settings.project or home).as_posix()}/"
    for folder in _folders_in(extensions):
        overrides = map(as_text, as_list(setting(enablement.get(folder.name), "overrides")))
        rules = [rule for rule in overrides if _covers(rule.removeprefix("!"), here)]
        if not rules or not rules[-1].startswith("!"):
            yield folder.name, folder


def _packages(settings: Settings, home: Path) -> Plugins:
    for base in filter(None, (settings.path(".pi"), home)):
        for entry in as_list(settings.read_at(base / "settings.json").get("packages")):
            source = as_text(entry) or as_text(as_table(entry).get("source"))
            if source and as_table(entry).get("skills") != []:
                folder = _package_folder(source, base)
                yield folder.name, folder


def _package_folder(source: str, base: Path) -> Path:
    unpinned = re.sub(r"(?<=\w)@[^/]*$", "", source)
    if source.startswith("npm:"):
        return base / "npm/node_modules" / unpinned.removeprefix("npm:")
    if source.startswith(("git:", "https:")):
        return base / "git" / re.sub(r"^(git:)?(https://)?", "", unpinned).removesuffix(".git")
    return fs.real(base / os.path.expanduser(source))


def _enabled_plugins(settings: Settings) -> dict[str, Any]:
    """They are named in the same files as the skills that are switched off."""
    enabled: dict[str, Any] = {}
    switch = settings.agent.switch
    for file in switch.files if switch else ():
        enabled |= as_table(settings.read(file).get("enabledPlugins"))
    return enabled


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
