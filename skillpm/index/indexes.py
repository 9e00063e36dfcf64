"""The shipped index and those that manifests name, as one list of entries."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm import __version__
from skillpm.content.plugin.formats import CATALOGUES, as_list
from skillpm.index.index_file import parse_index_file
from skillpm.index.ranking import Corpus, Document, Ranker, Ranking, corpus_of
from skillpm.model.source import Selection, Source, Spec
from skillpm.model.syntax import parse_source
from skillpm.sources.answers import Answer, is_fresh, recall_answer, remember_answer
from skillpm.sources.base import Snapshot
from skillpm.sources.cache import place_for
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import INDEX_BYTES

_NO_INDEX_HINT = (
    "an index is a plugin marketplace, a folder of .toml files, one such file, "
    "or a site that `skillpm index build` made"
)
_INDEX_KEY = re.compile(rb"^\s*seen\s*=", re.MULTILINE)
# These decide between entries that match about as well. A plugin brings more than was asked for.
_WEIGHT_IF_OFFICIAL = 1.01
_WEIGHT_IF_POPULAR = 1.08
_WEIGHT_OF_A_PLUGIN = 0.9


class IndexEntry(NamedTuple):
    """A skill that an index points to, or a plugin that a marketplace lists."""

    name: str
    source: str
    path: str
    keywords: str = ""
    description: str = ""
    license: str | None = None
    seen: str | None = None
    marketplace: str | None = None
    """For a plugin, the name of its marketplace, which is its source."""
    summary: str = ""
    official: bool = False
    popular: bool = False

    @property
    def is_plugin(self) -> bool:
        return self.marketplace is not None

    @property
    def about(self) -> str:
        return self.summary or self.description or self.keywords

    @property
    def document(self) -> Document:
        weight = 1.0
        if self.official:
            weight *= _WEIGHT_IF_OFFICIAL
        if self.popular:
            weight *= _WEIGHT_IF_POPULAR
        if self.is_plugin:
            weight *= _WEIGHT_OF_A_PLUGIN
        text = f"{self.summary} {self.description} {self.keywords}"
        return Document(self.name, text, self.source.rpartition("://")[2], weight)


class Index(NamedTuple):
    version: str
    """Changes whenever its entries may have."""
    load: Callable[[], Iterable[IndexEntry]]
    warning: str = ""


class IndexReader(NamedTuple):
    fetcher: Fetcher
    offline: bool
    refresh: bool
    """Ask upstream even about an index that was cached within the hour."""

    def read(self, base: Path, spec: Spec) -> Index:
        path = own_work_path(spec.source, base)
        if path and any((path / catalogue).is_file() for catalogue in CATALOGUES):
            return _source_index(self.fetcher.open(Source("local", str(path)), Selection()), str(path))
        if path:
            return _local_index(path)
        return self._read_remote(spec)

    def _read_remote(self, spec: Spec) -> Index:
        """Use the cached copy if it is fresh, or if the source cannot be read."""
        # An earlier release, which knows no plugins, keeps its copy under the plain address.
        place = place_for("indexes", f"2 {index_address(spec)}")
        cached = recall_answer(place)
        if cached and self._may_use_cache(place):
            return _cached_index(cached)
        cached = cached or recall_answer(place_for("indexes", index_address(spec)))
        if cached and self.offline:
            return _cached_index(cached)
        try:
            upstream = _source_index(self.fetcher.open(spec.source, spec.select), index_address(spec))
            if cached is None or cached.version != upstream.version:
                cached = Answer(upstream.version, json.dumps(list(upstream.load())).encode())
        except SkillpmError as error:
            if cached is None or error.kind is ErrorKind.POLICY:
                raise
            label = spec.source.label
            warning = f"could not refresh the index {label}, so its cached copy was used: {error.message}"
            return _cached_index(cached, warning)
        remember_answer(place, cached)
        return _cached_index(cached)

    def _may_use_cache(self, place: Path) -> bool:
        return self.offline or (not self.refresh and is_fresh(place))


class Registry:
    def __init__(self, reader: IndexReader, named: Sequence[tuple[Path, str]]) -> None:
        """Collect the indexes. `named` has each one's address, with the folder that a relative one starts from."""
        self._named = named
        self._indexes: list[Index] = []
        self.unread: list[SkillpmError] = []
        """Why some index is left out."""
        for base, text in named:
            try:
                self._indexes.append(reader.read(base, parse_source(text)))
            except (SkillpmError, OSError) as error:
                cause = failure(error)
                self.unread.append(SkillpmError(f"could not read the index {text}: {cause.message}", cause.hint))
        self._added = list(self._indexes)
        self._indexes.append(_local_index(_shipped()))
        self.warnings = [index.warning for index in self._indexes if index.warning]

    def search(self, query: str, limit: int) -> tuple[list[IndexEntry], Ranking]:
        """Search the indexes. A plugin that several marketplaces list in the same words is given once."""
        rows, corpus = self._searchable
        ranking = Ranker(corpus).rank(query)
        found: dict[tuple[str, str], IndexEntry] = {}
        for position in ranking.positions:
            entry = IndexEntry(*json.loads(rows[position]))
            is_described_plugin = entry.is_plugin and entry.about
            identity = entry.about if is_described_plugin else str(position)
            found.setdefault((entry.name, identity), entry)
            if len(found) == limit:
                break
        return list(found.values()), ranking

    def named(self, name: str) -> list[IndexEntry]:
        return [entry for entry in self._entries if entry.name == name]

    def plugins(self) -> list[IndexEntry]:
        """Return the plugins in the indexes that the user added. The shipped index is left out."""
        return [entry for index in self._added for entry in index.load() if entry.is_plugin]

    @cached_property
    def _searchable(self) -> tuple[list[bytes], Corpus]:
        """Return each entry as a line of JSON, and their corpus. Both are cached until an index changes."""
        place = place_for("indexes", f"search {self._named}")
        version = " ".join(index.version for index in self._indexes)
        cached = recall_answer(place)
        if cached is None or cached.version != version:
            corpus = corpus_of([entry.document for entry in self._entries])
            cached = Answer(version, "\n".join(map(json.dumps, [corpus, *self._entries])).encode())
            remember_answer(place, cached)
        head, *rows = cached.data.split(b"\n")
        return rows, Corpus(*json.loads(head))

    @cached_property
    def _entries(self) -> list[IndexEntry]:
        entries: dict[tuple[str, str, bool], IndexEntry] = {}
        for index in self._indexes:
            for entry in index.load():
                entries.setdefault((entry.name, entry.source, entry.is_plugin), entry)
        return list(entries.values())


def index_address(spec: Spec) -> str:
    """Format a spec as text that parses back to it."""
    source, select = spec.source, spec.select
    if select.ref_and_path:
        return source.page(select.ref_and_path)
    if select.path and not source.github:
        return source.page(f"{select.ref or 'HEAD'}/{select.path}")
    path = f"/{select.path}" if select.path else ""
    ref = f"#{select.ref}" if select.ref else ""
    return source.label + path + ref


def shipped_entries() -> list[IndexEntry]:
    return list(_local_index(_shipped()).load())


def well_known_marketplaces() -> dict[str, Spec]:
    """Return the marketplaces in the shipped index, by name."""
    sources = {entry.marketplace: entry.source for entry in shipped_entries()}
    return {name: parse_source(source) for name, source in sources.items() if name}


def _cached_index(cached: Answer, warning: str = "") -> Index:
    return Index(_digest(cached.data), lambda: (IndexEntry(*row) for row in json.loads(cached.data)), warning)


def _source_index(snapshot: Snapshot, address: str) -> Index:
    label = snapshot.source.label
    if snapshot.descriptions is not None:
        entries = [IndexEntry(name, label, name, description=text) for name, text in snapshot.descriptions.items()]
        return Index(_digest(json.dumps(entries).encode()), lambda: entries)
    tree = snapshot.tree
    paths = _toml_files(snapshot)
    tree.prefetch([*paths, *snapshot.marketplace.catalogue_paths])
    plugins = list(_plugins(snapshot, address))
    files = {path: tree.file(path).read() for path in paths}
    if snapshot.marketplace.catalogue_paths:
        # A marketplace's repository may have other .toml files, such as pyproject.toml.
        files = {path: data for path, data in files.items() if _INDEX_KEY.search(data)}
    if not files and not plugins:
        if snapshot.marketplace.faults:
            raise snapshot.marketplace.faults[0]
        raise SkillpmError(f"{label} has no index", _NO_INDEX_HINT, kind=ErrorKind.NOT_FOUND)
    version = _digest(b" ".join([*files.values(), json.dumps(plugins).encode()]))

    def load() -> Iterator[IndexEntry]:
        yield from plugins
        for path, data in files.items():
            yield from _entries(data, f"{path} in {label}")

    return Index(version, load)


def _toml_files(snapshot: Snapshot) -> list[str]:
    """Return the .toml files directly inside the selected folder."""
    under = snapshot.select.path or "."
    depth = 0 if under == "." else under.count("/") + 1
    return [path for path in snapshot.tree.below(under) if path.endswith(".toml") and path.count("/") == depth]


def _plugins(snapshot: Snapshot, address: str) -> Iterator[IndexEntry]:
    """Yield an entry for each listed plugin.

    Its source is the marketplace, so that an install checks where it leads.
    """
    marketplace = snapshot.marketplace
    for entry in marketplace.listed.values():
        if entry.location is None:
            continue
        words = [word for key in ("category", "tags", "keywords") for word in as_list(entry.keys.get(key))]
        keywords = " ".join(word for word in words if isinstance(word, str))
        name = marketplace.name or ""
        yield IndexEntry(entry.name, address, entry.location.path, keywords, entry.description, marketplace=name)


def _local_index(top: Path) -> Index:
    paths = [top] if top.is_file() else sorted(path for path in top.glob("*.toml") if path.is_file())
    if not paths:
        raise SkillpmError(f"{fs.pretty(top)} has no index", _NO_INDEX_HINT, kind=ErrorKind.NOT_FOUND)
    version = hashlib.sha256(__version__.encode())
    for path in paths:
        if path.stat().st_size > INDEX_BYTES.value:
            raise INDEX_BYTES.exceeded(fs.pretty(path))
        version.update(path.read_bytes() + b"\0")

    def load() -> Iterable[IndexEntry]:
        place = place_for("indexes", f"folder {top}")
        cached = recall_answer(place)
        if cached and cached.version == version.hexdigest():
            return _cached_index(cached).load()
        entries = [entry for path in paths for entry in _entries(path.read_bytes(), fs.pretty(path))]
        remember_answer(place, Answer(version.hexdigest(), json.dumps(entries).encode()))
        return entries

    return Index(version.hexdigest(), load)


def _entries(data: bytes, file: str) -> Iterator[IndexEntry]:
    index = parse_index_file(data, file)
    source, seen = index_address(index.spec), str(index.seen)
    marks = (index.official, index.popular)
    for name, path, keywords, license, description, summary in index.skills:
        yield IndexEntry(name, source, path, keywords, description, license, seen, None, summary, *marks)
    for name, description, summary in index.plugins:
        yield IndexEntry(name, source, ".", "", description, None, seen, index.marketplace, summary, *marks)


def _shipped() -> Path:
    """Return the folder of the shipped index: inside the package in a wheel, and beside it in a clone."""
    package = Path(__file__).parents[1]
    inside = package / "registry-index"
    return inside if inside.is_dir() else package.parent / "registry-index"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
