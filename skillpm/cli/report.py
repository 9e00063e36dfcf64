"""The report of a change, as text."""

from collections import Counter
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.cli.options import Output
from skillpm.cli.present import finish
from skillpm.cli.text import Cell, say, table
from skillpm.ops.outcome import Change, Origin, Report

_MARKS = {
    "added": ("+", "green"),
    "updated": ("~", "cyan"),
    "removed": ("-", "red"),
    "held": ("!", "yellow"),
    "failed": ("x", "red"),
    "unchanged": ("=", "dim"),
}


def finish_report(report: Report, output: Output, *, mention_upstream: bool = False) -> int:
    body = partial(print_changes, verbose=output.verbose)
    return finish(report, output, body, partial(_summary, mention_upstream=mention_upstream))


def print_changes(report: Report, *, verbose: bool = False, err: bool = False) -> None:
    rows: list[list[Cell]] = []
    for change in report.skills:
        if verbose or change.action != "unchanged":
            mark, colour = _MARKS[change.action]
            rows.append([(f"{mark} {change.name}", colour), _describe(change)])
    table(rows, indent=" ", err=err)
    for path in report.kept:
        say(f"what --force displaced is kept in {fs.pretty(Path(path))}", err=True)


def describe_origin(origin: Origin) -> str:
    return f"{origin.source} @ {revision(origin)}" if origin.commit else origin.source


def revision(origin: Origin) -> str:
    short = (origin.commit or origin.hash.removeprefix("sha256:"))[:7]
    return f"{origin.ref} ({short})" if origin.ref and origin.ref[:7] != short else short


def _describe(change: Change) -> str:
    before, after = change.before, change.after
    if change.action in ("held", "failed"):
        return change.action
    if before and after and before.source != after.source:
        return f"{describe_origin(before)} -> {describe_origin(after)}"
    if before and after and revision(before) != revision(after):
        return f"{after.source}  {revision(before)} -> {revision(after)}"
    return describe_origin(origin) if (origin := after or before) else ""


def _summary(report: Report, *, mention_upstream: bool) -> str:
    if not report.applied and not report.dry_run:
        return "nothing was changed"
    counts: Counter[str] = Counter(change.action for change in report.skills)
    line = ", ".join(f"{counts[action]} {action}" for action in _MARKS if counts[action]) or "no skills"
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
