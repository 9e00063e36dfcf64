"""Changes to skills, a line each."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from skillpm.cli.render.text import Cell, say, table
from skillpm.model.kinds import PACKAGE_KINDS, SKILL
from skillpm.model.report import Change, Origin, SettingsChange
from skillpm.util import fs
from skillpm.util.errors import count, listed, some

MARKS = {
    "added": ("+", "green"),
    "updated": ("~", "cyan"),
    "removed": ("-", "red"),
    "disabled": ("-", "dim"),
    "held": ("!", "yellow"),
    "failed": ("x", "red"),
    "unchanged": ("=", "dim"),
}
_NOT_MADE = ("held", "failed")
_TOOL_PREFIX = "tools:"
TOLD_BY_HOLDINGS = ("plugin", "hooks", "mcp", "lsp")


def print_changes(changes: Iterable[Change], *, verbose: bool = False, err: bool = False) -> None:
    rows: list[list[Cell]] = []
    below = []
    for change in changes:
        if verbose or change.action != "unchanged":
            mark, colour = MARKS[change.action]
            name = (f"{mark} {change.name}", colour)
            rows.append([name, _describe_change(change), change.holds, (_new_capabilities(change), "yellow")])
            below.append([f"  {line}" for line in change.runs])
    table(rows, indent=" ", err=err, below=below)


def print_settings(changes: Iterable[SettingsChange]) -> None:
    for change in changes:
        mark, colour = MARKS[change.action]
        say((f" {mark} {fs.pretty(Path(change.file))}", colour))


def count_kinds(numbers: Mapping[str, int]) -> str:
    """Count packages by their kind, as in `12 skills and 2 plugins`."""
    return listed([count(numbers[kind], kind) for kind in PACKAGE_KINDS if numbers.get(kind)]) or count(0, SKILL)


def describe_origin(origin: Origin) -> str:
    text = origin.source
    if origin.commit or origin.release:
        text += f" @ {_revision(origin)}"
    if origin.patched:
        text += " (patched)"
    if origin.editable:
        text += " (editable)"
    return text


def describe_capabilities(capabilities: Sequence[str], most_tools: int = 3) -> str:
    tools = [name.removeprefix(_TOOL_PREFIX) for name in capabilities if name.startswith(_TOOL_PREFIX)]
    parts = [name for name in capabilities if not name.startswith(_TOOL_PREFIX)]
    if tools:
        parts.append(f"tools ({some(tools, most_tools)})")
    return ", ".join(parts)


def _new_capabilities(change: Change) -> str:
    """Describe all the capabilities of a new skill, or those that a known one gains."""
    before, after = change.before, change.after
    if change.action in _NOT_MADE or not after or not after.can:
        return ""
    if change.action != "updated" or not before or before.can is None:
        told = TOLD_BY_HOLDINGS if change.holds else ()
        return describe_capabilities([name for name in after.can if name not in told])
    gained = [name for name in after.can if name not in before.can]
    if not gained:
        return ""
    return f"gains {describe_capabilities(gained)}"


def _revision(origin: Origin) -> str:
    if origin.release:
        return origin.release
    digest = origin.commit or (origin.hash or "").removeprefix("sha256:")
    short = digest[:7]
    if origin.ref and origin.ref[:7] != short:
        return f"{origin.ref} ({short})"
    return short


def _describe_change(change: Change) -> str:
    if change.action in _NOT_MADE:
        return change.action
    if change.before and change.after:
        return _describe_move(change.before, change.after) + _describe_reach(change.after)
    if change.after:
        return describe_origin(change.after) + _describe_reach(change.after)
    return describe_origin(change.before) if change.before else ""


def _describe_reach(origin: Origin) -> str:
    if origin.needed_by:
        return f" (needed by {some(origin.needed_by, 2)})"
    if origin.agents:
        return f" (only {some(origin.agents, 3)})"
    return ""


def _describe_move(before: Origin, after: Origin) -> str:
    if (before.source, before.editable) != (after.source, after.editable):
        return f"{describe_origin(before)} -> {describe_origin(after)}"
    if _revision(before) == _revision(after):
        return describe_origin(after)
    text = f"{after.source}  {_revision(before)} -> {_revision(after)}"
    if after.patched:
        text += " (patched)"
    return text
