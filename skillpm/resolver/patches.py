"""Completes new pins with their alias and patch, and carries a patch over to a new upstream."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content, folders_of
from skillpm.content.patch import apply_patch
from skillpm.content.patch_writer import make_patch
from skillpm.model.names import PinKey
from skillpm.model.package import Package, Pin
from skillpm.project.layers import patch_hash
from skillpm.project.merges import merge_folder
from skillpm.project.resolution import Merge
from skillpm.project.scope import Scope
from skillpm.resolver.branches import join_branches
from skillpm.resolver.inputs import Held, Inputs, Pinned
from skillpm.sources.git.merge import merge
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


class _Patched(NamedTuple):
    pin: Pin
    patch: bytes | None


class _Conflict(NamedTuple):
    error: SkillpmError
    merge: Merge


def with_patches(
    inputs: Inputs, package: Package, patches: Mapping[PinKey, bytes], earlier: Sequence[Package]
) -> Pinned | Held:
    """Return the package with each tree altered. `earlier` are the versions that its patches may have been made for."""
    results: dict[PinKey, _Patched] = {}
    conflicts = []
    for key in package.pins:
        patch = patches.get(key)
        old_pins = [version.pins[key] for version in earlier if key in version.pins]
        fitting = [pin for pin in old_pins if pin.patch == patch_hash(patch)]
        result = _with_patch(inputs, package, key, patch, next(iter(fitting or old_pins), None))
        if isinstance(result, _Conflict):
            conflicts.append(result)
        else:
            results[key] = result
    if conflicts:
        return Held(failure(conflicts[0].error, package.name), [conflict.merge for conflict in conflicts])
    package = package.with_pins({key: result.pin for key, result in results.items()})
    return Pinned(package, patches={key: result.patch for key, result in results.items() if result.patch})


def new_files_hints(name: str, base: Content, result: Content) -> list[str]:
    """Name every file that a patch adds, since a patch is handed to other people."""
    added = sorted(result.files.keys() - base.files.keys())
    return [f"the patch of {name} adds {', '.join(added)}"] if added else []


def _with_patch(
    inputs: Inputs, package: Package, key: PinKey, patch: bytes | None, old: Pin | None
) -> _Patched | _Conflict:
    pin = package.pins[key]
    if old and old.upstream == pin.upstream and old.patch == patch_hash(patch):
        return _Patched(_altered_as(old, pin), patch)
    base = inputs.store.base(key, pin)
    if patch is None:
        return _Patched(_altered(pin, base, None), None)

    upstream_moved = old is not None and old.upstream != pin.upstream
    joined = join_branches(inputs, key, pin, patch)
    if joined:
        result = _from_branches(inputs, package, key, *joined)
    else:
        made_for = old if upstream_moved and key not in inputs.request.patches else None
        result = _apply(inputs, package, key, patch, made_for)
    if isinstance(result, _Conflict):
        return result
    if (result.hash, result.executable) == (base.hash, base.executable):
        warning = f"{key}: upstream now has all that its patch did, so the patch is dropped"
        if joined:
            warning = f"{key}: the two branches leave nothing of its patch, so that is dropped"
        inputs.diagnostics.warn(warning, package=key.name)
        return _Patched(_altered(pin, base, None), None)
    if upstream_moved or joined:
        patch = make_patch(base, result).encode()
    return _Patched(_altered(pin, result, patch), patch)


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


def _apply(inputs: Inputs, package: Package, key: PinKey, patch: bytes, made_for: Pin | None) -> Content | _Conflict:
    """Apply the patch to the new tree, merging three ways if it was made for another pin."""
    base = inputs.store.base(key, package.pins[key])
    label = fs.pretty(inputs.scope.patch_file(key))
    text = fs.decode(patch, label)
    if made_for:
        try:
            old_base = inputs.store.base(key, made_for)
            yours = apply_patch(text, old_base, label)
        except SkillpmError:
            pass  # A URL or a folder keeps no history. With no old version to merge from, the patch must fit as it is.
        else:
            return _from_merge(inputs, package, key, made_for, *merge(old_base, yours, base))
    try:
        result = apply_patch(text, base, label)
    except SkillpmError as error:
        hint = f"fix that file; or {_how_to_drop(inputs.scope, key)}"
        raise SkillpmError(error.message, hint, kind=ErrorKind.CONFLICT) from None
    new_folders = sorted(folders_of(result.files) - folders_of(base.files))
    if made_for and new_folders:
        warning = f"{key}: its patch adds to {some(new_folders)}, which upstream lacks and may have renamed"
        inputs.diagnostics.warn(warning, package=key.name)
    return result


def _from_merge(
    inputs: Inputs,
    package: Package,
    key: PinKey,
    old: Pin,
    merged: Content,
    conflicts: list[str],
    moved: Mapping[str, str],
) -> Content | _Conflict:
    if not conflicts:
        moves = [f"{path} to {new_path}" for path, new_path in moved.items()]
        if moves:
            warning = f"{key}: upstream moved files, and its patch follows from {some(moves)}"
            inputs.diagnostics.warn(warning, package=key.name)
        return merged
    folder = merge_folder(inputs.scope, key, old)
    hint = _how_to_resolve(inputs, key, folder, started_by=["update", key.name])
    error = SkillpmError(
        f"your patch of {key} conflicts with upstream in {some(conflicts)}, so it stays as it was",
        f"{hint}; or {_how_to_drop(inputs.scope, key)}",
        kind=ErrorKind.CONFLICT,
    )
    return _Conflict(error, Merge(folder, merged, key, package))


def _from_branches(
    inputs: Inputs, package: Package, key: PinKey, merged: Content, conflicts: list[str]
) -> Content | _Conflict:
    if not conflicts:
        return merged
    pin = package.pins[key]
    folder = merge_folder(inputs.scope, key, inputs.locked.pins.get(key, pin))
    message = f"two branches have patched {key}, and their edits conflict in {some(conflicts)}"
    error = SkillpmError(message, _how_to_resolve(inputs, key, folder, started_by=["sync"]), kind=ErrorKind.CONFLICT)
    # Until the merge is resolved, `patch` tells it from one that was laid out for other branches, and given up.
    return _Conflict(error, Merge(folder, merged, key, package.with_pins({key: replace(pin, patch=merged.hash)})))


def _how_to_resolve(inputs: Inputs, key: PinKey, folder: Path, started_by: Sequence[str]) -> str:
    scope = inputs.scope
    hint = f"edit the files in {fs.pretty(folder)}, then run {scope.command('patch', key.name, '--resolved')}"
    return f"{scope.command(*started_by)} starts the merge; {hint}" if inputs.dry_run else hint


def _how_to_drop(scope: Scope, key: PinKey) -> str:
    return f"{scope.command('patch', str(key), '--drop')} discards the patch"
