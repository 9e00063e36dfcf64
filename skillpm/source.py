"""The one syntax for sources, on the command line and in the manifest. Parsing touches neither disk nor network."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from skillpm.errors import ErrorKind, SkillpmError

GITHUB = "https://github.com/"
COMMIT = re.compile(r"[0-9a-f]{40}")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

NAME = re.compile(r"\w[\w-]*")
"""A bare name, which only an index can turn into a source."""

_FORMS = "a source is owner/repo, an https:// or git URL, ./folder, or an archive such as notes.zip"
_WELL_KNOWN = re.compile(r"^/+$|(?<!/)(/+\.well-known/(agent-)?skills)+(/|/index\.json)?$")
LOCAL = re.compile(r"\.{1,2}$|\.{1,2}[/\\]|[/\\]|~$|~[/\\]|[A-Za-z]:[/\\]")
_ARCHIVE = re.compile(r"\.(zip|skill|tar\.gz|tgz|tar)$", re.IGNORECASE)
_SCP = re.compile(r"(?:\w[\w.-]*@\w[\w.-]*|\w[\w-]*(?:\.[\w-]+)+):(?![-:]).+|\w[\w-]+:(?![-:]).+\.git")
_REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+", re.ASCII)
_HOST = re.compile(r"\w[\w.-]*|[0-9a-f:]+")
_BAD_REF = re.compile(r"^[-+/]|[\s~^:?*\[\\]|\.\.|@\{|//|[/.]$")
_SECRET_PARAMETER = re.compile(r"token|secret|passw|signature|credential|^(sig|key|api.?key|auth|jwt|x-amz-.*)$", re.I)
_GIT_HOSTS = ("gitlab.com", "bitbucket.org", "codeberg.org")


@dataclass(frozen=True)
class Source:
    kind: Literal["local", "url", "git"]
    location: str
    """A path, or a URL with no credential in it."""
    ref: str | None = None
    path: str | None = None
    skill: str | None = None
    version: str | None = None
    """A range over the repository's tags."""
    ref_and_path: str | None = None
    """`feature/x/skills/y` from a pasted URL: only the repository's refs can split it."""
    private_url: str | None = field(default=None, repr=False, compare=False)
    """The URL as it was given, when that held a credential. It is never stored or shown."""
    last_seen: str | None = field(default=None, compare=False)
    """The path that an index gives for `skill`, which may be stale."""

    @property
    def github(self) -> str | None:
        """`owner/repo`, for a repository that is reached over HTTPS on GitHub."""
        if self.kind == "git" and self.location.startswith(GITHUB):
            return self.location.removeprefix(GITHUB).removesuffix(".git")
        return None

    @property
    def name(self) -> str:
        """The last word of the location, to name a skill that does not name itself."""
        parts = re.split(r"[/\\:]+", self.location.partition("?")[0].rstrip("/\\"))
        return unquote(parts[-2 if parts[-1].lower() == "skill.md" else -1]).removesuffix(".git")

    @property
    def label(self) -> str:
        """The shortest text that parses back to this location."""
        if self.github:
            return f"github:{self.github}" if _ARCHIVE.search(self.github) else self.github
        if self.kind == "git" and not self.location.endswith(".git") and _parse(self.location).kind != "git":
            return f"git+{self.location}"
        return self.location

    def page(self, ref_and_path: str) -> str:
        """The address of a folder of this repository, as GitHub or GitLab shows it."""
        return f"{self.location.removesuffix('.git')}/{'' if self.github else '-/'}tree/{ref_and_path}"


@lru_cache(256)
def parse_source(text: str) -> Source:
    text = text.strip()
    if CONTROL.search(text):
        raise _invalid(text, "has a control character")
    if NAME.fullmatch(text):
        raise _invalid(text, "is only a name", f"`skillpm install {text}` looks it up; a folder is written ./{text}")
    try:
        source = _parse(text)
    except ValueError:
        raise _invalid(text, "is not a valid URL") from None
    return narrow(source, ref=source.ref, path=source.path)


def narrow(
    source: Source,
    *,
    ref: str | None = None,
    path: str | None = None,
    skill: str | None = None,
    version: str | None = None,
) -> Source:
    """The source with the parts that a flag or a manifest key gives, each checked."""
    if ref is not None:
        if source.kind != "git":
            raise SkillpmError(
                f"{source.label} is not a git source, so it has no ref", "drop the ref", kind=ErrorKind.INVALID
            )
        if not ref or _BAD_REF.search(ref) or CONTROL.search(ref):
            raise SkillpmError(
                f"{ref!r} is not a git ref", "give a branch, a tag or a commit id", kind=ErrorKind.INVALID
            )
        source = replace(source, ref=ref.lower() if COMMIT.fullmatch(ref.lower()) else ref)
    if version is not None:
        if source.kind != "git":
            hint = "drop the version range"
            raise SkillpmError(f"{source.label} is not a git source, so it has no tags", hint, kind=ErrorKind.INVALID)
        source = replace(source, version=version.strip() or "*")
    if path is not None:
        source = replace(source, path=clean_path(path))
    return source if skill is None else replace(source, skill=skill)


def clean_path(path: str) -> str:
    """A folder inside a source, with forward slashes; the root is `.`."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or CONTROL.search(path):
        raise SkillpmError(f"the path {path!r} leaves its source", "give a folder inside it", kind=ErrorKind.INVALID)
    if parts and parts[-1].lower() == "skill.md":
        parts.pop()
    return "/".join(parts) or "."


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127(\.\d{1,3}){3}", host))


def redact(text: str) -> str:
    """Text that may quote a URL, without the URL's credentials."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(
        r"(?<=[?&])([\w.-]+)=[^&\s'\"]*", lambda m: f"{m[1]}=..." if _SECRET_PARAMETER.search(m[1]) else m[0], text
    )


def _invalid(text: str, cause: str, hint: str = _FORMS) -> SkillpmError:
    return SkillpmError(f"the source {redact(text)!r} {cause}", hint, kind=ErrorKind.INVALID)


def _parse(text: str) -> Source:
    if LOCAL.match(text):
        return Source("local", text)
    if ":" not in text and _ARCHIVE.search(text):
        return Source("local", f"./{text}")
    body, _, fragment = map(str.strip, text.partition("#"))
    if body.startswith("gitlab:"):
        body = "https://gitlab.com/" + body.removeprefix("gitlab:")
    elif re.match(r"(www\.)?(github\.com|gitlab\.com|skills\.sh)/", body):
        body = f"https://{body}"
    if "://" in body:
        source = _parse_url(body)
    elif not body.startswith("github:") and _SCP.fullmatch(body):
        source = Source("git", body)
    else:
        source = _parse_shorthand(body.removeprefix("github:"))
    # On a page that names its own ref, a fragment is an anchor such as #L10.
    if not fragment or fragment == "readme" or source.kind != "git" or source.ref or source.ref_and_path:
        return source
    ref, _, skill = unquote(fragment).partition("@")
    if re.match(r"v?\d+\.", skill):  # <name>@1.2.3 is a tag
        ref, skill = f"{ref}@{skill}", ""
    return replace(source, ref=ref or None, skill=skill or source.skill)


def _parse_shorthand(text: str) -> Source:
    body, _, skill = text.partition("@")
    parts = body.strip("/").split("/")
    return replace(_github(text, parts), path="/".join(parts[2:]) or None, skill=skill or None)


def _github(text: str, parts: list[str]) -> Source:
    name = "/".join(parts[:2]).removesuffix(".git")
    if not _REPOSITORY.fullmatch(name) or name.endswith(("/.", "/..")):
        raise _invalid(text, "is not one that skillpm knows")
    return Source("git", f"{GITHUB}{name}.git")


def _parse_url(text: str) -> Source:
    marked_git = text.startswith(("git+", "git:http"))
    given = text[4:] if marked_git else text
    url = urlsplit(given)
    host = url.hostname or ""
    if url.scheme == "file" and re.match("/+[^/]", url.path) and host in ("", "localhost"):
        return Source("git", f"file://{url.path}".rstrip("/"))
    if url.scheme not in ("https", "http", "ssh") or not _HOST.fullmatch(host) or url.port == 0:
        raise _invalid(text, "is not an https://, ssh:// or file:// URL")
    address = url.netloc.rpartition("@")[2].lower()
    if url.scheme == "ssh":
        if url.username and not re.fullmatch(r"\w[\w.-]*", url.username):
            raise _invalid(text, "has a user name that ssh could take for an option")
        return Source("git", f"ssh://{url.username + '@' if url.username else ''}{address}{url.path}")
    if url.scheme == "http" and not is_loopback(host):
        raise _invalid(text, "uses plain HTTP, which anyone on the way can alter", "use https://")
    parts = [unquote(part) for part in url.path.split("/") if part]
    if CONTROL.search("".join(parts)):
        raise _invalid(text, "has a control character")
    query = [pair.strip() for pair in url.query.split("&") if pair.strip()]
    public = [pair for pair in query if not _SECRET_PARAMETER.search(pair.partition("=")[0])]
    origin = f"{url.scheme}://{address}"
    source = _parse_github_url(text, address.removeprefix("www."), parts) or _parse_git_url(origin, url, marked_git)
    if source is None:
        source = Source("url", origin + _WELL_KNOWN.sub("", url.path) + ("?" + "&".join(public) if public else ""))
    secret = "@" in url.netloc or (source.kind == "url" and public != query)
    return replace(source, private_url=given) if secret else source


def _parse_github_url(text: str, host: str, parts: list[str]) -> Source | None:
    if host == "gist.github.com" and parts:
        return Source("git", f"https://{host}/{parts[:2][-1].removesuffix('.git')}.git")
    if host == "skills.sh" and len(parts) in (2, 3) and parts[0] not in ("p", "site", "docs", "agent"):
        return replace(_github(text, parts), skill=parts[2] if len(parts) == 3 else None)
    if host == "raw.githubusercontent.com":
        parts = [*parts[:2], "raw", *parts[2:]]
    elif host == "codeload.github.com" and len(parts) > 3:
        return replace(_github(text, parts), ref="/".join(parts[3:]))
    elif host != "github.com":
        return None
    repository = _github(text, parts)
    page, rest = "".join(parts[2:3]), "/".join(parts[3:])
    if not page:
        return repository
    if page in ("blob", "raw") and _ARCHIVE.search(rest):
        return Source("url", f"https://raw.githubusercontent.com/{repository.github}/{rest}")
    if page in ("tree", "blob", "raw") and rest:
        return replace(repository, ref_and_path=rest if page == "tree" else rest.rpartition("/")[0] or rest)
    if page == "commit" and rest:
        return replace(repository, ref=parts[3])
    if page == "archive" and rest:
        return replace(repository, ref=_ARCHIVE.sub("", rest))
    if page == "releases" and rest.startswith("tag/"):
        return replace(repository, ref=rest.removeprefix("tag/"))
    if page == "releases" and "download/" in rest:
        return None
    raise _invalid(text, "is a GitHub page that holds no skill", "paste the address of the repository or of a folder")


def _parse_git_url(origin: str, url: SplitResult, marked_git: bool) -> Source | None:
    project, _, page = url.path.rstrip("/").partition("/-/")
    if not project:
        return None
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    repository = Source("git", f"{origin}{project.removesuffix('.git')}.git")
    if page:
        kind, _, rest = unquote(page).partition("/")
        prefix = f"refs/{query['ref_type']}/" if query.get("ref_type") in ("heads", "tags") else ""
        if kind in ("commit", "tags"):
            return replace(repository, ref=rest)
        if kind in ("tree", "blob", "raw") and not _ARCHIVE.search(rest):
            return replace(repository, ref_and_path=prefix + (rest if kind == "tree" else rest.rpartition("/")[0]))
        return None
    if "/_git/" in project:  # Azure Repos: version=GBbranch or GTtag
        return Source("git", origin + project, ref=query.get("version", "")[2:] or None, path=query.get("path"))
    if project.endswith(".git") or marked_git:
        return Source("git", origin + project)
    return repository if url.hostname in _GIT_HOSTS and not _ARCHIVE.search(project) else None
