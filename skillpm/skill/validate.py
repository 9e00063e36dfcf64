"""The specification's rules, and what makes particular hosts refuse a skill."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from skillpm.errors import some, suggest
from skillpm.skill.capabilities import tool_list
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.frontmatter import Frontmatter, parse_frontmatter
from skillpm.skill.markdown import links
from skillpm.skill.rules import Finding, finding
from skillpm.skill.tokens import estimate_tokens

_SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_VENDOR_KEYS = (
    *("when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "disallowed-tools"),
    *("model", "effort", "context", "agent", "background", "hooks", "paths", "shell"),  # Claude Code
    *("homepage", "command-dispatch", "command-tool", "command-arg-mode"),  # OpenClaw
    *("globs", "slash", "mcpServers", "tools"),  # Cursor, OpenCode, Amp, and hosts that run a skill as a subagent
)
_SKILL_FOLDER = re.compile(r"^(\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/")
_NOT_BUNDLED = re.compile(r"^([A-Za-z][\w+.-]{0,30}:|[/~]|www\.|$)|[{<$]")

_Fault = tuple[str, str, str]
"""A rule, the field that it concerns, and what is wrong."""


def validate(content: Content, folder: str | None, *, upload: bool = False) -> list[Finding]:
    """`folder` is the name of the skill's folder, if it has one. `upload` also holds it to the six standard fields."""
    head = parse_frontmatter(content.files[SKILL_FILE].read())
    found = [finding(fault.rule, SKILL_FILE, fault.line, fault.message) for fault in head.faults]
    faults = list(_body(head))
    if head.fields or not found:
        faults += [*_name(head, folder), *_fields(head), *_extensions(head), *_hosts(head, content, upload)]
    lines = {**head.lines, "": head.body_line}
    found += [finding(rule, SKILL_FILE, lines.get(key, 1), message) for rule, key, message in faults]
    return sorted([*found, *_links(head, content)], key=lambda one: (one.file != SKILL_FILE, one.file, one.line))


def _text(head: Frontmatter, key: str, most: int) -> Iterator[_Fault]:
    if not isinstance(head.fields.get(key, ""), str):
        yield key, key, f"{key} is a list or a map, not text"
    elif not (text := head.text(key)):
        yield key, key, f"{key} is {'empty' if key in head.fields else 'missing'}"
    elif len(text) > most:
        yield key, key, f"{key} has {len(text):,} characters, over {most:,}"


def _name(head: Frontmatter, folder: str | None) -> Iterator[_Fault]:
    yield from _text(head, "name", 64)
    if name := unicodedata.normalize("NFKC", head.text("name")):
        if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
            yield "name", "name", f"the name {name[:80]!r} is not lower-case words joined by single hyphens"
        if folder is not None and name != unicodedata.normalize("NFKC", folder):
            yield "name-folder", "name", f"the name is {name[:80]!r}, but the folder is {folder!r}"


def _fields(head: Frontmatter) -> Iterator[_Fault]:
    yield from _text(head, "description", 1024)
    if "\n" in head.text("description"):
        yield "description-lines", "description", "the description has several lines"
    if "compatibility" in head.fields:
        yield from _text(head, "compatibility", 500)
    if not isinstance(metadata := head.fields.get("metadata") or {}, dict):
        yield "metadata", "metadata", "metadata is not a map"
    elif nested := [key for key, value in metadata.items() if not isinstance(value, str) and key != "openclaw"]:
        yield "metadata", "metadata", f"metadata has a list or a map under {some(nested)}"
    known = (*_SPEC_KEYS, *_VENDOR_KEYS)
    for key in head.fields:
        if key not in known and not key.startswith("x-"):
            yield "unknown-key", key, f"no agent documents the key {key}{suggest(key, known)}"


def _extensions(head: Frontmatter) -> Iterator[_Fault]:
    if (number := len(tool_list(head.fields.get(key := "x-agent-tools")))) > 15:
        yield "agent-tools", key, f"{key} has {number} tools"
    if (schema := head.fields.get(key := "x-agent-parameters")) is None:
        return
    if not isinstance(schema, dict) or schema.get("type") != "object":
        yield "agent-parameters", key, f"{key} is not a schema of type object"
    elif not isinstance(properties := schema.get("properties", {}), dict):
        yield "agent-parameters", key, f"the properties of {key} are not a map"
    elif len(properties) > 12:
        yield "agent-parameters", key, f"{key} has {len(properties)} properties"
    elif bad := [name for name, one in properties.items() if not (isinstance(one, dict) or one in ("true", "false"))]:
        yield "agent-parameters", key, f"in {key}, {some(bad)} is not a schema"
    elif not isinstance(schema.get("required", []), list):
        yield "agent-parameters", key, f"in {key}, required is not a list"


def _body(head: Frontmatter) -> Iterator[_Fault]:
    lines, tokens = head.body.count("\n"), estimate_tokens(head.body)
    if not head.body.strip():
        yield "empty-body", "", "there are no instructions"
    elif lines > 500 or tokens > 5000:
        yield "long-body", "", f"the body has {lines:,} lines and about {tokens:,} tokens; the advice is 500 and 5,000"


def _hosts(head: Frontmatter, content: Content, upload: bool) -> Iterator[_Fault]:
    name, files = head.text("name"), content.files
    extra = [key for key in head.fields if key not in _SPEC_KEYS]
    if not name.isascii():
        yield "agent-refuses", "name", "GitHub Copilot and well-known indexes take only ASCII names"
    if name == "synced":
        yield "agent-refuses", "name", "Claude Code reserves the name synced"
    if files[SKILL_FILE].size > 256_000:
        yield "agent-refuses", "", "OpenClaw refuses a SKILL.md of over 256,000 bytes"
    for refused, key, what in (
        (re.search("anthropic|claude", name) or not name.isascii(), "name", "this name"),
        (re.search("[<>]", head.text("description")), "description", "a description with < or >"),
        (sum(file.size for file in files.values()) >= 30_000_000, "", "a skill of 30 MB or more"),
        (len(files) > 200, "", "a skill of over 200 files"),
        (any(path.endswith("/" + SKILL_FILE) for path in files), "", "a skill with a second SKILL.md"),
        (upload and extra, "".join(extra[:1]), f"the fields {some(extra)}"),
    ):
        if refused:
            yield "upload-refuses", key, f"a claude.ai upload refuses {what}"


def _links(head: Frontmatter, content: Content) -> Iterator[Finding]:
    """In SKILL.md, and in the Markdown files that it leads to."""
    folders = {".", *(path[: slash.start()] for path in content.files for slash in re.finditer("/", path))}
    named = {posixpath.basename(word) for word in re.findall(r"[\w./-]+", head.body)}
    queue, seen = [SKILL_FILE], {SKILL_FILE}
    for path in queue:
        text = head.body if path == SKILL_FILE else content.files[path].read().decode("utf-8-sig", "replace")
        for line, link in links(text):
            line += head.body_line - 1 if path == SKILL_FILE else 0
            target, rooted = _SKILL_FOLDER.subn("", unquote(re.split("[#?]", link)[0]))
            place = posixpath.normpath(posixpath.join("" if rooted else posixpath.dirname(path), target))
            if _NOT_BUNDLED.search(target) or place.split("/")[0] == "..":
                continue
            # Agents are told to take paths from the skill's folder, so either start will do.
            there = [one for one in (place, posixpath.normpath(target)) if one in content.files or one in folders]
            if not there:
                yield finding("missing-file", path, line, f"the link to {target} leads to no file in the skill")
            elif there[0] not in seen and there[0] in content.files and there[0].endswith(".md"):
                seen.add(there[0])
                queue.append(there[0])
                if path != SKILL_FILE and posixpath.basename(there[0]) not in named:
                    yield finding("deep-reference", path, line, f"{there[0]} is reached only through another file")
