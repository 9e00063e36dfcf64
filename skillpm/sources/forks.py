"""Refusing downloads of a commit under a policy, since GitHub serves a fork's commits at the original's address."""

import re
from urllib.parse import unquote, urlsplit

from skillpm.model.source import Source, SourceRules
from skillpm.util.errors import ErrorKind, SkillpmError

# What comes before the ref. The links on github.com itself redirect to these.
_DOWNLOADS = (
    r"codeload\.github\.com/[^/]+/[^/]+/[^/]+",
    r"api\.github\.com/repos/[^/]+/[^/]+/(zip|tar)ball",
    r"raw\.githubusercontent\.com/[^/]+/[^/]+",
    r"media\.githubusercontent\.com/media/[^/]+/[^/]+",
)
_ANY_COMMIT = (
    r"([^/]*-g)?[0-9a-f]{4,}",  # an id, alone or as `git describe` gives it
    r"(refs/)?pull/[^/]+",
    r"[^/]*[:^~][^/]*",  # OWNER:BRANCH, or a commit's ancestor
)


def refuse_commit_download(source: Source, policy: SourceRules) -> None:
    """Refuse a download that names a commit or a pull request, since it cannot show whose history that is in."""
    url = urlsplit(source.location)
    host = (url.hostname or "").rstrip(".")
    address = "/".join([host, *filter(None, unquote(url.path).split("/"))])
    pattern = f"({'|'.join(_DOWNLOADS)})/({'|'.join(_ANY_COMMIT)})(/|$)"
    if re.match(pattern, address, re.IGNORECASE):
        raise SkillpmError(
            f"the policy in {policy.file} does not allow {source.location}, which may hold a fork's commit",
            "use a link with refs/heads/BRANCH or refs/tags/TAG, or install from the repository with --ref",
            kind=ErrorKind.POLICY,
        )
