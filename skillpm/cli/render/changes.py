"""Changes to skills, a line each."""

from collections.abc import Iterable, Sequence

from skillpm.cli.render.text import Cell, table
from skillpm.engine.report import Change, Origin
from skillpm.errors import some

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
            rows.append([(f"{mark} {change.name}", colour), _describe(change), (_abilities(change), "yellow")])
    table(rows, indent=" ", err=err)


def describe_origin(origin: Origin) -> str:
    text = f"{origin.source} @ {revision(origin)}" if origin.commit else origin.source
    return f"{text} (patched)" if origin.patched else text


def describe_can(can: Sequence[str], most: int = 3) -> str:
    tools = [one.removeprefix("tools:") for one in can if one.startswith("tools:")]
    kinds = [one for one in can if not one.startswith("tools:")]
    return ", ".join([*kinds, *([f"tools ({some(tools, most)})"] if tools else [])])


def _abilities(change: Change) -> str:
    """All of a new skill's, and what a known one gains."""
    if not (change.after and change.after.can) or change.action in ("held", "failed"):
        return ""
    if change.action != "updated" or not change.before or change.before.can is None:
        return describe_can(change.after.can)
    gains = describe_can([one for one in change.after.can if one not in change.before.can])
    return gains and f"gains {gains}"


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
