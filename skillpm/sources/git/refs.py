"""Branches and tags, as a server lists them."""

import re
from collections.abc import Mapping

from skillpm.model.source import COMMIT, Selection, Source, Spec
from skillpm.model.syntax import narrow
from skillpm.util.errors import ErrorKind, SkillpmError, suggest
from skillpm.util.regex import regex

_LINE = regex(r"([0-9a-f]{40})[ \t](HEAD|refs/(?:heads|tags)/[^\s\0^]+)(\^\{\})?(?=[\s\0]|$)")


def parse_refs(listing: bytes) -> dict[str, str]:
    """Parse `git ls-remote` or a server's own advertisement. A tag's commit comes after the tag, and so wins."""
    return {match[2]: match[1] for match in _LINE.finditer(listing.decode(errors="replace"))}


def look_up(refs: Mapping[str, str], ref: str) -> str | None:
    """Look up a ref in git's own order, where a tag beats a branch of the same name."""
    return next((refs[name] for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}") if name in refs), None)


def is_short_id(ref: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,39}", ref))


def split_pasted(source: Source, select: Selection, refs: Mapping[str, str]) -> Selection:
    """Split `feature/x/skills/y` at the longest ref that it starts with."""
    parts = (select.ref_and_path or "").strip("/").split("/")
    ends = [end for end in range(1, len(parts) + 1) if look_up(refs, "/".join(parts[:end]))]
    is_unlisted_ref = parts[0] == "HEAD" or COMMIT.fullmatch(parts[0]) or is_short_id(parts[0])
    if not ends and not is_unlisted_ref:
        has_prefix = parts[0] == "refs" and len(parts) > 2
        raise no_such_ref(source, parts[2] if has_prefix else parts[0], refs)
    end = max(ends, default=1)
    ref = select.ref or "/".join(parts[:end])
    path = select.path or "/".join(parts[end:]) or None
    return narrow(Spec(source, select._replace(ref_and_path=None)), ref=ref, path=path).select


def no_such_ref(source: Source, ref: str | None, refs: Mapping[str, str]) -> SkillpmError:
    if ref is None:
        message = f"{source.label} has no default branch"
        return SkillpmError(message, "is it empty? --ref names one", kind=ErrorKind.NOT_FOUND)
    names = [name.split("/", 2)[-1] for name in refs]
    return SkillpmError(
        f"{source.label} has no branch, tag or commit called {ref}{suggest(ref, names)}",
        "without a ref, the default branch is used",
        kind=ErrorKind.NOT_FOUND,
    )
