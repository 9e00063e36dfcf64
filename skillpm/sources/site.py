"""A site with a well-known index of skills. Only the index is read until a skill's files are asked for."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from skillpm.content.archive import open_file
from skillpm.content.extract import extract
from skillpm.content.files import Content, read_span
from skillpm.content.tree import Tree, TreeEntry
from skillpm.model.names import SKILL_FILE
from skillpm.model.source import CONTROL, HASH, Source, redact
from skillpm.model.syntax import parse_source
from skillpm.sources.base import Context
from skillpm.sources.credentials import origin_of
from skillpm.sources.git.github import download
from skillpm.sources.http import HttpError, NotCached, Web
from skillpm.sources.site_history import FOLDERS, History, SkillVersion, best_in_range, none_in_range, read_history
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.limits import INDEX_BYTES, SKILL_BYTES
from skillpm.util.regex import regex

SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
NAME = regex(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
# No server could take such a path for a way out of the site.
_PLAIN = regex(r"\.?\w[\w.-]*(/\.?\w[\w.-]*)*", re.ASCII)
# Nor such a one for anything but what it spells, so that a policy can judge it.
_FROM_ORIGIN = regex(r"(/\.?[\w@~][\w@~+.-]*)+/?(\?[\w@~+.%=&:/,-]+)?", re.ASCII)
_FILE_ENDINGS = (".zip", ".skill", ".gz", ".tgz", ".tar", ".md", ".lock")


@frozen
class SiteEntry:
    description: str
    url: str
    """Of its one file or, in the older format, of its folder."""
    digest: str | None = None
    files: tuple[str, ...] = ()


class SiteIndex(NamedTuple):
    url: str
    skills: Mapping[str, SiteEntry]
    skipped: list[str]
    """Why each other entry was left out."""
    history: History


class Site(Tree):
    """As a tree, each skill is a SKILL.md made from its entry, which is all that finding and listing need."""

    def __init__(self, source: Source, web: Web, index: SiteIndex) -> None:
        self._source = source
        self._web = web
        self._index = index
        self._contents: dict[str, Content] = {}
        self.skills, self.skipped, self.history = index.skills, index.skipped, index.history
        super().__init__(source.label, source.name, {f"{name}/{SKILL_FILE}": TreeEntry("file") for name in self.skills})

    def stream(self, path: str) -> Iterable[bytes]:
        name = path.partition("/")[0]
        description = CONTROL.sub(" ", self.skills[name].description[:1024])
        return [f"---\nname: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n---\n".encode()]

    def content(self, name: str) -> Content:
        if name not in self.skills:
            message = f"{self.label} no longer offers {name}"
            raise SkillpmError(message, "`skillpm update` says more", kind=ErrorKind.NOT_FOUND)
        if name not in self._contents:
            skill = self.skills[name]
            if skill.digest:
                self._contents[name] = _download_skill(self._web, self._source, skill.url, skill.digest)
            else:
                self._contents[name] = extract(_LooseFiles(self._web, self._source, name, skill), ".")
        return self._contents[name]

    def in_range(self, wanted: str, name: str | None) -> "Site":
        """Return the site with that skill at its highest version in the range, or with each skill if none is named."""
        if name and name not in self.skills:
            return self
        skills = dict(self.skills)
        skipped = list(self.skipped)
        for each in [name] if name else self.skills:
            versions = self.history.get(each, ())
            best = best_in_range(versions, wanted)
            if best:
                skills[each] = self._entry_for(each, best)
            elif name:
                raise none_in_range(name, self.label, versions, wanted)
            else:
                del skills[each]
                skipped.append(f"skipped: no version of {each} in {self.label} meets {wanted}")
        if not skills:
            raise none_in_range("any skill", self.label, (), wanted)
        return Site(self._source, self._web, self._index._replace(skills=skills, skipped=skipped))

    def with_hash(self, name: str, hash: str, wanted: str | None) -> "Site":
        """Return the site with that skill at this hash, if its history has the hash within the range."""
        version = next((version for version in self.history.get(name, ()) if version.hash == hash), None)
        if version and version.yanked:
            message = f"{name} {version.label} was yanked from {self.label}: {version.yanked}"
            raise SkillpmError(message, "without --hash, another version is installed", kind=ErrorKind.GONE)
        if version is None or name not in self.skills or (wanted and not best_in_range([version], wanted)):
            return self
        skills = {**self.skills, name: self._entry_for(name, version)}
        return Site(self._source, self._web, self._index._replace(skills=skills))

    def _entry_for(self, name: str, version: SkillVersion) -> SiteEntry:
        return SiteEntry(self.skills[name].description, urljoin(self._index.url, version.url), version.digest)

    def listed(self, name: str) -> tuple[str | None, str | None]:
        """Return its file's address, from the site's own or else from the origin, and the file's digest."""
        skill = self.skills.get(name)
        if skill is None or skill.digest is None:
            return None, None
        file = skill.url.removeprefix(_base(self._source))
        if _PLAIN.fullmatch(file):
            return file, skill.digest
        file = skill.url.removeprefix(origin_of(self._source.location))
        is_signed = redact(file) != file
        if _FROM_ORIGIN.fullmatch(file) and not is_signed:
            return file, skill.digest
        return None, skill.digest


class _LooseFiles(Tree):
    """A skill in the older format, which serves each file at an address of its own."""

    def __init__(self, web: Web, site: Source, name: str, skill: SiteEntry) -> None:
        super().__init__(f"{name} in {site.label}", name, dict.fromkeys(skill.files, TreeEntry("file")))
        self._web = web
        self._site = site
        self._url = skill.url

    def stream(self, path: str) -> Iterable[bytes]:
        address = _address(self._site, self._url + quote(path))
        return read_span(self._web.get(address, limit=SKILL_BYTES).path)


class _IndexFile(Tree):
    """One file of a registry index."""

    def __init__(self, source: Source, path: Path) -> None:
        super().__init__(source.label, source.name, {source.name: TreeEntry("file")})
        self._path = path

    def stream(self, path: str) -> Iterable[bytes]:
        return read_span(self._path)


def earlier_skill(context: Context, site: Source, file: str, digest: str, *, ask: bool = False) -> Content:
    """Fetch a file that a lock names, whether or not the index still does. With `ask`, a cached copy is not enough."""
    if _PLAIN.fullmatch(file):
        url = _base(site) + file
    elif _FROM_ORIGIN.fullmatch(file):
        url = origin_of(site.location) + file
    else:
        raise SkillpmError(f"{file} is not a file of {site.label}", "check the lock", kind=ErrorKind.REFUSED)
    if ask:
        context.web.get(_address(site, url))
    return _download_skill(context.web, site, url, digest)


def open_url(web: Web, source: Source, stack: ExitStack) -> Tree:
    """Open the file at an address, or else the site there. Whichever is likelier is tried first."""
    path = urlsplit(source.location).path
    if path.endswith(".toml"):
        return _IndexFile(source, web.get(source, limit=INDEX_BYTES).path)
    looks_like_a_site = not path or path.endswith("/")
    site = _find_site(web, source) if looks_like_a_site else None
    if site:
        return site
    try:
        file = download(web, source)
        tree = open_file(file.path, source.label, source.name, stack)
        tree.digest = file.digest
        return tree
    except SkillpmError as error:
        if not _is_absent(error) or path.lower().endswith(_FILE_ENDINGS):
            raise
        site = None if looks_like_a_site else _find_site(web, source)
        if site:
            return site
        if not isinstance(error, NotCached):
            error.message += f", and there is no {FOLDERS[0]}/index.json below it"
        raise


def _base(site: Source) -> str:
    return site.location.partition("?")[0].rstrip("/") + "/"


def _find_site(web: Web, source: Source) -> Site | None:
    """Return the index below this address. A host's own is no stand-in for a path's."""
    for folder in FOLDERS:
        try:
            index = web.get(_address(source, f"{_base(source)}{folder}/index.json"), limit=INDEX_BYTES)
        except SkillpmError as error:
            if not _is_absent(error):
                raise
            continue
        data = index.path.read_bytes()
        if not data.lstrip().startswith(b"<"):  # many sites answer every address with a page
            return Site(source, web, _read_index(data, index.url, source.label))
    return None


def _is_absent(error: SkillpmError) -> bool:
    if isinstance(error, HttpError):
        return error.status in (401, 403, 404, 410)  # some file hosts say 403 of a file that they lack
    return isinstance(error, NotCached) or error.kind is ErrorKind.NOT_A_SKILL


def _download_skill(web: Web, site: Source, url: str, digest: str) -> Content:
    address = _address(site, url)
    file = web.get(address, digest=digest.removeprefix("sha256:"))
    if f"sha256:{file.digest}" != digest:
        raise SkillpmError(
            f"{address.label} is not the file that {site.label} lists, so it was not opened",
            "the site may be half updated; try again, then tell its owner",
            kind=ErrorKind.MISMATCH,
            details=[f"expected {digest}", f"actual   sha256:{file.digest}"],
        )
    with ExitStack() as stack:
        content = extract(open_file(file.path, address.label, "", stack), ".")
    if SKILL_FILE not in content.files:
        raise SkillpmError(f"{address.label} has no {SKILL_FILE} at its top", "tell its owner", kind=ErrorKind.REFUSED)
    return content


def _read_index(index: bytes, url: str, label: str) -> SiteIndex:
    try:
        document = json.loads(fs.decode(index, url))
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or not isinstance(document.get("skills"), list):
        raise SkillpmError(f"{url} is not an index of skills", "tell the site's owner", kind=ErrorKind.INVALID)
    schema = document.get("$schema")
    if schema not in (None, SCHEMA):
        raise SkillpmError(f"{url} has the unknown schema {schema}", "upgrade skillpm", kind=ErrorKind.INVALID)
    read_entry = _read_entry if schema else _read_older_entry
    entries: dict[str, SiteEntry] = {}
    skipped = []
    for row in document["skills"]:
        name = row.get("name") if isinstance(row, dict) else None
        try:
            if not isinstance(name, str) or not NAME.fullmatch(name) or name in entries:
                raise ValueError("its name is invalid, or is there twice")
            entries[name] = read_entry(row, url)
        except ValueError as error:
            skipped.append(f"skipped: {str(name)[:80]} in {label}: {error}")
    history: History = {}
    try:
        history = read_history(document)
    except ValueError as error:
        skipped.append(f"skipped: the earlier versions in {label}: {error}")
    return SiteIndex(url, entries, skipped, history)


def _read_entry(row: dict[str, Any], index_url: str) -> SiteEntry:
    url, digest = row.get("url"), row.get("digest")
    if row.get("type") not in ("skill-md", "archive"):
        raise ValueError(f"its type is {row.get('type')}")
    if not isinstance(url, str) or CONTROL.search(url) or not isinstance(digest, str) or not HASH.fullmatch(digest):
        raise ValueError("it lacks a url or a sha256 digest")
    return SiteEntry(_description(row), urljoin(index_url, url), digest)


def _read_older_entry(row: dict[str, Any], index_url: str) -> SiteEntry:
    files = row.get("files")
    if not isinstance(files, list) or not all(isinstance(file, str) for file in files) or SKILL_FILE not in files:
        raise ValueError(f"its files are not a list with {SKILL_FILE} in it")
    return SiteEntry(_description(row), urljoin(index_url, row["name"] + "/"), files=tuple(files))


def _description(row: dict[str, Any]) -> str:
    text = row.get("description")
    return text if isinstance(text, str) else ""


def _address(site: Source, url: str) -> Source:
    """Return the source for an address on a site. A login that was typed for the site goes to the site alone."""
    if urlsplit(url).scheme not in ("https", urlsplit(site.location).scheme):
        message = f"{site.label} points to {redact(url)}, which is not HTTPS"
        raise SkillpmError(message, "tell its owner", kind=ErrorKind.REFUSED)
    parsed = parse_source(url).source
    has_own_credential = parsed.kind == "url" and parsed.private_url
    source = parsed if has_own_credential else Source("url", url)
    login = urlsplit(site.private_url or "").netloc.rpartition("@")[0]
    if login and origin_of(url) == origin_of(site.location):
        return replace(source, private_url=url.replace("://", f"://{login}@", 1))
    return source
