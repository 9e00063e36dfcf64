"""`pack`: validate a skill and make its archive."""

from dataclasses import replace
from pathlib import Path

from skillpm.content.archive import zip_chunks
from skillpm.content.discover import Finder
from skillpm.content.extract import extract
from skillpm.content.files import Content
from skillpm.content.lint.audit import hidden_text
from skillpm.content.lint.validate import check_folder, found_below
from skillpm.installer.ownership import own_files
from skillpm.model.names import SKILL_FILE
from skillpm.ops.common.findings import Findings, shown_path
from skillpm.ops.run import Run
from skillpm.policy.publishing import archive_path, git_warnings, refuse_secrets
from skillpm.sources.folder import FolderTree
from skillpm.sources.git.sharing import git_status
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Packed(Findings):
    file: str | None = None
    hash: str | None = None
    bytes: int = 0


def pack(run: Run, path: Path, file: Path | None = None, *, flat: bool = False) -> Packed:
    folder = _skill_folder(run, path)
    target = archive_path(run.scope, file or Path(f"{folder.name}.zip"), force=run.force)
    # An archive that an earlier run left in the skill's own folder is no part of the skill.
    earlier = [str(folder / f"{folder.name}{ending}") for ending in (".zip", ".skill")]
    skip = {str(target), *earlier, *own_files(run.scope)}
    label = shown_path(run, folder)
    status = git_status(folder, FolderTree(folder, label, skip).entries)
    tree = FolderTree(folder, label, skip | {str(folder / name) for name in status.ignored})
    skill = Finder(tree).at(".")
    if skill is None:
        message = f"a .gitignore or another of git's ignore rules leaves out the {SKILL_FILE} of {path}"
        raise SkillpmError(message, "take that rule out", kind=ErrorKind.NOT_FOUND)

    findings = check_folder(tree, ".", upload=not flat)
    is_valid = all(finding.level != "error" for finding in findings)
    content = tree.as_shared(".", extract(tree, ".")) if is_valid else Content({})
    result = Packed(
        found_below(tree.label, [*findings, *hidden_text(content)]),
        diagnostics=Diagnostics.of(warnings=git_warnings(skill.name, status)),
    )
    if result.exit_code(strict=run.strict):
        return result
    refuse_secrets(skill.name, folder, content.files)
    prefix = "" if flat else f"{skill.name}/"
    fs.write_atomic(target, zip_chunks({prefix + name: file for name, file in content.files.items()}), shared=True)
    return replace(result, file=str(target), hash=content.hash, bytes=target.stat().st_size)


def _skill_folder(run: Run, path: Path) -> Path:
    folder = fs.real(run.scope.cwd / fs.expand_user(path))
    if folder.name == SKILL_FILE:
        folder = folder.parent
    if not (folder / SKILL_FILE).is_file():
        raise SkillpmError(f"{path} has no {SKILL_FILE}", "give the folder of one skill", kind=ErrorKind.NOT_FOUND)
    return folder
