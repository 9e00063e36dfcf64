"""A plan as the journal's writes: to the scope's own files, to copies, and to receipts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content, File
from skillpm.installer.actions import Action, Verb
from skillpm.installer.copies import Shape
from skillpm.installer.entries import EntryPlan
from skillpm.installer.git_files import GitFiles, git_files, team_of
from skillpm.installer.journal import Write
from skillpm.installer.plan import Plan
from skillpm.installer.swap import Link, fingerprint, fingerprint_at
from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.project.layers import Layer
from skillpm.project.lockfile import render_lock
from skillpm.project.receipts import Receipt, receipt_for
from skillpm.project.request import Install, Trigger, Update
from skillpm.project.scope import PATCH_ATTRIBUTES
from skillpm.util import fs

ReceiptChanges = Mapping[Path, Receipt | None]


class Writes(NamedTuple):
    journal: Sequence[Write]
    receipts: ReceiptChanges
    git_files: GitFiles
    entries: EntryPlan

    def __bool__(self) -> bool:
        return bool(self.journal or self.receipts or self.git_files.stale or self.entries.receipts)


def writes_for(plan: Plan, entries: EntryPlan, trigger: Trigger) -> Writes:
    copies = [_copy_write(plan, action) for action in plan.actions if action.changes_disk]
    receipts = _receipt_changes(plan)
    files = [write for layer in plan.state.layers for write in _file_writes(plan, layer)]
    journal = [*_source_writes(plan), *files, *copies]
    if not (journal or entries.files or any(map(fs.can_write_in, (plan.scope.root, plan.scope.state)))):
        # All is as locked, and a read-only scope does without the record of that.
        return Writes([], {}, GitFiles({}, []), EntryPlan())
    first = plan.state.layers[0]
    team = None
    if plan.state.is_layered:
        team = team_of(plan.state, plan.lock_of(first), is_changing=lock_changes(plan, first))
    ignore_files = git_files(plan.state, plan.placement, receipts, team, trigger, entries.generated)
    return Writes(journal, receipts, ignore_files, entries)


def _source_writes(plan: Plan) -> list[Write]:
    writes = []
    for each in plan.request.sources:
        if each.package in plan.passed:
            before = None if each.old is None else fingerprint(each.old)
            new = each.new.read() if isinstance(each.new, File) else each.new
            executable = isinstance(each.new, File) and each.new.executable
            writes.append(
                Write(each.path, before, new, isinstance(new, Content), is_source=True, executable=executable)
            )
    return writes


def _copy_write(plan: Plan, action: Action) -> Write:
    path = action.copy.path
    seen = plan.scan.disk.content(path)
    is_folder = fs.is_folder(path)
    before = fingerprint(seen) if seen and is_folder else fingerprint_at(path)
    new: Content | Link | None = None
    if action.writes:
        new = Link(action.copy.link) if action.copy.link else plan.files_for(action)
    goal = plan.request.goal(action.name)
    since = goal.since if isinstance(goal, Install) else None
    return Write(path, before, new, keep_backup=action.keep_backup, since=path.stat().st_mtime if is_folder else since)


def _file_writes(plan: Plan, layer: Layer) -> list[Write]:
    """Return the writes to a layer's patches, manifest and lock."""
    scope = layer.scope
    edits = _final_edits(plan, layer)
    files = [(path, fs.read_bytes(path), new) for path, new in _patch_files(plan, layer, edits).items()]
    if edits:
        from skillpm.project.manifest_writer import render_manifest

        files.append((scope.contain(scope.manifest), layer.manifest_data, render_manifest(layer.manifest_data, edits)))
    if lock_changes(plan, layer):
        files.append((scope.contain(scope.lock), layer.lock_data, render_lock(plan.lock_of(layer))))

    writes = []
    for path, old, new in files:
        if old != new and (old or new):
            before = None if old is None else fingerprint(old)
            writes.append(Write(path, before, new, is_skill=False, keep_backup=new is None))
    return writes


def lock_changes(plan: Plan, layer: Layer) -> bool:
    old, new = layer.lock, plan.lock_of(layer)
    if plan.request.mode.keeps_pins:
        return False
    if old.merge_conflicts is not None and plan.request.skip:
        return False  # a merge conflict is settled for every package, or for none
    if new != old:
        return True
    return any(
        each is not old.packages[name] and each.remarks != old.packages[name].remarks
        for name, each in new.packages.items()
    )


def _final_edits(plan: Plan, layer: Layer) -> Edits:
    """Return a layer's edits, less the entries of what could not be installed, and with needless patches dropped."""
    # Left in the manifest, such an entry would be pinned by the next sync, perhaps at some other commit.
    abandoned = {name for name in plan.held if name not in plan.locked and isinstance(plan.request.goal(name), Install)}
    not_updated = {name for name in plan.held if isinstance(plan.request.goal(name), Update)}
    edits = plan.request.for_layer(layer.name).edits.without(abandoned | not_updated)
    edits += plan.resolution.edits[layer.name].without(plan.held)
    for key in layer.manifest.patches:
        if _is_settled(plan, layer, key) and key not in plan.resolution.patches:
            edits.drop("patches", str(key))
    return edits


def _is_settled(plan: Plan, layer: Layer, key: PinKey) -> bool:
    """Return whether the plan decides what becomes of this layer's patch of that pin."""
    package = plan.passed.get(key.name)
    return package is not None and package.layer == layer.name and key in package.pins


def _patch_files(plan: Plan, layer: Layer, edits: Edits) -> dict[Path, bytes | None]:
    """Return what each of a layer's patch files should hold. None means that it goes."""
    given = plan.request.for_layer(layer.name).patches
    listed = (replace(layer, edits=edits) if edits and edits != layer.edits else layer).manifest.patches
    had = replace(layer, edits=Edits()).manifest.patches if edits else listed
    patches: dict[PinKey, bytes | None] = dict.fromkeys(set(had) - set(listed))
    for key in listed:
        if _is_settled(plan, layer, key):
            patches[key] = plan.resolution.patches[key]
        elif key in given:
            patches[key] = given[key]

    files = {layer.scope.patch_file(key): patches[key] for key in sorted(patches)}
    if given and files and layer.below is None:
        attributes = next(iter(files)).with_name(".gitattributes")
        if not os.path.lexists(attributes):
            files[attributes] = PATCH_ATTRIBUTES
    return files


def _receipt_changes(plan: Plan) -> dict[Path, Receipt | None]:
    # A copy that matched the old lock gets its receipt even if it is left, since the lock may move on.
    after = {action.copy.path: action.copy.receipt for action in plan.scan.actions}
    after.update({action.copy.path: _receipt_after(plan, action) for action in plan.actions})
    recorded = plan.state.receipts
    return {path: receipt for path, receipt in after.items() if receipt != recorded.get(path)}


def _receipt_after(plan: Plan, action: Action) -> Receipt | None:
    found = action.copy.found
    if action.copy.link and (action.writes or action.verb is Verb.KEEP):
        return Receipt(link=action.copy.link)
    if action.writes:
        return receipt_for(plan.files_for(action))
    if action.verb in (Verb.BLOCK, Verb.SPARE):
        return action.copy.receipt
    if action.verb is Verb.KEEP and found and found.shape in (Shape.FOLDER, Shape.CLONE):
        return found.files
    return None
