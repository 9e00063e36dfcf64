"""Cursor and VS Code: servers in their `mcp.json`, as their vendors document it."""

from skillpm.agents.parts.common import LeftOut, Output, Program, Site, read_server, respell, slug, without_default
from skillpm.content.plugin.parts import Part, Server
from skillpm.model.entry import Slot


def for_cursor(part: Part, site: Site) -> Output:
    return _translate(part, site, "mcpServers")


def for_vscode(part: Part, site: Site) -> Output:
    return _translate(part, site, "servers")


def _translate(part: Part, site: Site, table: str) -> Output:
    if not isinstance(part, Server):
        raise LeftOut("this agent takes only servers")
    slot = Slot(site.folder / "mcp.json", (table, slug(part.name)))
    server = read_server(part, site)
    if not isinstance(server, Program):
        return [(slot, {"type": server.transport, **respell(server, without_default("${env:NAME}"), [r"\$\{"])})]
    command, *arguments = server.words
    if command == "git" and site.is_project:
        arguments = ["-C", "${workspaceFolder}", *arguments]  # an editor may start it in any folder
    return [(slot, {"type": "stdio", "command": command, "args": arguments})]
