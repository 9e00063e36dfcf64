"""The report of a change, as text."""

from collections import Counter
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.cli.options import Output
from skillpm.cli.present import finish
from skillpm.cli.render.changes import MARKS, print_changes
from skillpm.cli.render.text import say
from skillpm.engine.report import Report


def finish_report(report: Report, output: Output, *, mention_upstream: bool = False) -> int:
    def body(report: Report) -> None:
        print_changes(report.skills, verbose=output.verbose)
        for path in report.kept:
            say(f"what was displaced is kept in {fs.pretty(Path(path))}", err=True)

    return finish(report, output, body, partial(_summary, mention_upstream=mention_upstream))


def _summary(report: Report, *, mention_upstream: bool) -> str:
    if not report.applied and not report.dry_run:
        return "nothing was changed"
    counts: Counter[str] = Counter(change.action for change in report.skills)
    line = ", ".join(f"{counts[action]} {action}" for action in MARKS if counts[action]) or "no skills"
    written = (Path(path).parent for one in report.skills if one.action == "added" for path in one.folders)
    if folders := list(dict.fromkeys(map(str, written))):
        line += (
            f" in {', '.join(fs.pretty(Path(one)) for one in folders)}"
            if len(folders) < 4
            else f" in {len(folders)} folders"
        )
    if report.dry_run:
        line += " (a dry run: nothing was changed)"
    remote = any(
        change.after and "/" in change.after.source and change.after.source[0] not in "./~" for change in report.skills
    )
    if mention_upstream and remote and not report.checked_upstream:
        line += "; upstream was not asked (-U does that)"
    return line
