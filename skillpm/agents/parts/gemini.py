"""Gemini CLI: servers and hooks in `settings.json`, and a file for each subagent and each command."""

from typing import Any

from skillpm.agents.parts.common import (
    Destination,
    LeftOut,
    LocalServer,
    Output,
    allowed_tools,
    alternatives,
    markdown,
    read_hook,
    read_prompt,
    read_server,
    respell,
    slug,
    with_default,
)
from skillpm.content.plugin.parts import Command, Hook, Part, Server, Subagent
from skillpm.model.entry import Slot
from skillpm.util.toml import quote

_TOOLS = {
    "Read": "read_file",
    "Grep": "grep_search",
    "Glob": "glob",
    "LS": "list_directory",
    "Bash": "run_shell_command",
    "Write": "write_file",
    "Edit": "replace",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
}
_EVENTS = {"SessionStart": "SessionStart", "SessionEnd": "SessionEnd", "UserPromptSubmit": "BeforeAgent"}
_STARTS = ("startup", "resume", "clear")
_ACTIVE_IN_SETTINGS = (r"\$",)
_ACTIVE_IN_SUBAGENTS = (r"\$\{\w+\}",)
_ACTIVE_IN_COMMANDS = (r"[!@]\{", r"\{\{args\}\}", r"[!@]\$ARGUMENTS")


def translate(part: Part, destination: Destination) -> Output:
    match part:
        case Server():
            slot = Slot(destination.folder / "settings.json", ("mcpServers", slug(part.name)))
            return [(slot, _server(part, destination))]
        case Subagent():
            return _subagent(part, destination)
        case Command():
            return _command(part, destination)
        case Hook():
            return _hook(part, destination)


def _server(part: Server, destination: Destination) -> dict[str, Any]:
    server = read_server(part, destination)
    if not isinstance(server, LocalServer):
        return {"type": server.transport, **respell(server, with_default, _ACTIVE_IN_SETTINGS)}
    # It hides a variable that is named like a secret from a server that does not ask for it.
    passed_on = {"env": {name: with_default(name, "") for name in server.variables}} if server.variables else {}
    return {"command": server.words[0], "args": server.words[1:], **passed_on}


def _subagent(subagent: Subagent, destination: Destination) -> Output:
    name = destination.name_for(subagent)
    description, prompt = read_prompt(subagent, destination, _ACTIVE_IN_SUBAGENTS)
    tools = allowed_tools(subagent, _TOOLS)
    limit = {} if tools is None else {"tools": [_TOOLS[tool] for tool in tools]}
    text = markdown({"name": name, "description": description, **limit}, prompt)
    return [(Slot(destination.folder / "agents" / f"{name}.md"), text)]


def _command(command: Command, destination: Destination) -> Output:
    description, prompt = read_prompt(command, destination, _ACTIVE_IN_COMMANDS)
    text = f"description = {quote(description)}\nprompt = {quote(prompt.replace('$ARGUMENTS', '{{args}}'))}\n"
    return [(Slot(destination.folder / "commands" / slug(destination.plugin) / f"{slug(command.name)}.toml"), text)]


def _hook(hook: Hook, destination: Destination) -> Output:
    if hook.name not in _EVENTS:
        raise LeftOut("no event here means the same")
    action = read_hook(hook, destination, "as-context", ticks_a_second=1000)
    groups: list[dict[str, Any]] = [{"hooks": [action]}]
    if hook.matcher:
        # Its matcher is one exact word, and no pattern.
        starts = [start for start in _STARTS if start in alternatives(hook) and hook.name == "SessionStart"]
        groups = [{"matcher": start, "hooks": [action]} for start in starts]
    if not groups:
        raise LeftOut(f"this agent has no {hook.matcher}")
    return [(Slot(destination.folder / "settings.json", ("hooks", _EVENTS[hook.name]), destination.mark), groups)]
