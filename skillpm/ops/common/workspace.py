"""Running a command for a project and then for each of its members, each in a transaction of its own."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.ops.run import Run
from skillpm.ops.session import open_fetcher
from skillpm.policy.approvals import was_synced
from skillpm.project.layers import read_state
from skillpm.project.manifest import parse_members
from skillpm.project.scope import MANIFEST, STATE, Scope, with_wider
from skillpm.project.workspace import find_members, is_listed, roots_above
from skillpm.sources import cache
from skillpm.sources.git.checkout import tracked_named
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError


class Project(NamedTuple):
    member: str | None
    """Its path from the root. None for the root itself."""
    scope: Scope


class Workspace(NamedTuple):
    projects: list[Project]
    """The root first."""
    faults: list[str]


class Visit(NamedTuple):
    member: str | None
    outcome: Outcome
    """The command's own kind, or a plain one where it failed outright."""


def workspace_of(scope: Scope) -> Workspace:
    """Return the project and its members, and their members in turn."""
    workspace = Workspace([Project(None, scope)], [])
    seen = {scope.root}
    if scope.kind != "project":
        return workspace
    for project in workspace.projects:
        members = find_members(project.scope.root, _patterns(project.scope))
        workspace.faults.extend(members.faults)
        for folder in members.folders:
            if folder not in seen:
                seen.add(folder)
                workspace.projects.append(member_at(scope, folder))
    return workspace


def member_at(root: Scope, folder: Path) -> Project:
    scope = Scope("project", folder, folder / STATE, folder, folder, reached_by=_way(root, folder), is_visited=True)
    return Project(Path(os.path.relpath(folder, root.root)).as_posix(), scope)


def _way(root: Scope, folder: Path) -> str:
    """Return the path to a folder from where the command was typed."""
    way = Path(root.reached_by or ".", os.path.relpath(folder, root.cwd))
    shorter = Path(os.path.normpath(way))
    # After a link, `..` does not lead back.
    if root.reached_by and fs.real(shorter) != folder:
        return way.as_posix()
    return shorter.as_posix()


def with_outer(scope: Scope) -> list[Scope]:
    """Return the scope, the projects above it, and then the wider scopes: all whose skills an agent may see here."""
    roots = [member_at(scope, folder).scope for folder in roots_above(scope)]
    return [scope, *roots, *with_wider(scope)[1:]]


def visit_each(
    run: Run, projects: Sequence[Project], command: Callable[[Run, Sequence[str]], Outcome], names: Sequence[str] = ()
) -> Iterator[Visit]:
    """Run the command in each project.

    With `names`, only those that have some are visited, and the command is given the ones that each has.
    """
    shares = _shares(projects, names)
    with as_one_command(run) as shared:
        for project, own_names in shares:
            try:
                yield Visit(project.member, command(replace(shared, scope=project.scope), own_names))
            except (SkillpmError, OSError) as error:
                yield Visit(project.member, Outcome(diagnostics=Diagnostics([failure(error)])))


@contextmanager
def as_one_command(run: Run) -> Iterator[Run]:
    """Yield a run whose copies share what they fetch, and whose changes one `undo` reverses."""
    with open_fetcher(run) as pool:
        yield replace(run, batch=os.urandom(8).hex(), pool=pool, root_was_synced=was_synced(run.scope))
    cache.trim()


def left_out(scope: Scope, workspace: Workspace) -> Outcome:
    """Report the manifests below a project that git tracks, and that no command on it looks at.

    That is an error where the project means to cover what is below it, and else a warning.
    """
    if scope.kind != "project":
        return Outcome()

    outcome = Outcome()
    folders = [file.parent for file in tracked_named(scope.root, MANIFEST)]
    covered = {project.scope.root for project in workspace.projects}
    for folder in folders:
        if folder in covered or not os.path.lexists(folder / MANIFEST) or _is_set_aside(workspace, folder):
            continue
        path = folder.relative_to(scope.root).as_posix()
        message = f"{fs.pretty(folder / MANIFEST)} was not checked, since it is not one of the members"
        command = member_at(scope, folder).scope.command("init")
        hint = f'{command} adds it; or put "!{path}" in members, to leave it out for good'
        if _patterns(scope):
            outcome.diagnostics.error(SkillpmError(message, hint, kind=ErrorKind.DRIFT))
        else:
            outcome.diagnostics.warn(f"{message}; {hint}")
    return outcome


def _is_set_aside(workspace: Workspace, folder: Path) -> bool:
    """Return whether a folder is left out by a pattern with `!`, or is only a part of an installed skill."""
    for project in workspace.projects:
        root = project.scope.root
        if root in folder.parents:
            skills_folders = Placement(read_state(project.scope)).folders()
            is_in_a_skill = any(above in skills_folders for above in folder.parents)
            if is_in_a_skill or is_listed(_patterns(project.scope), root, folder) is False:
                return True
    return False


def _patterns(scope: Scope) -> tuple[str, ...]:
    """Return a manifest's `members`. One that cannot be read has none, and the command on that project says why."""
    try:
        manifest = scope.contain(scope.team.manifest)
        return parse_members(fs.read_bytes(manifest), fs.pretty(scope.team.manifest))
    except SkillpmError:
        return ()


def _shares(projects: Sequence[Project], names: Sequence[str]) -> list[tuple[Project, list[str]]]:
    if not names:
        return [(project, []) for project in projects]
    states = [read_state(project.scope) for project in projects]
    shares = []
    for project, state in zip(projects, states, strict=True):
        own = [name for name in names if name in state.names or state.lock.holders_of(name)]
        if own:
            shares.append((project, own))
    states[0].require_names(name for name in names if not any(name in own for _, own in shares))
    return shares
