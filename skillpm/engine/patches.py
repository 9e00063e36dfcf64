"""Completing a pin with its alias and patch, and carrying a patch over to a new upstream."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.request import Mode
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Merge, Resolved, hold
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope
from skillpm.skill.content import Content, folders_of, from_bytes
from skillpm.skill.names import skill_name


class _Applied(NamedTuple):
    content: Content
    warnings: Sequence[str] = ()


def with_patch(job: Job, skill: Resolved, old: Pin | None) -> Resolved | Held:
    try:
        return _with_patch(job, skill, old)
    except (SkillpmError, OSError) as error:
        return Held(skill.name, skill.problem) if skill.problem else hold(skill.name, error)


def patch_hash(patch: bytes | None) -> str | None:
    return None if patch is None else f"sha256:{from_bytes(patch).digest}"


def new_files_hints(name: str, base: Content, result: Content) -> list[str]:
    """Name every file that a patch adds, since a patch is handed to other people."""
    added = sorted(result.files.keys() - base.files.keys())
    return [f"the patch of {name} adds {', '.join(added)}"] if added else []


def merge_folder(scope: Scope, name: str, pin: Pin) -> Path:
    """Where a conflict is resolved, out of every agent's sight."""
    return scope.own("merge", f"{name}-{pin.result[-8:]}")


def _with_patch(job: Job, skill: Resolved, old: Pin | None) -> Resolved | Held:
    name, pin = skill.name, skill.pin
    patch = None
    if name in job.manifest.patches:
        patch = job.request.patches.get(name) or job.state.patch(name)
    if old and old.upstream == pin.upstream and old.patch == patch_hash(patch):
        if pin is old and patch is None:
            return skill
        return skill._replace(pin=_altered_as(old, pin), patch=patch)
    base = job.store.base(name, pin)
    if patch is None:
        return skill._replace(pin=_altered(pin, base, None))
    return _patched(job, skill, old, base, patch)


def _patched(job: Job, skill: Resolved, old: Pin | None, base: Content, patch: bytes) -> Resolved | Held:
    from skillpm.engine.branches import join_branches
    from skillpm.skill.patch import make_patch

    name, pin = skill.name, skill.pin
    upstream_moved = old is not None and old.upstream != pin.upstream
    made_for = old if upstream_moved and name not in job.request.patches else None
    joined = join_branches(job, name, pin, patch)
    applied = _joined(job, skill, *joined) if joined else _apply(job, skill, patch, base, made_for)
    if isinstance(applied, Held):
        return applied
    result = applied.content
    skill = skill._replace(warnings=[*skill.warnings, *applied.warnings])
    if (result.hash, result.executable) == (base.hash, base.executable):
        warning = f"{name}: upstream now has all that its patch did, so the patch is dropped"
        if joined:
            warning = f"{name}: the two branches leave nothing of its patch, so that is dropped"
        return skill._replace(pin=_altered(pin, base, None), warnings=[*skill.warnings, warning])
    if upstream_moved or joined:
        patch = make_patch(base, result).encode()
    return skill._replace(pin=_altered(pin, result, patch), patch=patch)


def _altered_as(old: Pin, pin: Pin) -> Pin:
    return replace(
        pin,
        installed=old.installed,
        patch=old.patch,
        executable=old.executable,
        source_executable=old.source_executable,
    )


def _altered(pin: Pin, result: Content, patch: bytes | None) -> Pin:
    return replace(
        pin,
        installed=result.hash if result.hash != pin.hash else None,
        patch=patch_hash(patch),
        executable=result.executable,
        source_executable=pin.source_modes if pin.source_modes != result.executable else None,
    )


def _apply(job: Job, skill: Resolved, patch: bytes, base: Content, made_for: Pin | None) -> _Applied | Held:
    """The patch on `base`, merged three ways if it was made for another pin."""
    from skillpm.skill.patch import apply_patch

    label = fs.pretty(job.scope.patch_file(skill.name))
    text = fs.decode(patch, label)
    if made_for:
        try:
            old_base = job.store.base(skill.name, made_for)
            yours = apply_patch(text, old_base, label)
        except SkillpmError:
            pass  # A URL or a folder keeps no history. With no old version to merge from, the patch must fit as it is.
        else:
            return _merge(job, skill, made_for, old_base, yours, base)
    try:
        result = apply_patch(text, base, label)
    except SkillpmError as error:
        hint = f"fix that file; or {_how_to_drop(job, skill.name)}"
        raise SkillpmError(error.message, hint, kind=ErrorKind.CONFLICT) from None
    new_folders = sorted(folders_of(result.files) - folders_of(base.files))
    if made_for and new_folders:
        warning = f"{skill.name}: its patch adds to {some(new_folders)}, which upstream lacks and may have renamed"
        return _Applied(result, [warning])
    return _Applied(result)


def _merge(job: Job, skill: Resolved, old: Pin, old_base: Content, yours: Content, base: Content) -> _Applied | Held:
    from skillpm.resolvers.git.merge import merge

    merged, conflicts, moved = merge(old_base, yours, base)
    if not conflicts:
        moves = [f"{path} to {new_path}" for path, new_path in moved.items()]
        warnings = [f"{skill.name}: upstream moved files, and its patch follows from {some(moves)}"] if moves else []
        return _Applied(merged, warnings)
    scope, name = job.scope, skill.name
    folder = merge_folder(scope, name, old)
    hint = f"edit the files in {fs.pretty(folder)}, then run {scope.command('patch', skill_name(name), '--resolved')}"
    if job.request.mode is Mode.ALL_OR_NOTHING:
        # This command changes nothing when it fails, so it lays out no merge either.
        update = scope.command("update", skill_name(name))
        hint = f"with that version in its entry in {fs.pretty(scope.manifest)}, {update} starts a merge"
    elif job.run.dry_run:
        hint = f"{scope.command('update', skill_name(name))} starts the merge; {hint}"
    error = SkillpmError(
        f"your patch of {name} conflicts with upstream in {some(conflicts)}, so it stays as it was",
        f"{hint}; or {_how_to_drop(job, name)}",
        kind=ErrorKind.CONFLICT,
    )
    return hold(name, error)._replace(merge=Merge(folder, merged, skill.pin))


def _joined(job: Job, skill: Resolved, merged: Content, conflicts: list[str]) -> _Applied | Held:
    """What two branches' patches come to."""
    if not conflicts:
        return _Applied(merged)
    scope, name = job.scope, skill.name
    folder = merge_folder(scope, name, job.state.lock.skills.get(name, skill.pin))
    hint = f"edit the files in {fs.pretty(folder)}, then run {scope.command('patch', skill_name(name), '--resolved')}"
    if job.run.dry_run or job.request.mode is Mode.ALL_OR_NOTHING:
        hint = f"{scope.command('sync')} starts the merge; {hint}"
    message = f"two branches have patched {name}, and their edits conflict in {some(conflicts)}"
    error = SkillpmError(message, hint, kind=ErrorKind.CONFLICT)
    # Until the merge is resolved, `patch` tells it from one that was laid out for other branches, and given up.
    return hold(name, error)._replace(merge=Merge(folder, merged, replace(skill.pin, patch=merged.hash)))


def _how_to_drop(job: Job, name: str) -> str:
    return f"{job.scope.command('patch', name, '--drop')} discards the patch"
