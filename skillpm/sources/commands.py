"""The `install` command in a hint, built from the requirement that the command would make."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillpm.model.kinds import SKILL
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection, Source, Spec
from skillpm.project.scope import Scope
from skillpm.sources.kinds import own_work_path


def install_hint(scope: Scope, *entries: Requirement, more: Sequence[str] = ()) -> str:
    """Return the command that installs these entries. They must have one source, one kind and the same options."""
    return scope.command("install", *install_words(scope, entries), *more)


def install_words(scope: Scope, entries: Sequence[Requirement]) -> list[str]:
    first = entries[0]
    if first.kind == SKILL:
        words = [source_as_typed(scope, first.source), "-s"]
        words += [f"./{entry.select.path}" if entry.select.path else entry.upstream_name for entry in entries]
        versions = _version_words(first.select)
    else:
        words = [*marketplace_words(scope, Spec(first.source, first.select)), f"--{first.kind}"]
        words += [entry.upstream_name for entry in entries]
        versions = []
    if first.upstream_name != first.name:
        words += ["--as", first.name]
    words += versions
    if first.agents:
        words += ["--only", *first.agents]
    if first.skills_only:
        words.append("--skills-only")
    if not first.deps:
        words.append("--no-deps")
    for entry in entries:
        for pattern in entry.exclude:
            words += ["--exclude", f"{entry.name}:{pattern}"]
    return words


def marketplace_words(scope: Scope, spec: Spec) -> list[str]:
    source, select = spec
    if select.ref_and_path:
        return [source.page(select.ref_and_path)]
    address = source_as_typed(scope, source)
    if select.path not in (None, ".") and (source.github or not source.has_refs):
        address += f"/{select.path}"
    return [address, *_version_words(select)]


def source_as_typed(scope: Scope, source: Source) -> str:
    """Spell a source for a command. A manifest's paths start at its own folder, and a command's at the current one."""
    path = own_work_path(source, scope.base)
    if path is None or scope.cwd == scope.base or not source.location.startswith("."):
        return source.label
    return path_as_typed(scope, path)


def path_as_typed(scope: Scope, path: Path) -> str:
    if scope.kind != "project" or path.drive != scope.cwd.drive:
        return path.as_posix()
    relative = Path(os.path.relpath(path, scope.cwd)).as_posix()
    return relative if relative.partition("/")[0] in (".", "..") else f"./{relative}"


def _version_words(select: Selection) -> list[str]:
    if select.version:
        return ["--version", select.version]
    return ["--ref", select.ref] if select.ref else []
