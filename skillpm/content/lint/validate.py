"""The specification's rules, and what makes particular hosts refuse a skill."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skillpm.content.capabilities import tool_list
from skillpm.content.extract import UninstallableError, extract
from skillpm.content.files import Content
from skillpm.content.frontmatter import Frontmatter, parse_frontmatter, typed
from skillpm.content.lint.links import check_links, check_outside_paths
from skillpm.content.lint.rules import Finding, finding
from skillpm.content.needs import REPOSITORY
from skillpm.content.tokens import estimate_tokens
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.paths import join
from skillpm.util.regex import regex

DESCRIPTION_PROMPT = "Say here what the skill does and when to use it, since an agent chooses by this line alone."
BODY_PROMPTS = (
    "Tell the agent what to do, as you would a capable colleague who is new to this.",
    "Keep this file short. Put detail in `references/` and programs in `scripts/`, and link to them from here.",
    "Give one request, and the result that you would want.",
)
"""What `new` writes for the author to replace."""

_SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_VENDOR_KEYS = (
    *("when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "disallowed-tools"),
    *("model", "effort", "context", "agent", "background", "hooks", "paths", "shell"),  # Claude Code
    *("homepage", "command-dispatch", "command-tool", "command-arg-mode"),  # OpenClaw
    *("globs", "slash", "mcpServers", "tools"),  # Cursor, OpenCode, Amp, and hosts that run a skill as a subagent
)
_PROSE_KEYS = ("description", "when_to_use", "compatibility")
_REQUIRES = {
    "requires-skills": (re.compile(rf"({REPOSITORY}@)?\w[\w-]*"), "a skill's name, or owner/repo@name"),
    "requires-commands": (re.compile(r"\w[\w.+-]*"), "a program's name"),
    "requires-env": (re.compile(r"[A-Za-z_]\w*", re.ASCII), "a variable's name"),
}
_MISSPELT_REQUIRES = regex(r"require[sd]?[-_]?(skill|command|bin|program|env|var)[\w-]{0,20}", re.IGNORECASE)
_BODY = ""
"""In place of a key, for a fault that is reported where the body starts."""
# As in "C:\temp". A \n is most often meant, and has a rule of its own.
_CONTROL_ESCAPES = "0abtvfreNLP_"


class _Fault(NamedTuple):
    rule: str
    key: str
    message: str


def validate(content: Content, folder: str | None, *, upload: bool = False) -> list[Finding]:
    """Check a skill against the specification.

    `folder` is the name of the skill's folder, if it has one. `upload` also holds it to the six standard fields.
    """
    head = parse_frontmatter(content.files[SKILL_FILE].read())
    faults = list(_check_body(head))
    # Where nothing could be read, that is the one fault, and not each field that seems to be missing.
    if (head.fields or not head.faults) and not head.is_over_limit:
        faults += _check_name(head, folder)
        faults += _check_fields(head)
        faults += _check_requires(head)
        faults += _check_prose(head)
        faults += _check_extensions(head)
        faults += _check_agents(head, content)
        faults += _check_upload(head, content, only_standard_fields=upload)
    lines = {**head.lines, _BODY: head.body_line}
    found = [finding(fault.rule, SKILL_FILE, fault.line, fault.message) for fault in head.faults]
    found += [finding(fault.rule, SKILL_FILE, lines.get(fault.key, 1), fault.message) for fault in faults]
    found += check_links(head, content)
    found += check_outside_paths(head, content)
    return sorted(found, key=lambda item: (item.file != SKILL_FILE, item.file, item.line))


def _check_text(head: Frontmatter, key: str, most: int) -> Iterator[_Fault]:
    text = head.text(key)
    if key not in head.fields:
        yield _Fault(key, key, f"{key} is missing")
    elif not isinstance(head.fields[key], str):
        yield _Fault(key, key, f"{key} is a list or a map, not text")
    elif not text:
        yield _Fault(key, key, f"{key} is empty")
    elif len(text) > most:
        yield _Fault(key, key, f"{key} has {len(text):,} characters, over {most:,}")


def _check_name(head: Frontmatter, folder: str | None) -> Iterator[_Fault]:
    yield from _check_text(head, "name", 64)
    name = unicodedata.normalize("NFKC", head.text("name"))
    if not name:
        return
    if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        yield _Fault("name", "name", f"the name {name[:80]!r} is not lower-case words joined by single hyphens")
    if folder is not None and name != unicodedata.normalize("NFKC", folder):
        yield _Fault("name-folder", "name", f"the name is {name[:80]!r}, but the folder is {folder!r}")


def _check_fields(head: Frontmatter) -> Iterator[_Fault]:
    yield from _check_text(head, "description", 1024)
    if "\n" in head.text("description"):
        yield _Fault("description-lines", "description", "the description has several lines")
    if DESCRIPTION_PROMPT in head.text("description"):
        yield _Fault("placeholder", "description", "the description is still the one that `skillpm new` wrote")
    if any(prompt in head.body for prompt in BODY_PROMPTS):
        yield _Fault("placeholder", _BODY, "the body still has text that `skillpm new` wrote")
    if "compatibility" in head.fields:
        yield from _check_text(head, "compatibility", 500)
    yield from _check_metadata(head.fields.get("metadata") or {})
    known = (*_SPEC_KEYS, *_VENDOR_KEYS)
    for key in head.fields:
        if key not in known and key not in _REQUIRES and not key.startswith("x-"):
            yield _Fault("unknown-key", key, f"no agent documents the key {key}{suggest(key, known)}")


def _check_metadata(metadata: object) -> Iterator[_Fault]:
    if not isinstance(metadata, dict):
        yield _Fault("metadata", "metadata", "metadata is not a map")
        return
    nested = [key for key, value in metadata.items() if not isinstance(value, str) and key != "openclaw"]
    if nested:
        yield _Fault("metadata", "metadata", f"metadata has a list or a map under {some(nested)}")


def _check_requires(head: Frontmatter) -> Iterator[_Fault]:
    for key in sorted(_REQUIRES.keys() & head.fields.keys()):
        yield _Fault("requires", key, f"{key} is read only under metadata")
    metadata = head.fields.get("metadata")
    if not isinstance(metadata, dict):
        return
    for key, value in metadata.items():
        if key in _REQUIRES and isinstance(value, str):
            form, what = _REQUIRES[key]
            for word in value.replace(",", " ").split():
                if not form.fullmatch(word):
                    # What follows an = may be a secret.
                    shown = re.sub("=.*", "=...", word[:80]) if key == "requires-env" else word[:80]
                    yield _Fault("requires", "metadata", f"in {key}, {shown!r} is not {what}")
                    break
        elif key not in _REQUIRES and _MISSPELT_REQUIRES.fullmatch(key):
            yield _Fault("requires", "metadata", f"nothing reads the key {key}{suggest(key, _REQUIRES)}")


def _check_prose(head: Frontmatter) -> Iterator[_Fault]:
    for key in _PROSE_KEYS:
        value = head.fields.get(key)
        if not isinstance(value, str):
            continue
        misreading = _misreading(head.as_written(key), value)
        if misreading:
            yield _Fault("yaml-misread", key, f"in {key}, YAML takes {misreading}")


def _misreading(written: str, value: str) -> str | None:
    """Describe how YAML reads a value differently from a person, if it does."""
    if written.startswith('"'):
        for letter in re.findall(r"\\(.)", written):
            if letter in _CONTROL_ESCAPES:
                return f"\\{letter} for an invisible character"
        return None
    if written.startswith(("'", "|", ">", "*")):
        return None
    if written.startswith(("&", "!")) and not value.startswith(written[0]):
        return f"{written.split()[0][:40]!r} for an anchor or a tag, and drops it"
    comment = re.search(r"(?<!\S)#[^\r\n]{0,40}", written)
    if comment and comment[0].strip() not in value:
        return f"{comment[0]!r} for a comment, and drops it"
    if written == "~" or not isinstance(typed(value), str):
        return f"{value} for a number, a truth value or nothing, not for text"
    return None


def _check_extensions(head: Frontmatter) -> Iterator[_Fault]:
    tools = tool_list(head.fields.get("x-agent-tools"))
    if len(tools) > 15:
        yield _Fault("agent-tools", "x-agent-tools", f"x-agent-tools has {len(tools)} tools")
    key = "x-agent-parameters"
    if key in head.fields:
        message = _schema_fault(key, head.fields[key])
        if message:
            yield _Fault("agent-parameters", key, message)


def _schema_fault(key: str, schema: object) -> str | None:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return f"{key} is not a schema of type object"
    properties = schema.get("properties", {})
    if not isinstance(properties, dict):
        return f"the properties of {key} are not a map"
    if len(properties) > 12:
        return f"{key} has {len(properties)} properties"
    invalid = [name for name, value in properties.items() if not _is_schema(value)]
    if invalid:
        return f"in {key}, {some(invalid)} is not a schema"
    if not isinstance(schema.get("required", []), list):
        return f"in {key}, required is not a list"
    return None


def _is_schema(value: object) -> bool:
    return isinstance(value, dict) or value in ("true", "false")


def _check_body(head: Frontmatter) -> Iterator[_Fault]:
    lines = head.body.count("\n")
    tokens = estimate_tokens(head.body)
    if not head.body.strip():
        yield _Fault("empty-body", _BODY, "there are no instructions")
    elif lines > 500 or tokens > 5000:
        message = f"the body has {lines:,} lines and about {tokens:,} tokens; the advice is 500 and 5,000"
        yield _Fault("long-body", _BODY, message)


def _check_agents(head: Frontmatter, content: Content) -> Iterator[_Fault]:
    name = head.text("name")
    if not name.isascii():
        yield _Fault("agent-refuses", "name", "GitHub Copilot and well-known indexes take only ASCII names")
    if name == "synced":
        yield _Fault("agent-refuses", "name", "Claude Code reserves the name synced")
    if content.files[SKILL_FILE].size > 256_000:
        yield _Fault("agent-refuses", _BODY, "OpenClaw refuses a SKILL.md of over 256,000 bytes")


def _check_upload(head: Frontmatter, content: Content, *, only_standard_fields: bool) -> Iterator[_Fault]:
    def refused(key: str, what: str) -> _Fault:
        return _Fault("upload-refuses", key, f"a claude.ai upload refuses {what}")

    name = head.text("name")
    files = content.files
    if re.search("anthropic|claude", name) or not name.isascii():
        yield refused("name", "this name")
    if re.search("[<>]", head.text("description")):
        yield refused("description", "a description with < or >")
    if sum(file.size for file in files.values()) >= 30_000_000:
        yield refused(_BODY, "a skill of 30 MB or more")
    if len(files) > 200:
        yield refused(_BODY, "a skill of over 200 files")
    if any(path.endswith("/" + SKILL_FILE) for path in files):
        yield refused(_BODY, "a skill with a second SKILL.md")
    other_keys = [key for key in head.fields if key not in _SPEC_KEYS]
    if only_standard_fields and other_keys:
        yield refused(other_keys[0], f"the fields {some(other_keys)}")


def check_folder(tree: Tree, folder: str, *, upload: bool, any_name: bool = False) -> list[Finding]:
    """Return the faults of the skill in one folder. With `any_name`, its name need not be the folder's."""
    folder_name = None if any_name else _folder_name(tree, folder)
    skill_file = join(folder, SKILL_FILE)
    try:
        content = extract(tree, folder)
    except UninstallableError as error:
        findings = [finding("files", skill_file, 1, fault) for fault in error.faults]
        if tree.entries[skill_file].kind == "file":
            alone = validate(Content({SKILL_FILE: tree.file(skill_file)}), folder_name, upload=upload)
            findings += found_below(folder, [found for found in alone if found.rule != "missing-file"])
        return findings
    except SkillpmError as error:
        if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            raise
        return [finding("files", skill_file, 1, fault) for fault in (error.message, *error.details)]
    if SKILL_FILE not in content.files:
        return [finding("files", skill_file, 1, "is not a file")]
    return found_below(folder, validate(content, folder_name, upload=upload))


def _folder_name(tree: Tree, folder: str) -> str | None:
    if folder != ".":
        return posixpath.basename(folder)
    return tree.name if tree.has_folder else None


def found_below(folder: str, findings: list[Finding]) -> list[Finding]:
    return [replace(found, file=join(folder, found.file)) for found in findings]
