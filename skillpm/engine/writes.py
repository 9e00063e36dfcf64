"""A plan as the journal's writes: to the scope's own files, to copies, and to receipts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.actions import Action, Verb
from skillpm.engine.git_files import GitFiles, Team, git_files
from skillpm.engine.plan import Plan
from skillpm.engine.values import Held, Merge
from skillpm.scope.copies import Shape
from skillpm.scope.journal import Write
from skillpm.scope.lock import render_lock
from skillpm.scope.receipts import Receipt, receipt_for
from skillpm.scope.scope import PATCH_ATTRIBUTES
from skillpm.scope.swap import fingerprint, fingerprint_at

ReceiptChanges = Mapping[Path, Receipt | None]


class Writes(NamedTuple):
    journal: Sequence[Write]
    receipts: ReceiptChanges
    git_files: GitFiles
    merges: Sequence[Merge]

    def __bool__(self) -> bool:
        return bool(self.journal or self.receipts or self.git_files.stale or self.merges)


def writes_for(plan: Plan) -> Writes:
    job = plan.job
    copies = [_copy_write(plan, action) for action in plan.actions if action.changes_disk]
    receipts = _receipt_changes(plan)
    verdicts = plan.assessment.verdicts.values()
    merges = [verdict.merge for verdict in verdicts if isinstance(verdict, Held) and verdict.merge]
    layers = plan.layers()
    files = [write for layer in layers for write in _file_writes(layer)]
    team = None
    if job.layers:
        team = Team(layers[0].job.placement.places(layers[0].lock.skills), is_changing=_lock_changes(layers[0]))
    ignore_files = git_files(job.run, job.state, job.manifest, receipts, team)
    return Writes([*files, *copies], receipts, ignore_files, merges)


def _copy_write(plan: Plan, action: Action) -> Write:
    path = action.copy.path
    seen = plan.assessment.survey.disk.content(path)
    is_folder = fs.is_folder(path)
    before = fingerprint(seen) if seen and is_folder else fingerprint_at(path)
    new = plan.copy_content(action) if action.writes else None
    return Write(path, before, new, keep_backup=action.keep_backup)


def _file_writes(plan: Plan) -> list[Write]:
    scope, state = plan.job.scope, plan.job.state
    files = [(path, fs.read_bytes(path), new) for path, new in _patch_files(plan).items()]
    files.append((scope.contain(scope.manifest), state.manifest_data, _manifest_text(plan)))
    if _lock_changes(plan):
        files.append((scope.contain(scope.lock), state.lock_data, render_lock(plan.lock)))
    writes = []
    for path, old, new in files:
        if old != new:
            before = None if old is None else fingerprint(old)
            writes.append(Write(path, before, new, is_skill=False, keep_backup=new is None))
    return writes


def _lock_changes(plan: Plan) -> bool:
    old, new = plan.job.state.lock, plan.lock
    if old.rivals is not None and plan.job.request.skip:
        return False  # a merge conflict is settled for every skill, or for none
    return new != old or any(pin.remarks != old.skills[name].remarks for name, pin in new.skills.items())


def _manifest_text(plan: Plan) -> bytes | None:
    job = plan.job
    text = job.state.manifest_data if job.request.manifest is None else job.request.manifest
    needless = [name for name in job.manifest.patches if name in plan.passed and plan.resolved(name).patch is None]
    if not needless:
        return text
    from skillpm.scope.manifest_editor import ManifestEditor

    editor = ManifestEditor(text)
    for name in needless:
        editor.drop("patches", name)
    return editor.finish()


def _patch_files(plan: Plan) -> dict[Path, bytes | None]:
    """What each should hold. None means that it goes."""
    job = plan.job
    patches: dict[str, bytes | None] = dict.fromkeys(set(job.state.manifest.patches) - set(job.manifest.patches))
    for name in job.manifest.patches:
        if name in plan.passed:
            patches[name] = plan.resolved(name).patch
        elif name in job.request.patches:
            patches[name] = job.request.patches[name]
    files = {job.scope.patch_file(name): patches[name] for name in sorted(patches)}
    if job.request.patches and not job.scope.is_personal:
        attributes = next(iter(files)).with_name(".gitattributes")
        if not os.path.lexists(attributes):
            files[attributes] = PATCH_ATTRIBUTES
    return files


def _receipt_changes(plan: Plan) -> dict[Path, Receipt | None]:
    # A copy that matched the old lock gets its receipt even if it is left, since the lock may move on.
    after = {action.copy.path: action.copy.receipt for action in plan.assessment.survey.actions}
    after.update({action.copy.path: _receipt_after(plan, action) for action in plan.actions})
    recorded = plan.job.state.receipts
    return {path: receipt for path, receipt in after.items() if receipt != recorded.get(path)}


def _receipt_after(plan: Plan, action: Action) -> Receipt | None:
    found = action.copy.found
    if action.writes:
        return receipt_for(plan.copy_content(action))
    if action.verb in (Verb.BLOCK, Verb.SPARE):
        return action.copy.receipt
    if action.verb is Verb.KEEP and found and found.shape in (Shape.FOLDER, Shape.CLONE):
        return found.files
    return None
