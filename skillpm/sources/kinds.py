"""What follows from a source's kind: its resolver, whether it is followed, and where it lies on this machine."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

from skillpm.model.package import Pin
from skillpm.model.source import Source
from skillpm.model.source_kinds import SOURCE_KINDS
from skillpm.project.scope import Scope
from skillpm.project.workspace import workspace_root
from skillpm.sources.base import Resolver
from skillpm.util import fs


@cache
def _load(code: str) -> Any:
    module, _, name = code.partition(":")
    return getattr(importlib.import_module(f"skillpm.sources.{module}"), name)


def _class_of(kind: str) -> type[Resolver]:
    return cast(type[Resolver], _load(SOURCE_KINDS[kind].resolver))


def resolver_type(source: Source) -> type[Resolver]:
    return _class_of(source.kind)


def is_own_work(source: Source) -> bool:
    return source.traits.own_work


def is_followed(source: Source) -> bool:
    return source.traits.followed


def is_fixed_ref(source: Source, ref: str) -> bool:
    """Return whether a ref names one revision for good, so that `update` never moves it. Nothing is contacted."""
    code = source.traits.is_fixed
    return code is not None and _load(code)(source.location, ref)


def ref_in_range(source: Source, ref: str, version: str) -> bool:
    """Return whether a ref names a version in the range."""
    code = source.traits.in_range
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
