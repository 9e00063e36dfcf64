"""A review as the body of a pull request.

Whatever a skill, a lock or an error says is set as code, where GitHub sees no markup and notifies nobody.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from skillpm.cli.render.changes import describe_origin
from skillpm.cli.render.text import clean
from skillpm.ops.common.declared import DeclaredChange
from skillpm.ops.common.review import Review, Reviewed, Role, label_of, warnings_for
from skillpm.util.errors import count
from skillpm.util.regex import regex

LIMIT = 60_000
"""GitHub takes 65,536 characters, and a workflow may add some of its own."""

_ROOM_FOR_CUTS = 4_000
_LONGEST_SPAN = 1_000
_LINES_OF_A_CUT_ITEM = 12
_NAMES_ON_A_LINE = 50
_SMALLEST_SHARE = 1_000
_FILE_START = regex("^(?=diff --git )", re.MULTILINE)
_BACKTICKS = regex("`+")
# GitHub's parser counts backticks only so far, and past that a run in the text could close the code around it.
_TOO_MANY_BACKTICKS = regex("`{20,}")
_ACTIONS = ("updated", "added", "removed", "held")


class _Item(NamedTuple):
    """One of a list, with the lines below it."""

    line: str
    details: Sequence[str] = ()
    is_urgent: bool = False
    summary: Sequence[str] = ()
    """What changed, as against what to beware of."""

    @property
    def text(self) -> str:
        return f"- {self.line}\n" + "".join(f"  - {detail}\n" for detail in (*self.details, *self.summary))


class _Text(NamedTuple):
    label: str
    lines: list[str]

    def block(self, lines: Sequence[str]) -> str:
        text = "".join(lines)
        fence = "`" * max(3, _longest_run(text) + 1)
        return f"\n### {_code(self.label)}\n\n{fence}diff\n{text}{fence}\n"

    @property
    def whole(self) -> str:
        return self.block(self.lines)

    def first_lines(self, room: int) -> list[str]:
        """Return as many lines as fit in a block of this size."""
        room -= len(self.block([])) + 2 * _longest_run("".join(self.lines))
        kept = []
        for line in self.lines:
            room -= len(line)
            if room < 0:
                break
            kept.append(line)
        return kept


def as_markdown(review: Review, notes: Sequence[str] = ()) -> str:
    head = f"## Skills\n\n{_headline(review)}\n"
    items = [*map(_item, review.skills), *_remarks(review, notes)]
    texts = [_text(label_of(row.member, row.name), row.text) for row in review.skills if row.text]
    body = _assemble(head, items, "", [text.whole for text in texts])
    if len(body) <= LIMIT:
        return body
    room = LIMIT - _ROOM_FOR_CUTS - len(head)
    listed = _items_within(items, room)
    blocks, cuts = _files_within(review.skills, room - sum(len(item.text) for item in listed))
    if len(listed) < len(items):
        cuts.insert(0, f"{len(items) - len(listed):,} of the {len(items):,} entries above")
    return _assemble(head, listed, _what_was_cut(review, cuts), blocks)


def _assemble(head: str, items: Sequence[_Item], cuts: str, blocks: Sequence[str]) -> str:
    parts = [head]
    if items:
        parts += ["\n", *(item.text for item in items)]
    parts.append(cuts)
    if blocks:
        parts += ["\n## Text\n", *blocks]
    return "".join(parts)


def _headline(review: Review) -> str:
    numbers: Counter[str] = Counter(row.action for row in review.skills)
    moves = ", ".join(f"{numbers[action]:,} {action}" for action in _ACTIONS if numbers[action])
    opening = f"Since {_code(review.base[:7])}" if review.base else "With an update"
    if review.problems:
        return f"{opening}: {moves or 'no change was found'}. **{count(len(review.problems), 'problem')}**, below."
    return f"{opening}: {moves or 'no change'}."


def _item(row: Reviewed) -> _Item:
    origins = dict.fromkeys(_code(describe_origin(origin)) for origin in (row.before, row.after) if origin)
    line = f"{_code(label_of(row.member, row.name))} {row.action}: {' to '.join(origins)}"
    if row.comparison:
        line += f" ([compare upstream]({row.comparison}))"
    details = []
    if row.unavailable:
        shown = ", so all its files show as new" if row.after else ""
        details.append(f"**The old text is not available**{shown}: {_code(row.unavailable)}")
    if row.gains:
        details.append(f"**Gains** {_code(', '.join(row.gains))}")
    details += [f"**Runs by itself:** {_code(text)}" for text in row.runs]
    for finding in row.findings:
        place = _code(f"{finding.file}:{finding.line} {finding.message}")
        details.append(f"**Audit {finding.level}** ({finding.rule}): {place}")
    summary = [
        *_named("Skills gained", row.skills_gained),
        *_named("Skills lost", row.skills_lost),
        *map(_declared, row.declared),
    ]
    is_urgent = bool(details or summary) or row.action != "updated"
    return _Item(line, details, is_urgent, [*summary, *_other_changes(row)])


def _named(title: str, names: Sequence[str]) -> list[str]:
    starts = range(0, len(names), _NAMES_ON_A_LINE)
    return [f"**{title}:** {', '.join(map(_code, names[start : start + _NAMES_ON_A_LINE]))}" for start in starts]


def _declared(change: DeclaredChange) -> str:
    title = f"**{change.key.capitalize()}**"
    if change.skill:
        title += f" of {_code(change.skill)}"
    before, after = (" ".join(value.split()) or "(none)" for value in (change.before, change.after))
    if change.key == "version":
        return f"{title}: {_code(f'{before} -> {after}')}"
    return f"{title}: was {_code(before)}, and is {_code(after)}"


def _other_changes(row: Reviewed) -> list[str]:
    before, after = row.before, row.after
    if before is None or after is None:
        return []
    lines = []
    if before.path != after.path:
        lines.append(f"Its folder upstream was {_code(before.path)}, and is {_code(after.path)}")
    if before.agents != after.agents:
        lines.append(f"It is for {_code(', '.join(after.agents))}" if after.agents else "It is for every agent")
    if not row.text:
        lines.append("Its files are the same")
    return lines


def _remarks(review: Review, notes: Sequence[str]) -> list[_Item]:
    told = warnings_for(review.skills)
    items = [_Item(f"**Problem:** {_code(found.message)}", is_urgent=True) for found in review.problems]
    items += [_Item(f"Warning: {_code(text)}") for text in review.warnings if text not in told]
    return [*items, *(_Item(f"Note: {_code(text)}") for text in notes)]


def _text(label: str, diff: str) -> _Text:
    lines = ["\t".join(map(_safe, line.split("\t"))) + "\n" for line in diff.split("\n")[:-1]]
    return _Text(label, lines)


def _items_within(items: Sequence[_Item], room: int) -> list[_Item]:
    """Return the items that fit, in their order. Where not all do, the urgent ones are kept."""
    if sum(len(item.text) for item in items) <= room // 2:
        return list(items)
    shortened = [_shortened(item) for item in items]
    kept = []
    for index in sorted(range(len(items)), key=lambda index: not items[index].is_urgent):
        size = len(shortened[index].text)
        if size <= room:
            room -= size
            kept.append(index)
    return [shortened[index] for index in sorted(kept)]


def _shortened(item: _Item) -> _Item:
    return item._replace(details=_first_few(item.details), summary=_first_few(item.summary))


def _first_few(lines: Sequence[str]) -> Sequence[str]:
    more = len(lines) - _LINES_OF_A_CUT_ITEM
    if more <= 0:
        return lines
    return [*lines[:_LINES_OF_A_CUT_ITEM], f"**Cut:** {count(more, 'more line')}"]


def _files_within(rows: Sequence[Reviewed], room: int) -> tuple[list[str], list[str]]:
    """Return a block for each file that there is room for, and what the blocks lack. Each role is served in turn."""
    by_role: dict[Role, list[_Text]] = {role: [] for role in get_args(Role)}
    for row in rows:
        diffs = filter(None, _FILE_START.split(row.text))
        for (path, role), diff in zip(row.roles.items(), diffs, strict=True):
            by_role[role].append(_text(f"{label_of(row.member, row.name)}/{path}", diff))
    blocks: list[str] = []
    cuts: list[str] = []
    for role, texts in by_role.items():
        # Scripts that cannot be shown whole anyway do not push out all of the skills' text.
        reserved = 0
        if role == "runs" and _size(texts) > room:
            reserved = min(_size(by_role["instructs"]), room // 4)
        kept, lacking = _texts_within(texts, room - reserved)
        room -= sum(map(len, kept))
        blocks += kept
        cuts += lacking
    return blocks, cuts


def _size(texts: Sequence[_Text]) -> int:
    return sum(len(text.whole) for text in texts)


def _texts_within(texts: Sequence[_Text], room: int) -> tuple[list[str], list[str]]:
    """Return the blocks that fit, and what they lack.

    The room is shared evenly, so that one long text does not push out the rest.
    """
    blocks, cuts = {}, {}
    by_size = sorted(range(len(texts)), key=lambda index: len(texts[index].whole))
    for done, index in enumerate(by_size):
        text = texts[index]
        share = min(room, max(room // (len(texts) - done), _SMALLEST_SHARE))
        lines = text.lines if len(text.whole) <= share else text.first_lines(share)
        if lines:
            blocks[index] = text.block(lines)
            room -= len(blocks[index])
        lacking = len(text.lines) - len(lines)
        if lacking:
            cuts[index] = f"{_code(text.label)}: the last {lacking:,} of {count(len(text.lines), 'line')}"
    return [blocks[index] for index in sorted(blocks)], [cuts[index] for index in sorted(cuts)]


def _what_was_cut(review: Review, cuts: Sequence[str]) -> str:
    command = f"skillpm diff --base {review.base[:12]}" if review.base else "skillpm diff"
    text = (
        f"\n## Cut\n\n**This is not the whole change**, since GitHub limits the size of a body. "
        f"`{command}` prints all the text, and `skillpm audit` every finding.\n\n"
    )
    for number, cut in enumerate(cuts):
        if len(text) + len(cut) > _ROOM_FOR_CUTS - 200:
            return f"{text}- And some or all of the text of {len(cuts) - number:,} more\n"
        text += f"- {cut}\n"
    return text


def _code(text: str) -> str:
    text = _safe(text)
    note = ""
    if len(text) > _LONGEST_SPAN:
        note = f" (and {count(len(text) - _LONGEST_SPAN, 'more character')})"
        text = text[:_LONGEST_SPAN]
    ticks = "`" * (_longest_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}{note}"


def _safe(text: str) -> str:
    """Return the text on one line, with nothing invisible."""
    return _TOO_MANY_BACKTICKS.sub(lambda run: f"[{len(run[0])} backticks]", clean(text))


def _longest_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
