"""Gemini CLI: servers and hooks in `settings.json`, and a file for each subagent and each command."""

from typing import Any

from skillpm.agents.parts.common import (
    LeftOut,
    Output,
    Program,
    Site,
    allowed_tools,
    alternatives,
    markdown,
    read_hook,
    read_prompt,
    read_server,
    respell,
    slug,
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


def translate(part: Part, site: Site) -> Output:
    match part:
        case Server():
            return [(Slot(site.folder / "settings.json", ("mcpServers", slug(part.name))), _server(part, site))]
        case Subagent():
            return _subagent(part, site)
        case Command():
            return _command(part, site)
        case Hook():
            return _hook(part, site)


def _server(part: Server, site: Site) -> dict[str, Any]:
    server = read_server(part, site)
    if not isinstance(server, Program):
        return {"type": server.transport, **respell(server, _spell, _ACTIVE_IN_SETTINGS)}
    # It hides a variable that is named like a secret from a server that does not ask for it.
    passed_on = {"env": {name: _spell(name, "") for name in server.variables}} if server.variables else {}
    return {"command": server.words[0], "args": server.words[1:], **passed_on}


def _spell(name: str, default: str) -> str:
    return f"${{{name}:-{default}}}"


def _subagent(subagent: Subagent, site: Site) -> Output:
    name = site.name_for(subagent)
    description, prompt = read_prompt(subagent, site, _ACTIVE_IN_SUBAGENTS)
    tools = allowed_tools(subagent, _TOOLS)
    limit = {} if tools is None else {"tools": [_TOOLS[tool] for tool in tools]}
    text = markdown({"name": name, "description": description, **limit}, prompt)
    return [(Slot(site.folder / "agents" / f"{name}.md"), text)]


def _command(command: Command, site: Site) -> Output:
    description, prompt = read_prompt(command, site, _ACTIVE_IN_COMMANDS)
    text = f"description = {quote(description)}\nprompt = {quote(prompt.replace('$ARGUMENTS', '{{args}}'))}\n"
    return [(Slot(site.folder / "commands" / slug(site.plugin) / f"{slug(command.name)}.toml"), text)]


def _hook(hook: Hook, site: Site) -> Output:
    if hook.name not in _EVENTS:
        raise LeftOut("no event here means the same")
    command, seconds = read_hook(hook, site, "as-context")
    action = {"type": "command", "command": command, **({"timeout": seconds * 1000} if seconds else {})}
    groups: list[dict[str, Any]] = [{"hooks": [action]}]
    if hook.matcher:
        # Its matcher is one exact word, and no pattern.
        starts = [start for start in _STARTS if start in alternatives(hook) and hook.name == "SessionStart"]
        groups = [{"matcher": start, "hooks": [action]} for start in starts]
    if not groups:
        raise LeftOut(f"this agent has no {hook.matcher}")
    return [(Slot(site.folder / "settings.json", ("hooks", _EVENTS[hook.name]), site.mark), groups)]
