"""The report of a change, as text."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from skillpm.cli.options import OutputFlags
from skillpm.cli.present import finish
from skillpm.cli.render.changes import MARKS, print_changes
from skillpm.cli.render.text import say
from skillpm.model.report import Change, Report
from skillpm.util import fs
from skillpm.util.errors import count

_MOST_FOLDERS_NAMED = 3


def finish_report(report: Report, output: OutputFlags, *, mention_upstream: bool = False) -> int:
    if output.quiet and not output.json:
        print_changes([change for change in report.skills if change.runs], err=True)
    body = partial(_print_report, verbose=output.verbose)
    return finish(report, output, body=body, summary=_summary(report, mention_upstream=mention_upstream))


def _print_report(report: Report, *, verbose: bool) -> None:
    print_changes(report.skills, verbose=verbose)
    for for_undo, for_good in zip(report.kept_for_undo, report.kept, strict=True):
        say(f"a backup of the old files is in {fs.pretty(Path(for_undo))}", err=True)
        if for_good != for_undo:
            say(f"  and, safe from `git clean`, in {fs.pretty(Path(for_good))}", err=True)


def _summary(report: Report, *, mention_upstream: bool) -> str:
    if not report.applied and not report.dry_run:
        return "nothing was changed"
    line = _count_actions(report)
    line += _where([change for change in report.skills if change.action == "added"])
    if report.dry_run:
        line += " (a dry run: nothing was changed)"
    if mention_upstream and report.has_upstream and not report.checked_upstream:
        line += "; did not look for updates (-U does that)"
    return line


def _count_actions(report: Report) -> str:
    counts: Counter[str] = Counter(change.action for change in report.skills)
    parts = [f"{counts[action]} {action}" for action in MARKS if counts[action]]
    return ", ".join(parts) or "no skills"


def _where(added: Sequence[Change]) -> str:
    whole = [copy for change in added for copy in change.whole]
    plain = [copy for change in added for copy in change.folders if copy not in change.whole]
    if not whole:
        return f" in {_folders_of(plain)}" if plain else ""
    text = f": whole in {_folders_of(whole)}"
    if plain:
        skills = count(len({Path(copy).name for copy in plain}), "skill")
        whose = "its " if len(added) == 1 else ""
        text += f", {whose}{skills} in {_folders_of(plain)}"
    return text


def _folders_of(copies: Sequence[str]) -> str:
    folders = dict.fromkeys(Path(copy).parent for copy in copies)
    if len(folders) > _MOST_FOLDERS_NAMED:
        return f"{len(folders)} folders"
    return ", ".join(map(fs.pretty, folders))
