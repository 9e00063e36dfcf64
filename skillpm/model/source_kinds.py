"""The kinds of source. Each is a row here, and a resolver in `sources/` that is loaded only when it is needed."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple


class SourceKind(NamedTuple):
    resolver: str
    """Code is named as `module:name`, below `sources/`."""
    revision: Literal["commit", "digest", "release"] | None = None
    """How a lock names its state. A kind whose states are releases is an installed library."""
    name: str | None = None
    """For a kind that is spelt `KIND:NAME`, a pattern for the name."""
    normalize: Callable[[str], str] = str
    """Gives such a name its one spelling."""
    has_host: bool = False
    own_work: bool = False
    """Whether it is the user's own work, whose changes need nobody's yes."""
    followed: bool = False
    """Whether every sync reads it again, and moves its pins to what it has now. That needs no network."""
    sign_in: str = "a login in ~/.netrc"
    """Where a lasting credential for it goes."""
    is_fixed: str | None = None
    """For a kind that has refs, the function behind `is_fixed_ref`."""
    in_range: str | None = None
    """For a kind that has refs, the function behind `ref_in_range`."""


SOURCE_KINDS = {
    "git": SourceKind(
        "git.resolver:GitResolver",
        revision="commit",
        has_host=True,
        sign_in="git's credential helper",
        is_fixed="git.known:is_fixed",
        in_range="git.versions:tag_meets",
    ),
    "local": SourceKind("local:LocalResolver", own_work=True, followed=True),
    "python": SourceKind(
        "libraries.python:PythonResolver",
        revision="release",
        name=r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?",
        normalize=lambda name: re.sub(r"[-_.]+", "-", name).lower(),
        followed=True,
    ),
    "npm": SourceKind(
        "libraries.npm:NpmResolver",
        revision="release",
        name=r"(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*",
        followed=True,
    ),
    "url": SourceKind("https:HttpsResolver", revision="digest", has_host=True),
}


def prefixed_kinds() -> list[str]:
    """Return the kinds that are spelt `KIND:NAME`."""
    return [kind for kind, row in SOURCE_KINDS.items() if row.name]


def library_kinds() -> list[str]:
    return [kind for kind, row in SOURCE_KINDS.items() if row.revision == "release"]
