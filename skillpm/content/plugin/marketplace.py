"""The plugins that a source offers: those that its catalogues list, and those that have a manifest in it."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from skillpm.content.plugin.formats import CATALOGUES, FORMATS, Document, Format, invalid, read_document, text_in
from skillpm.content.plugin.origins import Origin, read_origin
from skillpm.content.tree import Tree
from skillpm.model.names import install_name
from skillpm.model.source import Source
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.paths import is_below, join


class Entry(NamedTuple):
    name: str
    origin: Origin | None
    """None where it is refused."""
    format: Format
    keys: Document
    """All that the catalogue says of it."""
    description: str = ""
    refusal: str = ""
    """Why it is refused, worded to follow its name in a message."""
    shares_root: bool = False
    """Whether its folder is the marketplace's own, which other plugins may have too."""


class Marketplace:
    def __init__(self, source: Source, tree: Tree, under: str = ".") -> None:
        self.source = source
        self.tree = tree
        self.root = _root_for(under)
        self.faults: list[SkillpmError] = []
        """The errors in the files read so far. They are collected so that one broken file does not hide the rest."""

    @property
    def catalogue_paths(self) -> list[str]:
        paths = (join(self.root, path) for path in CATALOGUES)
        return [path for path in paths if path in self.tree.entries]

    @property
    def describing_paths(self) -> list[str]:
        """The files that `offered` reads."""
        return self.catalogue_paths or [join(folder, row.manifest) for folder, row in self._manifest_paths()]

    @property
    def name(self) -> str | None:
        """What follows the @ in PLUGIN@MARKETPLACE."""
        names = (text_in(document, "name") for _, document in self._catalogues)
        return next(filter(None, names), None)

    @cached_property
    def listed(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for row, document in self._catalogues:
            for entry in self._entries_of(row, document):
                entries.setdefault(entry.name, entry)
        return entries

    @property
    def offered(self) -> dict[str, Entry]:
        return self.listed or self._with_manifests

    def find(self, word: str) -> Entry:
        """The entry of that name, or the one that it was renamed to."""
        name = self._current_name(install_name(word))
        entry = self.listed.get(name)
        if entry is None and not self.faults:
            entry = self._with_manifests.get(name)
        if entry is None and self.faults:
            raise self.faults[0]
        if entry is None:
            raise self._unknown(word)
        if entry.origin is None:
            hint = "install it with the agent's own command, or from a copy that you have fetched and read"
            raise SkillpmError(f"{name} in {self.tree.label} {entry.refusal}", hint, kind=ErrorKind.REFUSED)
        return entry

    def may_have(self, word: str) -> bool:
        """Whether the plugin may be here. False only if every file could be read, and none has the name."""
        try:
            self.find(word)
        except SkillpmError as error:
            return error.kind is not ErrorKind.NOT_FOUND
        return True

    def leads_to(self, name: str, entry: Entry) -> bool:
        """Whether `name` is the entry's name, or was renamed to it."""
        try:
            return self._current_name(name) == entry.name
        except SkillpmError:
            return False

    def _current_name(self, name: str) -> str:
        renames: dict[str, object] = {}
        for _, document in reversed(self._catalogues):
            if isinstance(document.get("renames"), dict):
                renames.update({install_name(old): new for old, new in document["renames"].items()})
        while name in renames and name not in self.listed:
            new = renames.pop(name)
            if not isinstance(new, str):
                raise SkillpmError(f"{self.tree.label} has withdrawn the plugin {name}", kind=ErrorKind.NOT_FOUND)
            name = install_name(new)
        return name

    def _unknown(self, word: str) -> SkillpmError:
        names = sorted(self.offered)
        if not names:
            hint = "-s NAME installs a skill, and --list shows what the source has"
            return SkillpmError(f"{self.tree.label} has no plugin", hint, kind=ErrorKind.NOT_FOUND)
        message = f"{self.tree.label} has no plugin called {word}{suggest(word, names)}"
        return SkillpmError(message, f"it has {some(names, 8)}", kind=ErrorKind.NOT_FOUND)

    @cached_property
    def _catalogues(self) -> list[tuple[Format, Document]]:
        self.tree.prefetch(self.catalogue_paths)
        catalogues = []
        for row in FORMATS:
            for path in (join(self.root, path) for path in row.catalogues):
                if path not in self.tree.entries:
                    continue
                document = self._read(path)
                if document is None:
                    continue
                if isinstance(document.get("plugins"), list):
                    catalogues.append((row, document))
                else:
                    self.faults.append(invalid(f"{path} in {self.tree.label}", "has no list of plugins"))
        return catalogues

    def _entries_of(self, row: Format, catalogue: Document) -> Iterator[Entry]:
        metadata = catalogue.get("metadata")
        plugin_root = text_in(metadata, "pluginRoot") if isinstance(metadata, dict) else ""
        for keys in catalogue["plugins"]:
            name = install_name(text_in(keys, "name")) if isinstance(keys, dict) else ""
            if not name:
                continue
            entry = Entry(name, None, row, keys, text_in(keys, "description"))
            try:
                origin = read_origin(keys.get("source"), self.source, self.root, plugin_root)
                yield entry._replace(origin=origin, shares_root=origin == Origin(self.root))
            except SkillpmError as error:
                yield entry._replace(refusal=error.message)

    @cached_property
    def _with_manifests(self) -> dict[str, Entry]:
        """The plugins that have a manifest in the source. Of two with one name, the one nearer the top wins."""
        found = self._manifest_paths()
        self.tree.prefetch(join(folder, row.manifest) for folder, row in found)
        entries: dict[str, Entry] = {}
        for folder, row in found:
            is_described = any(entry.origin == Origin(folder) for entry in entries.values())
            if is_described:
                continue
            manifest = self._read(join(folder, row.manifest))
            if manifest is None or (row.schema and not _follows_schema(manifest, row.schema)):
                continue
            folder_name = self.tree.name if folder == "." else posixpath.basename(folder)
            name = install_name(text_in(manifest, "name")) or install_name(folder_name)
            entries.setdefault(name, Entry(name, Origin(folder), row, {}, text_in(manifest, "description")))
        return entries

    def _manifest_paths(self) -> list[tuple[str, Format]]:
        """The folder and format of each plugin manifest, shallowest first."""
        found = []
        for path in self.tree.below(self.root):
            row = next((row for row in FORMATS if f"/{path}".endswith(f"/{row.manifest}")), None)
            if row is None:
                continue
            folder = path.removesuffix(row.manifest).rstrip("/") or "."
            if is_below(folder, self.root):
                found.append((folder, row))
        return sorted(found, key=lambda pair: (pair[0] != ".", pair[0].count("/"), FORMATS.index(pair[1])))

    def _read(self, path: str) -> Document | None:
        try:
            return read_document(self.tree, path)
        except SkillpmError as error:
            if error.kind not in (ErrorKind.INVALID, ErrorKind.REFUSED, ErrorKind.LIMIT):
                raise
            self.faults.append(error)
            return None


def _root_for(under: str) -> str:
    """The marketplace's root, even if `under` points at a catalogue, a manifest or the folder that holds one."""
    for path in (*CATALOGUES, *(row.manifest for row in FORMATS)):
        for ending in filter(None, (path, posixpath.dirname(path))):
            if f"/{under}".endswith(f"/{ending}"):
                return under.removesuffix(ending).rstrip("/") or "."
    return under


def _follows_schema(manifest: Document, schema: str) -> bool:
    """Whether the manifest's `$schema` is any version of this schema."""
    return text_in(manifest, "$schema").startswith(schema.rsplit("/", 2)[0])
