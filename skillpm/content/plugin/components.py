"""What a plugin has besides its skills, going by the files that Claude Code would load."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from skillpm.content.files import Content
from skillpm.content.plugin.formats import Document, as_list, parse_document, text_in
from skillpm.model.names import PLUGIN_MANIFEST, install_name
from skillpm.util.errors import SkillpmError, count
from skillpm.util.paths import is_below


class ComponentKind(NamedTuple):
    noun: str
    key: str
    """The manifest's key that moves them out of their usual folder."""
    folder: str
    ending: str


COMMANDS = ComponentKind("command", "commands", "commands", ".md")
SUBAGENTS = ComponentKind("subagent", "agents", "agents", ".md")
OUTPUT_STYLES = ComponentKind("output style", "outputStyles", "output-styles", ".md")
KINDS = (
    COMMANDS,
    SUBAGENTS,
    OUTPUT_STYLES,
    ComponentKind("workflow", "workflows", "workflows", ".js"),
    ComponentKind("program", "", "bin", ""),
)


SET_ASIDE_DEPENDENCIES = "x-skillpm-dependencies"
"""What `dependencies` is called in the manifest of a whole copy."""


class Dependency(NamedTuple):
    name: str
    version: str
    """A version range in npm's syntax, or empty."""
    marketplace: str
    """Empty means the marketplace of the plugin that has this dependency."""


def manifest_of(content: Content) -> Document:
    for path, file in content.files.items():
        if path.lower() == PLUGIN_MANIFEST:
            with suppress(SkillpmError):
                return parse_document(file.read(), path)
    return {}


def files_of(content: Content, kind: ComponentKind) -> list[str]:
    return paths_of_kind(content.files, manifest_of(content), kind)


def paths_of_kind(paths: Iterable[str], manifest: Document, kind: ComponentKind) -> list[str]:
    """Return the paths that are components of this kind, in the places that the manifest names or the usual folder."""
    places = list(_places(manifest.get(kind.key))) or [kind.folder]
    paths = [path for path in paths if path.lower().endswith(kind.ending)]
    return sorted(path for path in paths if any(is_below(path.lower(), place.lower()) for place in places))


def inline_commands(manifest: Document) -> Document:
    """Return the commands whose text is in the manifest itself, by name."""
    tables = [value for value in as_list(manifest.get(COMMANDS.key)) if isinstance(value, dict)]
    named = {name: keys for table in tables for name, keys in table.items() if isinstance(keys, dict)}
    return {name: keys for name, keys in named.items() if text_in(keys, "content")}


def starts_disabled(manifest: Document) -> bool:
    return manifest.get("defaultEnabled") is False


def counted(content: Content) -> list[str]:
    """Return a phrase such as `3 commands` for each kind of component that the plugin has."""
    numbers = {kind.noun: len(files_of(content, kind)) for kind in KINDS}
    numbers[COMMANDS.noun] += len(inline_commands(manifest_of(content)))
    return [count(number, noun) for noun, number in numbers.items() if number]


def declared_plugins(content: Content) -> Iterator[Dependency]:
    manifest = manifest_of(content)
    for value in as_list(manifest.get("dependencies") or manifest.get(SET_ASIDE_DEPENDENCIES)):
        keys = value if isinstance(value, dict) else {"name": value}
        name, _, marketplace = text_in(keys, "name").partition("@")
        if install_name(name):
            yield Dependency(install_name(name), text_in(keys, "version"), text_in(keys, "marketplace") or marketplace)


def _places(value: object) -> Iterator[str]:
    for item in as_list(value):
        if isinstance(item, str):
            yield posixpath.normpath(item)
        elif isinstance(item, dict):  # commands by name
            for command in item.values():
                if isinstance(command, dict) and text_in(command, "source"):
                    yield posixpath.normpath(text_in(command, "source"))
