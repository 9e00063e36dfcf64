"""What a failed git said, what that means, and what to advise. Nothing else reads git's messages."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from skillpm.model.source import GITHUB, Source, redact
from skillpm.sources.credentials import github_token
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.regex import regex


class Cause(Enum):
    SINGLE_SIGN_ON = auto()
    UNKNOWN_HOST = auto()
    """Its SSH key is not known, or has changed."""
    KEY_REFUSED = auto()
    FORBIDDEN = auto()
    DENIED = auto()
    """A sign-in is needed, or there is no such repository: hosts do not say which."""
    THROTTLED = auto()
    SHA256 = auto()
    """The repository names its objects by SHA-256."""
    NO_SHALLOW = auto()
    """The server sends only whole histories, as a static web host does."""
    NO_SUCH_REF = auto()
    NOT_BY_ID = auto()
    """The server lacks an object, or serves none by its id."""
    FILTER_REFUSED = auto()
    UNREACHABLE = auto()
    OTHER = auto()


NO_ACCESS = (Cause.SINGLE_SIGN_ON, Cause.UNKNOWN_HOST, Cause.KEY_REFUSED, Cause.FORBIDDEN, Cause.DENIED)

# The first row that matches counts, since git follows many a reason with "the remote end hung up".
_SIGNS = {
    Cause.SINGLE_SIGN_ON: r"(?m)^(remote|ERROR): .*( SAML | SSO\b|[Ss]ingle sign-on)",
    Cause.UNKNOWN_HOST: r"Host key verification",
    Cause.KEY_REFUSED: r"Permission denied \(|Too many authentication failures",
    Cause.THROTTLED: r"returned error: 429|limiting some unauthenticated",
    Cause.FORBIDDEN: r"returned error: 403",
    Cause.DENIED: (
        r"could not read (Username|Password)|Authentication failed|[Rr]epository .*not found|"
        r"project .*could not be found|returned error: 40[14]"
    ),
    Cause.SHA256: r"mismatched algorithms|support this repository's object format",
    Cause.NO_SHALLOW: r"does not support shallow",
    Cause.NO_SUCH_REF: r"couldn't find remote ref",
    Cause.NOT_BY_ID: r"not our ref|unadvertised object|Cannot obtain needed",
    Cause.FILTER_REFUSED: r"filter '.*' not supported|tree filter allows max depth",
    Cause.UNREACHABLE: (
        r"unable to access|Could not read from remote|Could not resolve|RPC failed|early EOF|hung up|"
        r"not valid: is this"
    ),
}
# A dead network and a timeout are left out, since trying again would only make the user wait.
_TRANSIENT = regex(r"returned error: (408|50[0234])|Connection reset|Empty reply|curl (18|56|92) ")

# How git, ssh or a git server begins a complaint. What comes before the first is a banner, or a warning.
_COMPLAINT = regex(
    r"^(remote|fatal|error|ERROR|FATAL|ssh|kex_exchange_identification):|^Load key |^Unable to negotiate|"
    r"^Connection (closed|reset|timed out)|^Received disconnect|Permission denied \(|strict checking|^Host key verif"
)
_PREFIX = regex(r"^((remote|fatal|error|ERROR|FATAL):\s*)+")
_NO_REASON = regex(
    r"(?i:warning|hint)|Could not read from remote|Please make sure you have the correct|and the repository exists"
)
_MOST_LINES = 8


class GitError(SkillpmError):
    def __init__(self, status: int, stderr: bytes) -> None:
        self.status = status
        self.text = redact(stderr.decode(errors="replace"))
        lines = _from_the_reason_on(self.text.splitlines())
        self.cause = _cause_of("\n".join(lines))
        self.from_server = _reasons([line for line in lines if line.startswith("remote:")])
        reason, *more = _reasons(lines) or [f"git ended with status {status}"]
        super().__init__(reason, details=more)

    @property
    def is_redirect(self) -> bool:
        """Return whether git stopped at a redirect, as it does when told to follow none."""
        return re.search(r"returned error: 30[12378]", self.text) is not None

    @property
    def is_transient(self) -> bool:
        """Return whether the same command may well work in a moment."""
        return self.cause is Cause.THROTTLED or _TRANSIENT.search(self.text) is not None

    @property
    def traced_location(self) -> str | None:
        """Return where the server redirected to, if git ran with GIT_TRACE_CURL."""
        header = re.search(r"(?i)<= Recv header: location: *(\S+)", self.text)
        return header[1] if header else None

    def is_about(self, repository: Path) -> bool:
        """Return whether git complains of a file in this repository of ours, whatever went wrong after that."""
        return repository.name in self.text


class UnusableObject(GitError):
    """Git did not fail, but what it gave is damaged or is not what was asked for."""

    def __init__(self, message: str) -> None:
        super().__init__(1, message.encode(errors="replace"))
        self.cause = Cause.OTHER


def _cause_of(stderr: str) -> Cause:
    for cause, sign in _SIGNS.items():
        if re.search(sign, stderr):
            return cause
    return Cause.OTHER


def _from_the_reason_on(lines: list[str]) -> list[str]:
    """Return the lines from git's first complaint on. If none is marked, the last that says anything is the reason."""
    start = 0
    for number, line in enumerate(lines):
        if _reason_in(line):
            start = number
            if _COMPLAINT.search(line):
                break
    return lines[start:]


def _reasons(lines: list[str]) -> list[str]:
    return list(filter(None, map(_reason_in, lines)))[:_MOST_LINES]


def _reason_in(line: str) -> str | None:
    text = _PREFIX.sub("", line).strip()
    has_words = any(character.isalnum() for character in text)
    if not has_words or _NO_REASON.match(text):
        return None
    return text[:300]


_SSH_HINTS = {
    Cause.DENIED: "check the spelling, and that the account of your SSH key may read the repository",
    Cause.KEY_REFUSED: "check that the host knows your SSH key; `ssh-add` unlocks a key with a passphrase",
    Cause.SINGLE_SIGN_ON: "authorize your SSH key for the organization's single sign-on",
    Cause.UNKNOWN_HOST: "check the host's key, and put it in ~/.ssh/known_hosts; on a terminal, ssh offers a new one",
}
_WEB_HINTS = {
    Cause.SINGLE_SIGN_ON: "authorize your token for the organization's single sign-on",
    Cause.FORBIDDEN: "check that your login or token may read the repository",
}


def not_fetched(source: Source, url: str, error: GitError) -> SkillpmError:
    """Build the error for a failed fetch. `url` is the address that git really went to, here and below."""
    if error.cause is Cause.SHA256:
        message = f"{source.label} is a SHA-256 repository, which skillpm cannot read"
        return SkillpmError(message, "clone it, and install from the folder", kind=ErrorKind.REFUSED)
    if error.cause is Cause.THROTTLED and url.startswith(GITHUB) and not github_token(url):
        hint = "set GH_TOKEN, or try again later"
    elif error.is_transient:
        hint = "try again later"
    elif _is_ssh(url):
        hint = "check the address, and that ssh reaches the host"
    else:
        hint = "check the address and the network; a skill that is cached restores without either"
    message = f"could not fetch {source.label}: {error.message}"
    return _failure(message, hint, [*error.details, *_rewriting(source, url)])


def not_let_in(source: Source, url: str, refusals: Sequence[GitError]) -> SkillpmError:
    """Build the error for denied access, from one refusal for each way of signing in that was tried."""
    rewriting = _rewriting(source, url)
    # A token that the server knew and turned away says more than the anonymous try that came after it.
    error = max(reversed(refusals), key=lambda refusal: refusal.cause is not Cause.DENIED)
    hints = _SSH_HINTS if _is_ssh(url) else _WEB_HINTS
    if error.cause in hints:
        message = f"could not sign in to {source.label}: {error.message}"
        return _failure(message, hints[error.cause], [*error.details, *rewriting])

    remedy = "give git a credential helper"
    if source.github and url == source.location:
        remedy = f"set GH_TOKEN or {remedy}"
    said = dict.fromkeys(line for refusal in refusals for line in refusal.from_server)
    return _failure(
        f"{source.label} does not exist, or needs a sign-in that it did not get",
        f"check the spelling; if it is private, {remedy}",
        [*said, *rewriting],
    )


def _is_ssh(url: str) -> bool:
    scheme, has_scheme, _ = url.partition("://")
    if has_scheme:
        return "ssh" in scheme
    return url.find(":") > 1  # host:path, and not a drive


def _rewriting(source: Source, url: str) -> list[str]:
    if url == source.location:
        return []
    return [f"your git's insteadOf leads to {redact(url)}"]


def _failure(message: str, hint: str, details: Sequence[str]) -> SkillpmError:
    return SkillpmError(message, hint, kind=ErrorKind.UNREACHABLE, details=details)
