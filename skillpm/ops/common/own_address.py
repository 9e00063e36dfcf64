"""The address from which other people can install skillpm itself."""

import json
from importlib import metadata
from urllib.parse import urlsplit

from skillpm.model.source import COMMIT, Selection, Source, redact
from skillpm.ops.run import Run
from skillpm.ops.session import open_fetcher
from skillpm.project.manifest import OWN_ADDRESS
from skillpm.util.errors import ErrorKind, SkillpmError

FROM_HINT = "give --from the address of skillpm's git repository, as in --from https://HOST/OWNER/skillpm@TAG"


def pinned_origin(run: Run, typed: str) -> str:
    """Return `git+URL@COMMIT` for a URL that may end in `@REF`. The repository is asked unless REF is a commit."""
    try:
        parts = urlsplit(typed.strip().removeprefix("git+"))
    except ValueError:
        parts = urlsplit("")
    path, _, ref = parts.path.partition("@")
    url = parts._replace(path=path).geturl()
    if not _is_shareable(f"git+{url}@{'0' * 40}"):
        message = f"{redact(typed)} is not an https:// or ssh:// address that can be committed"
        raise SkillpmError(message, f"{FROM_HINT}, with no login in it", kind=ErrorKind.INVALID)
    if not COMMIT.fullmatch(ref):
        with open_fetcher(run) as fetcher:
            ref = str(fetcher.open(Source("git", url), Selection(ref=ref or None)).revision.id)
    return f"git+{url}@{ref}"


def installed_address() -> str:
    """Return the repository and the commit that this copy was installed from, if a teammate could use them too."""
    try:
        origin = json.loads(metadata.distribution("skillpm").read_text("direct_url.json") or "")
        address = f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return ""
    return address if _is_shareable(address) else ""


def _is_shareable(address: str) -> bool:
    if not OWN_ADDRESS.fullmatch(address):
        return False
    url = urlsplit(address.removeprefix("git+"))
    if url.scheme == "ssh":
        return url.password is None
    return url.username is None and (url.scheme == "https" or Source("git", url.geturl()).is_loopback)
