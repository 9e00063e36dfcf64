"""`export`, and restoring what it wrote: a scope's manifest, lock, patches and skills in one reproducible ZIP."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import install_folder
from skillpm.agents.table import AGENTS
from skillpm.engine.run import Run
from skillpm.engine.state import State, chosen_agents, open_fetcher, read_manifest, read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops import notices
from skillpm.ops.install import Targets, edit_targets
from skillpm.ops.other_lock import find_lock, read_file
from skillpm.ops.request import Request
from skillpm.ops.supply import Supply
from skillpm.outcome import Outcome
from skillpm.resolvers.fetcher import Snapshot
from skillpm.scope.lock import Lock, render_lock
from skillpm.scope.manifest import Manifest, is_included
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.scope import LOCK, MANIFEST, PATCHES
from skillpm.skill.content import from_bytes
from skillpm.skill.extract import extract
from skillpm.skill.pack import zip_chunks

MARKER = "skillpm.bundle"
_FORMAT = b"version = 1\n"


@dataclass(frozen=True)
class Exported(Outcome):
    file: str
    skills: int
    bytes: int


def export(run: Run, file: Path) -> Exported:
    scope, state = run.scope, read_state(run.scope)
    state.require_manifest()
    notices.require_no_drift(state)
    # Written anew, since a person's own manifest may hold a credential or a private comment.
    editor = ManifestEditor(None)
    editor.extend("agents", chosen_agents(scope, state.manifest))
    _copy_wants(editor, state.manifest)
    texts = {MARKER: _FORMAT, MANIFEST: editor.finish(), LOCK: render_lock(state.lock)}
    texts |= {f"{PATCHES}/{name}.patch": state.patch(name) for name, pin in state.lock.skills.items() if pin.patch}
    files = {path: from_bytes(data) for path, data in texts.items()}
    target = writable_output(run, file)
    with open_fetcher(run) as fetcher:
        supply = Supply(run, state, fetcher)
        supply.fetch(state.lock.skills)
        for name, pin in state.lock.skills.items():
            files |= {f"{_folder(pin.hash)}/{path}": one for path, one in supply.source(name, pin).files.items()}
        fs.write_atomic(target, zip_chunks(files), shared=True)
    hint = f"`skillpm install{scope.flag} --from ./{target.name} --offline` restores it"
    return Exported(str(target), len(state.lock.skills), target.stat().st_size, hints=[hint])


def writable_output(run: Run, file: Path) -> Path:
    """An earlier archive may be replaced; anything else there is somebody's work."""
    target = fs.real(run.scope.cwd / fs.expand_user(file))
    if target.exists() and not run.force:
        with target.open("rb") as old:
            if old.read(2) not in (b"PK", b""):
                raise SkillpmError(
                    f"{file} exists and is not a ZIP", "choose another name, or --force", kind=ErrorKind.COLLISION
                )
    return target


def restore_request(run: Run, state: State, snapshot: Snapshot, targets: Targets, exclude: Sequence[str]) -> Request:
    tree = snapshot.tree
    if read_file(tree, MARKER) != _FORMAT:
        raise SkillpmError(f"{tree.label} was exported by a newer skillpm", "upgrade skillpm", kind=ErrorKind.INVALID)
    manifest, (_, lock) = read_manifest(read_file(tree, MANIFEST), f"{MANIFEST} in {tree.label}"), find_lock(snapshot)
    pins = {name: pin for name, pin in lock.skills.items() if is_included(name, exclude)}
    manifest = replace(
        manifest,
        skills={name: source for name, source in manifest.skills.items() if name in pins},
        sets={name: replace(one, exclude=(*one.exclude, *exclude)) for name, one in manifest.sets.items()},
        patches=tuple(name for name in manifest.patches if name in pins),
    )
    _refuse_rivals(run, state, manifest, Lock(pins), tree.label)
    contents = []
    for name, pin in pins.items():
        contents.append(content := extract(tree, _folder(pin.hash)))
        if content.hash != pin.hash:
            details = [f"expected {pin.hash}", f"actual   {content.hash}"]
            message = f"{name} in {tree.label} is not what its lock pins"
            raise SkillpmError(message, "export it again", kind=ErrorKind.MISMATCH, details=details)
    if state.manifest.agents is None and not targets.agents:
        targets = replace(targets, agents=[id for id in manifest.agents or () if install_folder(AGENTS[id], run.scope)])
    editor = edit_targets(run, state, targets)
    for name in pins.keys() - set(manifest.patches):
        editor.drop("patches", name)
    for name in pins.keys() - manifest.skills.keys():
        editor.drop("skills", name)
    _copy_wants(editor, manifest)
    return Request(
        f"install --from {tree.label}",
        editor.finish(),
        seed=Lock(pins, lock.sets),
        contents=contents,
        patches={name: read_file(tree, f"{PATCHES}/{name}.patch") for name in manifest.patches},
        focus=[*pins, *manifest.sets],
        all_or_nothing=True,
    )


def _refuse_rivals(run: Run, state: State, manifest: Manifest, lock: Lock, label: str) -> None:
    rivals = [
        name
        for name, pin in lock.skills.items()
        if (old := state.lock.skills.get(name))
        and (old.source.location != pin.source.location or old.patch not in (None, pin.patch))
    ]
    rivals += [name for name, one in manifest.sets.items() if state.manifest.sets.get(name, one).source != one.source]
    if rivals and not run.force:
        raise SkillpmError(
            f"{', '.join(rivals)} from {label} collides with what this scope has from another source, or has patched",
            "--exclude NAME leaves a skill out; --force replaces yours",
            kind=ErrorKind.COLLISION,
        )


def _copy_wants(editor: ManifestEditor, manifest: Manifest) -> None:
    if manifest.patches:
        editor.extend("patches", manifest.patches)
    editor.put_skills(manifest.skills)
    for name, want in manifest.sets.items():
        editor.put_set(name, want)


def _folder(hash: str) -> str:
    return f"skills/{hash.removeprefix('sha256:')}"
