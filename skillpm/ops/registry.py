"""The shipped index and those that manifests name, as one database that is kept in the cache."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm import __version__, fs
from skillpm.engine.run import Run
from skillpm.engine.state import open_fetcher, read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import problem
from skillpm.registry import ranking
from skillpm.registry.index_file import parse_index_file
from skillpm.resolvers.cache import place_for
from skillpm.resolvers.fetcher import Fetcher, local_path
from skillpm.scope.scope import with_wider
from skillpm.skill.limits import INDEX_BYTES
from skillpm.source import Source, parse_source

T = TypeVar("T")
_FRESH_SECONDS = 3600
_WHAT_IT_IS = "an index is a folder of .toml files, one such file, or a site that `skillpm index build` made"


class Known(NamedTuple):
    """A skill that an index points to."""

    name: str
    source: str
    path: str
    keywords: str = ""
    description: str = ""
    license: str | None = None
    seen: str | None = None


class _Index(NamedTuple):
    version: str
    """Changes whenever its entries may have."""
    load: Callable[[], Iterable[Known]]
    warning: str = ""


class Registry:
    def __init__(self, run: Run, *, refresh: bool = False) -> None:
        self._indexes: list[_Index] = []
        self.unread: list[SkillpmError] = []
        """Why some index is left out."""
        addresses = []
        for scope in with_wider(run.scope):
            for text in read_state(scope).manifest.indexes:
                addresses.append(f"{scope.base} {text}")
                try:
                    self._indexes.append(read_index(run, scope.base, parse_source(text), refresh=refresh))
                except (SkillpmError, OSError) as error:
                    cause = problem(error)
                    self.unread.append(SkillpmError(f"could not read the index {text}: {cause.message}", cause.hint))
        self._indexes.append(_local(_shipped()))
        self._place = place_for("indexes", "\n".join(addresses)).with_suffix(".db")
        self.warnings = [one.warning for one in self._indexes if one.warning]

    def search(self, query: str, limit: int) -> list[Known]:
        return [Known(*row) for row in self._ask(lambda database: ranking.rank(database, query, limit))]

    def named(self, name: str) -> list[Known]:
        return [Known(*row) for row in self._ask(lambda database: ranking.named(database, name))]

    def _ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        version = _digest([__version__, *(one.version for one in self._indexes)])
        # A database that is missing, damaged or out of date is made again.
        with (
            suppress(sqlite3.Error, ValueError, TypeError),
            closing(sqlite3.connect(f"{self._place.as_uri()}?mode=ro&immutable=1", uri=True)) as database,
        ):
            if database.execute("SELECT version FROM made").fetchone() == (version,):
                return question(database)
        with closing(ranking.build(self._rows())) as database:
            database.execute("CREATE TABLE made AS SELECT ? AS version", (version,))
            with suppress(OSError):
                fs.write_atomic(self._place, database.serialize(), shared=True)
            return question(database)

    def _rows(self) -> Iterator[tuple[str, str, str, Known]]:
        seen = set()
        for one in (one for index in self._indexes for one in index.load()):
            if (one.name, one.source) not in seen:
                seen.add((one.name, one.source))
                yield one.name, f"{one.keywords} {one.source.rpartition('://')[2]}", one.description, one


def index_address(source: Source) -> str:
    """One piece of text that parses back to the source."""
    if source.ref_and_path or (source.path and not source.github):
        return source.page(source.ref_and_path or f"{source.ref or 'HEAD'}/{source.path}")
    return source.label + (f"/{source.path}" if source.path else "") + (f"#{source.ref}" if source.ref else "")


def read_index(run: Run, base: Path, source: Source, *, refresh: bool) -> _Index:
    if source.kind == "local":
        return _local(local_path(base, source))
    # The cache has a line with the digest of its entries, a line with upstream's version, and then the entries.
    place = place_for("indexes", index_address(source))
    version, upstream, data = ([*(fs.read_bytes(place) or b"").split(b"\n", 2), b"", b""])[:3]
    cached = version.decode(errors="replace") == hashlib.sha256(data).hexdigest()
    age, warning = time.time() - place.stat().st_mtime if cached else 0, ""
    if not cached or (not run.offline and (refresh or not 0 <= age < _FRESH_SECONDS)):
        try:
            with open_fetcher(run) as fetcher:
                now, load = _remote(fetcher, source)
                data = data if cached and now.encode() == upstream else json.dumps(list(load())).encode()
            version = hashlib.sha256(data).hexdigest().encode()
            with suppress(OSError):
                fs.write_atomic(place, [version, b"\n", now.encode(), b"\n", data], shared=True)
        except SkillpmError as error:
            if not cached or error.kind is ErrorKind.POLICY:
                raise
            warning = f"could not refresh the index {source.label}, so its cached copy was used: {error.message}"
    return _Index(version.decode(), lambda: (Known(*row) for row in json.loads(data)), warning)


def _remote(fetcher: Fetcher, source: Source) -> tuple[str, Callable[[], Iterable[Known]]]:
    if source.kind == "url" and source.name.endswith(".toml"):
        download = fetcher.download(source, INDEX_BYTES)
        return download.digest, lambda: _entries(download.path.read_bytes(), source.label)
    snapshot = fetcher.open(source)
    if site := snapshot.site:
        rows = [Known(name, source.label, name, description=one.description) for name, one in site.skills.items()]
        return _digest(rows), lambda: rows
    tree, under = snapshot.tree, snapshot.source.path or "."
    depth = 0 if under == "." else under.count("/") + 1
    paths = [path for path in tree.below(under) if path.endswith(".toml") and path.count("/") == depth]
    if not paths:
        raise SkillpmError(f"{source.label} has no index", _WHAT_IT_IS, kind=ErrorKind.NOT_FOUND)
    tree.prefetch(paths)
    files = {f"{path} in {tree.label}": tree.file(path) for path in paths}
    version = _digest([file.digest for file in files.values()])
    return version, lambda: (one for label, file in files.items() for one in _entries(file.read(), label))


def _local(top: Path) -> _Index:
    paths = [top] if top.is_file() else sorted(path for path in top.glob("*.toml") if path.is_file())
    if not paths:
        raise SkillpmError(f"{fs.pretty(top)} has no index", _WHAT_IT_IS, kind=ErrorKind.NOT_FOUND)
    version = hashlib.sha256()
    for path in paths:
        if path.stat().st_size > INDEX_BYTES.value:
            raise INDEX_BYTES.exceeded(fs.pretty(path))
        version.update(path.read_bytes() + b"\0")
    return _Index(
        version.hexdigest(), lambda: (one for path in paths for one in _entries(path.read_bytes(), fs.pretty(path)))
    )


def _entries(data: bytes, file: str) -> list[Known]:
    index = parse_index_file(data, file)
    source, seen = index_address(index.source), str(index.seen)
    return [Known(one.name, source, one.path, one.keywords, one.description, one.license, seen) for one in index.skills]


def _shipped() -> Path:
    """Inside the package in a wheel, and beside it in a clone."""
    package = Path(__file__).parents[1]
    return inside if (inside := package / "registry-index").is_dir() else package.parent / "registry-index"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
