"""The faults of one folder of a tree: in its files, and then in the skill that they make."""

import posixpath
from dataclasses import replace

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.extract import UninstallableError, extract
from skillpm.skill.rules import Finding, finding
from skillpm.skill.tree import Tree, join
from skillpm.skill.validate import validate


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
            findings += found_below(folder, [found for found in alone if found.rule != "missing-file"])
        return findings
    except SkillpmError as error:
        if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            raise
        return [finding("files", skill_file, 1, fault) for fault in (error.message, *error.details)]
    if SKILL_FILE not in content.files:
        return [finding("files", skill_file, 1, "is not a file")]
    return found_below(folder, validate(content, folder_name, upload=upload))


def _folder_name(tree: Tree, folder: str) -> str | None:
    if folder != ".":
        return posixpath.basename(folder)
    return tree.name if tree.has_folder else None


def found_below(folder: str, findings: list[Finding]) -> list[Finding]:
    return [replace(found, file=join(folder, found.file)) for found in findings]
