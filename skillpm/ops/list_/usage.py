"""Matches the uses in agents' records to the rows of a listing, and decides which skills are unused."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from skillpm.agents.survey import FoundCopy
from skillpm.agents.table import AGENTS
from skillpm.agents.usage import READERS, History, Use, read_history
from skillpm.content.files import walk
from skillpm.ops.list_.listing import Listing, Records
from skillpm.ops.list_.rows import Listed, Usage
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import some

_RUNS_BY_ITSELF = frozenset({"hooks", "mcp", "lsp"})


def with_usage(listing: Listing, scope: Scope, unused_for: timedelta | None = None) -> Listing:
    """Add each skill's usage. With `unused_for`, keep only the skills that had no use in that time."""
    ids = [load.id for load in listing.agents if load.id != "universal"]
    histories = {id: read_history(AGENTS[id]) for id in ids if id in READERS}
    start = datetime.now(UTC) - unused_for if unused_for else None
    counter = _UseCounter(listing.skills, histories, scope, start)
    rows = [counter.with_usage(row) for row in listing.skills]
    for id, history in histories.items():
        if history.error:
            listing.diagnostics.warn(f"could not read the records of {id}: {history.error}")
    if start:
        unknown = [row.name for row in rows if _verdict(row) == "unknown" and row.state != "disabled"]
        if unknown:
            listing.diagnostics.hint(f"left out, since the records cannot tell whether they are used: {some(unknown)}")
        rows = [row for row in rows if _verdict(row) in ("unused", "new")]
    return replace(listing, skills=rows, records=[_describe(id, histories.get(id), start) for id in ids])


def _verdict(row: Listed) -> str:
    return row.usage.verdict if row.usage else ""


def _describe(id: str, history: History | None, start: datetime | None) -> Records:
    if history is None:
        return Records(id, "unsupported", None)
    since = _timestamp(history.oldest)
    if history.error:
        return Records(id, "unreadable", since)
    if history.oldest is None:
        return Records(id, "none", None)
    return Records(id, "short" if start and history.oldest > start else "ok", since)


def _timestamp(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds") if time else None


class _UseCounter:
    def __init__(
        self, rows: Sequence[Listed], histories: Mapping[str, History], scope: Scope, start: datetime | None
    ) -> None:
        self._histories = histories
        self._scope = scope
        self._start = start
        self._real = cache(lambda path: fs.real(Path(path)))
        self._listed = {folder for row in rows for each in (row, *row.skills) for folder in self._folders(each)}
        self._by_name: dict[str, set[Use]] = {}
        """A use of PLUGIN:NAME is under NAME, and under `PLUGIN:`."""
        self._by_path: dict[Path, set[Use]] = {}
        for history in histories.values():
            for use in history.uses:
                plugin, colon, name = use.name.rpartition(":")
                for key in (name, plugin + colon):
                    self._by_name.setdefault(key, set()).add(use)
                if use.path:
                    self._by_path.setdefault(self._real(use.path), set()).add(use)

    def with_usage(self, row: Listed) -> Listed:
        uses = self._uses(row, row).union(*(self._uses(skill, row) for skill in row.skills))
        skills = [replace(skill, usage=self._usage(skill, self._uses(skill, row))) for skill in row.skills]
        return replace(row, usage=self._usage(row, uses), skills=skills)

    def _folders(self, row: Listed) -> set[Path]:
        return set(map(self._real, row.folders))

    def _uses(self, row: Listed, owner: Listed) -> set[Use]:
        """Return the uses of a row's folders, and those of its name that cannot be told to be another skill's."""
        names = {f"{row.name}:" if row.holds else row.name}
        if row.state == "unmanaged":
            names.add(FoundCopy(Path(row.folders[0]), row.scope).declared or row.name)
        named = {use for name in names for use in self._by_name.get(name, ()) if self._may_be_of(owner, use)}
        return named.union(*(self._by_path.get(folder, ()) for folder in self._folders(row)))

    def _may_be_of(self, row: Listed, use: Use) -> bool:
        if not use.path:
            return True
        path = self._real(use.path)
        if path in self._listed:
            return False
        return row.scope != "project" or path.is_relative_to(self._real(self._scope.root / (row.root or ".")))

    def _usage(self, row: Listed, uses: set[Use]) -> Usage:
        last = max((use.time for use in uses), default=None)
        if last and (self._start is None or last >= self._start):
            verdict = "used"
        elif not self._would_be_recorded(row):
            verdict = "unknown"
        elif self._start and _changed_at(row) > self._start.timestamp():
            verdict = "new"
        else:
            verdict = "unused"
        return Usage(len(uses), _timestamp(last), verdict)

    def _would_be_recorded(self, row: Listed) -> bool:
        """Return whether finding no use of this row means anything."""
        histories = {id: self._histories[id] for id in row.agents if id in self._histories}
        recording = {id for id, history in histories.items() if history.oldest}
        if not recording or any(history.error for history in histories.values()):
            return False
        if "plugin" in row.can:
            # Hooks and servers leave no record, and only Claude Code records every command and subagent.
            return _RUNS_BY_ITSELF.isdisjoint(row.can) and recording == {"claude-code"}
        return True


def _changed_at(row: Listed) -> float:
    """Return when the skill's oldest copy first came, or when an editable skill's source last changed."""
    times = []
    for folder in row.folders:
        with suppress(OSError):
            if row.origin and row.origin.editable:
                files = walk(fs.real(Path(folder)))
                times.append(max((file.stat(follow_symlinks=False).st_mtime for _, file in files), default=0))
            else:
                times.append(os.lstat(folder).st_mtime)
    return min(times, default=0)
