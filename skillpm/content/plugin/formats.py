"""The files that describe plugins and marketplaces. A new format is a new row."""

import json
from typing import Any, NamedTuple

from skillpm.content.extract import follow
from skillpm.content.tree import Tree
from skillpm.model.names import PLUGIN_CATALOGUE, PLUGIN_MANIFEST
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import INDEX_BYTES

Document = dict[str, Any]
_MAX_DEPTH = 64


class PluginFormat(NamedTuple):
    name: str
    catalogues: tuple[str, ...]
    manifest: str
    schema: str | None = None
    """What a manifest's `$schema` says, where its file's name alone does not show that it is one."""


CLAUDE = PluginFormat("Claude Code", (PLUGIN_CATALOGUE,), PLUGIN_MANIFEST)
# Where a source has several, the earlier row wins.
FORMATS = (
    CLAUDE,
    PluginFormat(
        "Codex", (".agents/plugins/marketplace.json", ".codex-plugin/marketplace.json"), ".codex-plugin/plugin.json"
    ),
    PluginFormat("Cursor", (".cursor-plugin/marketplace.json",), ".cursor-plugin/plugin.json"),
    PluginFormat("Copilot", (".github/plugin/marketplace.json",), ".github/plugin/plugin.json"),
    PluginFormat(
        "Agent Plugins", (), "plugin.json", schema="https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
    ),
)
CATALOGUES = tuple(path for row in FORMATS for path in row.catalogues)


def read_document(tree: Tree, path: str) -> Document:
    label = f"{path} in {tree.label}"
    target = follow(tree, path)
    entry = tree.entries.get(target)
    if entry is None or entry.kind != "file":
        raise invalid(label, "is not a file")
    if max(entry.size, tree.file(target).size) > INDEX_BYTES.value:
        raise INDEX_BYTES.exceeded(label)
    return parse_document(tree.file(target).read(), label)


def parse_document(data: bytes, label: str) -> Document:
    document = parse_json(data, label)
    if not isinstance(document, dict):
        raise invalid(label, "is not a JSON object")
    return document


def parse_json(data: bytes, label: str) -> Any:
    """Parse JSON, and refuse any that is nested too deeply to be walked or dumped safely."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise invalid(label, f"is not valid JSON: {error}") from None
    level = [value]
    for _ in range(_MAX_DEPTH):
        level = [inner for outer in level for inner in _values_in(outer)]
    if level:
        raise invalid(label, f"is nested more than {_MAX_DEPTH} levels deep")
    return value


def _values_in(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def invalid(label: str, cause: str) -> SkillpmError:
    return SkillpmError(f"{label} {cause}", "ask its author to fix that", kind=ErrorKind.INVALID)


def text_in(document: Document, key: str) -> str:
    """Return the stripped string at this key. Empty if the key is absent or not a string."""
    value = document.get(key)
    return value.strip() if isinstance(value, str) else ""


def as_list(value: object) -> list[Any]:
    """Wrap a single value in a list, since many keys take either."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
