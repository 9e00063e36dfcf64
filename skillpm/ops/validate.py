"""`validate`: every fault in a skill, a tree of skills or an archive."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.content.archive import open_file
from skillpm.content.discover import Finder
from skillpm.content.lint.rules import Finding, finding
from skillpm.content.lint.validate import check_folder, found_below
from skillpm.content.tree import Tree
from skillpm.installer.scan import open_disk
from skillpm.model.names import SKILL_FILE
from skillpm.ops.common.findings import Findings, shown_path
from skillpm.ops.run import Run
from skillpm.project.layers import read_state
from skillpm.project.scope import STATE
from skillpm.sources.folder import FolderTree
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Validation(Findings):
    skills: int


def validate_paths(run: Run, paths: Sequence[Path] = (), *, upload: bool = False) -> Validation:
    if not paths and run.scope.kind != "project":
        raise SkillpmError("this folder is not a project", "give the path of a skill", kind=ErrorKind.USAGE)
    places = [_place(run, path) for path in fs.expand_patterns(run.scope.cwd, paths)] or [run.scope.root]
    findings: list[Finding] = []
    problems = []
    skills = 0
    for place in places:
        try:
            with ExitStack() as stack:
                tree = _open(run, place, stack, skip_installed=not paths)
                result = _check_tree(tree, is_clone=os.path.exists(place / ".git"), upload=upload)
        except (SkillpmError, OSError) as error:
            problems.append(failure(error))
            continue
        findings += found_below(tree.label, result.findings)
        skills += result.skills
    return Validation(list(dict.fromkeys(findings)), skills, diagnostics=Diagnostics(problems))


def _place(run: Run, typed: Path) -> Path:
    """Return the path to check. A SKILL.md stands for its folder."""
    path = run.scope.cwd / typed
    if path.name.lower() == SKILL_FILE.lower() and path.exists():
        return fs.real(path.parent)
    return path


def _open(run: Run, path: Path, stack: ExitStack, *, skip_installed: bool) -> Tree:
    label = shown_path(run, path)
    if path.is_file():
        return open_file(path, label, path.name, stack)
    if not path.is_dir():
        raise SkillpmError(f"{label} does not exist", "check the path", kind=ErrorKind.NOT_FOUND)
    skip = {path / STATE}
    if skip_installed:
        skip |= _installed_copies(run)
    return FolderTree(fs.real(path), label, set(map(str, skip)))


def _installed_copies(run: Run) -> set[Path]:
    """Return the locked copies, less any that is its own source, which is the author's."""
    state = read_state(run.scope)
    packages, disk = state.lock.packages.values(), open_disk(state)
    return Placement(state).wanted(packages).keys() - {home for package in packages for home in disk.homes(package)}


def _check_tree(tree: Tree, *, is_clone: bool, upload: bool) -> Validation:
    """Check every skill that `install` would offer from the tree."""
    finder = Finder(tree)
    message = f"is not spelt {SKILL_FILE}, so agents ignore it"
    findings = [finding("file-name", path, 1, message) for path in finder.miscased()]
    if not findings and not finder.folders:
        raise SkillpmError(
            f"there is no skill to check in {tree.label}",
            f"a skill is a folder with a {SKILL_FILE}; installed and ignored ones count only by their path",
            kind=ErrorKind.NOT_FOUND,
        )
    # Whoever clones or downloads a repository chooses the name of its folder.
    is_repository = is_clone or len(finder.folders) > 1
    for folder in finder.folders:
        findings += check_folder(tree, folder, upload=upload, any_name=is_repository and folder == ".")
    return Validation(findings, len(finder.folders))
