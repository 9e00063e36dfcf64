"""The kinds of source. A new one is a new row, and the layers above ask only what the row's class says."""

import importlib
from functools import cache
from pathlib import Path
from typing import cast

from skillpm.model.package import Pin
from skillpm.model.source import Source
from skillpm.project.scope import Scope
from skillpm.sources.base import Resolver
from skillpm.util import fs

# A kind's module is imported when a source of that kind is first met.
_KINDS = {
    "git": "skillpm.sources.git.resolver:GitResolver",
    "local": "skillpm.sources.local:LocalResolver",
    "npm": "skillpm.sources.libraries.npm:NpmResolver",
    "python": "skillpm.sources.libraries.python:PythonResolver",
    "url": "skillpm.sources.https:HttpsResolver",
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


def outside_path(scope: Scope, source: Source) -> Path | None:
    """Where a project's source is, if that is on this machine but not in the project."""
    if scope.kind != "project":
        return None
    path = local_path(source, scope.base)
    # Only a plain folder counts as inside: a repository there can borrow its objects from any other on the machine.
    if path and is_editable(source) and fs.is_inside(path, scope.root):
        return None
    return path
