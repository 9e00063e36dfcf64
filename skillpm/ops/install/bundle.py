"""`install --from BUNDLE`: take the entries, pins, patches and bytes that `export` wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillpm.agents.folders import install_folder
from skillpm.agents.table import AGENTS
from skillpm.engine import bundle
from skillpm.engine.inherit import find_lock, read_file
from skillpm.engine.request import Keep, Mode, Request
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State, read_manifest
from skillpm.engine.targets import Targets, edit_targets
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.install.entries import EntryOptions
from skillpm.resolvers.base import Snapshot
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.requirement import is_included
from skillpm.scope.scope import MANIFEST
from skillpm.skill.content import Content
from skillpm.skill.extract import extract
from skillpm.skill.names import skill_name
from skillpm.skill.tree import Tree


def restore_request(
    session: ScopeSession, snapshot: Snapshot, targets: Targets, options: EntryOptions, exclude: Sequence[str]
) -> Request:
    tree = snapshot.tree
    if read_file(tree, bundle.MARKER) != bundle.FORMAT:
        raise SkillpmError(f"{tree.label} was exported by a newer skillpm", "upgrade skillpm", kind=ErrorKind.INVALID)
    whole_manifest = read_manifest(read_file(tree, MANIFEST), f"{MANIFEST} in {tree.label}")
    _, lock = find_lock(snapshot)
    pins = {name: pin for name, pin in lock.skills.items() if is_included(skill_name(name), exclude)}
    manifest = _narrowed(whole_manifest, pins, options, exclude)
    if not session.run.force:
        _refuse_rivals(session.state, manifest, pins, tree.label)
    for name, pin in pins.items():
        session.store.add(pin.source, _content(tree, name, pin))
    return Request(
        f"install --from {tree.label}",
        dict.fromkeys([*pins, *manifest.sets], Keep()),
        Mode.ALL_OR_NOTHING,
        manifest=_merged_manifest(session.state, targets, manifest, pins),
        patches={name: read_file(tree, bundle.patch_path(name)) for name in manifest.patches},
        pins=Lock(pins, lock.sets),
    )


def _narrowed(manifest: Manifest, pins: Mapping[str, Pin], options: EntryOptions, exclude: Sequence[str]) -> Manifest:
    sets = {name: entry._replace(exclude=(*entry.exclude, *exclude)) for name, entry in manifest.sets.items()}
    return manifest._replace(
        skills={name: options.applied(entry, entry) for name, entry in manifest.skills.items() if name in pins},
        sets={name: options.applied(entry, entry) for name, entry in sets.items()},
        patches=tuple(name for name in manifest.patches if name in pins),
    )


def _refuse_rivals(state: State, manifest: Manifest, pins: Mapping[str, Pin], label: str) -> None:
    rivals = []
    for name, pin in pins.items():
        ours = state.lock.skills.get(name, pin)
        if ours.source != pin.source or ours.patch not in (None, pin.patch):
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


def _content(tree: Tree, name: str, pin: Pin) -> Content:
    content = extract(tree, bundle.skill_folder(pin.hash))
    if content.hash != pin.hash:
        raise SkillpmError(
            f"{name} in {tree.label} is not what its lock pins",
            "export it again",
            kind=ErrorKind.MISMATCH,
            details=[f"expected {pin.hash}", f"actual   {content.hash}"],
        )
    return content


def _merged_manifest(state: State, targets: Targets, manifest: Manifest, pins: Mapping[str, Pin]) -> bytes:
    if state.manifest.agents is None and not targets.agents:
        usable = [id for id in manifest.agents or () if install_folder(AGENTS[id], state.scope)]
        targets = replace(targets, agents=usable)
    editor = edit_targets(state, targets)
    for name in pins.keys() - set(manifest.patches):
        editor.drop("patches", name)
    for name in pins.keys() - manifest.skills.keys():
        editor.drop_skill(name)
    bundle.copy_entries(editor, manifest)
    return editor.finish()
