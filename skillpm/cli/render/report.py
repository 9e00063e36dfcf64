"""The report of a change, as text."""

from collections import Counter
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.cli.options import OutputFlags
from skillpm.cli.present import finish
from skillpm.cli.render.changes import MARKS, print_changes
from skillpm.cli.render.text import say
from skillpm.engine.report import Report

_MOST_FOLDERS_NAMED = 3


def finish_report(report: Report, output: OutputFlags, *, mention_upstream: bool = False) -> int:
    body = partial(_print_report, verbose=output.verbose)
    return finish(report, output, body=body, summary=_summary(report, mention_upstream=mention_upstream))


def _print_report(report: Report, *, verbose: bool) -> None:
    print_changes(report.skills, verbose=verbose)
    for for_undo, for_good in zip(report.kept_for_undo, report.kept, strict=True):
        say(f"what was displaced is kept in {fs.pretty(Path(for_undo))}", err=True)
        if for_good != for_undo:
            say(f"  and, safe from `git clean`, in {fs.pretty(Path(for_good))}", err=True)


def _summary(report: Report, *, mention_upstream: bool) -> str:
    if not report.applied and not report.dry_run:
        return "nothing was changed"
    line = _count_actions(report)
    folders = _folders_added_to(report)
    if len(folders) > _MOST_FOLDERS_NAMED:
        line += f" in {len(folders)} folders"
    elif folders:
        line += " in " + ", ".join(fs.pretty(folder) for folder in folders)
    if report.dry_run:
        line += " (a dry run: nothing was changed)"
    if mention_upstream and report.has_upstream and not report.checked_upstream:
        line += "; upstream was not asked (-U does that)"
    return line


def _count_actions(report: Report) -> str:
    counts: Counter[str] = Counter(change.action for change in report.skills)
    parts = [f"{counts[action]} {action}" for action in MARKS if counts[action]]
    return ", ".join(parts) or "no skills"


def _folders_added_to(report: Report) -> list[Path]:
    folders = []
    for change in report.skills:
        if change.action == "added":
            folders += [Path(copy).parent for copy in change.folders]
    return list(dict.fromkeys(folders))
