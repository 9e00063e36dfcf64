"""The table of the kinds of source. A new kind is a new row, whose resolver is loaded only when it is needed."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from skillpm.model.package import Pin
from skillpm.model.source import Source
from skillpm.project.scope import Scope
from skillpm.project.workspace import workspace_root
from skillpm.sources.base import Resolver
from skillpm.util import fs


class _Kind(NamedTuple):
    """What is known of a kind of source without loading its resolver. Code is named as `module:name`."""

    resolver: str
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


_KINDS = {
    "git": _Kind(
        "git.resolver:GitResolver",
        sign_in="git's credential helper",
        is_fixed="git.known:is_fixed",
        in_range="git.versions:tag_meets",
    ),
    "local": _Kind("local:LocalResolver", own_work=True, followed=True),
    "npm": _Kind("libraries.npm:NpmResolver", followed=True),
    "python": _Kind("libraries.python:PythonResolver", followed=True),
    "url": _Kind("https:HttpsResolver"),
}


@cache
def _load(code: str) -> Any:
    module, _, name = code.partition(":")
    return getattr(importlib.import_module(f"skillpm.sources.{module}"), name)


def _class_of(kind: str) -> type[Resolver]:
    return cast(type[Resolver], _load(_KINDS[kind].resolver))


def resolver_type(source: Source) -> type[Resolver]:
    return _class_of(source.kind)


def is_own_work(source: Source) -> bool:
    return _KINDS[source.kind].own_work


def is_followed(source: Source) -> bool:
    return _KINDS[source.kind].followed


def sign_in_advice(source: Source) -> str:
    return _KINDS[source.kind].sign_in


def is_fixed_ref(source: Source, ref: str) -> bool:
    """Return whether a ref names one revision for good, so that `update` never moves it. Nothing is contacted."""
    code = _KINDS[source.kind].is_fixed
    return code is not None and _load(code)(source.location, ref)


def ref_in_range(source: Source, ref: str, version: str) -> bool:
    """Return whether a ref names a version in the range."""
    code = _KINDS[source.kind].in_range
    return code is not None and _load(code)(ref, version)


def moves_unasked(source: Source) -> bool:
    """Return whether a plain sync takes changes from it that are somebody else's work."""
    return is_followed(source) and not is_own_work(source)


def is_fixed(pin: Pin) -> bool:
    """Return whether the manifest holds the skill at a commit or a tag."""
    ref = pin.select.ref
    if ref is None or pin.select.version:
        return False
    return is_fixed_ref(pin.source, ref)


def local_path(source: Source, base: Path) -> Path | None:
    """Return where a source is, if that is on this machine."""
    if source.has_host:
        return None
    if is_followed(source):
        return resolver_type(source).local_path(source, base)
    # What is left is a file:// address.
    return fs.real(base / unquote(source.location.removeprefix("file://")).replace("\\", "/"))


def own_work_path(source: Source, base: Path) -> Path | None:
    """Return where a source is, if it is the user's own work."""
    return local_path(source, base) if is_own_work(source) else None


def installed_sources(kind: str, base: Path) -> list[Source]:
    return _class_of(kind).installed(base)


def outside_path(scope: Scope, source: Source) -> Path | None:
    """Return where a project's source is, if that is on this machine but not in the project or its workspace."""
    if scope.kind != "project":
        return None
    path = local_path(source, scope.base)
    # Only a plain folder counts as inside: a repository there can borrow its objects from any other on the machine.
    if path is None or not is_own_work(source):
        return path
    is_inside = fs.is_inside(path, scope.root) or fs.is_inside(path, workspace_root(scope))
    return None if is_inside else path
