"""Copilot CLI: it loads the whole plugin in place, once a marketplace lists it and a setting switches it on."""

import json
import posixpath
from collections.abc import Iterable
from pathlib import Path

from skillpm.agents.parts.common import Output, Site
from skillpm.content.plugin.parts import Part, Server
from skillpm.model.entry import Slot


def register(site: Site, root: Path) -> Output:
    market = "skillpm" if site.is_project else "skillpm-user"
    settings = site.folder / ("settings.local.json" if site.is_project else "settings.json")
    folder = posixpath.dirname(f"./{site.root}" if site.is_project else site.root)
    source = f"./{site.plugin}"
    preamble = json.dumps({"name": market, "owner": {"name": "skillpm"}})
    listing = Slot(root.parent / ".claude-plugin/marketplace.json", ("plugins",), json.dumps(source), preamble)
    return [
        (listing, [{"name": site.plugin, "source": source}]),
        (Slot(settings, ("extraKnownMarketplaces", market)), {"source": {"source": "directory", "path": folder}}),
        (Slot(settings, ("enabledPlugins", f"{site.plugin}@{market}")), True),
    ]


def why_left_out(part: Part, parts: Iterable[Part]) -> str:
    """Return why Copilot does not load one of a plugin's parts. Empty if it does."""
    has_placeholder = any(isinstance(each, Server) and each.keys.get("url") == "" for each in parts)
    if isinstance(part, Server) and has_placeholder:
        return "this agent drops a plugin's servers if one of them has no address"
    return ""
