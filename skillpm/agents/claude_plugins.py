"""Claude Code's records of the marketplaces that it knows and the plugins that it has installed. They are only read."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.agents.folders import expand
from skillpm.agents.settings import Settings, as_table, as_text, list_or_empty
from skillpm.agents.survey import Survey
from skillpm.agents.table import AGENTS
from skillpm.model.source import Spec
from skillpm.model.syntax import narrow, parse_source
from skillpm.project.scope import main_checkout
from skillpm.util.errors import ErrorKind, SkillpmError

AGENT = AGENTS["claude-code"]


class Installation(NamedTuple):
    scope: str
    """As Claude Code calls it: user, project, local or managed."""
    folder: str
    commit: str
    """Of the repository that has the plugin's files. It may be empty, or out of date."""
    since: float | None


class Register(NamedTuple):
    marketplaces: dict[str, dict[str, Any]]
    """By name, the table that says where each is."""
    installed: dict[str, list[Installation]]
    """By PLUGIN@MARKETPLACE, the installations that apply to this project. The user-wide one is last."""
    enabled: set[str]
    unreadable: list[str]


def read_marketplaces() -> Register:
    """Read only the known marketplaces, so that damage to Claude Code's other files does not matter."""
    survey = Survey(None)
    known = Settings(AGENT, survey).read_at(plugins_folder() / "known_marketplaces.json")
    return Register(_sources(known), {}, set(), survey.unreadable)


def read_register(project: Path | None) -> Register:
    survey = Survey(project)
    settings = Settings(AGENT, survey)
    switches: dict[str, Any] = {}
    declared: dict[str, Any] = {}
    settings_files = AGENT.switch.files if AGENT.switch else ()
    for file in settings_files:
        switches |= as_table(settings.read(file).get("enabledPlugins"))
        declared |= as_table(settings.read(file).get("extraKnownMarketplaces"))
    plugins = as_table(settings.read_at(plugins_folder() / "installed_plugins.json").get("plugins"))
    installed = {id: _installations(records, project) for id, records in plugins.items()}
    known = read_marketplaces()
    return Register(
        marketplaces=_sources(declared) | known.marketplaces,
        installed={id: found for id, found in installed.items() if found},
        enabled={id for id, is_on in switches.items() if is_on},
        unreadable=[*survey.unreadable, *known.unreadable],
    )


def marketplace_spec(name: str, source: dict[str, Any]) -> Spec:
    kind, path = as_text(source.get("source")), as_text(source.get("path"))
    if kind in ("directory", "file") and os.path.isabs(path):
        folder = Path(path)
        if kind == "file":
            folder = Path(str(folder.parent).removesuffix(".claude-plugin"))
        return parse_source(str(folder))
    if kind == "url" and as_text(source.get("url")).startswith("https://"):
        return parse_source(source["url"])
    if kind == "github":
        address = f"github:{as_text(source.get('repo'))}"
    elif kind == "git":
        address = as_text(source.get("url"))
    else:
        raise SkillpmError(
            f"{AGENT.name} has the marketplace {name} from a source of the kind {kind!r}, which skillpm cannot read",
            "name the repository that has the plugin: skillpm install SOURCE --plugin NAME",
            kind=ErrorKind.REFUSED,
        )
    if address.startswith(("https://", "http://")):
        address = f"git+{address}"
    return narrow(parse_source(address), ref=as_text(source.get("ref")) or None, path=path or None)


def _sources(marketplaces: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: as_table(as_table(record).get("source")) for name, record in marketplaces.items()}


def _installations(records: Any, project: Path | None) -> list[Installation]:
    found = []
    # The first version of the file had one record for a plugin, with no scope.
    for record in map(as_table, list_or_empty(records) or [records]):
        place = as_text(record.get("projectPath"))
        folder = as_text(record.get("installPath"))
        is_for_here = not place or (
            project is not None and Path(os.path.realpath(place)) in (project, main_checkout(project))
        )
        if folder and is_for_here:
            scope = as_text(record.get("scope")) or "user"
            found.append(Installation(scope, folder, as_text(record.get("gitCommitSha")), _installed_at(record)))
    return sorted(found, key=lambda installation: installation.scope == "user")


def _installed_at(record: dict[str, Any]) -> float | None:
    try:
        return datetime.fromisoformat(as_text(record.get("installedAt"))).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def plugins_folder() -> Path:
    moved = os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR", "").strip()
    return Path(os.path.expanduser(moved or expand(AGENT, "{home}/plugins", None) or ""))
