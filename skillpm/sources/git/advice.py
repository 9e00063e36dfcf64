"""What to tell a person when git could not get at a repository."""

from collections.abc import Sequence

from skillpm.model.source import Source, redact
from skillpm.sources.git.errors import Cause, GitError
from skillpm.util.errors import ErrorKind, SkillpmError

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
    """`url` is the address that git really went to, here and below."""
    if _is_ssh(url):
        hint = "check the address, and that ssh reaches the host"
    else:
        hint = "check the address and the network; a skill that is cached restores without either"
    message = f"could not fetch {source.label}: {error.message}"
    return _failure(message, hint, [*error.details, *_rewriting(source, url)])


def not_let_in(source: Source, url: str, refusals: Sequence[GitError]) -> SkillpmError:
    """There is one refusal for each way of signing in that was tried."""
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
