"""The path of a page on GitHub Enterprise, Bitbucket or Gitea, split into the repository and what to select there."""

from typing import NamedTuple
from urllib.parse import unquote

from skillpm.model.source import Selection

_VIEWS = ("tree", "blob", "src", "raw", "commit", "releases")
_GITEA_REFS = {"branch": "refs/heads/", "tag": "refs/tags/", "commit": ""}


class Page(NamedTuple):
    repository: str
    """Its path on the host, with a leading slash."""
    select: Selection
    raw_file: str | None = None
    """The name of the file, where the address serves that file itself."""


def split_page(host: str, path: str) -> Page | None:
    """Split a page's path into a repository and a selection. A prefix may come before the repository's owner."""
    parts = [part for part in path.split("/") if part]
    at = next((index for index in range(2, len(parts)) if parts[index] in _VIEWS), None)
    if at is None:
        return None
    view = parts[at]
    rest = [unquote(part) for part in parts[at + 1 :]]
    select = _selection(host, view, rest)
    if select is None:
        return None
    raw_file = rest[-1] if view == "raw" else None
    return Page("/" + "/".join(parts[:at]).removesuffix(".git"), select, raw_file)


def _selection(host: str, view: str, rest: list[str]) -> Selection | None:
    if not rest:
        return Selection() if view in ("src", "releases") else None
    if view == "commit":
        return Selection(ref=rest[0])
    if view == "releases":
        return Selection(ref="/".join(rest[1:])) if rest[0] == "tag" and rest[1:] else None

    prefix = ""
    names_the_kind_of_ref = view in ("src", "raw") and host != "bitbucket.org" and len(rest) > 1
    if names_the_kind_of_ref and rest[0] in _GITEA_REFS:
        prefix = _GITEA_REFS[rest[0]]
        rest = rest[1:]
    # `src` shows a folder or a file alike.
    is_file = view in ("blob", "raw") or (view == "src" and rest[-1].lower().endswith(".md"))
    if is_file and len(rest) > 1:
        rest = rest[:-1]
    return Selection(ref_and_path=prefix + "/".join(rest))
