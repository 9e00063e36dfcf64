"""Copilot CLI: it loads the whole plugin in place, once a marketplace lists it and a setting switches it on."""

import json
import posixpath
from pathlib import Path

from skillpm.agents.parts.common import Output, Site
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
