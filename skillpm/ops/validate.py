"""`validate`: every fault in a skill, a tree of skills or an archive."""

import os
import posixpath
from collections.abc import Iterator, Sequence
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
from skillpm.skill.extract import extract
from skillpm.skill.rules import Finding, finding
from skillpm.skill.tree import Tree, join
from skillpm.skill.validate import validate


@dataclass(frozen=True)
class Validation(Findings):
    skills: int


def validate_paths(run: Run, paths: Sequence[Path] = (), *, upload: bool = False) -> Validation:
    if not paths and run.scope.kind != "project":
        raise SkillpmError("this folder is not a project", "give the path of a skill", kind=ErrorKind.USAGE)
    findings: list[Finding] = []
    problems, skills = [], 0
    for path in [run.scope.cwd / fs.expand_user(one) for one in paths] or [run.scope.root]:
        path = fs.real(path.parent) if path.name.lower() == SKILL_FILE.lower() and path.exists() else path
        try:
            with ExitStack() as stack:
                tree = _open(run, path, stack, own=not paths)
                folders, found = _skills_in(tree), []
                for name in Finder(tree).miscased():
                    found.append(finding("file-name", name, 1, f"is not spelt {SKILL_FILE}, so agents ignore it"))
                found += [one for folder in folders for one in check_folder(tree, folder, upload=upload)]
            if not (folders or found):
                hint = f"a skill is a folder with a {SKILL_FILE}; installed and ignored ones count only by their path"
                raise SkillpmError(
                    f"there is no skill to check in {shown_path(run, path)}", hint, kind=ErrorKind.NOT_FOUND
                )
            skills += len(folders)
            findings += [replace(one, file=join(shown_path(run, path), one.file)) for one in found]
        except (SkillpmError, OSError) as error:
            problems.append(problem(error))
    return Validation(list(dict.fromkeys(findings)), skills, problems=problems)


def check_folder(tree: Tree, folder: str, *, upload: bool) -> Iterator[Finding]:
    name = posixpath.basename(folder) if folder != "." else tree.name if tree.has_folder else None
    main = join(folder, SKILL_FILE)
    try:
        content = extract(tree, folder)
    except SkillpmError as error:
        if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            raise
        for fault in (error.message.partition("cannot be installed: ")[2] or error.message, *error.details):
            yield finding("files", main, 1, fault)
        if tree.entries[main].kind == "file" and error.kind is ErrorKind.REFUSED:
            alone = validate(Content({SKILL_FILE: tree.file(main)}), name, upload=upload)
            yield from (replace(one, file=main) for one in alone if one.rule != "missing-file")
        return
    if SKILL_FILE not in content.files:
        yield finding("files", main, 1, "is not a file")
        return
    yield from (replace(one, file=join(folder, one.file)) for one in validate(content, name, upload=upload))


def _open(run: Run, path: Path, stack: ExitStack, *, own: bool) -> Tree:
    if path.is_file():
        return open_file(path, shown_path(run, path), path.name, stack)
    if not path.is_dir():
        raise SkillpmError(f"{shown_path(run, path)} does not exist", "check the path", kind=ErrorKind.NOT_FOUND)
    skip = {path / STATE}
    if own:
        state = read_state(run.scope)
        copies = {folder / name for folder in target_folders(run.scope, state.manifest) for name in state.lock.skills}
        skip |= copies - {home for _, home in state.homes(state.lock.skills)}
    return FolderTree(fs.real(path), shown_path(run, path), set(map(str, skip)))


def _skills_in(tree: Tree) -> list[str]:
    """A SKILL.md among a skill's own files, such as a template, is not judged as a skill."""
    folders = Finder(tree).folders
    return [one for one in folders if "." not in folders or one == "." or "skills" in one.split("/")[:-1]]


def shown_path(run: Run, path: Path) -> str:
    """Relative to the current folder wherever that is near, since that is what editors and CI resolve."""
    here, path = run.scope.cwd, fs.real(path)
    return (
        Path(os.path.relpath(path, here)).as_posix() if fs.is_inside(path, git_root(here) or here) else path.as_posix()
    )
