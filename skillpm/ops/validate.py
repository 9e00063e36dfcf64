"""`validate`: every fault in a skill, a tree of skills or an archive."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import read_state, target_folders
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.findings import Findings
from skillpm.outcome import problem
from skillpm.resolvers.folder import FolderTree
from skillpm.scope.scope import STATE, git_root
from skillpm.skill.archive import open_file
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.discover import Finder
from skillpm.skill.extract import UninstallableError, extract
from skillpm.skill.rules import Finding, finding
from skillpm.skill.tree import Tree, join
from skillpm.skill.validate import validate


@dataclass(frozen=True)
class Validation(Findings):
    skills: int


def validate_paths(run: Run, paths: Sequence[Path] = (), *, upload: bool = False) -> Validation:
    if not paths and run.scope.kind != "project":
        raise SkillpmError("this folder is not a project", "give the path of a skill", kind=ErrorKind.USAGE)
    places = [_place(run, path) for path in paths] or [run.scope.root]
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
        findings += _below(tree.label, result.findings)
        skills += result.skills
    return Validation(list(dict.fromkeys(findings)), skills, problems=problems)


def check_folder(tree: Tree, folder: str, *, upload: bool, any_name: bool = False) -> list[Finding]:
    """The faults of the skill in one folder. With `any_name`, its name need not be the folder's."""
    folder_name = None if any_name else _folder_name(tree, folder)
    skill_file = join(folder, SKILL_FILE)
    try:
        content = extract(tree, folder)
    except UninstallableError as error:
        findings = [finding("files", skill_file, 1, fault) for fault in error.faults]
        if tree.entries[skill_file].kind == "file":
            alone = validate(Content({SKILL_FILE: tree.file(skill_file)}), folder_name, upload=upload)
            findings += _below(folder, [found for found in alone if found.rule != "missing-file"])
        return findings
    except SkillpmError as error:
        if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            raise
        return [finding("files", skill_file, 1, fault) for fault in (error.message, *error.details)]
    if SKILL_FILE not in content.files:
        return [finding("files", skill_file, 1, "is not a file")]
    return _below(folder, validate(content, folder_name, upload=upload))


def shown_path(run: Run, path: Path) -> str:
    """Relative to the current folder wherever that is near, since that is what editors and CI resolve."""
    here = run.scope.cwd
    path = fs.real(path)
    if fs.is_inside(path, git_root(here) or here):
        path = Path(os.path.relpath(path, here))
    return path.as_posix()


def _place(run: Run, typed: Path) -> Path:
    """A SKILL.md stands for its folder."""
    path = run.scope.cwd / fs.expand_user(typed)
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
    folders = target_folders(run.scope, state.manifest)
    copies = {folder / name for folder in folders for name in state.lock.skills}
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


def _folder_name(tree: Tree, folder: str) -> str | None:
    if folder != ".":
        return posixpath.basename(folder)
    return tree.name if tree.has_folder else None


def _below(folder: str, findings: list[Finding]) -> list[Finding]:
    return [replace(found, file=join(folder, found.file)) for found in findings]
