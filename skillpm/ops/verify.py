"""`verify`: check, offline and writing nothing, that manifest, lock and every installed byte agree."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import State, open_fetcher, outside_path, read_state, target_folders
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops import notices
from skillpm.outcome import Outcome, Problem, problem
from skillpm.resolvers import cache
from skillpm.scope import consent, journal
from skillpm.scope.lock import Pin
from skillpm.scope.plan import Found, differences
from skillpm.scope.receipts import Receipt, Receipts, receipt_for
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.endings import restore_endings


@dataclass(frozen=True)
class Verdict(Outcome):
    skills: int
    copies: int
    files: int


def verify(run: Run) -> Verdict:
    scope, state = run.scope, read_state(run.scope)
    state.require_manifest()
    pins = state.lock.skills
    wanted = {folder / name: pin for folder in target_folders(scope, state.manifest) for name, pin in pins.items()}
    disk = state.disk(pins)
    found, receipts = disk.survey(wanted, ())
    problems = [_drift(run, name, f"{name} {how}") for name, how in notices.lock_drift(state).items()]
    if journal.pending(scope):
        problems.append(_drift(run, None, "an earlier change was interrupted"))
    for path in sorted({*wanted, *found}, key=str):
        if fault := _fault(run, path, wanted.get(path), found, receipts):
            problems.append(fault)
    intact = {path.name: path for path, pin in wanted.items() if path in found and found[path].files.hash == pin.result}
    for name, path in sorted(intact.items()):
        problems += _check_can(run, name, pins[name], disk.content(path))
    stale, warnings = _check_local_sources(run, state)
    files = sum(len(one.files.digests) for one in found.values())
    return Verdict(len(pins), len(found), files, problems=problems + stale, warnings=warnings)


def copy_state(pin: Pin | None, found: Found | None, receipt: Receipt | None) -> str:
    if found is None:
        return "missing"
    if pin and found.files.hash == pin.result and found.files.executable == pin.executable:
        return "ok"
    if found.kind == "own source" or found.files == receipt:
        return "stale"
    return "edited" if receipt else "foreign"


def _fault(run: Run, path: Path, pin: Pin | None, found: Mapping[Path, Found], receipts: Receipts) -> Problem | None:
    state = copy_state(pin, found.get(path), receipts.get(path))
    place = fs.pretty(path)
    if state == "ok":
        return None
    if pin is None or state == "missing":
        return _drift(run, path.name, f"{place} is {'missing' if pin else 'installed but not in the lock'}")
    hashes = [f"expected {pin.result}", f"actual   {found[path].files.hash}"]
    if state == "stale":
        return replace(_drift(run, path.name, f"{place} is not the version that the lock pins"), details=tuple(hashes))
    known = receipts.get(path) or _pinned_files(pin, found)
    files = differences(found[path].files, known) if known else []
    error = SkillpmError(
        f"{place} differs from its pin" + (f" ({some(files)})" if files else ""),
        f"`skillpm sync{run.scope.flag} --force` restores it and keeps a backup",
        kind=ErrorKind.EDITED,
        details=files if len(files) > 5 else () if files else hashes,
    )
    return problem(error, path.name)


def _check_can(run: Run, name: str, pin: Pin, content: Content | None) -> list[Problem]:
    if (
        pin.can is None
        or content is None
        or set(can := capabilities(content.with_modes(pin.executable))) == set(pin.can)
    ):
        return []
    error = SkillpmError(
        f"the lock gives {name} the capabilities [{', '.join(pin.can)}], but its files have [{', '.join(can)}]",
        f"restore the lock, or let `skillpm update{run.scope.flag} {name}` assess it anew",
        kind=ErrorKind.DRIFT,
    )
    return [problem(error, name)]


def _pinned_files(pin: Pin, found: Mapping[Path, Found]) -> Receipt | None:
    """With no receipt, an intact copy or the cache can still say which files differ."""
    intact = next((one.files for one in found.values() if one.files.hash == pin.result), None)
    if intact is None and (cached := cache.recall(pin.result)):
        intact = receipt_for(cached)
    return intact and Receipt(intact.digests, pin.executable)


def _check_local_sources(run: Run, state: State) -> tuple[list[Problem], list[str]]:
    problems, warnings = [], []
    with open_fetcher(run, own=True) as fetcher:
        for name, pin in state.lock.skills.items():
            inherited = pin.set in state.manifest.sets and state.manifest.sets[pin.set or ""].key == "from"
            if pin.source.kind != "local" or inherited:
                continue
            outside = outside_path(run.scope, pin.source)
            if outside and str(outside) not in consent.agreed(run.scope.root, "paths"):
                warnings.append(f"{name}: its source is outside this project, and was not checked")
                continue
            try:
                if not restore_endings(fetcher.open(replace(pin.source, path=None)).content(pin.path), pin.hash):
                    problems.append(_drift(run, name, f"{pin.source.label} has changed since {name} was locked"))
            except SkillpmError as error:
                warnings.append(f"{name}: its source was not checked: {error.message}")
    return problems, warnings


def _drift(run: Run, name: str | None, message: str) -> Problem:
    return problem(SkillpmError(message, f"run `skillpm sync{run.scope.flag}`", kind=ErrorKind.DRIFT), name)
