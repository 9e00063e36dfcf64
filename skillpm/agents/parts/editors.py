"""Cursor and VS Code: servers in their `mcp.json`, as their vendors document it."""

from skillpm.agents.parts.common import (
    Destination,
    LeftOut,
    LocalServer,
    Output,
    read_server,
    respell,
    slug,
    without_default,
)
from skillpm.content.plugin.parts import Part, Server
from skillpm.model.entry import Slot


def for_cursor(part: Part, destination: Destination) -> Output:
    return _translate(part, destination, "mcpServers")


def for_vscode(part: Part, destination: Destination) -> Output:
    return _translate(part, destination, "servers")


def _translate(part: Part, destination: Destination, table: str) -> Output:
    if not isinstance(part, Server):
        raise LeftOut("this agent takes only servers")
    slot = Slot(destination.folder / "mcp.json", (table, slug(part.name)))
    server = read_server(part, destination)
    if not isinstance(server, LocalServer):
        return [(slot, {"type": server.transport, **respell(server, without_default("${env:NAME}"), [r"\$\{"])})]
    command, *arguments = server.words
    if command == "git" and destination.is_project:
        arguments = ["-C", "${workspaceFolder}", *arguments]  # an editor may start it in any folder
    return [(slot, {"type": "stdio", "command": command, "args": arguments})]
