"""What every agent's format starts from: where a plugin is, and which of its parts can keep their meaning at all."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.content.autorun import shell_commands
from skillpm.content.plugin.formats import as_list, text_in
from skillpm.content.plugin.parts import Command, Hook, Server, Subagent
from skillpm.model.entry import Slot
from skillpm.util.regex import regex

VARIABLE = regex(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
PROVIDED = ("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_PROJECT_DIR")
"""The variables that Claude Code sets for a plugin's programs, and that the runner sets in its place."""
_PROSE_KEYS = ("description", "title", "note")
_HEADER_NAME = regex(r"[\w-]+", re.ASCII)


class LeftOut(Exception):
    """A part would not keep its meaning. The message says why."""


class Destination(NamedTuple):
    """One plugin, as one agent is to get it."""

    plugin: str
    folder: Path
    """The folder of the agent's settings."""
    root: str
    """The plugin's folder as a prompt or a setting names it: from the project, or else in full."""
    runner: tuple[str, ...]
    """The command that starts one of its servers or hooks, given that one's id."""
    is_project: bool

    def name_for(self, part: Subagent | Command) -> str:
        """Return a name that no other plugin's part has, and none of the agent's own."""
        return f"{slug(self.plugin)}-{slug(part.name)}"

    @property
    def mark(self) -> str:
        """Text that is in each command which runs this plugin."""
        return f"plugins/{self.plugin}.sh"


Output = list[tuple[Slot, Any]]
"""The values that a part gives to slots. Lists for one slot are joined."""


class RemoteServer(NamedTuple):
    """A server that is an address. Its texts may name variables."""

    transport: str
    url: str
    headers: Mapping[str, str]


class LocalServer(NamedTuple):
    """A server that the runner starts."""

    words: list[str]
    variables: list[str]
    """The names of the user's environment variables that it needs."""


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:48] or "unnamed"


def runner_id(part: Server | Hook) -> str:
    """Return what the runner knows a part by. A hook's changes with its command, so that Codex asks about it again."""
    if isinstance(part, Server):
        return f"server-{slug(part.name)}"
    digest = hashlib.sha256(json.dumps(part.keys, sort_keys=True).encode()).hexdigest()
    return f"{slug(part.name)}-{digest[:8]}"


def read_server(server: Server, destination: Destination) -> RemoteServer | LocalServer:
    keys = dict(server.keys)
    text = json.dumps(keys)
    _require_no_options(text)
    names = list(dict.fromkeys(name for name, _ in VARIABLE.findall(text)))
    if text_in(keys, "command"):
        _require_only(keys, ("type", "command", "args", "env"))
        return LocalServer([*destination.runner, runner_id(server)], [name for name in names if name not in PROVIDED])

    if not text_in(keys, "url"):
        raise LeftOut("it has no address")
    _require_only(keys, ("type", "url", "headers"))
    transport = text_in(keys, "type").removeprefix("streamable-") or "http"
    headers = keys.get("headers") or {}
    if transport not in ("http", "sse"):
        raise LeftOut(f"its transport is {transport}")
    if not isinstance(headers, dict) or not all(map(_HEADER_NAME.fullmatch, headers)):
        raise LeftOut("its headers are malformed")
    if not set(names).isdisjoint(PROVIDED):
        raise LeftOut("its address or a header names one of Claude Code's folders")
    return RemoteServer(transport, text_in(keys, "url"), {name: str(value) for name, value in headers.items()})


def respell(remote: RemoteServer, spell: Callable[[str, str], str], active: Iterable[str]) -> dict[str, Any]:
    """Return `url` and any `headers`, with each variable and its default as `spell` writes them."""

    def translate(text: str) -> str:
        require_plain(VARIABLE.sub(lambda match: f" {match[2] or ''} ", text), active)
        return VARIABLE.sub(lambda match: spell(match[1], match[2] or ""), text)

    headers = {name: translate(value) for name, value in remote.headers.items()}
    return {"url": translate(remote.url), **({"headers": headers} if headers else {})}


def with_default(name: str, default: str) -> str:
    """Spell a variable as sh does. Even an empty default is given, or the agent would send an unset one's name."""
    return f"${{{name}:-{default}}}"


def without_default(template: str) -> Callable[[str, str], str]:
    """Return the spelling of an agent whose variables cannot have a default. NAME stands for the name."""

    def spell(name: str, default: str) -> str:
        if default:
            raise LeftOut(f"{name} has a default, which this agent cannot express")
        return template.replace("NAME", name)

    return spell


def require_plain(text: str, active: Iterable[str]) -> None:
    """Raise if text that Claude Code takes as it is would match one of the patterns that this agent acts on."""
    for pattern in active:
        match = re.search(pattern, text)
        if match:
            raise LeftOut(f"this agent would act on the {match[0]} in its text")


def read_prompt(part: Subagent | Command, destination: Destination, active: Iterable[str]) -> tuple[str, str]:
    """Return a part's description and prompt, with the plugin's folder filled in."""
    if part.keys is None:
        raise LeftOut("its frontmatter cannot be read")
    if isinstance(part, Command) and part.keys.get("hooks"):
        raise LeftOut("it has hooks of its own")
    if isinstance(part, Command) and shell_commands([part.prompt]):
        raise LeftOut("it runs shell lines as it loads")
    if not part.prompt:
        raise LeftOut("it has no prompt")
    _require_no_options(part.prompt)
    prompt = part.prompt.replace("${CLAUDE_PLUGIN_ROOT}", destination.root)
    description = part.description or f"{part.name}, of the plugin {destination.plugin}"
    require_plain(f"{description}\n{prompt}", active)
    return description, prompt


def allowed_tools(subagent: Subagent, known: Iterable[str]) -> list[str] | None:
    """Return those of the known tools that a subagent may use in full. None where it has no limit."""
    if not subagent.has_tool_limit:
        return None
    named, denied = subagent.tools("tools"), subagent.tools("disallowedTools")
    named = None if named == ["*"] else named
    denied_at_all = {tool.partition("(")[0] for tool in denied or ()}
    allowed = [tool for tool in known if (named is None or tool in named) and tool not in denied_at_all]
    if named and not allowed:
        raise LeftOut("none of its tools has an equal here")
    return allowed


def read_hook(hook: Hook, destination: Destination, *words: str, ticks_a_second: int = 1) -> dict[str, Any]:
    """Return the action that runs a hook, with any timeout in the agent's own unit."""
    keys = dict(hook.keys)
    if text_in(keys, "type") != "command" or not text_in(keys, "command"):
        raise LeftOut("it is not a command")
    _require_no_options(json.dumps(keys))
    usual = {"async": False, "shell": "bash"}
    unusual = {key: value for key, value in keys.items() if value != usual.get(key)}
    _require_only(unusual, ("type", "command", "args", "timeout", "statusMessage"))
    command = " ".join(map(_for_any_shell, [*destination.runner, runner_id(hook), *words]))
    action: dict[str, Any] = {"type": "command", "command": command}
    seconds = keys.get("timeout")
    if isinstance(seconds, int | float) and 0 < seconds < 10**6:
        action["timeout"] = max(1, round(seconds)) * ticks_a_second
    return action


def alternatives(hook: Hook) -> set[str]:
    return set(hook.matcher.split("|"))


def markdown(keys: Mapping[str, Any], body: str) -> str:
    """Return a file with frontmatter. JSON is YAML too, and in ASCII it has one line for each key."""
    lines = [f"{key}: {json.dumps(value, ensure_ascii=not _is_printable(value))}" for key, value in keys.items()]
    return "\n".join(["---", *lines, "---", body, ""])


def words_of(keys: Mapping[str, Any]) -> list[str]:
    """Return the program and the arguments of a server, or of a hook that has `args`."""
    return [str(word) for word in [keys["command"], *as_list(keys.get("args"))]]


def _is_printable(value: object) -> bool:
    return all(character.isprintable() or character in "\n\t" for character in str(value))


def _for_any_shell(word: str) -> str:
    """Quote a word of the runner's command. It has nothing that is special between double quotes."""
    return word if re.fullmatch(r"[\w./-]+", word) else f'"{word}"'


def _require_no_options(text: str) -> None:
    if "${user_config." in text:
        raise LeftOut("it needs one of the plugin's options, which only Claude Code asks for")


def _require_only(keys: Collection[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known and key not in _PROSE_KEYS:
            raise LeftOut(f"it has the setting {key}")
