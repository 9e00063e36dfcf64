"""Changes to skills, a line each."""

from collections.abc import Iterable

from skillpm.cli.text import Cell, table
from skillpm.ops.outcome import Change, Origin

MARKS = {
    "added": ("+", "green"),
    "updated": ("~", "cyan"),
    "removed": ("-", "red"),
    "held": ("!", "yellow"),
    "failed": ("x", "red"),
    "unchanged": ("=", "dim"),
}


def print_changes(changes: Iterable[Change], *, verbose: bool = False, err: bool = False) -> None:
    rows: list[list[Cell]] = []
    for change in changes:
        if verbose or change.action != "unchanged":
            mark, colour = MARKS[change.action]
            rows.append([(f"{mark} {change.name}", colour), _describe(change)])
    table(rows, indent=" ", err=err)


def describe_origin(origin: Origin) -> str:
    text = f"{origin.source} @ {revision(origin)}" if origin.commit else origin.source
    return f"{text} (patched)" if origin.patched else text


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
        return f"{after.source}  {revision(before)} -> {revision(after)}{' (patched)' * after.patched}"
    return describe_origin(origin) if (origin := after or before) else ""
