"""The report of a change, as text."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from skillpm.agents.folders import name_agents
from skillpm.cli.options import OutputFlags
from skillpm.cli.present import finish
from skillpm.cli.render.changes import count_kinds, print_changes, print_settings
from skillpm.cli.render.text import say
from skillpm.model.report import Change, Report
from skillpm.util import fs
from skillpm.util.errors import count

_VERBS = {
    "added": ("installed", "would install"),
    "updated": ("updated", "would update"),
    "removed": ("removed", "would remove"),
    "disabled": ("disabled", "would disable"),
    "held": ("held back", "would hold back"),
    "failed": ("failed on", "would fail on"),
}


def finish_report(report: Report, output: OutputFlags) -> int:
    if output.quiet and not output.json:
        print_changes([change for change in report.skills if change.runs], err=True)
    body = partial(_print_report, verbose=output.verbose)
    return finish(report, output, body=body, summary=_summary(report, verbose=output.verbose))


def _print_report(report: Report, *, verbose: bool) -> None:
    print_changes(report.skills, verbose=verbose)
    print_settings(change for change in report.settings if verbose or report.dry_run or change.commit)
    for for_undo, for_good in zip(report.kept_for_undo, report.kept, strict=True):
        say(f"a backup of the old files is in {fs.pretty(Path(for_undo))}", err=True)
        if for_good != for_undo:
            say(f"  and, safe from `git clean`, in {fs.pretty(Path(for_good))}", err=True)


def _summary(report: Report, *, verbose: bool) -> str:
    """Say in one line what has happened, or else that nothing needed to."""
    if not report.applied and not report.dry_run:
        return "nothing was changed"
    by_action: dict[str, list[Change]] = {}
    for change in report.skills:
        by_action.setdefault(change.action, []).append(change)
    clauses = []
    for action, (done, planned) in _VERBS.items():
        if action in by_action:
            whom = _for_whom(report, by_action[action], verbose=verbose) if action == "added" else ""
            clauses.append(f"{planned if report.dry_run else done} {_counted(by_action[action])}{whom}")
    if report.settings and not clauses:
        files = count(len(report.settings), "file")
        clauses.append(f"{'would change' if report.dry_run else 'changed'} {files} of your agents' settings")
    line = "; ".join(clauses) or _nothing_to_do(report)
    line = line[0].upper() + line[1:]
    return f"{line} (a dry run: nothing was changed)" if report.dry_run else line


def _nothing_to_do(report: Report) -> str:
    if not report.skills:
        return "there are no skills"
    if report.checked_upstream:
        return f"{_counted(report.skills)} {'is' if len(report.skills) == 1 else 'are'} up to date"
    return f"{_counted(report.skills)} {'matches' if len(report.skills) == 1 else 'match'} the lock"


def _counted(changes: Sequence[Change]) -> str:
    return count_kinds(Counter(change.kind for change in changes))


def _for_whom(report: Report, added: Sequence[Change], *, verbose: bool) -> str:
    text = f" for {name_agents(report.agents)}" if report.agents else ""
    parents = dict.fromkeys(os.path.dirname(copy) for change in added for copy in change.folders)
    folders = [fs.pretty(Path(parent)) for parent in parents]
    return f"{text} in {', '.join(folders)}" if folders and (verbose or not text) else text
