"""What this machine last saw of a repository: which refs are tags, and which commits are in a tip's history."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.sources import cache
from skillpm.util import fs

_COMMIT_ID = r"[0-9a-f]{7,40}"
# `1.2`, `1.x` and `release-1.2` are left out, since they usually name branches.
_VERSION = r"(v|.+-v|.+@v?)\d+(\.\d+)*|\d+\.\d+\.\d+"
_SUFFIX = r"[-+.]?(alpha|beta|rc|pre|post|a|b)[.\d]*|\+.+"
Search = Callable[[Sequence[str], str], bool | None]
"""Says whether any of some commits is in the history of a tip, or None if it cannot tell.

The others descend from the first, so it is enough to look for that one.
"""


def is_fixed(location: str, ref: str) -> bool:
    """Return whether `ref` is a commit id or a tag, and not a branch. Contacts nothing, and starts no process."""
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
    """Remember which refs are tags, given the full names of all the branches and tags."""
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
    """Return, for each known ref, whether it is a tag."""
    try:
        return dict(json.loads(_place(location).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _store(location: str, tags: dict[str, bool]) -> None:
    with suppress(OSError):
        fs.write_atomic(_place(location), json.dumps(tags).encode(), shared=True)


class KnownHistory:
    def __init__(self, location: str, search: Search) -> None:
        self._location = location
        self._search = search
        self._answers: dict[tuple[str, str], bool | None] = {}

    def has(self, commit: str, tip: str) -> bool | None:
        """Return whether `commit` is `tip` or an ancestor of it, or None if that cannot be told."""
        if commit == tip:
            return True
        if (commit, tip) not in self._answers:
            self._answers[commit, tip] = self._find_out(commit, tip)
        return self._answers[commit, tip]

    def _find_out(self, commit: str, tip: str) -> bool | None:
        place = cache.place_for("seen", f"history of {commit} in {self._location}")
        note = ""
        with suppress(OSError):
            note = place.read_text("ascii", "replace")
        last_answer, _, last_tip = note.partition(" ")
        if last_tip == tip and last_answer in ("in", "out"):
            return last_answer == "in"

        # A tip that had the commit is as good as the commit itself, and nearer, so an old pin costs no more.
        wanted = [commit, last_tip] if last_answer == "in" else [commit]
        found = self._search(wanted, tip)
        if found is not None:
            answer = "in" if found else "out"
            with suppress(OSError):
                fs.write_atomic(place, f"{answer} {tip}".encode(), shared=True)
        return found
