"""What to do with each folder, given pins, receipts and the disk. Nothing here reads or writes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillpm.scope.lock import Pin
from skillpm.scope.receipts import Receipt, Receipts

Verb = Literal["install", "keep", "replace", "remove", "forget", "edited", "foreign"]


@dataclass(frozen=True)
class Found:
    """What is at a skill's place on disk."""

    files: Receipt
    kind: Literal["folder", "link", "twin", "source", "own source"] = "folder"
    """A link is never ours, but a twin, which leads to another agent's copy of this skill, holds nothing to lose.
    A folder that holds a source (maybe this very skill's) is never touched."""


@dataclass(frozen=True)
class Action:
    path: Path
    verb: Verb
    forced: bool = False
    """Whether this displaces something of the user's."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def blocked(self) -> bool:
        return self.verb in ("edited", "foreign")

    @property
    def writes(self) -> bool:
        return self.verb in ("install", "replace")


def plan(
    wanted: Mapping[Path, Pin],
    disk: Mapping[Path, Found],
    receipts: Receipts,
    *,
    forced: Collection[str] = (),
    frozen: Collection[str] = (),
) -> list[Action]:
    """`frozen` skills are left as they are. One that is blocked in any folder is replaced or removed in none."""
    actions = []
    for path in sorted({*wanted, *receipts}, key=str):
        if path.name not in frozen:
            verb = _decide(wanted.get(path), disk.get(path), receipts.get(path))
            if verb in ("edited", "foreign") and path.name in forced and disk[path].kind != "source":
                actions.append(Action(path, "replace" if path in wanted else "remove", forced=True))
            else:
                actions.append(Action(path, verb))
    held = blocked_names(actions)
    return [action for action in actions if action.name not in held or action.verb not in ("replace", "remove")]


def blocked_names(actions: Iterable[Action]) -> set[str]:
    return {action.name for action in actions if action.blocked}


def differences(have: Receipt, wanted: Receipt) -> list[str]:
    """The files that differ, each with how."""
    modes = set(have.executable) ^ set(wanted.executable)
    rows = []
    for path in sorted({*have.digests, *wanted.digests}):
        if path not in wanted.digests:
            rows.append(f"{path} added")
        elif path not in have.digests:
            rows.append(f"{path} deleted")
        elif have.digests[path] != wanted.digests[path]:
            rows.append(path)
        elif path in modes:
            rows.append(f"{path} mode changed")
    return rows


def _decide(pin: Pin | None, found: Found | None, receipt: Receipt | None) -> Verb:
    if found is None:
        return "install" if pin else "forget"
    same_bytes = pin is not None and found.files.hash == pin.result
    if pin and found.kind == "twin":
        return "replace"
    if found.kind != "folder":
        return "forget" if pin is None else "keep" if same_bytes or found.kind == "own source" else "foreign"
    if pin and same_bytes and found.files.executable == pin.executable:
        return "keep"
    if found.files == receipt or (same_bytes and receipt is None):
        return "replace" if pin else "remove"
    return "edited" if receipt else "foreign"
