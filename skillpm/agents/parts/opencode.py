"""OpenCode: servers in `opencode.json`, and a file for each subagent and each command. It has no shell hooks."""

from typing import Any

from skillpm.agents.parts.common import (
    Destination,
    LeftOut,
    LocalServer,
    Output,
    allowed_tools,
    markdown,
    read_prompt,
    read_server,
    respell,
    slug,
    without_default,
)
from skillpm.content.plugin.parts import Command, Hook, Part, Server, Subagent
from skillpm.model.entry import Slot

_PERMISSIONS = {
    "read": "Read",
    "grep": "Grep",
    "glob": "Glob",
    "list": "LS",
    "bash": "Bash",
    "edit": "Write",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "codesearch": "WebSearch",
    "todowrite": "TodoWrite",
    "skill": "Skill",
    "lsp": "LSP",
    "task": "Agent",
}
_SERVERS_TOOLS = "*_*"
_PREAMBLE = '{"$schema": "https://opencode.ai/config.json"}'
"""OpenCode adds this to a file that lacks it."""
_ACTIVE = (r"\{env:", r"\{file:")


def translate(part: Part, destination: Destination) -> Output:
    match part:
        case Server():
            slot = Slot(destination.folder / "opencode.json", ("mcp", slug(part.name)), preamble=_PREAMBLE)
            return [(slot, _server(part, destination))]
        case Subagent():
            return _subagent(part, destination)
        case Command():
            description, prompt = read_prompt(part, destination, (*_ACTIVE, "!`"))
            file = destination.folder / "commands" / f"{destination.name_for(part)}.md"
            return [(Slot(file), markdown({"description": description}, prompt))]
        case Hook():
            raise LeftOut("this agent runs no hooks")


def _server(part: Server, destination: Destination) -> dict[str, Any]:
    server = read_server(part, destination)
    if isinstance(server, LocalServer):
        return {"type": "local", "command": server.words}
    return {"type": "remote", **respell(server, without_default("{env:NAME}"), _ACTIVE)}


def _subagent(subagent: Subagent, destination: Destination) -> Output:
    description, prompt = read_prompt(subagent, destination, _ACTIVE)
    keys: dict[str, Any] = {"description": description, "mode": "subagent"}
    tools = allowed_tools(subagent, _PERMISSIONS.values())
    if tools is not None:
        # Only denials are written, since an `allow` would overrule the user's own settings.
        denied = [permission for permission, tool in _PERMISSIONS.items() if tool not in tools]
        keys["permission"] = dict.fromkeys([*denied, _SERVERS_TOOLS], "deny")
    return [(Slot(destination.folder / "agents" / f"{destination.name_for(subagent)}.md"), markdown(keys, prompt))]
