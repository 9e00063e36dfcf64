"""`validate`: every fault in a skill, a tree of skills or an archive."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.engine.findings import Findings, shown_path
from skillpm.engine.run import Run
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import problem
from skillpm.resolvers.folder import FolderTree
from skillpm.scope.scope import STATE
from skillpm.skill.archive import open_file
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Finder
from skillpm.skill.rules import Finding, finding
from skillpm.skill.tree import Tree
from skillpm.skill.validate_folder import check_folder, found_below


@dataclass(frozen=True)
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
            problems.append(problem(error))
            continue
        findings += found_below(tree.label, result.findings)
        skills += result.skills
    return Validation(list(dict.fromkeys(findings)), skills, problems=problems)


def _place(run: Run, typed: Path) -> Path:
    """A SKILL.md stands for its folder."""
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
    """Less any that is its own source, which is the author's."""
    state = read_state(run.scope)
    copies = set(state.placement.wanted(state.lock.skills))
    return copies - {home for _, home in state.homes(state.lock.skills)}


def _check_tree(tree: Tree, *, is_clone: bool, upload: bool) -> Validation:
    """Every skill that `install` would offer from the tree."""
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
