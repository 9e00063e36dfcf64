"""`install --from BUNDLE`: take the entries, pins, patches and bytes that `export` wrote."""

from collections.abc import Sequence
from dataclasses import replace

from skillpm.agents.folders import install_folder
from skillpm.agents.placement import require_known_agents
from skillpm.agents.table import AGENTS
from skillpm.content.extract import extract
from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Pin
from skillpm.model.requirement import is_included
from skillpm.ops.install.add import EntryOptions
from skillpm.ops.select.targets import Targets, edit_targets
from skillpm.ops.session import ScopeSession
from skillpm.project import bundle
from skillpm.project.layers import State
from skillpm.project.manifest import Manifest, parse_manifest
from skillpm.project.request import Keep, Mode, Request
from skillpm.project.scope import MANIFEST
from skillpm.resolver.inherit import find_lock, read_file
from skillpm.sources.base import Snapshot
from skillpm.util.errors import ErrorKind, SkillpmError


def restore_request(
    session: ScopeSession, snapshot: Snapshot, targets: Targets, options: EntryOptions, exclude: Sequence[str]
) -> Request:
    tree = snapshot.tree
    if read_file(tree, bundle.MARKER) != bundle.FORMAT:
        raise SkillpmError(f"{tree.label} was exported by a newer skillpm", "upgrade skillpm", kind=ErrorKind.INVALID)
    label = f"{MANIFEST} in {tree.label}"
    whole_manifest = parse_manifest(read_file(tree, MANIFEST), label)
    require_known_agents(whole_manifest, label)
    _, whole_lock = find_lock(snapshot)
    included = {name: each for name, each in whole_lock.packages.items() if is_included(name, exclude)}
    lock = Lock(included, whole_lock.sets)
    manifest = _narrowed(whole_manifest, lock, options, exclude)
    if not session.run.force:
        _refuse_rivals(session.state, manifest, lock, tree.label)
    for key, pin in lock.pins.items():
        session.store.add(pin.source, _content(tree, key, pin))
    return Request(
        f"install --from {tree.label}",
        dict.fromkeys([*lock.packages, *manifest.sets], Keep()),
        Mode.ALL_OR_NOTHING,
        _edits(session.state, targets, manifest, lock),
        patches={key: read_file(tree, bundle.patch_path(key)) for key in manifest.patches},
        pins=lock,
    )


def _narrowed(manifest: Manifest, lock: Lock, options: EntryOptions, exclude: Sequence[str]) -> Manifest:
    sets = {name: entry._replace(exclude=(*entry.exclude, *exclude)) for name, entry in manifest.sets.items()}
    return manifest._replace(
        packages={
            name: options.applied(entry, entry) for name, entry in manifest.packages.items() if name in lock.packages
        },
        sets={name: options.applied(entry, entry) for name, entry in sets.items()},
        patches=tuple(key for key in manifest.patches if key.name in lock.packages),
    )


def _refuse_rivals(state: State, manifest: Manifest, lock: Lock, label: str) -> None:
    rivals = []
    for name, theirs in lock.packages.items():
        ours = state.lock.packages.get(name, theirs)
        patches = {key: pin.patch for key, pin in theirs.pins.items()}
        loses_a_patch = any(pin.patch not in (None, patches.get(key)) for key, pin in ours.pins.items())
        if ours.pin.source != theirs.pin.source or loses_a_patch:
            rivals.append(name)
    for name, entry in manifest.sets.items():
        our_entry = state.manifest.sets.get(name, entry)
        if (our_entry.source, our_entry.select) != (entry.source, entry.select):
            rivals.append(name)
    if rivals:
        raise SkillpmError(
            f"{', '.join(rivals)} from {label} collides with what this scope has from another source, or has patched",
            "--exclude NAME leaves a skill out; --force replaces yours",
            kind=ErrorKind.COLLISION,
        )


def _content(tree: Tree, key: PinKey, pin: Pin) -> Content:
    content = extract(tree, bundle.skill_folder(pin.hash))
    if content.hash != pin.hash:
        raise SkillpmError(
            f"{key} in {tree.label} is not what its lock pins",
            "export it again",
            kind=ErrorKind.MISMATCH,
            details=[f"expected {pin.hash}", f"actual   {content.hash}"],
        )
    return content


def _edits(state: State, targets: Targets, manifest: Manifest, lock: Lock) -> Edits:
    if state.manifest.agents is None and not (targets.agents or state.scope.is_personal):
        usable = [id for id in manifest.agents or () if install_folder(AGENTS[id], state.scope)]
        targets = replace(targets, agents=usable)
    edits = edit_targets(state, targets)
    for key in state.manifest.patches:
        if key.name in lock.packages and key not in manifest.patches:
            edits.drop("patches", str(key))
    for name in lock.packages.keys() - manifest.packages.keys():
        edits.remove(name)
    bundle.copy_entries(edits, manifest)
    return edits
