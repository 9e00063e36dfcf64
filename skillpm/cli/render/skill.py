"""One skill or plugin, described in full."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from shutil import get_terminal_size

from skillpm.agents.table import AGENTS
from skillpm.cli.render.changes import describe_capabilities, describe_origin
from skillpm.cli.render.text import Cell, one_line, say, shorten, table
from skillpm.content.capabilities import TOOL_KEYS
from skillpm.ops.common.parts_by_agent import AgentParts, LeftOutPart
from skillpm.ops.show import Shown
from skillpm.util import fs
from skillpm.util.errors import count, listed, size, some

_MOST_ROWS = 60
# A field of the skill's own must not pass for one of the facts that skillpm states.
_HIDDEN_FIELDS = (
    "name",
    "description",
    "state",
    "source",
    "folder",
    "hash",
    "can",
    "tokens",
    "holds",
    "plugin",
    *TOOL_KEYS,
)

_Row = tuple[str, str]


def print_skill(shown: Shown) -> None:
    say((shown.name, "bold"))
    _print_wrapped(shown.description)
    say()
    table([[(label, "dim"), text] for label, text in _fact_rows(shown) + _field_rows(shown)])
    _print_runs(shown.runs)
    _print_parts(shown.parts)
    _print_left_out(shown.parts)
    skills = [(skill.name, shorten(one_line(skill.description), 72)) for skill in shown.skills]
    _print_list("skills", skills, cut=True)
    _print_list("sections", _section_rows(shown))
    _print_list("files", _file_rows(shown))


def _print_wrapped(text: str) -> None:
    width = min(get_terminal_size().columns - 1, 100)
    for line in textwrap.wrap(one_line(text), max(width, 20)):
        say(line)


def _print_runs(runs: Sequence[str]) -> None:
    """Print each hook and server in full, since the end of a command matters as much as its start."""
    if not runs:
        return
    say()
    say(("hooks and servers", "dim"))
    for text in runs:
        say(f"  {text}")


def _print_parts(agents: Sequence[AgentParts]) -> None:
    if not agents:
        return
    rows: list[list[Cell]] = [[("parts by agent", "dim"), *((f"{kind}s", "dim") for kind in agents[0].gets)]]
    for each in agents:
        lacks = Counter(part.kind for part in each.left_out)
        counts = [f"{n} of {n + lacks[kind]}" if lacks[kind] else str(n) for kind, n in each.gets.items()]
        rows.append([f"  {AGENTS[each.agent].name}", *counts])
    say()
    table(rows)


def _print_left_out(agents: Sequence[AgentParts]) -> None:
    """Print one line for all the agents that lack the same parts for the same reason."""
    lines: dict[str, list[str]] = {}
    for each in agents:
        for reason in dict.fromkeys(part.reason for part in each.left_out):
            parts = _name_parts([part for part in each.left_out if part.reason == reason])
            lines.setdefault(f"{parts}: {reason}", []).append(AGENTS[each.agent].name)
    if lines:
        say()
        say(("left out", "dim"))
    for line, names in lines.items():
        say(f"  for {listed(names)}, {one_line(line)}")


def _name_parts(parts: Sequence[LeftOutPart]) -> str:
    names: dict[str, list[str]] = {}
    for part in parts:
        names.setdefault(part.kind, []).append(part.name)
    return listed([f"{count(len(each), kind)} ({some(list(dict.fromkeys(each)), 3)})" for kind, each in names.items()])


def _fact_rows(shown: Shown) -> list[_Row]:
    source = ""
    if shown.origin:
        source = describe_origin(shown.origin)
        if shown.origin.path != ".":
            source += f" ({shown.origin.path})"
    folder = fs.pretty(Path(shown.folder)) if shown.folder else "not installed"
    states = {"disabled": shown.disabled, "personal": shown.personal}
    facts = {
        "state": ", ".join(word for word, applies in states.items() if applies),
        "source": source,
        "plugin": shown.part_of or "",
        "holds": shown.holds,
        # A plugin that is installed as plain skills has no folder of its own.
        "folder": "" if (shown.holds or shown.disabled) and not shown.folder else folder,
        "hash": shown.hash,
        "can": describe_capabilities(shown.can, most_tools=len(shown.can))
        or "no scripts, hooks, servers or tools found",
        "tokens": f"about {shown.tokens.always:,} always loaded, {shown.tokens.on_use:,} on use",
    }
    return [(label, text) for label, text in facts.items() if text]


def _field_rows(shown: Shown) -> list[_Row]:
    """Return the frontmatter's fields that are plain text, with those under `metadata`."""
    fields = dict(shown.fields)
    metadata = fields.get("metadata")
    if isinstance(metadata, dict):
        fields.update(metadata)
    rows = []
    for key, text in fields.items():
        if isinstance(text, str) and key not in _HIDDEN_FIELDS:
            label = key if key in shown.fields else f"metadata.{key}"
            rows.append((label, one_line(text)))
    return rows


def _section_rows(shown: Shown) -> list[_Row]:
    top_level = min((section.level for section in shown.outline), default=1)
    rows = []
    for section in shown.outline:
        indent = "  " * (section.level - top_level)
        rows.append((indent + section.title, f"{section.tokens:,} tokens"))
    return rows


def _file_rows(shown: Shown) -> list[_Row]:
    rows = []
    for file in shown.files:
        mark = "*" if file.executable else ""
        rows.append((file.path + mark, size(file.bytes)))
    return rows


def _print_list(title: str, rows: Sequence[_Row], *, cut: bool = False) -> None:
    if not rows:
        return
    say()
    say((title, "dim"))
    table([[name, (amount, "dim")] for name, amount in rows[:_MOST_ROWS]], indent="  ", cut=cut)
    if len(rows) > _MOST_ROWS:
        say((f"  and {len(rows) - _MOST_ROWS:,} more, which --json lists", "dim"))
