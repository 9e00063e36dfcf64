"""Which of a repository's refs are tags and which are branches, as this machine last saw them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillpm.sources import cache
from skillpm.util import fs

_COMMIT_ID = r"[0-9a-f]{7,40}"
# `1.2`, `1.x` and `release-1.2` are left out, since they usually name branches.
_VERSION = r"(v|.+-v|.+@v?)\d+(\.\d+)*|\d+\.\d+\.\d+"
_SUFFIX = r"[-+.]?(alpha|beta|rc|pre|post|a|b)[.\d]*|\+.+"


def is_fixed(location: str, ref: str) -> bool:
    """Whether `ref` is a commit id or a tag, and not a branch. Contacts nothing, and starts no process."""
    tags = _recall(location)
    if ref in tags:
        return tags[ref]
    if ref.startswith(("refs/", "tags/", "heads/")):
        return ref.startswith(("refs/tags/", "tags/"))
    return re.fullmatch(f"{_COMMIT_ID}|({_VERSION})({_SUFFIX})?", ref) is not None


def is_branch_or_tag(location: str, ref: str) -> bool:
    """Return whether the server last gave `ref` as one. A pull request's ref is neither."""
    return ref in _recall(location)


def remember_ref(location: str, ref: str, *, is_tag: bool) -> None:
    _store(location, {**_recall(location), ref: is_tag})


def remember_listing(location: str, refs: Iterable[str]) -> None:
    """`refs` has the full names of all the branches and tags."""
    tags: dict[str, bool] = {}
    for ref in refs:
        # As in git, a tag beats a branch of the same name.
        if ref.startswith("refs/tags/"):
            tags[ref.removeprefix("refs/tags/")] = True
        elif ref.startswith("refs/heads/"):
            tags.setdefault(ref.removeprefix("refs/heads/"), False)
    _store(location, tags)


def _place(location: str) -> Path:
    return cache.place_for("seen", f"refs of {location}")


def _recall(location: str) -> dict[str, bool]:
    """For each known ref, whether it is a tag."""
    try:
        return dict(json.loads(_place(location).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _store(location: str, tags: dict[str, bool]) -> None:
    with suppress(OSError):
        fs.write_atomic(_place(location), json.dumps(tags).encode(), shared=True)
