"""`init`: start a manifest in this very folder, and list it among the members of the project above."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.flow import change
from skillpm.engine.members import as_one_command, member_at
from skillpm.engine.request import Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import read_state
from skillpm.engine.targets import Targets, edit_targets, typed_agents
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.members import inherited_by, roots_above
from skillpm.scope.scope import STATE, Scope, git_root, user_config

_EMPTY = b"[skills]\n"


@dataclass(frozen=True)
class Started(Outcome):
    manifest: str
    created: bool
    root: str | None
    """The manifest whose `members` it was added to."""
    dry_run: bool


def init(run: Run, agents: list[str]) -> Started:
    scope = replace(_scope_here(run.scope.cwd), reached_by=run.scope.reached_by)
    targets = Targets(typed_agents(scope, Targets(agents)))
    is_new = read_state(scope).manifest_data is None
    root = None if inherited_by(scope) else _root_of(scope)

    def start(session: ScopeSession) -> Request:
        state = session.state if session.state.manifest_data else replace(session.state, manifest_data=_EMPTY)
        text = edit_targets(state, targets).finish() if agents else state.manifest_data
        return _only_the_manifest(session, text)

    def enlist(session: ScopeSession) -> Request:
        editor = ManifestEditor(session.state.manifest_data)
        editor.extend("members", [glob.escape(scope.root.relative_to(session.scope.root).as_posix())])
        return _only_the_manifest(session, editor.finish())

    result = Started(str(scope.manifest), is_new, str(root.manifest) if root else None, run.dry_run)
    if root and not read_state(root).manifest.members:
        result.hints.append("skillpm 0.1 does not know `members`, so teammates must upgrade")
    with as_one_command(run) as shared:
        result.problems.extend(change(replace(shared, scope=scope), start).problems)
        if root:
            result.problems.extend(change(replace(shared, scope=root), enlist).problems)
    if is_new:
        result.hints.append(f"{scope.command('install', 'SOURCE')} adds skills here")
    return result


def _only_the_manifest(session: ScopeSession, text: bytes | None) -> Request:
    return Request("init", {}, manifest=text, skip=session.state.names)


def _scope_here(folder: Path) -> Scope:
    if folder in (fs.real(Path.home()), user_config()):
        hint = "`skillpm install -g SOURCE` installs skills of your own"
        raise SkillpmError(f"{fs.pretty(folder)} cannot be a project", hint, kind=ErrorKind.USAGE)
    return Scope("project", folder, folder / STATE, folder, folder)


def _root_of(scope: Scope) -> Scope | None:
    """The outermost project of the same repository."""
    repository = git_root(scope.root)
    roots = [root for root in roots_above(scope) if git_root(root) == repository]
    return member_at(scope, roots[-1]).scope if roots else None
