"""The one syntax for sources, on the command line and in the manifest. Parsing touches neither disk nor network."""

import re
from dataclasses import replace
from functools import lru_cache
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from skillpm.model.pages import split_page
from skillpm.model.source import (
    ARCHIVE,
    COMMIT,
    CONTROL,
    GITHUB,
    SECRET_PARAMETER,
    Selection,
    Source,
    Spec,
    clean_path,
    is_loopback,
    redact,
)
from skillpm.model.source_kinds import SOURCE_KINDS, library_kinds, prefixed_kinds
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.regex import regex

NAME = regex(r"\w[\w-]*")
"""A bare name, which only an index can turn into a source."""
LOCAL = regex(r"\.{1,2}$|\.{1,2}[/\\]|[/\\]|~$|~[/\\]|[A-Za-z]:[/\\]")

_PLUGIN_ID = regex(r"(\w[\w.-]*)@(\w[\w.-]*)")
_FORMS = (
    "a source is owner/repo, an https:// or git URL, ./folder, an archive such as notes.zip, python:NAME or npm:NAME"
)
_WELL_KNOWN = regex(r"^/+$|(?<!/)(/+\.well-known/(agent-)?skills)+(/|/index\.json)?$")
_SCP = regex(r"(?:\w[\w.-]*@\w[\w.-]*|\w[\w-]*(?:\.[\w-]+)+):(?![-:]).+|\w[\w-]+:(?![-:]).+\.git")
_REPOSITORY = regex(r"[A-Za-z0-9][\w-]*/[\w.-]+", re.ASCII)
_GITHUB_TAB = regex(r"github\.com/[^?]+\?tab=")
_HOST = regex(r"\w[\w.-]*|[0-9a-f:]+")
_BAD_REF = regex(r"^[-+/]|[\s~^:?*\[\\]|\.\.|@\{|//|[/.]$")
_FILE = regex(r"\.(md|toml|lock|gz)$", re.IGNORECASE)
_GIT_HOSTS = ("gitlab.com", "bitbucket.org", "codeberg.org")


@lru_cache(256)
def parse_source(text: str) -> Spec:
    text = text.strip()
    if CONTROL.search(text):
        raise _invalid(text, "has a control character")
    if NAME.fullmatch(text):
        raise _invalid(text, "is only a name", f"`skillpm install {text}` looks it up; a folder is written ./{text}")
    if split_plugin_id(text):
        hint = f"`skillpm install {text}` installs it; for anything else, give the marketplace's source"
        raise _invalid(text, "is only the name of a plugin", hint)
    try:
        spec = _parse(text)
    except ValueError:
        raise _invalid(text, "is not a valid URL") from None
    return narrow(spec, ref=spec.select.ref, path=spec.select.path)


def split_plugin_id(text: str) -> tuple[str, str] | None:
    """Split PLUGIN@MARKETPLACE into its two names. No source is spelt so, except an archive such as notes@2.zip."""
    match = _PLUGIN_ID.fullmatch(text)
    if match is None or ARCHIVE.search(text):
        return None
    return match[1], match[2]


def as_repository(text: str) -> Spec | None:
    """Return the git repository that an address may mean, though it parses as a download or a site.

    Only its server can tell, so this is for what is typed. In a manifest or a lock it stays a download.
    """
    source = parse_source(text).source
    if source.kind != "url":
        return None
    url = urlsplit(text.strip())
    host = url.hostname or ""
    is_signed = any(map(SECRET_PARAMETER.search, parse_qs(url.query)))
    is_known_download = f".{host}".endswith((".github.com", ".githubusercontent.com")) or "/-/" in url.path
    if not host or is_signed or is_known_download or ARCHIVE.search(url.path) or "/.well-known/" in url.path:
        return None
    spec = _page_or_repository(url)
    if spec is None:
        return None
    try:
        spec = _with_fragment(spec, "" if url.query else url.fragment.strip())
        spec = narrow(spec, ref=spec.select.ref)
    except SkillpmError:
        return None  # no ref is spelt so
    return Spec(replace(spec.source, private_url=source.private_url), spec.select)


def _page_or_repository(url: SplitResult) -> Spec | None:
    origin = f"{url.scheme}://{_host_and_port(url)}"
    page = split_page(url.hostname or "", url.path)
    if page and page.raw_file not in (None, "SKILL.md", "skillpm.lock"):
        return None  # a lone skill under another name, or an index
    if page:
        return Spec(Source("git", f"{origin}{page.repository}.git"), page.select)
    path = url.path.rstrip("/")
    if not path or _FILE.search(path) or parse_qs(url.query).keys() - {"tab"}:
        return None
    return Spec(Source("git", origin + path))


def narrow(spec: Spec, *, ref: str | None = None, path: str | None = None, version: str | None = None) -> Spec:
    """Return the spec with the parts that a flag or a manifest key gives, each checked."""
    source, select = spec.source, spec.select
    if ref is not None:
        select = select._replace(ref=_checked_ref(source, ref))
    if version is not None:
        if not source.may_have_versions:
            message = f"{source.label} is not a git source or a catalogue, so it has no versions"
            raise SkillpmError(message, "drop the version range", kind=ErrorKind.INVALID)
        select = select._replace(version=version.strip() or "*")
    if path is not None:
        select = select._replace(path=clean_path(path))
    return Spec(source, select)


def prefixed_source(kind: str, name: str) -> Source | None:
    """Return the source that is spelt `KIND:NAME`, or None if none of that kind could have the name."""
    row = SOURCE_KINDS[kind]
    if row.name and re.fullmatch(row.name, name, re.ASCII):
        return Source(kind, f"{kind}:{row.normalize(name)}")
    return None


def bare_library_kind(text: str) -> str | None:
    """Return the kind for a bare `python:` or `npm:`, which stands for all the libraries of that kind."""
    return next((kind for kind in library_kinds() if text.strip() == f"{kind}:"), None)


def _checked_ref(source: Source, ref: str) -> str:
    if not source.has_refs:
        message = f"{source.label} is not a git source, so it has no ref"
        raise SkillpmError(message, "drop the ref", kind=ErrorKind.INVALID)
    if not ref or _BAD_REF.search(ref) or CONTROL.search(ref):
        raise SkillpmError(f"{ref!r} is not a git ref", "give a branch, a tag or a commit id", kind=ErrorKind.INVALID)
    return ref.lower() if COMMIT.fullmatch(ref.lower()) else ref


def _invalid(text: str, cause: str, hint: str = _FORMS) -> SkillpmError:
    return SkillpmError(f"the source {redact(text)!r} {cause}", hint, kind=ErrorKind.INVALID)


def _parse(text: str) -> Spec:
    if LOCAL.match(text):
        return Spec(Source("local", text))
    if ":" not in text and ("\\" in text or ARCHIVE.search(text) or text == "skillpm.lock"):
        return Spec(Source("local", f"./{text}"))
    body, _, fragment = text.partition("#")
    kind, colon, name = text.partition(":")
    if colon and kind in prefixed_kinds() and not _SCP.fullmatch(body.strip()):  # npm:x.git is on a host called npm
        return Spec(_parse_prefixed(text, kind, name))
    if _GITHUB_TAB.search(body):
        fragment = ""  # a heading of the README, and no ref
    return _with_fragment(_parse_remote(body.strip()), fragment.strip())


def _parse_prefixed(text: str, kind: str, name: str) -> Source:
    source = prefixed_source(kind, name)
    if source:
        return source
    listing = f"`skillpm install {kind}:` lists the installed ones that have skills"
    if not name:
        raise _invalid(text, "names no library", listing)
    raise _invalid(text, "is not a library's name", f"give the name alone, with no version; {listing}")


def _parse_remote(text: str) -> Spec:
    if text.startswith("gitlab:"):
        return _parse_url("https://gitlab.com/" + text.removeprefix("gitlab:"))
    if re.match(r"(www\.)?(github\.com|gitlab\.com|skills\.sh)/", text):
        return _parse_url(f"https://{text}")
    if "://" in text:
        return _parse_url(text)
    if not text.startswith("github:") and _SCP.fullmatch(text):
        return Spec(Source("git", text))
    return _parse_shorthand(text.removeprefix("github:"))


def _with_fragment(spec: Spec, fragment: str) -> Spec:
    """Narrow the spec by `#ref` or `#ref@skill`."""
    select = spec.select
    if fragment in ("", "readme") or not spec.source.has_refs:
        return spec
    if select.ref or select.ref_and_path:
        return spec  # on a page that names its own ref, a fragment is an anchor such as #L10
    ref, _, skill = unquote(fragment).partition("@")
    if re.match(r"v?\d+\.", skill):  # <name>@1.2.3 is a tag
        ref, skill = f"{ref}@{skill}", ""
    return Spec(spec.source, select._replace(ref=ref or None, skill=skill or select.skill))


def _parse_shorthand(text: str) -> Spec:
    body, _, skill = text.partition("@")
    parts = body.strip("/").split("/")
    path = "/".join(parts[2:])
    return Spec(_github(text, parts), Selection(path=path or None, skill=skill or None))


def _github(text: str, parts: list[str]) -> Source:
    name = "/".join(parts[:2]).removesuffix(".git")
    if not _REPOSITORY.fullmatch(name) or name.endswith(("/.", "/..")):
        raise _invalid(text, "is not one that skillpm knows")
    return Source("git", f"{GITHUB}{name}.git")


def _parse_url(text: str) -> Spec:
    marked_git = text.startswith(("git+", "git:http"))
    given = text[4:] if marked_git else text
    url = urlsplit(given)
    host = url.hostname or ""
    if url.scheme == "file" and re.match("/+[^/]", url.path) and host in ("", "localhost"):
        return Spec(Source("git", f"file://{url.path}".rstrip("/")))
    if url.scheme not in ("https", "http", "ssh") or not _HOST.fullmatch(host) or url.port == 0:
        raise _invalid(text, "is not an https://, ssh:// or file:// URL")
    if url.scheme == "ssh":
        return _parse_ssh_url(text, url)
    if url.scheme == "http" and not is_loopback(host):
        raise _invalid(text, "uses plain HTTP, which anyone on the way can alter", "use https://")
    return _parse_web_url(text, given, url, marked_git)


def _parse_ssh_url(text: str, url: SplitResult) -> Spec:
    if url.username and not re.fullmatch(r"\w[\w.-]*", url.username):
        raise _invalid(text, "has a user name that ssh could take for an option")
    user = f"{url.username}@" if url.username else ""
    return Spec(Source("git", f"ssh://{user}{_host_and_port(url)}{url.path}"))


def _parse_web_url(text: str, given: str, url: SplitResult, marked_git: bool) -> Spec:
    parts = [unquote(part) for part in url.path.split("/") if part]
    if CONTROL.search("".join(parts)):
        raise _invalid(text, "has a control character")
    query = [pair.strip() for pair in url.query.split("&") if pair.strip()]
    public_query = [pair for pair in query if not SECRET_PARAMETER.search(pair.partition("=")[0])]
    host = _host_and_port(url)
    origin = f"{url.scheme}://{host}"

    spec = _parse_github_url(text, host.removeprefix("www."), parts) or _parse_git_url(origin, url, marked_git)
    if spec is None:
        location = origin + _WELL_KNOWN.sub("", url.path)
        if public_query:
            location += "?" + "&".join(public_query)
        spec = Spec(Source("url", location))

    has_token = spec.source.kind == "url" and public_query != query
    if has_token or "@" in url.netloc:
        return Spec(replace(spec.source, private_url=given), spec.select)
    return spec


def _host_and_port(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2].lower()


def _parse_github_url(text: str, host: str, parts: list[str]) -> Spec | None:
    if host == "gist.github.com" and parts:
        gist = parts[:2][-1].removesuffix(".git")
        return Spec(Source("git", f"https://{host}/{gist}.git"))
    if host == "skills.sh" and len(parts) in (2, 3) and parts[0] not in ("p", "site", "docs", "agent"):
        skill = parts[2] if len(parts) == 3 else None
        return Spec(_github(text, parts), Selection(skill=skill))
    if host == "codeload.github.com" and len(parts) > 3:
        return Spec(_github(text, parts), Selection(ref="/".join(parts[3:])))
    if host == "raw.githubusercontent.com":
        return _parse_github_page(text, [*parts[:2], "raw", *parts[2:]])
    if host == "github.com" and parts[:1] != ["user-attachments"]:
        return _parse_github_page(text, parts)
    return None


def _parse_github_page(text: str, parts: list[str]) -> Spec | None:
    repository = _github(text, parts)
    if len(parts) == 2:
        return Spec(repository)
    page = parts[2]
    rest = "/".join(parts[3:])
    if page in ("blob", "raw") and ARCHIVE.search(rest):
        return Spec(Source("url", f"https://raw.githubusercontent.com/{repository.github}/{rest}"))
    if page in ("blob", "raw") and rest:
        folder = rest.rpartition("/")[0]
        return Spec(repository, Selection(ref_and_path=folder or rest))
    if page == "tree" and rest:
        return Spec(repository, Selection(ref_and_path=rest))
    if page == "commit" and rest:
        return Spec(repository, Selection(ref=parts[3]))
    if page == "archive" and rest:
        return Spec(repository, Selection(ref=ARCHIVE.sub("", rest)))
    if page == "releases" and rest.startswith("tag/"):
        return Spec(repository, Selection(ref=rest.removeprefix("tag/")))
    if page == "releases" and "download/" in rest:
        return None
    raise _invalid(text, "is a GitHub page that holds no skill", "paste the address of the repository or of a folder")


def _parse_git_url(origin: str, url: SplitResult, marked_git: bool) -> Spec | None:
    project, _, page = url.path.rstrip("/").partition("/-/")
    if not project:
        return None
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    repository = Source("git", f"{origin}{project.removesuffix('.git')}.git")
    if page:
        return _parse_gitlab_page(repository, unquote(page), query.get("ref_type"))
    if "/_git/" in project:  # Azure Repos: version=GBbranch or GTtag
        ref = query.get("version", "")[2:]
        return Spec(Source("git", origin + project), Selection(ref=ref or None, path=query.get("path")))
    if project.endswith(".git") or marked_git:
        return Spec(Source("git", origin + project))
    if url.hostname not in _GIT_HOSTS or ARCHIVE.search(project):
        return None
    # On GitLab, a group may be called src or raw.
    shown = None if url.hostname == "gitlab.com" else split_page(url.hostname, project)
    if shown:
        return Spec(Source("git", f"{origin}{shown.repository}.git"), shown.select)
    return Spec(repository)


def _parse_gitlab_page(repository: Source, page: str, ref_type: str | None) -> Spec | None:
    view, _, rest = page.partition("/")
    if view in ("commit", "tags"):
        return Spec(repository, Selection(ref=rest))
    if view not in ("tree", "blob", "raw") or ARCHIVE.search(rest):
        return None
    prefix = f"refs/{ref_type}/" if ref_type in ("heads", "tags") else ""
    folder = rest if view == "tree" else rest.rpartition("/")[0]
    return Spec(repository, Selection(ref_and_path=prefix + folder))
