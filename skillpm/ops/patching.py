"""Completing a pin with its alias and patch, and carrying a patch over to a new upstream."""

from dataclasses import replace
from pathlib import Path

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.pins import Pinner
from skillpm.resolvers import cache
from skillpm.scope.lock import Pin
from skillpm.scope.scope import Scope
from skillpm.skill.content import Content, from_bytes


def settle(pinner: Pinner, name: str, patched: bool, new_patch: bytes | None) -> None:
    supply, pin, old = pinner.supply, pinner.pins[name], pinner.old.skills.get(name)
    patch = (new_patch or supply.state.patch(name)) if patched else None
    if new_patch:
        pinner.patches[name] = new_patch
    if old and old.upstream == pin.upstream and old.patch == patch_hash(patch):
        altered = {key: getattr(old, key) for key in ("installed", "patch", "executable", "source_executable")}
        pinner.pins[name] = pin if pin is old else replace(pin, **altered)
        return
    result = base = supply.base(name, pin)
    if patch:
        from skillpm.skill.patch import make_patch

        result = _carry(
            pinner, name, patch, base, old if old and old.upstream != pin.upstream and not new_patch else None
        )
        cache.remember(result)
        if not (remade := make_patch(base, result).encode()):
            pinner.warnings.append(f"{name}: upstream now has all that its patch did, so the patch is dropped")
            patch = pinner.patches[name] = None
        elif old and old.upstream != pin.upstream and remade != patch:
            patch = pinner.patches[name] = remade
    pinner.pins[name] = replace(
        pin,
        installed=result.hash if result.hash != pin.hash else None,
        patch=patch_hash(patch),
        executable=result.executable,
        source_executable=pin.source_modes if pin.source_modes != result.executable else None,
    )


def patch_hash(patch: bytes | None) -> str | None:
    return None if patch is None else f"sha256:{from_bytes(patch).digest}"


def merge_folder(scope: Scope, name: str, pin: Pin) -> Path:
    """Where a conflict is resolved, out of every agent's sight."""
    return scope.own("merge", f"{name}-{pin.result[-8:]}")


def _carry(pinner: Pinner, name: str, patch: bytes, base: Content, old: Pin | None) -> Content:
    """The patch on `base`. `old` is the pin that it was made for, if that is another."""
    from skillpm.resolvers.git.merge import merge
    from skillpm.skill.patch import apply_patch

    scope = pinner.supply.run.scope
    label = fs.pretty(scope.patch_file(name))
    text = fs.decode(patch, label)
    drop = f"`skillpm patch{scope.flag} {name} --drop` gives up the patch"
    try:
        before = pinner.supply.base(name, old) if old else None
        yours = before and apply_patch(text, before, label)
    except SkillpmError:
        # A URL or a folder keeps no history. With no old version to merge from, the patch has to fit as it is.
        before = yours = None
    if not (old and before and yours):
        try:
            return apply_patch(text, base, label)
        except SkillpmError as error:
            raise SkillpmError(error.message, f"mend that file; or {drop}", kind=ErrorKind.CONFLICT) from None
    merged, conflicts = merge(before, yours, base)
    if not conflicts:
        return merged
    folder = merge_folder(scope, name, old)
    pinner.conflicts[folder] = merged, pinner.pins[name]
    first = f"`skillpm update{scope.flag} {name}` starts the merge; " if pinner.supply.run.dry_run else ""
    raise SkillpmError(
        f"your patch of {name} conflicts with upstream in {some(conflicts)}, so it stays as it was",
        f"{first}edit the files in {fs.pretty(folder)}, "
        f"then run `skillpm patch{scope.flag} {name} --resolved`; or {drop}",
        kind=ErrorKind.CONFLICT,
    )
