"""Copilot CLI: it loads the whole plugin in place, once a marketplace lists it and a setting switches it on.

It drops a file's servers if one of them has an empty address. Those go to its own MCP settings instead.
"""

import json
import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillpm.agents.parts.common import (
    Destination,
    LeftOut,
    LocalServer,
    Output,
    read_server,
    respell,
    slug,
    with_default,
)
from skillpm.content.files import Content
from skillpm.content.plugin.parts import Part, Server, server_groups
from skillpm.model.entry import Slot


def register(plugin: Content, parts: Sequence[Part], destination: Destination, root: Path) -> tuple[Output, list[Part]]:
    return _registration(destination, root), _loaded_in_place(plugin, parts)


def _registration(destination: Destination, root: Path) -> Output:
    market = "skillpm" if destination.is_project else "skillpm-user"
    settings = destination.folder / ("settings.local.json" if destination.is_project else "settings.json")
    folder = posixpath.dirname(f"./{destination.root}" if destination.is_project else destination.root)
    source = f"./{destination.plugin}"
    preamble = json.dumps({"name": market, "owner": {"name": "skillpm"}})
    listing = Slot(root.parent / ".claude-plugin/marketplace.json", ("plugins",), json.dumps(source), preamble)
    return [
        (listing, [{"name": destination.plugin, "source": source}]),
        (Slot(settings, ("extraKnownMarketplaces", market)), {"source": {"source": "directory", "path": folder}}),
        (Slot(settings, ("enabledPlugins", f"{destination.plugin}@{market}")), True),
    ]


def _loaded_in_place(plugin: Content, parts: Iterable[Part]) -> list[Part]:
    """Return the parts that Copilot takes from the plugin's folder. It reads only the first sound list of servers."""
    sound = [group for group in server_groups(plugin) if all(server.keys.get("url") != "" for server in group)]
    names = {server.name for group in sound[:1] for server in group}
    return [part for part in parts if not isinstance(part, Server) or part.name in names]


def translate(part: Part, destination: Destination) -> Output:
    """Translate a server that Copilot drops."""
    assert isinstance(part, Server)
    server = read_server(part, destination)
    file = (
        destination.folder.with_name("mcp.json") if destination.is_project else destination.folder / "mcp-config.json"
    )
    if destination.is_project and file.parent.with_name(".mcp.json").exists():
        raise LeftOut("this agent ignores .github/mcp.json in a project that has .mcp.json")
    slot = Slot(file, ("mcpServers", slug(part.name)))
    if isinstance(server, LocalServer):
        return [(slot, {"type": "stdio", "command": server.words[0], "args": server.words[1:]})]
    return [(slot, {"type": server.transport, **respell(server, with_default, [r"\$\w+"])})]
