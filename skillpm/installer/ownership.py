"""Tells which paths are skillpm's to write, and which of them git tracks."""

from collections.abc import Iterable
from pathlib import Path

from skillpm.agents.folders import every_install_folder
from skillpm.agents.overrides import generated_overrides
from skillpm.agents.placement import Placement
from skillpm.project import trust_store
from skillpm.project.layers import State
from skillpm.project.receipts import RECEIPTS, Receipts, parse_receipts
from skillpm.project.scope import PATCHES, Scope
from skillpm.sources.git.checkout import tracked_files
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError


def own_receipts(state: State, placement: Placement) -> Receipts:
    """Return the receipts, less those of another home or another profile of an agent, which this run leaves alone."""
    if state.scope.kind == "project":
        return state.receipts
    unchosen = {path.parent for path in state.receipts}.difference(placement.folders())
    foreign = unchosen - known_folders(state.scope) if unchosen else unchosen
    return {path: receipt for path, receipt in state.receipts.items() if path.parent not in foreign}


def known_folders(scope: Scope) -> set[Path]:
    """Return every agent's folder as the environment has it now, and each that this scope's `dirs` has named."""
    return {*every_install_folder(scope), *map(Path, trust_store.agreed(scope.root, "dirs"))}


def own_files(scope: Scope) -> set[str]:
    """Return what skillpm writes, and so leaves out of a skill that holds its own project."""
    scope = scope.team
    copies = parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS)))
    generated = {copy.parent / name for copy in copies for name in (".gitignore", ".gitattributes")}
    if scope.kind == "project":
        generated.update(generated_overrides(scope.root, {copy.parent for copy in copies}))
    return set(map(str, (scope.manifest, scope.lock, scope.state, scope.base / PATCHES, *copies, *generated)))


def tracked_paths(scope: Scope, copies: Iterable[Path] = ()) -> set[Path]:
    """Return those of the copies in which git tracks a file.

    It is asked before skillpm acts on the word of its own records, and raises if git tracks one of those.
    """
    if scope.kind != "project":
        return set()

    asked = set(copies)
    files = tracked_files(scope.root, [scope.state, *asked])
    records = [file for file in files if fs.is_inside(file, scope.state) and file != scope.state / ".gitignore"]
    if records:
        raise SkillpmError(
            f"git tracks {fs.pretty(records[0])}, so skillpm does not trust its records in {fs.pretty(scope.state)}",
            f"{scope.git_command('rm -rfq', [scope.state])} deletes what git tracks there",
            kind=ErrorKind.REFUSED,
        )
    return {path for file in files for path in (file, *file.parents) if path in asked}


def require_untracked_records(scope: Scope) -> None:
    tracked_paths(scope)
