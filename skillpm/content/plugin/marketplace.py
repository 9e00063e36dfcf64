"""Finds the plugins that a source offers, in its catalogues or by their manifests, and where each of them is."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from skillpm.content.extract import follow
from skillpm.content.plugin.formats import CATALOGUES, FORMATS, Document, PluginFormat, invalid, read_document, text_in
from skillpm.content.tree import Tree
from skillpm.model.names import PLUGIN_CATALOGUE, install_name
from skillpm.model.source import COMMIT, Selection, Source, Spec, clean_path
from skillpm.model.syntax import narrow, parse_source
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.paths import is_below, join
from skillpm.util.regex import regex

_ABSOLUTE = regex(r"[/\\~]|[A-Za-z]:")
_SHA256 = regex(r"[0-9a-f]{64}")
_REFUSED = {
    "npm": "comes from npm, whose packages may run scripts when they are installed",
    "command": "is made by running a command, and skillpm runs nothing from a source",
}


class PluginLocation(NamedTuple):
    path: str
    """From the root of the source that has it."""
    source: Source | None = None
    """None if the plugin is in the same source as the marketplace."""
    ref: str | None = None
    sha256: str | None = None
    """Of an archive."""


def read_location(value: object, marketplace: Source, root: str, plugin_root: str) -> PluginLocation:
    """Parse a catalogue entry's `source`. An error's message is worded to follow the plugin's name."""
    if isinstance(value, str):
        is_bare_name = "/" not in value and value != "."
        if is_bare_name:
            return _inside(root, f"{plugin_root or '.'}/{value}")
        return _inside(root, value)
    if not isinstance(value, dict):
        raise _refusal("has no source")
    kind = text_in(value, "source")
    if kind in _REFUSED:
        raise _refusal(_REFUSED[kind])
    if kind == "local":
        return _inside(root, text_in(value, "path"))
    if kind == "archive":
        return _archive(value, marketplace)
    if kind in ("github", "url", "git-subdir"):
        return _repository(value, marketplace)
    raise _refusal(f"has a source of the kind {kind!r}, which skillpm does not know")


def _inside(root: str, path: str) -> PluginLocation:
    if not path or _ABSOLUTE.match(path) or "://" in path or ".." in re.split(r"[/\\]", path):
        raise _refusal(f"is at {path!r}, which is not a folder of its source")
    return PluginLocation(join(root, clean_path(path)))


def _repository(value: Document, marketplace: Source) -> PluginLocation:
    address = text_in(value, "url") or text_in(value, "repo")
    if address.startswith(("https://", "http://")):
        address = f"git+{address}"  # with or without `.git`, it is a repository
    spec = _remote_spec(address, marketplace)
    if not spec.source.has_refs:
        raise _refusal(f"is at {spec.source.label}, which is not a repository")
    sha = text_in(value, "sha").lower()
    if sha and not COMMIT.fullmatch(sha):
        raise _refusal(f"has the sha {sha!r}, which is not 40 hex digits")
    ref = sha or text_in(value, "ref") or spec.select.ref
    narrow(spec, ref=ref)  # called only for its checks of the ref
    path = _inside(spec.select.path or ".", text_in(value, "path") or ".").path
    return PluginLocation(path, spec.source, ref)


def _archive(value: Document, marketplace: Source) -> PluginLocation:
    spec = _remote_spec(text_in(value, "url"), marketplace)
    sha256 = text_in(value, "sha256").lower()
    if sha256 and not _SHA256.fullmatch(sha256):
        raise _refusal(f"has the sha256 {sha256!r}, which is not 64 hex digits")
    if spec.source.has_refs or spec.select != Selection():
        raise _refusal(f"is at {spec.source.label}, which skillpm takes for a repository and not an archive")
    return PluginLocation(".", spec.source, sha256=sha256 or None)


def _remote_spec(address: str, marketplace: Source) -> Spec:
    try:
        spec = parse_source(address)
    except SkillpmError as error:
        raise _refusal(f"cannot be fetched: {error.message}") from None
    source = spec.source
    # A server on this machine is within reach only of a marketplace that is on it too.
    is_marketplace_remote = marketplace.has_host and not marketplace.is_loopback
    if not source.has_host or (is_marketplace_remote and source.is_loopback):
        raise _refusal(f"is at {source.label}, which is on this machine")
    if source.private_url:
        raise _refusal(f"is at {source.label}, with a credential in its address")
    if spec.select.ref_and_path:
        raise _refusal(f"is at a page of {source.label}, where a repository belongs")
    return spec


def _refusal(cause: str) -> SkillpmError:
    return SkillpmError(cause, kind=ErrorKind.REFUSED)


class MarketplaceEntry(NamedTuple):
    name: str
    location: PluginLocation | None
    """None where it is refused."""
    format: PluginFormat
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
        """Return the files that `offered` reads."""
        return self.catalogue_paths or [join(folder, row.manifest) for folder, row in self._manifest_paths()]

    @property
    def name(self) -> str | None:
        """Return what follows the @ in PLUGIN@MARKETPLACE."""
        names = (text_in(document, "name") for _, document in self._catalogues)
        return next(filter(None, names), None)

    @cached_property
    def listed(self) -> dict[str, MarketplaceEntry]:
        entries: dict[str, MarketplaceEntry] = {}
        for row, document in self._catalogues:
            for entry in self._entries_of(row, document):
                entries.setdefault(entry.name, entry)
        return entries

    @property
    def offered(self) -> dict[str, MarketplaceEntry]:
        return self.listed or self._with_manifests

    def find(self, word: str) -> MarketplaceEntry:
        """Return the entry of that name, or the one that it was renamed to."""
        name = self._current_name(install_name(word))
        entry = self.listed.get(name)
        if entry is None and not self.faults:
            entry = self._with_manifests.get(name)
        if entry is None and self.faults:
            raise self.faults[0]
        if entry is None:
            raise self._unknown(word)
        if entry.location is None:
            hint = "install it with the agent's own command, or from a copy that you have fetched and read"
            raise SkillpmError(f"{name} in {self.tree.label} {entry.refusal}", hint, kind=ErrorKind.REFUSED)
        return entry

    def may_have(self, word: str) -> bool:
        """Return whether the plugin may be here. False only if every file could be read, and none has the name."""
        try:
            self.find(word)
        except SkillpmError as error:
            return error.kind is not ErrorKind.NOT_FOUND
        return True

    def leads_to(self, name: str, entry: MarketplaceEntry) -> bool:
        """Return whether `name` is the entry's name, or was renamed to it."""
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
    def _catalogues(self) -> list[tuple[PluginFormat, Document]]:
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

    def _entries_of(self, row: PluginFormat, catalogue: Document) -> Iterator[MarketplaceEntry]:
        metadata = catalogue.get("metadata")
        plugin_root = text_in(metadata, "pluginRoot") if isinstance(metadata, dict) else ""
        for keys in catalogue["plugins"]:
            name = install_name(text_in(keys, "name")) if isinstance(keys, dict) else ""
            if not name:
                continue
            entry = MarketplaceEntry(name, None, row, keys, text_in(keys, "description"))
            try:
                location = self._located(read_location(keys.get("source"), self.source, self.root, plugin_root))
                yield entry._replace(location=location, shares_root=location == PluginLocation(self.root))
            except SkillpmError as error:
                yield entry._replace(refusal=error.message)

    def _located(self, location: PluginLocation) -> PluginLocation:
        """Follow any link to a plugin that is in the marketplace's own source."""
        if location.source:
            return location
        if not self.tree.has_folder and list(self.tree.entries) == [PLUGIN_CATALOGUE]:
            raise _refusal("is a folder beside the marketplace's file, which that file's address does not give")
        try:
            return location._replace(path=follow(self.tree, location.path))
        except SkillpmError as error:
            raise _refusal(f"cannot be read: {error.message}") from None

    @cached_property
    def _with_manifests(self) -> dict[str, MarketplaceEntry]:
        """Return the plugins that have a manifest in the source. Of two with one name, the one nearer the top wins."""
        found = self._manifest_paths()
        self.tree.prefetch(join(folder, row.manifest) for folder, row in found)
        entries: dict[str, MarketplaceEntry] = {}
        for folder, row in found:
            is_described = any(entry.location == PluginLocation(folder) for entry in entries.values())
            if is_described:
                continue
            manifest = self._read(join(folder, row.manifest))
            if manifest is None or (row.schema and not _follows_schema(manifest, row.schema)):
                continue
            folder_name = self.tree.name if folder == "." else posixpath.basename(folder)
            name = install_name(text_in(manifest, "name")) or install_name(folder_name)
            entries.setdefault(
                name, MarketplaceEntry(name, PluginLocation(folder), row, {}, text_in(manifest, "description"))
            )
        return entries

    def _manifest_paths(self) -> list[tuple[str, PluginFormat]]:
        """Return the folder and format of each plugin manifest, shallowest first."""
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
    """Return the marketplace's root, even if `under` points at a catalogue, a manifest or the folder that holds one."""
    for path in (*CATALOGUES, *(row.manifest for row in FORMATS)):
        for ending in filter(None, (path, posixpath.dirname(path))):
            if f"/{under}".endswith(f"/{ending}"):
                return under.removesuffix(ending).rstrip("/") or "."
    return under


def _follows_schema(manifest: Document, schema: str) -> bool:
    """Return whether the manifest's `$schema` is any version of this schema."""
    return text_in(manifest, "$schema").startswith(schema.rsplit("/", 2)[0])
