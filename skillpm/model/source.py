"""A source's address, what to select there, and which state of it is meant."""

import ipaddress
import re
import unicodedata
from contextlib import suppress
from dataclasses import field, replace
from typing import ClassVar, NamedTuple
from urllib.parse import unquote, urlsplit

from skillpm.model.source_kinds import SOURCE_KINDS, SourceKind
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex

GITHUB = "https://github.com/"
COMMIT = regex(r"[0-9a-f]{40}")
CONTROL = regex(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
ARCHIVE = regex(r"\.(zip|skill|tar\.gz|tgz|tar)$", re.IGNORECASE)
SECRET_PARAMETER = regex(r"token|secret|passw|signature|credential|^(sig|key|api.?key|auth|jwt|x-amz-.*)$", re.I)
HASH = regex(r"sha256:[0-9a-f]{64}")


@frozen
class Source:
    """An address, and nothing else."""

    kind: str
    """Its row in `source_kinds.py`."""
    location: str
    """A path, a URL with no credential in it, or a library as in `npm:NAME`."""
    private_url: str | None = field(default=None, repr=False, compare=False)
    """The URL as it was given, when that held a credential. It is never stored or shown."""

    @property
    def traits(self) -> SourceKind:
        return SOURCE_KINDS[self.kind]

    @property
    def public(self) -> "Source":
        """Return the address without the credential that it was given with."""
        return replace(self, private_url=None) if self.private_url else self

    @property
    def has_host(self) -> bool:
        """Return whether the address names a server. One that does not means something else on each machine."""
        return self.traits.has_host and not self.location.startswith("file://")

    @property
    def library(self) -> str:
        """Return the name of the installed library that the address means, if it means one."""
        return self.location.partition(":")[2] if self.traits.revision == "release" else ""

    @property
    def is_loopback(self) -> bool:
        """Return whether its server is this machine, in any spelling such as 127.1 or 0.0.0.0. No name is looked up."""
        import socket

        url = self.location if "://" in self.location else "ssh://" + self.location.partition(":")[0]
        host = unicodedata.normalize("NFKC", urlsplit(url).hostname or "").lower().rstrip(".")
        with suppress(OSError, ValueError):
            host = socket.inet_ntoa(socket.inet_aton(host))
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return f".{host}".endswith((".localhost", ".localhost.localdomain", ".ip6-localhost"))
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified

    @property
    def has_refs(self) -> bool:
        """Return whether a branch, a tag or a range of versions can be selected there."""
        return self.traits.is_fixed is not None

    @property
    def may_have_versions(self) -> bool:
        """Return whether it is a repository, or could be a catalogue with a history. Only its server can tell that."""
        return self.has_refs or (self.kind == "url" and not ARCHIVE.search(self.location))

    @property
    def github(self) -> str | None:
        """Return `owner/repo`, for a repository that is reached over HTTPS on GitHub."""
        if self.kind == "git" and self.location.startswith(GITHUB):
            return self.location.removeprefix(GITHUB).removesuffix(".git")
        return None

    @property
    def name(self) -> str:
        """Return the last word of the location, to name a skill that does not name itself."""
        path = self.location.partition("?")[0].rstrip("/\\")
        words = re.split(r"[/\\:]+", path)
        if words[-1].lower() == "skill.md":
            words.pop()
        return unquote(words[-1]).removesuffix(".git")

    @property
    def label(self) -> str:
        """Return the shortest text that parses back to this address."""
        if repository := self.github:
            return f"github:{repository}" if ARCHIVE.search(repository) else repository
        if self.kind == "git" and _looks_like_a_download(self.location):
            return f"git+{self.location}"
        return self.location

    def page(self, ref_and_path: str) -> str:
        """Return the address of a folder of this repository, as GitHub or GitLab shows it."""
        tree = "tree" if self.github else "-/tree"
        return f"{self.location.removesuffix('.git')}/{tree}/{ref_and_path}"


class Selection(NamedTuple):
    """What to take from a source."""

    ref: str | None = None
    path: str | None = None
    skill: str | None = None
    version: str | None = None
    """A range over a repository's tags, or a catalogue's versions."""
    ref_and_path: str | None = None
    """`feature/x/skills/y` from a pasted URL: only the repository's refs can split it."""


class Spec(NamedTuple):
    """What a text such as `owner/repo@pdf#v1` says."""

    source: Source
    select: Selection = Selection()


@frozen
class Revision:
    """Which state of a source a pin was taken from.

    A kind of source that can name its states has a subclass, whose fields are its keys in the lock. A folder has no
    name for its state but the skill's own hash, and so uses this class.
    """

    can_be_yanked: ClassVar[bool] = False
    """Whether its publisher has a way to withdraw it."""

    @property
    def id(self) -> str | None:
        """Return the revision's identifier. Where two are equal, so are the bytes."""
        return None

    @property
    def draws_on(self) -> Source | None:
        """Return another source that holds the bytes. A policy must allow that one too."""
        return None

    @property
    def lock_keys(self) -> dict[str, str]:
        return {key: value for key, value in vars(self).items() if value is not None}


def clean_path(path: str) -> str:
    """Normalize a folder inside a source to forward slashes. The root is `.`."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or CONTROL.search(path):
        raise SkillpmError(f"the path {path!r} leaves its source", "give a folder inside it", kind=ErrorKind.INVALID)
    if parts and parts[-1].lower() == "skill.md":
        parts.pop()
    return "/".join(parts) or "."


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127(\.\d{1,3}){3}", host))


def redact(text: str) -> str:
    """Remove the credentials from any URL in the text."""

    def hide_secret(parameter: re.Match[str]) -> str:
        return f"{parameter[1]}=..." if SECRET_PARAMETER.search(parameter[1]) else parameter[0]

    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"^[^/\s:@]+:[^/\s@]+@(?=[\w.-]+[:/])", "", text)  # an address that lacks its scheme
    return re.sub(r"(?<=[?&])([\w.-]+)=[^&\s'\"]*", hide_secret, text)


def _looks_like_a_download(location: str) -> bool:
    is_web = location.startswith(("https://", "http://"))
    return is_web and not location.endswith(".git") and "/_git/" not in location


class SourceRules(NamedTuple):
    """What the code that fetches knows of a policy on sources: its file, and its patterns."""

    file: str
    allowed: tuple[str, ...] | None
    denied: tuple[str, ...]
