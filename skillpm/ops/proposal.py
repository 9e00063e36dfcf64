"""The one way from a request to a proposed change: pins, plan, bytes, report. Nothing in the scope is written."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.report import Change, Report, origin
from skillpm.engine.run import Run
from skillpm.engine.state import State, read_manifest, require_untracked, target_folders
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops import notices, siblings
from skillpm.ops.gate import gate
from skillpm.ops.pins import Pinner
from skillpm.ops.request import Request
from skillpm.ops.resolution import resolve
from skillpm.ops.supply import Supply, noting
from skillpm.outcome import Problem, problem
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.gitfiles import stale_git_files
from skillpm.scope.journal import Write
from skillpm.scope.lock import Lock, render_lock
from skillpm.scope.manifest import Manifest
from skillpm.scope.plan import Action, Found, blocked_names, plan
from skillpm.scope.receipts import Receipt, Receipts, receipt_for
from skillpm.scope.scope import PATCH_ATTRIBUTES
from skillpm.scope.swap import fingerprint, fingerprint_at
from skillpm.skill.content import Content
from skillpm.skill.permissions import exposed_inside


@dataclass(frozen=True)
class Proposal:
    report: Report
    pinner: Pinner
    request: Request = field(default_factory=lambda: Request(""))
    writes: Sequence[Write] = ()
    receipts: Mapping[Path, Receipt | None] = field(default_factory=dict)
    git_files: Mapping[Path, bytes] = field(default_factory=dict)
    refused: bool = False

    @property
    def has_work(self) -> bool:
        return bool(self.writes or self.receipts or self.git_files or self.pinner.conflicts)


def propose(run: Run, state: State, request: Request, fetcher: Fetcher) -> Proposal:
    scope, old = run.scope, state.lock.skills
    manifest = state.manifest
    if request.manifest is not None:
        manifest = read_manifest(request.manifest, fs.pretty(scope.manifest))
    folders = target_folders(scope, manifest)
    if request.locked:
        _require_locked(state, notices.lock_drift(state))
    pinner = resolve(Supply(run, state, fetcher), manifest, request)
    if request.locked:
        _require_locked(state, notices.moved_pins(old, pinner.pins))
    _require_hash(request, pinner)

    wanted = {folder / name: pin for name, pin in pinner.pins.items() for folder in folders}
    disk = state.disk(pinner.pins)
    found, receipts = disk.survey(
        wanted, [folder / name for name in old.keys() - pinner.pins.keys() for folder in folders]
    )
    focus = _focus(request, state, pinner)
    forced = {*request.adopted, *((focus if focus is not None else [path.name for path in found]) if run.force else ())}
    actions = plan(wanted, found, receipts, forced=forced, frozen=pinner.frozen)
    if any(action.verb in ("replace", "remove") for action in actions):
        require_untracked(scope)
    if scope.kind == "system":
        actions = [replace(one, verb="replace") if _is_exposed(one, found) else one for one in actions]
    problems = notices.blocked(run, actions, found, receipts, pinner.pins)

    # A held skill keeps its pin, so that the lock goes on saying what its folders were made from.
    for name in blocked_names(actions) & old.keys() & pinner.pins.keys():
        if pinner.pins[name] != old[name]:
            pinner.hold(name)
    contents = _load(pinner, {action.name for action in actions if action.writes} - pinner.frozen)
    kept = {one.name: disk.content(one.path) or Content({}) for one in actions if one.verb == "keep"}
    gate(pinner, manifest, request, contents, kept)
    if request.locked:
        _require_locked(state, notices.moved_pins(old, pinner.pins))
    contents = {name: content for name, content in contents.items() if name not in pinner.frozen}
    actions = [action for action in actions if action.name not in pinner.frozen or action.blocked]
    problems = [*(pinner.problems[name] for name in sorted(pinner.problems)), *problems]

    planned = {action.path: disk.content(action.path) for action in actions if action.verb == "keep"}
    planned |= {one.path: contents.get(one.name) for one in actions if one.writes or one.verb == "remove"}
    lock = Lock(pinner.pins, pinner.sets)
    fresh = {name: content for name, content in contents.items() if old.get(name) != lock.skills[name]}
    report = Report(
        scope.kind,
        str(scope.manifest),
        _changes(state, lock, actions, problems),
        dry_run=run.dry_run,
        checked_upstream=bool(request.moving),
        problems=problems,
        warnings=[
            *request.warnings,
            *pinner.warnings,
            *notices.warnings(scope, manifest, fresh, planned),
            *notices.exposure(scope, folders),
        ],
        hints=[*request.hints, *notices.hints(scope, manifest, folders), *siblings.hints(pinner, fresh, folders)],
    )
    if request.all_or_nothing and (refusal := _refusal(run, focus, report)):
        return Proposal(refusal, pinner, refused=True)

    writes = _file_writes(state, request, manifest, pinner)
    for action in actions:
        if action.writes or action.verb == "remove":
            there = disk.content(action.path)
            before = fingerprint(there) if there and _is_folder(action.path) else fingerprint_at(action.path)
            precious = action.forced and action.name not in request.adopted
            writes.append(Write(action.path, before, contents[action.name] if action.writes else None, True, precious))
    changes = _receipt_changes(state, actions, found, receipts, contents)
    return Proposal(report, pinner, request, writes, changes, git_files(state, manifest, changes))


def _focus(request: Request, state: State, pinner: Pinner) -> set[str] | None:
    """With each set's members."""
    if request.focus is None:
        return None
    sets = [one for sets in (state.lock.sets, pinner.sets) for name, one in sets.items() if name in request.focus]
    return {*request.focus, *(name for one in sets for name in one.skills)}


def _load(pinner: Pinner, names: Collection[str]) -> dict[str, Content]:
    pinner.supply.fetch({name: pinner.pins[name] for name in sorted(names)})
    contents = {}
    for name in sorted(names):
        with noting(pinner.problems, name):
            contents[name] = pinner.supply.installed(name, pinner.pins[name], pinner.patches.get(name))
        if name not in contents:
            pinner.hold(name)
    return contents


def git_files(state: State, manifest: Manifest, changes: Mapping[Path, Receipt | None]) -> dict[Path, bytes]:
    if state.scope.kind != "project":
        return {}
    managed = [path for path, receipt in {**state.receipts, **changes}.items() if receipt]
    return stale_git_files(
        state.scope.root,
        [*target_folders(state.scope, manifest), *(path.parent for path in changes)],
        managed,
        manifest.vendor,
    )


def _is_exposed(action: Action, found: Mapping[Path, Found]) -> bool:
    """A managed copy with the right bytes is still written anew if anyone but root could change it."""
    kept = action.verb == "keep" and found[action.path].kind in ("folder", "link")
    return kept and (action.path.is_symlink() or bool(exposed_inside(action.path, system=True)))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _require_locked(state: State, drift: Mapping[str, str]) -> None:
    if drift:
        raise SkillpmError(
            f"{fs.pretty(state.scope.lock)} is out of date, and --locked forbids changing it",
            f"run `skillpm sync{state.scope.flag}`, and commit the lock",
            kind=ErrorKind.DRIFT,
            details=[f"{name} {how}" for name, how in drift.items()],
        )


def _require_hash(request: Request, pinner: Pinner) -> None:
    for name in request.chosen.keys() - pinner.problems.keys() if request.hash else ():
        if (pin := pinner.pins[name]).hash != request.hash:
            raise SkillpmError(
                f"{name} from {pin.source.label} is not what --hash names, so nothing was installed",
                "it has changed since that hash was taken; --ref names an earlier commit",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {request.hash}", f"actual   {pin.hash}"],
            )


def _refusal(run: Run, focus: Collection[str] | None, report: Report) -> Report | None:
    problems = [one for one in report.problems if focus is None or one.skill in focus]
    if not problems and not (run.strict and report.warnings):
        return None
    if not problems:
        problems = [
            problem(SkillpmError("--strict makes these warnings fail", "mend them first", kind=ErrorKind.COLLISION))
        ]
        return replace(report, skills=[], problems=problems, hints=[])
    named = {one.skill for one in problems}
    skills = [change for change in report.skills if change.name in named]
    return replace(report, skills=skills, problems=problems, warnings=[], hints=[])


def _file_writes(state: State, request: Request, manifest: Manifest, pinner: Pinner) -> list[Write]:
    scope, lock = state.scope, Lock(pinner.pins, pinner.sets)
    text = state.manifest_data if request.manifest is None else request.manifest
    for name in (name for name, patch in pinner.patches.items() if patch is None):
        from skillpm.scope.manifest_editor import ManifestEditor

        (editor := ManifestEditor(text)).drop("patches", name)
        text = editor.finish()
    patches = dict.fromkeys(set(state.manifest.patches) - set(manifest.patches)) | pinner.patches
    files = [(scope.patch_file(name), patch) for name, patch in sorted(patches.items())]
    if any(patches.values()) and not os.path.lexists(attributes := files[0][0].with_name(".gitattributes")):
        files.append((attributes, PATCH_ATTRIBUTES))
    changes = [(path, fs.read_bytes(path), data) for path, data in files]
    changes.append((scope.contain(scope.manifest), state.manifest_data, text))
    if lock != state.lock or any(pin.can != state.lock.skills[name].can for name, pin in lock.skills.items()):
        changes.append((scope.contain(scope.lock), state.lock_data, render_lock(lock)))
    return [
        Write(path, None if old is None else fingerprint(old), new, is_skill=False, keep_backup=new is None)
        for path, old, new in changes
        if old != new
    ]


def _receipt_changes(
    state: State,
    actions: Sequence[Action],
    found: Mapping[Path, Found],
    receipts: Receipts,
    contents: Mapping[str, Content],
) -> dict[Path, Receipt | None]:
    after: dict[Path, Receipt | None] = dict(receipts)
    for action in actions:
        if action.writes:
            after[action.path] = receipt_for(contents[action.name])
        elif action.verb == "keep" and found[action.path].kind == "folder":
            after[action.path] = found[action.path].files
        elif not action.blocked:
            after[action.path] = None
    return {path: receipt for path, receipt in after.items() if receipt != state.receipts.get(path)}


def _changes(state: State, lock: Lock, actions: Sequence[Action], problems: Sequence[Problem]) -> list[Change]:
    touched: dict[str, list[Action]] = {}
    for action in actions:
        if action.writes or action.verb == "remove":
            touched.setdefault(action.name, []).append(action)
    trouble = {one.skill: one for one in problems if one.skill}
    changes = []
    for name in sorted({*state.lock.skills, *lock.skills, *touched, *(trouble.keys() - state.manifest.sets.keys())}):
        old, new, done = state.lock.skills.get(name), lock.skills.get(name), touched.get(name, [])
        change = Change(name, "unchanged", origin(old), origin(new), tuple(str(action.path) for action in done))
        if name in trouble:
            change = replace(change, action="held" if trouble[name].exit_code == 1 else "failed")
        elif new is None:
            change = replace(change, action="removed")
        elif old is None or (old == new and {action.verb for action in done} == {"install"}):
            change = replace(change, action="added")
        elif old != new or done:
            change = replace(change, action="updated")
        changes.append(change)
    return changes
