"""The kinds of source. A new one is a new row, and the layers above ask only what the row's class says."""

import importlib
from functools import cache
from pathlib import Path
from typing import cast

from skillpm.resolvers.base import Resolver
from skillpm.scope.lock import parse_lock
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.tables import Table
from skillpm.source import Revision, Source

# A kind's module is imported when a source of that kind is first met.
_KINDS = {
    "git": "skillpm.resolvers.git.resolver:GitResolver",
    "local": "skillpm.resolvers.local:LocalResolver",
    "npm": "skillpm.resolvers.libraries.npm:NpmResolver",
    "python": "skillpm.resolvers.libraries.python:PythonResolver",
    "url": "skillpm.resolvers.https:HttpsResolver",
}


@cache
def _class_of(kind: str) -> type[Resolver]:
    module, _, name = _KINDS[kind].partition(":")
    return cast(type[Resolver], getattr(importlib.import_module(module), name))


def resolver_type(source: Source) -> type[Resolver]:
    return _class_of(source.kind)


def is_editable(source: Source) -> bool:
    return resolver_type(source).editable


def is_followed(source: Source) -> bool:
    return resolver_type(source).followed


def moves_unasked(source: Source) -> bool:
    """Whether a plain sync takes changes from it that are somebody else's work."""
    return is_followed(source) and not is_editable(source)


def is_fixed(pin: Pin) -> bool:
    """Whether the manifest holds the skill at a commit or a tag."""
    ref = pin.select.ref
    if ref is None or pin.select.version:
        return False
    return resolver_type(pin.source).is_fixed(pin.source, ref)


def local_path(source: Source, base: Path) -> Path | None:
    return resolver_type(source).local_path(source, base)


def editable_path(source: Source, base: Path) -> Path | None:
    """Where a source is, if it is the user's own work."""
    return local_path(source, base) if is_editable(source) else None


def installed_sources(kind: str, base: Path) -> list[Source]:
    return _class_of(kind).installed(base)


def read_revision(source: Source, entry: Table) -> Revision:
    return resolver_type(source).read_revision(entry)


def read_lock(data: bytes | None, file: str) -> Lock:
    return parse_lock(data, file, read_revision)
