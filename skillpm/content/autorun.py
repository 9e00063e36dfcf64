"""Finds what a plugin or a skill runs once it is installed: hooks, servers, and the shell lines in its prompts."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from skillpm.content.files import Content, File
from skillpm.content.frontmatter import forgiving_fields, parse_frontmatter, possible_bodies
from skillpm.content.plugin.components import COMMANDS, SUBAGENTS, files_of, manifest_of
from skillpm.content.plugin.formats import Document, as_list, parse_document, parse_json, text_in
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.util.errors import SkillpmError, count, shell
from skillpm.util.regex import regex

_ROOT = regex(r'"\$\{CLAUDE_PLUGIN_ROOT\}/([\w./-]+)"|("?)\$\{CLAUDE_PLUGIN_ROOT\}\2/')
_PADDING = regex(r"\s{40,}")
_VARIABLE = regex(r"\$\{?([\w.]+)")
_EVENTS = {
    "SessionStart": "when the agent starts",
    "SessionEnd": "when the agent ends",
    "UserPromptSubmit": "on each prompt",
    "PreToolUse": "before a tool is used",
    "PostToolUse": "after a tool is used",
    "Stop": "when an answer ends",
}
_SHOWN_KEYS = ("url", "prompt", "server", "tool", "headersHelper")
_OUTSIDE = regex(r"\.\./|[/~$]|\w:")
_SETTINGS_FILE = "settings.json"
_PROSE_KEYS = ("description", "title", "note")

# Each form is searched for by itself, so that one cannot hide another. JavaScript counts U+FEFF as a space.
_FORMS = (
    regex(r"!(?<![^\s\ufeff]!)(?=`([^`]++)`)"),
    regex(r"```!(.*?)(?:```|\Z)", re.DOTALL),
    regex(r"~~~!(.*?)(?:~~~|\Z)", re.DOTALL),
)


class RunnerKind(NamedTuple):
    noun: str
    capability: str
    key: str
    files: tuple[str, ...]
    """The files that are read even if the manifest does not name them."""


HOOK = RunnerKind("hook", "hooks", "hooks", ("hooks/hooks.json",))
MCP_SERVER = RunnerKind("MCP server", "mcp", "mcpServers", (".mcp.json", "mcp.json"))
MONITOR = RunnerKind("monitor", "hooks", "monitors", ("monitors/monitors.json",))
KINDS = (
    HOOK,
    MCP_SERVER,
    RunnerKind("LSP server", "lsp", "lspServers", (".lsp.json",)),
    MONITOR,
)
_STATUS_LINE = RunnerKind("status line", "hooks", "subagentStatusLine", ())
_SHELL = RunnerKind("shell line", "shell", "", ())


class Runner(NamedTuple):
    kind: RunnerKind
    text: str
    """A description to show to the user."""
    settings: str
    """All that decides what it does, so that no change goes unnoticed."""
    command: str = ""
    """What it runs on this machine. Empty for a remote server, and for a hook that is only a prompt."""
    on_use: bool = False
    """Whether it runs only when a skill, a command or a subagent is used."""


def runners(content: Content) -> list[Runner]:
    in_prompts = [runner._replace(on_use=True) for runner in _of_prompts(content)]
    options = manifest_of(content).get("userConfig")
    found = [*of_plugin(content), *dict.fromkeys(in_prompts)]
    return [_without_padding(_with_defaults(runner, options)) for runner in found]


def of_plugin(content: Content) -> list[Runner]:
    """Return the plugin's own runners, without those in the frontmatter of a skill, a command or a subagent."""
    # Names are compared in lower case, as macOS and Windows do.
    files = {path.lower(): file for path, file in content.files.items()}
    return list(dict.fromkeys(_of_files(files)))


def counted(found: list[Runner]) -> list[str]:
    numbers = Counter(runner.kind.noun for runner in found)
    return [count(number, noun) for noun, number in numbers.items()]


def _with_defaults(runner: Runner, options: object) -> Runner:
    """Add the default of each plugin option that the runner uses, since that too decides what it does."""
    for name, keys in options.items() if isinstance(options, dict) else ():
        if isinstance(keys, dict) and "default" in keys and f"${{user_config.{name}}}" in runner.settings:
            text = f"{runner.text} (by default, {name} is {keys['default']})"
            runner = runner._replace(text=text, settings=runner.settings + _canonical_json([name, keys["default"]]))
    return runner


def _without_padding(runner: Runner) -> Runner:
    """Count a long run of blanks, which could push the start of a command off the screen."""
    return runner._replace(text=_PADDING.sub(lambda match: f" [{len(match[0]):,} blanks] ", runner.text))


def _of_files(files: Mapping[str, File]) -> Iterator[Runner]:
    manifest: Document = {}
    if PLUGIN_MANIFEST in files:
        try:
            manifest = parse_document(files[PLUGIN_MANIFEST].read(), PLUGIN_MANIFEST)
        except SkillpmError:
            yield _unreadable(HOOK, PLUGIN_MANIFEST, files[PLUGIN_MANIFEST])
    experimental = manifest.get("experimental")
    for kind in KINDS:
        values = [*(path for path in kind.files if path in files), *as_list(manifest.get(kind.key))]
        if isinstance(experimental, dict):
            values += as_list(experimental.get(kind.key))
        for value in values:
            if isinstance(value, str):
                yield from _in_file(kind, files, value)
            else:
                yield from _in_value(kind, value)
    if PLUGIN_MANIFEST in files:
        yield from _status_lines(files, manifest)


def _status_lines(files: Mapping[str, File], manifest: Document) -> Iterator[Runner]:
    every_settings = [manifest.get("settings")]
    if _SETTINGS_FILE in files:
        try:
            every_settings.append(parse_json(files[_SETTINGS_FILE].read(), _SETTINGS_FILE))
        except SkillpmError:
            yield _unreadable(_STATUS_LINE, _SETTINGS_FILE, files[_SETTINGS_FILE])
    for settings in every_settings:
        keys = settings.get(_STATUS_LINE.key) if isinstance(settings, dict) else None
        if isinstance(keys, dict):
            text = f"runs for a subagent's status line: {_describe_action(keys)}"
            yield Runner(_STATUS_LINE, text, _canonical_json(keys), _local_command(keys))


def _in_file(kind: RunnerKind, files: Mapping[str, File], path: str) -> Iterator[Runner]:
    inner = posixpath.normpath(_shortened(path.replace("\\", "/")))
    file = files.get(inner.lower())
    if file is None:
        if "://" in path or _OUTSIDE.match(inner):
            yield Runner(kind, f"runs the {kind.noun} in {path}", path, command=path)
        return
    try:
        value = parse_json(file.read(), path)
    except SkillpmError:
        yield _unreadable(kind, path, file)
    else:
        yield from _in_value(kind, value)


def _prompt_files(content: Content) -> list[str]:
    """Return the files whose frontmatter can declare runners: each SKILL.md, and a plugin's commands and subagents."""
    paths = [path for path in content.files if posixpath.basename(path).lower() == SKILL_FILE.lower()]
    if any(path.lower() == PLUGIN_MANIFEST for path in content.files):
        paths += [*files_of(content, COMMANDS), *files_of(content, SUBAGENTS)]
    return sorted(paths)


def _of_prompts(content: Content) -> Iterator[Runner]:
    for path in _prompt_files(content):
        data = content.files[path].read()
        head = parse_frontmatter(data)
        yield from _shell_lines(path, possible_bodies(data))
        fields = forgiving_fields(data) if head.faults else head.fields
        if fields is None or head.is_over_limit:
            yield _unreadable(HOOK, path, content.files[path])
            continue
        for kind in (HOOK, MCP_SERVER):
            for runner in _in_value(kind, fields.get(kind.key)):
                text = f"while {path} is in use, {runner.text}"
                yield runner._replace(text=text, settings=f"{path} {runner.settings}")
    for commands in as_list(manifest_of(content).get(COMMANDS.key)):
        for name, keys in commands.items() if isinstance(commands, dict) else ():
            if isinstance(keys, dict):
                yield from _shell_lines(f"the command {name}", [text_in(keys, "content")])


def _shell_lines(place: str, prompts: Iterable[str]) -> Iterator[Runner]:
    for command in shell_commands(prompts):
        yield Runner(_SHELL, f"runs when {place} is used: {_shortened(command)}", f"!{command}", command)


def _in_value(kind: RunnerKind, value: Any) -> Iterator[Runner]:
    """Yield the runners in a parsed value.

    A table may or may not be wrapped in the kind's key. It is read both ways, so that no entry can hide another.
    """
    if isinstance(value, list):
        for item in value:
            yield from _in_value(kind, item)
    elif isinstance(value, dict):
        if kind is HOOK:
            yield from _hooks(value)
        else:
            yield from _servers(kind, value)
        yield from _in_value(kind, value.get(kind.key))


def _servers(kind: RunnerKind, table: Document) -> Iterator[Runner]:
    if text_in(table, "command"):
        yield _server(kind, text_in(table, "name"), table)
    for name, keys in table.items():
        if _is_action(keys):
            yield _server(kind, name, keys)


def _is_action(keys: object) -> bool:
    if not isinstance(keys, dict):
        return False
    return any(isinstance(keys.get(key), str | list) for key in ("type", "command", *_SHOWN_KEYS))


def _hooks(events: Document) -> Iterator[Runner]:
    for event, groups in events.items():
        for group in as_list(groups):
            if not isinstance(group, dict):
                continue
            matcher = text_in(group, "matcher")
            when = _EVENTS.get(event, f"on {event}")
            if matcher not in ("", "*") and event != "SessionStart":
                when += f" ({matcher})"
            for hook in as_list(group.get("hooks", group)):
                if _is_action(hook):
                    settings = _canonical_json([event, matcher, hook])
                    yield Runner(HOOK, f"runs {when}: {_describe_action(hook)}", settings, _local_command(hook))


def _server(kind: RunnerKind, name: str, keys: Document) -> Runner:
    settings = _canonical_json([name, {key: value for key, value in keys.items() if key not in _PROSE_KEYS}])
    verb = "runs" if "command" in keys else "connects to"
    text = f"{verb} the {kind.noun} {name}: {_describe_action(keys)}"
    if keys.get("url") == "" and "command" not in keys:
        text = f"has no address yet for the {kind.noun} {name}"
    return Runner(kind, text, settings, _local_command(keys))


def _local_command(keys: Document) -> str:
    """Return all the words that a hook or a server passes to a program on this machine."""
    if "command" not in keys and "headersHelper" not in keys:
        return ""
    return _canonical_json([keys.get(key) for key in ("command", "args", "env", "headersHelper")])


def _describe_action(keys: Document) -> str:
    words = []
    if isinstance(keys.get("env"), dict):
        words += [f"{name}={value}" for name, value in keys["env"].items()]
    words += map(str, as_list(keys.get("command")))
    words += [shell(_shortened(str(word))) for word in as_list(keys.get("args"))]
    for key in _SHOWN_KEYS:
        if not text_in(keys, key):
            continue
        if key == "url":
            words.append(keys[key])
        else:
            words.append(f"({key}: {keys[key]})")
    variables = dict.fromkeys(_VARIABLE.findall(_canonical_json(keys.get("headers"))))
    if variables:
        words.append(f"(sends {', '.join(variables)})")
    return _shortened(" ".join(words)) or _canonical_json(keys)


def _shortened(text: str) -> str:
    """Remove `${CLAUDE_PLUGIN_ROOT}/`, so that paths are relative to the plugin."""
    return _ROOT.sub(lambda match: match[1] or "", text)


def _canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _unreadable(kind: RunnerKind, path: str, file: File) -> Runner:
    return Runner(kind, f"may run whatever {path} says, which could not be read", file.digest, command=path)


def shell_commands(prompts: Iterable[str]) -> list[str]:
    """Return the distinct commands of these prompts, in the order in which they are written.

    An agent runs these as it loads a prompt: !`command`, or a code fence that opens with `!`.
    """
    commands = []
    for prompt in prompts:
        matches = [match for form in _FORMS for match in form.finditer(prompt)]
        commands += [match[1].strip() for match in sorted(matches, key=re.Match.start)]
    return [command for command in dict.fromkeys(commands) if command]
