"""`sync --start`: the sync that an agent's start hook runs, and what it has to tell that agent."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skillpm.agents.table import Agent
from skillpm.agents.team.start_hooks import News
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.model.report import Report
from skillpm.model.ui import UI
from skillpm.ops.common.workspace import visit_each, workspace_of
from skillpm.ops.run import Run
from skillpm.ops.sync import sync
from skillpm.project.layers import read_state
from skillpm.project.memo import MEMOS
from skillpm.project.receipts import Receipt
from skillpm.project.request import Mode, Trigger
from skillpm.project.scope import Scope, path_key, user_cache
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError, count, listed, some
from skillpm.util.once import Once

_PATIENCE = 8.0
"""The seconds for which the network may be silent."""
_DESCRIPTION_LENGTH = 200


class _StallDetector(UI):
    """Notes when a source last gave a sign of life, and stops every fetch once it is given up on."""

    def __init__(self) -> None:
        self.has_given_up = False
        self._fetches: set[object] = set()
        self._silent_since: float | None = None

    @property
    def is_stalled(self) -> bool:
        since = self._silent_since
        return bool(self._fetches) and since is not None and time.monotonic() - since > _PATIENCE

    @contextmanager
    def activity(self, label: str) -> Iterator[Callable[[int], None]]:
        key, most = object(), 0

        def note(moved: int) -> None:
            nonlocal most
            if self.has_given_up:
                raise SkillpmError(f"{label} did not answer", kind=ErrorKind.UNREACHABLE)
            if moved > most or self._silent_since is None:
                most, self._silent_since = moved, time.monotonic()

        note(0)
        self._fetches.add(key)
        try:
            yield note
            self._silent_since = time.monotonic() if len(self._fetches) > 1 else None
        finally:
            self._fetches.discard(key)


def sync_at_start(run: Run, agent: Agent) -> News:
    """Install the lock as it stands, in the project and its members. Whatever goes wrong is news, and no error."""
    run = replace(run, trigger=Trigger.START, ui=UI())
    try:
        before = _receipts(run.scope)
        with _one_at_a_time(run.scope) as has_waited:
            # The sync that this one waited for has fetched all that could be fetched.
            outcomes = _sync_all(replace(run, offline=True)) if has_waited else _sync_or_use_cache(run)
        # Receipts also show what another agent's sync has just written, which no report of this one has.
        changed = {path: receipt for path, receipt in _receipts(run.scope).items() if receipt != before.get(path)}
        has_changed = bool(changed) or not all(map(Path.exists, before))
    except (SkillpmError, OSError) as error:
        return News(False, "", _notice(run.scope, [Outcome(diagnostics=Diagnostics([failure(error)]))], []))
    # A copy that was deleted, and is back, has the receipt that it had.
    restored = [Path(path) for report in _reports(outcomes) for change in report.skills for path in change.folders]
    written = [path for path in dict.fromkeys([*changed, *restored]) if path.exists()]

    folder = fs.real(run.scope.root / agent.project)
    skills = [path for path in written if path.parent == folder and (path / SKILL_FILE).is_file()]
    plugins = sorted({path.name for path in written if (path / PLUGIN_MANIFEST).is_file()})
    return News(has_changed or bool(written), _listing(skills), _notice(run.scope, outcomes, plugins))


def _receipts(scope: Scope) -> Mapping[Path, Receipt]:
    return read_state(scope).receipts


@contextmanager
def _one_at_a_time(scope: Scope) -> Iterator[bool]:
    """Wait for any other agent's sync of this project, and yield whether that took a while."""
    waits: list[bool] = []
    with fs.locked(user_cache() / MEMOS / f"{path_key(scope.root)}-start", lambda: waits.append(True)):
        yield bool(waits)


def _sync_or_use_cache(run: Run) -> Sequence[Outcome]:
    """Sync, and fall back on the cache if the network stays silent. The fetch that hangs is left to its thread."""
    detector = _StallDetector()
    outcomes: list[Sequence[Outcome]] = []
    worker = threading.Thread(target=lambda: outcomes.append(_sync_all(replace(run, ui=detector))), daemon=True)
    worker.start()
    while worker.is_alive() and not detector.is_stalled:
        worker.join(0.1)
    if outcomes:
        return outcomes[0]
    detector.has_given_up = True
    worker.join(0.4)  # long enough for each git to be ended
    return _sync_all(replace(run, offline=True, fetched_policies=Once()))


def _sync_all(run: Run) -> Sequence[Outcome]:
    visits = visit_each(run, workspace_of(run.scope).projects, lambda each, _: sync(each, Mode.FROZEN))
    return [visit.outcome for visit in visits]


def _reports(outcomes: Sequence[Outcome]) -> list[Report]:
    return [outcome for outcome in outcomes if isinstance(outcome, Report)]


def _listing(skills: Sequence[Path]) -> str:
    """Describe the new skills to a model whose agent has not listed them."""
    lines = {}
    for folder in skills:
        with suppress(OSError):
            description = parse_frontmatter((folder / SKILL_FILE).read_bytes()).text("description") or ""
            summary = " ".join(description.split())[:_DESCRIPTION_LENGTH]
            lines[folder.name] = f"- {folder.name} ({folder / SKILL_FILE}): {summary}"
    if not lines:
        return ""
    return "\n".join(["These skills were just installed. When one fits the task, read its file.", *lines.values()])


def _notice(scope: Scope, outcomes: Sequence[Outcome], plugins: Sequence[str]) -> str:
    """Return one line on what now runs, what needs a restart, and what was not installed."""
    changes = [change for report in _reports(outcomes) for change in report.skills]
    runs = [f"{change.name} {line}" for change in changes for line in change.runs]
    parts = [some(runs, 10)] if runs else []
    if plugins:
        parts.append(f"restart the agent to load all of {listed(plugins)}")
    errors = [error for outcome in outcomes for error in outcome.diagnostics.errors]
    if errors:
        first = errors[0]
        cause = first.message
        if first.code is ErrorKind.UNREACHABLE:
            cause = f"{first.package or 'a source'} could not be fetched"
        others = f" (and {count(len(errors) - 1, 'other problem')})" if len(errors) > 1 else ""
        parts.append(f"{cause}{others}; run {scope.command('sync')}")
    return f"skillpm: {'; '.join(parts)}" if parts else ""
