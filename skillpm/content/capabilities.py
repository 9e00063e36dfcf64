"""What a skill is able to do besides being read."""

import posixpath
from collections.abc import Iterator, Mapping

from skillpm.content.autorun import runners, shell_commands
from skillpm.content.files import Content, File
from skillpm.content.frontmatter import forgiving_fields, parse_frontmatter, possible_bodies
from skillpm.content.lint.audit import hidden_text
from skillpm.content.plugin.components import COMMANDS, SUBAGENTS, files_of
from skillpm.content.programs import is_code, is_source_or_recipe
from skillpm.content.readings import OPENAI_SETTINGS, text_of, unescape
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.util.regex import regex
from skillpm.util.yaml import YamlError, load_mapping

TOOL_KEYS = ("allowed-tools", "tools", "x-agent-tools")

_KIND_OF_FILE = {PLUGIN_MANIFEST: "plugin", "hooks/hooks.json": "hooks", "mcp.json": "mcp", ".mcp.json": "mcp"}
_CORE_RUNNERS = frozenset({"hooks", "lsp", "mcp"})
_LSP_FILE = ".lsp.json"
_KIND_OF_KEY = {"hooks": "hooks", "mcpServers": "mcp"}
# Frontmatter that could not be read could say any of these.
_ANYTHING = ("hooks", "mcp", "tools:*")
_RUNS_ON_LOAD = regex(r"!(?<!\S!)`[^`\n]|```!|~~~!")
_TOOL = regex(r"(?:[^\s,()\[\]\"']++|\([^)]*+\)?)++")
_MCP_TYPE = regex(r"""type["']?: {0,9}["']?mcp""")


def capabilities(content: Content) -> tuple[str, ...]:
    """Return what these files can do, however they are installed. Each is one of CAPABILITY_KINDS, or `tools:NAME`."""
    content = content.held()
    found = core_capabilities(content, as_plugin=False)
    if "scripts" not in found and any(map(is_source_or_recipe, content.files)):
        found.add("scripts")
    if _LSP_FILE in map(str.lower, content.files):
        found.add("lsp")
    for path, file in content.files.items():
        if posixpath.basename(path).lower() == SKILL_FILE.lower() and shell_commands(possible_bodies(file.read())):
            found.add("shell")
    if "plugin" in found:
        found.update(_of_runners(content), _of_commands(content), _of_subagents(content))
    return tuple(sorted(found))


def core_capabilities(content: Content, *, as_plugin: bool) -> set[str]:
    """Return the capabilities that every release has written to a lock, and that no lock may leave out.

    Releases 0.1 and 0.2 found only these, and read a plugin's parts only if it was installed as a plugin.
    A new rule belongs in `capabilities`, since one that is added here would fail their locks.
    """
    found = set()
    if hidden_text(content):
        found.add("hidden-text")
    for path, file in content.files.items():
        found.update(_of_file(path.lower(), file))
    if as_plugin and "plugin" in found:
        found.update(_of_runners(content) & _CORE_RUNNERS, _of_commands(content))
    return found


def tool_list(value: object) -> list[str]:
    """Return the tools in a list, or in text with spaces or commas between them. `Bash(git add:*)` is one tool."""
    if isinstance(value, str):
        return [" ".join(tool.split()) for tool in _TOOL.findall(value)]
    if isinstance(value, list):
        return [tool for item in value for tool in tool_list(item)]
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("name"), str):
        return [value["name"]]
    return list(value)


def _of_file(path: str, file: File) -> Iterator[str]:
    is_runnable = file.executable and not path.endswith(".md")
    if is_runnable or is_code(path, file.head):
        yield "scripts"
    if path in _KIND_OF_FILE:
        yield _KIND_OF_FILE[path]
    if path == PLUGIN_MANIFEST:
        yield from _of_plugin_manifest(text_of(file))
    if path == OPENAI_SETTINGS and _needs_mcp_server(text_of(file)):
        yield "mcp"
    # Some agents also load a skill that lies inside another.
    if posixpath.basename(path) == SKILL_FILE.lower():
        yield from _of_prompt_file(file.read())


def _of_runners(plugin: Content) -> set[str]:

    return {runner.kind.capability for runner in runners(plugin)}


def _of_commands(plugin: Content) -> Iterator[str]:

    for path in files_of(plugin, COMMANDS):
        yield from _of_prompt_file(plugin.files[path].read())


def _of_subagents(plugin: Content) -> Iterator[str]:

    for path in files_of(plugin, SUBAGENTS):
        yield from _of_prompt_file(plugin.files[path].read())


def _of_plugin_manifest(text: str) -> list[str]:
    """Return the capabilities that a manifest's keys declare.

    A key counts at any depth and in invalid JSON, so that nothing rests on two parsers agreeing.
    """
    text = unescape(text)
    return [kind for key, kind in _KIND_OF_KEY.items() if f'"{key}"' in text]


def _needs_mcp_server(text: str) -> bool:
    if _MCP_TYPE.search(text):
        return True
    if "mcp" not in text.lower() and "\\" not in text:
        return False
    try:
        return _has_mcp_type(load_mapping(text))
    except YamlError:
        return "mcp" in unescape(text).lower()


def _has_mcp_type(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_has_mcp_type, value))
    if not isinstance(value, dict):
        return False
    kind = value.get("type")
    if isinstance(kind, str) and kind.strip().lower() == "mcp":
        return True
    return any(map(_has_mcp_type, value.values()))


def _of_prompt_file(data: bytes) -> Iterator[str]:
    """Yield the capabilities of a SKILL.md, or of a plugin's command or subagent."""
    head = parse_frontmatter(data)
    if _RUNS_ON_LOAD.search(head.body):
        yield "shell"
    yield from _of_fields(head.fields)
    if not head.faults:
        return
    fields = forgiving_fields(data)
    if fields is None or head.is_over_limit:
        yield from _ANYTHING
    else:
        yield from _of_fields(fields)


def _of_fields(fields: Mapping[str, object]) -> Iterator[str]:
    for key, kind in _KIND_OF_KEY.items():
        if fields.get(key):
            yield kind
    for key in TOOL_KEYS:
        for tool in tool_list(fields.get(key)):
            yield f"tools:{tool}"
