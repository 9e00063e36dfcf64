"""`outdated` and `diff`: what `update` would do, and what you have edited. Neither changes anything."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillpm import fs
from skillpm.engine.report import Change, origin
from skillpm.engine.run import Run
from skillpm.engine.state import open_fetcher, read_state
from skillpm.ops.changes import moved, versions
from skillpm.ops.patch import edited_copies
from skillpm.ops.pins import Pinner
from skillpm.ops.resolution import resolve
from skillpm.ops.supply import Supply, noting
from skillpm.ops.sync import update_request
from skillpm.outcome import Outcome, Problem
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.plan import differences
from skillpm.scope.receipts import receipt_for
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.patch import make_patch


@dataclass(frozen=True)
class Outdated(Outcome):
    skills: list[Change]
    newer: dict[str, str]
    """By skill, the newest tag that lies outside its range."""

    def exit_code(self, *, strict: bool = False) -> int:
        return max(bool(self.skills), super().exit_code(strict=strict))


@dataclass(frozen=True)
class Difference:
    name: str
    folder: str | None
    files: list[str]
    text: str


@dataclass(frozen=True)
class Differences(Outcome):
    skills: list[Difference]


def outdated(run: Run, names: Sequence[str] = ()) -> Outdated:
    with open_fetcher(run) as fetcher:
        pinner = _preview(run, fetcher, names)
        old, changes, newer = pinner.supply.state.lock.skills, [], {}
        for name in moved(pinner):
            if pin := pinner.pins.get(name):
                with noting(pinner.problems, name):
                    can = capabilities(pinner.supply.installed(name, pin, pinner.patches.get(name)))
                    pinner.pins[name] = replace(pin, can=can)
            before, after = origin(old.get(name)), origin(pinner.pins.get(name))
            changes.append(
                Change(name, "updated" if before and after else "added" if after else "removed", before, after, ())
            )
        for name, pin in sorted(pinner.pins.items()):
            if pin.source.version and name in (names or pinner.pins) and name in pinner.supply.state.manifest.skills:
                from skillpm.resolvers.git.versions import newer_tag

                with noting(pinner.problems, name, checking=True):
                    if tag := newer_tag(replace(pin.source, skill=pin.source.skill or name), fetcher.refs(pin.source)):
                        newer[name] = tag
    flag = run.scope.flag
    hints = [f"`skillpm diff{flag}` shows the text; `skillpm update{flag}` takes it"] if changes else []
    return Outdated(changes, newer, problems=list(pinner.problems.values()), warnings=pinner.warnings, hints=hints)


def diff(run: Run, names: Sequence[str] = ()) -> Differences:
    with open_fetcher(run) as fetcher:
        pinner = _preview(run, fetcher, names)
        found = [
            _difference(name, None, old, new) for name, old, new in versions(pinner) if _is_named(pinner, name, names)
        ]
    return Differences(found, problems=list(pinner.problems.values()), warnings=pinner.warnings)


def diff_local(run: Run, names: Sequence[str] = ()) -> Differences:
    state = read_state(run.scope)
    state.require_manifest()
    state.require_names(names)
    found: list[Difference] = []
    problems: dict[str, Problem] = {}
    with open_fetcher(run) as fetcher:
        supply = Supply(run, state, fetcher)
        for name, pin in state.lock.skills.items():
            if not names or name in names or pin.set in names:
                with noting(problems, name):
                    found += [
                        _difference(name, fs.pretty(path), old, new) for path, old, new in edited_copies(supply, name)
                    ]
    return Differences(found, problems=list(problems.values()))


def _preview(run: Run, fetcher: Fetcher, names: Sequence[str]) -> Pinner:
    state = read_state(run.scope)
    return resolve(
        Supply(replace(run, dry_run=True), state, fetcher), state.manifest, update_request(run, state, names)
    )


def _is_named(pinner: Pinner, name: str, names: Sequence[str]) -> bool:
    pin = pinner.pins.get(name) or pinner.old.skills[name]
    return not names or name in names or pin.set in names


def _difference(name: str, folder: str | None, old: Content, new: Content) -> Difference:
    files = differences(receipt_for(new), receipt_for(old))
    return Difference(name, folder, files, make_patch(old, new, readable=f"{folder or name}/"))
