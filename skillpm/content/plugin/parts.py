"""Reads a plugin's servers, subagents, commands and hooks as Claude Code would, so that they can be translated."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skillpm.content.autorun import HOOK, MCP_SERVER, RunnerKind, of_plugin
from skillpm.content.files import Content
from skillpm.content.frontmatter import forgiving_fields, parse_frontmatter
from skillpm.content.plugin.components import COMMANDS, KINDS, SUBAGENTS, files_of, manifest_of
from skillpm.content.plugin.formats import as_list, parse_json, text_in
from skillpm.util.errors import SkillpmError
from skillpm.util.regex import regex

_TOOL = regex(r"[^\s,(\[\]\"']+(?:\([^)]*\))?")


class Server(NamedTuple):
    name: str
    keys: Mapping[str, Any]


class Subagent(NamedTuple):
    name: str
    description: str
    prompt: str
    keys: Mapping[str, Any] | None
    """Its frontmatter. None where that cannot be read."""

    def tools(self, key: str) -> list[str] | None:
        """Return the tools that a key names, in a list or between commas. None where it is absent."""
        value = (self.keys or {}).get(key)
        return None if value is None else _TOOL.findall(" ".join(map(str, as_list(value))))

    @property
    def has_tool_limit(self) -> bool:
        return self.tools("tools") not in (None, ["*"]) or bool(self.tools("disallowedTools"))


class Command(NamedTuple):
    name: str
    description: str
    prompt: str
    keys: Mapping[str, Any] | None


class Hook(NamedTuple):
    name: str
    """Its event."""
    matcher: str
    """Empty where it matches everything."""
    keys: Mapping[str, Any]


class Extra(NamedTuple):
    """Something that has no equal in other agents, such as an output style or an LSP server."""

    name: str
    noun: str


Part = Server | Subagent | Command | Hook
_NOUNS: Mapping[type[Part], str] = {Server: "MCP server", Subagent: "subagent", Command: "command", Hook: "hook"}


def parts_of(plugin: Content) -> list[Part]:
    return [*_servers(plugin), *_subagents(plugin), *_commands(plugin), *_hooks(plugin)]


def extras_of(plugin: Content) -> list[Extra]:
    kinds = [kind for kind in KINDS if kind not in (COMMANDS, SUBAGENTS)]
    files = [Extra(posixpath.basename(path), kind.noun) for kind in kinds for path in files_of(plugin, kind)]
    runners = [runner for runner in of_plugin(plugin) if runner.kind not in (HOOK, MCP_SERVER)]
    return [*files, *(Extra(runner.text.partition(": ")[0].split()[-1], runner.kind.noun) for runner in runners)]


def noun_for(part: Part | Extra) -> str:
    return part.noun if isinstance(part, Extra) else _NOUNS[type(part)]


def server_groups(plugin: Content) -> list[list[Server]]:
    """Return the servers of each file that declares some."""
    return [
        [Server(name, keys) for name, keys in table.items() if isinstance(keys, dict)]
        for table in _tables(plugin, MCP_SERVER)
    ]


def _servers(plugin: Content) -> list[Server]:
    """Of two that have one name, the later counts."""
    return list({server.name: server for group in server_groups(plugin) for server in group}.values())


def _hooks(plugin: Content) -> Iterator[Hook]:
    for table in _tables(plugin, HOOK):
        for event, groups in table.items():
            for group in (group for group in as_list(groups) if isinstance(group, dict)):
                matcher = text_in(group, "matcher")
                for keys in (keys for keys in as_list(group.get("hooks")) if isinstance(keys, dict)):
                    yield Hook(event, "" if matcher in ("*", ".*") else matcher, keys)


def _tables(plugin: Content, kind: RunnerKind) -> Iterator[dict[str, Any]]:
    """Yield what the usual file declares, and then what the manifest holds or names."""
    declared = [kind.files[0], *as_list(manifest_of(plugin).get(kind.key))]
    paths = dict.fromkeys(posixpath.normpath(value) for value in declared if isinstance(value, str))
    values = []
    for path in (path for path in paths if path in plugin.files):
        with suppress(SkillpmError):  # the gate and `validate` name such a file
            values.append(parse_json(plugin.files[path].read(), path))
    for value in [*values, *declared]:
        table = value.get(kind.key, value) if isinstance(value, dict) else None
        if isinstance(table, dict):
            yield table


def _subagents(plugin: Content) -> Iterator[Subagent]:
    for path in files_of(plugin, SUBAGENTS):
        subagent = Subagent(*_read_prompt(plugin, path))
        yield subagent._replace(name=text_in(dict(subagent.keys or {}), "name") or subagent.name)


def _commands(plugin: Content) -> Iterator[Command]:
    by_name = [value for value in as_list(manifest_of(plugin).get(COMMANDS.key)) if isinstance(value, dict)]
    named = {name: keys for table in by_name for name, keys in table.items() if isinstance(keys, dict)}
    names = {posixpath.normpath(text_in(keys, "source")): name for name, keys in named.items()}
    for path in files_of(plugin, COMMANDS):
        command = Command(*_read_prompt(plugin, path))
        yield command._replace(name=names.get(path, command.name))
    for name, keys in named.items():
        if text_in(keys, "content"):
            yield Command(name, text_in(keys, "description"), text_in(keys, "content"), keys)


def _read_prompt(plugin: Content, path: str) -> tuple[str, str, str, Mapping[str, Any] | None]:
    data = plugin.files[path].read()
    head = parse_frontmatter(data)
    keys = forgiving_fields(data) if head.faults else head.fields
    description = text_in(dict(keys or {}), "description")
    name = posixpath.splitext(posixpath.basename(path))[0]
    return name, description, head.body.replace("\r\n", "\n").strip(), None if head.is_over_limit else keys
