"""`init`: start a manifest in this very folder, and list it among the members of the project above."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from skillpm.model.edits import Edits
from skillpm.model.kinds import PACKAGE_KINDS, SKILL
from skillpm.ops.common.workspace import as_one_command, member_at
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.targets import Targets, edit_targets, typed_agents
from skillpm.ops.session import ScopeSession
from skillpm.project.request import Request
from skillpm.project.scope import STATE, Scope, git_root, user_config
from skillpm.project.workspace import inherited_by, roots_above
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Started(Outcome):
    manifest: str
    created: bool
    root: str | None
    """The manifest whose `members` it was added to."""
    dry_run: bool


def init(run: Run, agents: list[str]) -> Started:
    scope = replace(_scope_here(run.scope.cwd), reached_by=run.scope.reached_by)
    targets = Targets(typed_agents(scope, Targets(agents)))
    is_new = not os.path.lexists(scope.manifest)
    root = None if inherited_by(scope) else _root_of(scope)

    def start(session: ScopeSession) -> Request:
        edits = edit_targets(session.state, targets) if agents else Edits()
        if not session.state.layers[0].manifest_data:
            edits.put(PACKAGE_KINDS[SKILL].table, {})
        return _only_the_manifest(session, edits)

    def enlist(session: ScopeSession) -> Request:
        edits = Edits()
        edits.extend("members", [glob.escape(scope.root.relative_to(session.scope.root).as_posix())])
        return _only_the_manifest(session, edits)

    result = Started(str(scope.manifest), is_new, str(root.manifest) if root else None, run.dry_run)
    with as_one_command(run) as shared:
        result.diagnostics.extend(change(replace(shared, scope=scope), start, sees_all=True).diagnostics.errors)
        if root:
            result.diagnostics.extend(change(replace(shared, scope=root), enlist, sees_all=True).diagnostics.errors)
    if is_new:
        result.diagnostics.hint(f"{scope.command('install', 'SOURCE')} adds skills here")
    return result


def _only_the_manifest(session: ScopeSession, edits: Edits) -> Request:
    return Request("init", {}, edits=edits, skip=session.state.names)


def _scope_here(folder: Path) -> Scope:
    if folder in (fs.real(Path.home()), user_config()):
        hint = "`skillpm install -g SOURCE` installs skills of your own"
        raise SkillpmError(f"{fs.pretty(folder)} cannot be a project", hint, kind=ErrorKind.USAGE)
    return Scope("project", folder, folder / STATE, folder, folder)


def _root_of(scope: Scope) -> Scope | None:
    """Return the outermost project of the same repository."""
    repository = git_root(scope.root)
    roots = [root for root in roots_above(scope) if git_root(root) == repository]
    return member_at(scope, roots[-1]).scope if roots else None
