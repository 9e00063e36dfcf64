"""Codex: servers in `config.toml`, a file for each subagent, a skill for each command, and `hooks.json`."""

from typing import Any

from skillpm.agents.parts.common import (
    VARIABLE,
    Destination,
    LeftOut,
    LocalServer,
    Output,
    RemoteServer,
    alternatives,
    markdown,
    read_hook,
    read_prompt,
    read_server,
    slug,
)
from skillpm.content.plugin.parts import Command, Hook, Part, Server, Subagent
from skillpm.model.entry import Slot
from skillpm.util.toml import quote

_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PermissionRequest")
_UNMATCHED_EVENTS = ("SessionEnd", "SubagentStart", "SubagentStop")
"""Their matchers take reasons and subagents' names, which are other words here."""
_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "PostCompact", *_TOOL_EVENTS, *_UNMATCHED_EVENTS)
_ON_REQUEST_ONLY = "policy:\n  allow_implicit_invocation: false\n"


def translate(part: Part, destination: Destination) -> Output:
    match part:
        case Server():
            slot = Slot(destination.folder / "config.toml", ("mcp_servers", slug(part.name)))
            server = read_server(part, destination)
            return [(slot, _program(server) if isinstance(server, LocalServer) else _remote(server))]
        case Subagent():
            return _subagent(part, destination)
        case Command():
            return _command(part, destination)
        case Hook():
            return _hook(part, destination)


def _program(server: LocalServer) -> dict[str, Any]:
    passed_on = {"env_vars": server.variables} if server.variables else {}
    return {"command": server.words[0], "args": server.words[1:], **passed_on}


def _remote(server: RemoteServer) -> dict[str, Any]:
    if server.transport != "http":
        raise LeftOut(f"its transport is {server.transport}")
    if VARIABLE.search(server.url):
        raise LeftOut("its address names a variable, which this agent cannot express")
    table: dict[str, Any] = {"url": server.url}
    for name, value in server.headers.items():
        is_bearer = name.lower() == "authorization" and value.startswith("Bearer ")
        variable = VARIABLE.fullmatch(value.removeprefix("Bearer ") if is_bearer else value)
        if not VARIABLE.search(value):
            table.setdefault("http_headers", {})[name] = value
        elif variable is None or variable[2]:
            raise LeftOut(f"its header {name} mixes text and a variable, which this agent cannot express")
        elif is_bearer:
            table["bearer_token_env_var"] = variable[1]
        else:
            table.setdefault("env_http_headers", {})[name] = variable[1]
    return table


def _subagent(subagent: Subagent, destination: Destination) -> Output:
    """Translate one that may use every tool. Codex ignores `sandbox_mode` and the like in its file."""
    if subagent.has_tool_limit:
        raise LeftOut("it is limited to some tools, and this agent would give it all")
    name = destination.name_for(subagent)
    description, prompt = read_prompt(subagent, destination, ())
    keys = {"name": name, "description": description, "developer_instructions": prompt}
    text = "".join(f"{key} = {quote(value)}\n" for key, value in keys.items())
    return [(Slot(destination.folder / "agents" / f"{name}.toml"), text)]


def _command(command: Command, destination: Destination) -> Output:
    name = destination.name_for(command)[:64]
    description, prompt = read_prompt(command, destination, ())
    if "$ARGUMENTS" in prompt:
        prompt = f"$ARGUMENTS stands for what the user asked for along with this skill.\n\n{prompt}"
    folder = destination.folder / "skills" / name
    output: Output = [(Slot(folder / "SKILL.md"), markdown({"name": name, "description": description[:1024]}, prompt))]
    if str((command.keys or {}).get("disable-model-invocation")).lower() == "true":
        output.append((Slot(folder / "agents/openai.yaml"), _ON_REQUEST_ONLY))
    return output


def _hook(hook: Hook, destination: Destination) -> Output:
    if hook.name not in _EVENTS:
        raise LeftOut("this agent has no such event")
    if hook.name in _TOOL_EVENTS and not alternatives(hook) <= {"", "Bash"}:
        raise LeftOut(f"it watches {hook.matcher}, and only Bash is the same tool here")
    if hook.name in _UNMATCHED_EVENTS and hook.matcher:
        raise LeftOut(f"this agent has no {hook.matcher}")
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    group = {**matcher, "hooks": [read_hook(hook, destination)]}
    return [(Slot(destination.folder / "hooks.json", ("hooks", hook.name), destination.mark), [group])]
