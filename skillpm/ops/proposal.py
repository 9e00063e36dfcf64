"""The one way from a request to a proposed change: pins, plan, bytes, report. Nothing in the scope is written."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillpm import fs
from skillpm.errors import SkillpmError
from skillpm.ops import notices
from skillpm.ops.outcome import Change, Problem, Report, origin, problem
from skillpm.ops.pins import Pinner
from skillpm.ops.run import Run
from skillpm.ops.state import State, target_folders
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.gitfiles import stale_git_files
from skillpm.scope.journal import Write
from skillpm.scope.lock import Lock, Pin, render_lock
from skillpm.scope.manifest import Manifest, parse_manifest
from skillpm.scope.plan import Action, Found, blocked_names, plan
from skillpm.scope.receipts import Receipt, Receipts, receipt_for
from skillpm.scope.swap import fingerprint, fingerprint_at
from skillpm.skill.content import Content


@dataclass(frozen=True)
class Request:
    """How a command arrives at its pins."""

    command: str
    manifest: bytes | None = None
    """A new manifest, if it changes."""
    moving: Collection[str] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The paths of skills that were just found in their sources."""
    focus: Collection[str] | None = None
    """The skills that the command is about, and so that --force applies to. None is all of them."""
    all_or_nothing: bool = False
    locked: bool = False
    warnings: Sequence[str] = ()
    hints: Sequence[str] = ()


@dataclass(frozen=True)
class Proposal:
    report: Report
    command: str = ""
    writes: Sequence[Write] = ()
    receipts: Mapping[Path, Receipt | None] = field(default_factory=dict)
    git_files: Mapping[Path, bytes] = field(default_factory=dict)
    refused: bool = False

    @property
    def has_work(self) -> bool:
        return bool(self.writes or self.receipts or self.git_files)


def propose(run: Run, state: State, request: Request, fetcher: Fetcher) -> Proposal:
    scope, old = run.scope, state.lock.skills
    manifest = state.manifest
    if request.manifest is not None:
        manifest = parse_manifest(request.manifest, fs.pretty(scope.manifest))
    folders = target_folders(scope, manifest)
    if request.locked:
        _require_locked(state, notices.lock_drift(manifest, state.lock))
    pinner = Pinner(run, fetcher, state.lock, {receipt.hash for receipt in state.receipts.values()})
    pinner.resolve(manifest.skills, request.moving, request.chosen)
    if request.locked:
        _require_locked(state, notices.moved_pins(old, pinner.pins))

    def places() -> dict[Path, Pin]:
        return {folder / name: pin for name, pin in pinner.pins.items() for folder in folders}

    disk = state.disk(pinner.pins)
    dropped = [folder / name for name in old.keys() - pinner.pins.keys() for folder in folders]
    found, receipts = disk.survey(places(), dropped)
    names = {*pinner.pins, *(path.name for path in receipts)}
    forced = (names if request.focus is None else set(request.focus)) if run.force else ()
    actions = plan(places(), found, receipts, forced=forced, frozen=pinner.frozen)
    problems = notices.blocked(run, actions, found, receipts, pinner.pins)

    # A held skill keeps its pin, so that the lock goes on saying what its folders were made from.
    for name in blocked_names(actions) & old.keys() & pinner.pins.keys():
        if pinner.pins[name] != old[name]:
            pinner.revert(name)
            pinner.frozen.add(name)
    contents = pinner.load({action.name for action in actions if action.writes})
    actions = [action for action in actions if action.name not in pinner.frozen or action.blocked]
    problems = [*(pinner.problems[name] for name in sorted(pinner.problems)), *problems]

    planned = {action.path: disk.content(action.path) for action in actions if action.verb == "keep"}
    planned |= {one.path: contents.get(one.name) for one in actions if one.writes or one.verb == "remove"}
    lock = Lock(pinner.pins)
    fresh = {name: content for name, content in contents.items() if old.get(name) != lock.skills[name]}
    report = Report(
        scope.kind,
        str(scope.manifest),
        _changes(state, lock, actions, problems),
        dry_run=run.dry_run,
        checked_upstream=bool(request.moving),
        problems=problems,
        warnings=[*request.warnings, *pinner.warnings, *notices.warnings(scope, manifest, fresh, planned)],
        hints=[*request.hints, *notices.hints(scope, manifest, folders)],
    )
    if request.all_or_nothing and (refusal := _refusal(run, request, report)):
        return Proposal(refusal, refused=True)

    writes = _file_writes(state, request, lock)
    for action in actions:
        if action.writes or action.verb == "remove":
            there = disk.content(action.path)
            before = fingerprint(there) if there and _is_folder(action.path) else fingerprint_at(action.path)
            writes.append(
                Write(action.path, before, contents[action.name] if action.writes else None, True, action.forced)
            )
    changes = _receipt_changes(state, actions, found, receipts, contents)
    return Proposal(report, request.command, writes, changes, git_files(state, manifest, changes))


def git_files(state: State, manifest: Manifest, changes: Mapping[Path, Receipt | None]) -> dict[Path, bytes]:
    if state.scope.kind != "project":
        return {}
    managed = [path for path, receipt in {**state.receipts, **changes}.items() if receipt]
    return stale_git_files([*target_folders(state.scope, manifest), *(path.parent for path in changes)], managed)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _require_locked(state: State, drift: Mapping[str, str]) -> None:
    if drift:
        raise SkillpmError(
            f"{fs.pretty(state.scope.lock)} is out of date, and --locked forbids changing it",
            f"run `skillpm sync{state.scope.flag}`, and commit the lock",
            kind="drift",
            details=[f"{name} {how}" for name, how in drift.items()],
        )


def _refusal(run: Run, request: Request, report: Report) -> Report | None:
    problems = [one for one in report.problems if request.focus is None or one.skill in request.focus]
    if not problems and not (run.strict and report.warnings):
        return None
    if not problems:
        problems = [problem(SkillpmError("--strict makes these warnings fail", "mend them first", kind="collision"))]
        return replace(report, skills=[], problems=problems, hints=[])
    named = {one.skill for one in problems}
    skills = [change for change in report.skills if change.name in named]
    return replace(report, skills=skills, problems=problems, warnings=[], hints=[])


def _file_writes(state: State, request: Request, lock: Lock) -> list[Write]:
    scope = state.scope
    files = []
    if request.manifest not in (None, state.manifest_data):
        files.append((scope.manifest, state.manifest_data, request.manifest))
    if lock != state.lock:
        files.append((scope.lock, state.lock_data, render_lock(lock)))
    return [
        Write(scope.contain(path), None if old is None else fingerprint(old), new, False) for path, old, new in files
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
    for name in sorted({*state.lock.skills, *lock.skills, *touched, *trouble}):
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
