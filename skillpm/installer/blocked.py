"""Says why a copy is left as it is, and how to get past that."""

from collections.abc import Sequence

from skillpm.agents.peers import read_peers
from skillpm.installer.copies import Copy, Shape, differences
from skillpm.model.names import install_name
from skillpm.model.package import Artifact
from skillpm.project.receipts import Receipt
from skillpm.project.scope import Scope
from skillpm.sources.commands import source_as_typed
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


def why_blocked(scope: Scope, copy: Copy, required_by: Sequence[str]) -> Diagnostic:
    """Explain why a copy is left as it is. `required_by` are the packages that need it, if nobody else asked for it."""
    return failure(_blocked_error(scope, copy, required_by), copy.name)


def _blocked_error(scope: Scope, copy: Copy, required_by: Sequence[str]) -> SkillpmError:
    assert copy.found
    place = fs.pretty(copy.path)
    if copy.found.shape is Shape.SOURCE:
        return SkillpmError(f"{place} holds a skill's source", _way_around(copy), kind=ErrorKind.COLLISION)
    if copy.found.shape is Shape.CLONE:
        return SkillpmError(
            f"{place} holds a git repository of yours, and is left as it is",
            "move that away; or --force replaces the whole folder and keeps a backup",
            kind=ErrorKind.EDITED if copy.receipt else ErrorKind.COLLISION,
        )
    if copy.receipt and copy.receipt.link:
        return SkillpmError(
            f"{place} is no longer the link that skillpm made, and is left as it is",
            "copy what you want to keep to the skill's source; --force then drops the rest, with a backup",
            kind=ErrorKind.EDITED,
        )
    if copy.receipt and copy.found.shape is Shape.FOLDER:
        return _edited(scope, copy, copy.found.files, copy.receipt)
    if copy.artifact and required_by:
        return SkillpmError(
            f"{place} was not installed by skillpm, and {some(required_by)} needs a skill of that name",
            "--no-deps leaves it as it is; --force replaces it and keeps a backup",
            kind=ErrorKind.COLLISION,
        )
    installer = _installer_of(scope, copy.path.name)
    if installer:
        return SkillpmError(
            f"{place} was installed by {installer}, and is left as it is",
            f"{scope.command('import')} takes over what {installer} installed",
            kind=ErrorKind.COLLISION,
        )
    return SkillpmError(
        f"{place} was not installed by skillpm, and is left as it is",
        f"{_way_around(copy)}; --force replaces it and keeps a backup",
        kind=ErrorKind.COLLISION,
    )


def _way_around(copy: Copy) -> str:
    if copy.artifact and copy.artifact.is_part:
        return f"installing {copy.name} with --exclude {copy.name}:{copy.artifact.name} leaves that skill out"
    return "`install --as NAME` uses another name"


def _edited(scope: Scope, copy: Copy, files: Receipt, receipt: Receipt) -> SkillpmError:
    edits = differences(files, receipt)
    hint = "--force removes it and keeps a backup"
    if copy.artifact:
        hint = f"{ways_to_keep_edits(scope, copy.artifact)}; --force drops them, with a backup"
    return SkillpmError(
        f"{fs.pretty(copy.path)} was edited ({some(edits)}), and is left as it is",
        hint,
        kind=ErrorKind.EDITED,
        details=edits if len(edits) > 5 else (),
    )


def ways_to_keep_edits(scope: Scope, artifact: Artifact) -> str:
    patch = "" if artifact.pin.editable else f"{scope.command('patch', artifact.package)} keeps your edits"
    return "; ".join(filter(None, [patch, editable_hint(scope, artifact)]))


def editable_hint(scope: Scope, artifact: Artifact) -> str:
    """Return how to move a skill's edits to its source. Empty unless it is a plain skill from the user's folder."""
    pin = artifact.pin
    root = own_work_path(pin.source, scope.base)
    if root is None or not root.is_dir() or pin.layout or pin.select.skill or scope.kind == "system":
        return ""
    choice = [] if pin.path == "." else ["-s", artifact.package]
    command = scope.command("install", "-e", source_as_typed(scope, pin.source), *choice)
    return f"{command} moves your edits to the source"


def _installer_of(scope: Scope, name: str) -> str | None:
    """Return another installer that has recorded a skill of this name."""

    for skill in read_peers(scope).skills:
        if install_name(skill.folder) == name:
            return skill.tool
    return None
