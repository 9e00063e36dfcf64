"""What a skill is able to do besides being read."""

import posixpath
import re
from collections.abc import Iterator

from skillpm.skill.audit import SCRIPT_ENDINGS, hidden_text, is_program
from skillpm.skill.content import SKILL_FILE, Content, File
from skillpm.skill.frontmatter import parse_frontmatter

KINDS = ("hidden-text", "hooks", "mcp", "plugin", "scripts", "shell", "tools")
TOOL_KEYS = ("allowed-tools", "tools", "x-agent-tools")

_FILES = {".claude-plugin/plugin.json": "plugin", "hooks/hooks.json": "hooks", "mcp.json": "mcp", ".mcp.json": "mcp"}
_ON_LOAD = re.compile(r"!(?<!\S!)`[^`\n]|```!|~~~!")


def capabilities(content: Content) -> tuple[str, ...]:
    """Each is one of KINDS, or `tools:NAME`."""
    found = {"hidden-text"} if hidden_text(content) else set()
    for path, file in content.files.items():
        found.update(_of_file(path.lower(), file))
    return tuple(sorted(found))


def tool_list(value: object) -> list[str]:
    """From a list, or text with spaces or commas between the tools. `Bash(git add:*)` is one tool."""
    if isinstance(value, str):
        return [" ".join(word.split()) for word in re.findall(r"(?:[^\s,()\[\]\"']++|\([^)]*+\)?)++", value)]
    if isinstance(value, dict):
        return [value["name"]] if isinstance(value.get("name"), str) else list(value)
    return [tool for item in value for tool in tool_list(item)] if isinstance(value, list) else []


def _of_file(path: str, file: File) -> Iterator[str]:
    runnable = (file.executable and not path.endswith(".md")) or path.endswith((*SCRIPT_ENDINGS, ".jar"))
    if runnable or file.head.startswith(b"#!") or is_program(file):
        yield "scripts"
    if path in _FILES:
        yield _FILES[path]
    if path == ".claude-plugin/plugin.json":
        text = file.read()
        yield from (kind for kind, key in (("hooks", b'"hooks"'), ("mcp", b'"mcpServers"')) if key in text)
    if path == "agents/openai.yaml" and re.search(rb"""type["']?: {0,9}["']?mcp""", file.read()):
        yield "mcp"
    # Some agents also load a skill that lies inside another.
    if posixpath.basename(path) == SKILL_FILE.lower():
        head = parse_frontmatter(file.read())
        if _ON_LOAD.search(head.body):
            yield "shell"
        yield from (kind for kind, key in (("hooks", "hooks"), ("mcp", "mcpServers")) if head.fields.get(key))
        yield from (f"tools:{tool}" for key in TOOL_KEYS for tool in tool_list(head.fields.get(key)))
        if any(fault.rule == "frontmatter-limit" for fault in head.faults):
            yield from ("hooks", "mcp", "tools:*")  # what could not be read could say anything
