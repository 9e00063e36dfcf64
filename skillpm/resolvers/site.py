"""A site with a well-known index of skills. Only the index is read until a skill's files are asked for."""

import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.credentials import origin_of
from skillpm.resolvers.git.github import download
from skillpm.resolvers.http import HttpError, NotCached, Web
from skillpm.skill.archive import open_file
from skillpm.skill.content import HASH, SKILL_FILE, Content, read_span
from skillpm.skill.extract import extract
from skillpm.skill.limits import INDEX_BYTES, SKILL_BYTES
from skillpm.skill.tree import Entry, Tree
from skillpm.source import CONTROL, Source, parse_source, redact

SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
FOLDERS = (".well-known/agent-skills", ".well-known/skills")
NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
# No server could take such a path for a way out of the site.
_PLAIN = re.compile(r"\.?\w[\w.-]*(/\.?\w[\w.-]*)*", re.ASCII)


@dataclass(frozen=True)
class Offered:
    description: str
    url: str
    """Of its one file or, in the older format, of its folder."""
    digest: str | None = None
    files: tuple[str, ...] = ()


class Site(Tree):
    """As a tree, each skill is a SKILL.md made from its entry, which is all that finding and listing need."""

    def __init__(self, source: Source, web: Web, index: bytes, url: str) -> None:
        self._source, self._web = source, web
        self._contents: dict[str, Content] = {}
        self.skills: dict[str, Offered] = {}
        skipped = []
        try:
            document = json.loads(fs.decode(index, url))
            schema, rows = document.get("$schema"), list(document["skills"] + [])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise SkillpmError(
                f"{url} is not an index of skills", "tell the site's owner", kind=ErrorKind.INVALID
            ) from None
        if schema not in (None, SCHEMA):
            raise SkillpmError(f"{url} has the unknown schema {schema}", "upgrade skillpm", kind=ErrorKind.INVALID)
        for row in rows:
            name = row.get("name") if isinstance(row, dict) else None
            try:
                if not (isinstance(name, str) and NAME.fullmatch(name)) or name in self.skills:
                    raise ValueError("its name is invalid, or is there twice")
                self.skills[name] = _offered(row, url, schema is None)
            except ValueError as error:
                skipped.append(f"skipped: {str(name)[:80]} in {source.label}: {error}")
        super().__init__(source.label, source.name, {f"{name}/{SKILL_FILE}": Entry("file") for name in self.skills})
        self.skipped = skipped

    def stream(self, path: str) -> Iterable[bytes]:
        name = path.partition("/")[0]
        text = json.dumps(CONTROL.sub(" ", self.skills[name].description[:1024]), ensure_ascii=False)
        return [f"---\nname: {name}\ndescription: {text}\n---\n".encode()]

    def content(self, name: str) -> Content:
        if name not in self.skills:
            raise SkillpmError(
                f"{self.label} no longer offers {name}", "`skillpm update` says more", kind=ErrorKind.NOT_FOUND
            )
        if name not in self._contents:
            skill = self.skills[name]
            if skill.digest:
                self._contents[name] = _download_skill(self._web, self._source, skill.url, skill.digest)
            else:
                self._contents[name] = extract(_LooseFiles(self._web, self._source, name, skill), ".")
        return self._contents[name]

    def listed(self, name: str) -> tuple[str | None, str | None]:
        """Its file's digest, and the file's address from the site's own if it lies below that."""
        if (skill := self.skills.get(name)) is None or skill.digest is None:
            return None, None
        file = skill.url.removeprefix(_base(self._source))
        return skill.digest, file if _PLAIN.fullmatch(file) else None


class _LooseFiles(Tree):
    def __init__(self, web: Web, site: Source, name: str, skill: Offered) -> None:
        super().__init__(f"{name} in {site.label}", name, dict.fromkeys(skill.files, Entry("file")))
        self._web, self._site, self._url = web, site, skill.url

    def stream(self, path: str) -> Iterable[bytes]:
        return read_span(self._web.get(_address(self._site, self._url + quote(path)), limit=SKILL_BYTES).path)


def _base(site: Source) -> str:
    return site.location.partition("?")[0].rstrip("/") + "/"


def earlier_skill(web: Web, site: Source, file: str, digest: str) -> Content:
    """A file that a lock names, whether or not the index still does."""
    if not _PLAIN.fullmatch(file):
        raise SkillpmError(f"{file} is not a file of {site.label}", "check the lock", kind=ErrorKind.REFUSED)
    return _download_skill(web, site, _base(site) + file, digest)


def open_url(web: Web, source: Source, stack: ExitStack) -> Tree:
    """The file at an address, or else the site there. Whichever is likelier is tried first."""
    path = urlsplit(source.location).path
    if (index_first := not path or path.endswith("/")) and (site := _find_site(web, source)):
        return site
    try:
        return open_file(download(web, source).path, source.label, source.name, stack)
    except SkillpmError as error:
        if not _is_absent(error) or path.lower().endswith((".zip", ".skill", ".gz", ".tgz", ".tar", ".md", ".lock")):
            raise
        if not index_first and (site := _find_site(web, source)):
            return site
        if not isinstance(error, NotCached):
            error.message += f", and there is no {FOLDERS[0]}/index.json below it"
        raise


def _find_site(web: Web, source: Source) -> Site | None:
    """The index below this address. A host's own is no stand-in for a path's."""
    for folder in FOLDERS:
        try:
            index = web.get(_address(source, f"{_base(source)}{folder}/index.json"), limit=INDEX_BYTES)
        except SkillpmError as error:
            if not _is_absent(error):
                raise
            continue
        data = index.path.read_bytes()
        if not data.lstrip().startswith(b"<"):  # many sites answer every address with a page
            return Site(source, web, data, index.url)
    return None


def _is_absent(error: SkillpmError) -> bool:
    """Some file hosts say 403 of a file that they lack."""
    gone = isinstance(error, HttpError) and error.status in (401, 403, 404, 410)
    return gone or isinstance(error, NotCached) or error.kind is ErrorKind.NOT_A_SKILL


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


def _offered(row: dict[str, Any], index: str, legacy: bool) -> Offered:
    description = text if isinstance(text := row.get("description"), str) else ""
    if legacy:
        files = row.get("files")
        if not (isinstance(files, list) and all(isinstance(one, str) for one in files) and SKILL_FILE in files):
            raise ValueError(f"its files are not a list with {SKILL_FILE} in it")
        return Offered(description, urljoin(index, row["name"] + "/"), files=tuple(files))
    url, digest = row.get("url"), row.get("digest")
    if row.get("type") not in ("skill-md", "archive"):
        raise ValueError(f"its type is {row.get('type')}")
    if not (isinstance(url, str) and isinstance(digest, str) and HASH.fullmatch(digest)) or CONTROL.search(url):
        raise ValueError("it lacks a url or a sha256 digest")
    return Offered(description, urljoin(index, url), digest)


def _address(site: Source, url: str) -> Source:
    """A login that was typed for the site goes to the site alone."""
    if urlsplit(url).scheme not in ("https", urlsplit(site.location).scheme):
        raise SkillpmError(
            f"{site.label} points to {redact(url)}, which is not HTTPS", "tell its owner", kind=ErrorKind.REFUSED
        )
    source = parsed if (parsed := parse_source(url)).kind == "url" and parsed.private_url else Source("url", url)
    login = urlsplit(site.private_url or "").netloc.rpartition("@")[0]
    if login and origin_of(url) == origin_of(site.location):
        return replace(source, private_url=url.replace("://", f"://{login}@", 1))
    return source
