"""The skills that agents see: a line each, under their scope and their source."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm.cli.render.changes import TOLD_BY_HOLDINGS, describe_capabilities, describe_origin
from skillpm.cli.render.text import Cell, clean, say, say_fitted, width_of
from skillpm.ops.list_.listing import Listing, local_date
from skillpm.ops.list_.rows import Listed, Refusal
from skillpm.util import fs
from skillpm.util.errors import some

Key = TypeVar("Key", bound=Hashable)

_SCOPES = ("project", "user", "system")
_QUIET_STATES = ("ok", "unmanaged")
_WIDEST_COLUMN = 36
"""A longer name pushes its own line's columns along, and no other's."""
_OTHERS = "from other sources"
_SUBTOTAL = "(total)"
_COST_HEADINGS = ("tokens/prompt", "tokens/use")
_USAGE_HEADINGS = ("uses", " last used")
_UNMANAGED = "not installed by skillpm"


class Order(StrEnum):
    by_name = "name"
    by_cost = "cost"
    by_use = "use"

    def rank(self, *skills: Listed) -> int:
        """Return a sort key that puts the costliest or the most used first. By name, rows are in order already."""
        if self is Order.by_name:
            return 0
        return -sum(skill.prompt_tokens if self is Order.by_cost else skill.uses for skill in skills)


class _Layout(NamedTuple):
    """What the lines of one scope have in common."""

    readers: tuple[str, ...]
    name_width: int
    headings: Sequence[str]
    """Each is as wide as its column."""
    verbose: bool


def print_listing(listing: Listing, *, order: Order, verbose: bool) -> None:
    in_order = sorted(listing.skills, key=_place_in_order)
    for title, skills in _grouped(in_order, _scope_title).items():
        _print_scope(title, skills, order, verbose)
        say()
    for line in _refusals(listing):
        _print_wrapped(line, "yellow")
    totals = [f"{agent.tokens:,} for {agent.id}" for agent in listing.agents if agent.skills]
    if totals:
        _print_wrapped(f"estimated tokens in every prompt: {', '.join(totals)}", "dim")
    for records in listing.records:
        _print_wrapped(str(records), "dim" if records.state in ("ok", "none") else "yellow")


def _place_in_order(skill: Listed) -> tuple[int, int, bool]:
    """Return a sort key that puts the nearest scope first."""
    rank = _SCOPES.index(skill.scope) if skill.scope in _SCOPES else len(_SCOPES)
    return rank, len(skill.root or ""), skill.personal


def _scope_title(skill: Listed) -> str:
    title = f"the root ({skill.root})" if skill.root else skill.scope
    if skill.scope == "plugin":
        return "in an agent's own plugins"
    return f"{title}, personal" if skill.personal else title


def _grouped(skills: Iterable[Listed], key: Callable[[Listed], Key]) -> dict[Key, list[Listed]]:
    groups: dict[Key, list[Listed]] = {}
    for skill in skills:
        groups.setdefault(key(skill), []).append(skill)
    return groups


def _print_scope(title: str, skills: Sequence[Listed], order: Order, verbose: bool) -> None:
    """Print one scope's skills.

    The agents that see most of its skills are said once, and a line names only those that differ.
    """
    seen = Counter(tuple(sorted(skill.agents)) for skill in skills if skill.agents)
    readers = seen.most_common(1)[0][0] if seen else ()
    widths = [len(_SUBTOTAL), *(width_of(skill.name) for skill in skills)]
    widths += [width_of(member.name) + 2 for skill in skills for member in skill.skills]
    name_width = max(width for width in widths if width <= _WIDEST_COLUMN)
    headings = [*_COST_HEADINGS, *(_USAGE_HEADINGS if skills[0].usage else ())]
    layout = _Layout(readers, name_width, headings, verbose)
    _print_line(layout, (title, "bold"), (f": seen by {', '.join(readers)}" if readers else "", "dim"))
    _print_row(layout, ("", ""), headings)
    for heading, group in sorted(_by_source(skills).items(), key=lambda item: order.rank(*item[1])):
        _print_line(layout, (f"  {heading}", "cyan"))
        for skill in group:
            _print_skill(layout, skill, _origin_beyond(heading, skill))
        if sum(skill.tokens is not None for skill in group) > 1:
            _print_row(layout, (_SUBTOTAL, "dim"), _subtotal(group))


def _by_source(skills: Sequence[Listed]) -> dict[str, list[Listed]]:
    """Group the skills by heading. Where several sources have one skill each, those share a heading."""
    sources = _grouped(skills, lambda skill: skill.origin.source if skill.origin else "")
    without = sources.pop("", [])
    alone = [group[0] for group in sources.values() if len(group) == 1]
    groups = {}
    for _, group in sorted(sources.items()):
        if len(group) > 1 or len(alone) == 1:
            groups[f"from {Counter(map(_pinned_at, group)).most_common(1)[0][0]}"] = group
    if len(alone) > 1:
        groups[_OTHERS if groups else "each from its own source"] = alone
    return groups | _grouped(without, lambda skill: _UNMANAGED if skill.state == "unmanaged" else "not in the lock")


def _pinned_at(skill: Listed) -> str:
    return describe_origin(replace(skill.origin, patched=False, editable=False)) if skill.origin else ""


def _origin_beyond(heading: str, skill: Listed) -> str:
    """Return as much of a skill's origin as the heading does not say."""
    if skill.origin is None or heading == f"from {_pinned_at(skill)}":
        return ""
    if heading.startswith(f"from {skill.origin.source} @ "):
        return _pinned_at(skill).removeprefix(f"{skill.origin.source} ")
    return _pinned_at(skill)


def _print_skill(layout: _Layout, skill: Listed, origin: str) -> None:
    """Print a skill's lines. What needs attention comes first, since a narrow terminal cuts the end."""
    notes: list[Cell] = [
        (_state(skill), "yellow"),
        ("installed since" if skill.usage and skill.usage.verdict == "new" else "", "yellow"),
        (_other_readers(skill, layout.readers), "yellow"),
        "(patched)" if skill.origin and skill.origin.patched else "",
        "(editable)" if skill.origin and skill.origin.editable else "",
        "(pinned)" if skill.pinned else "",
        f"{skill.kind}: {skill.holds}" if skill.holds else "",
        origin,
        (_capabilities(skill, layout.verbose), "yellow"),
    ]
    _print_row(layout, _name(skill), _figures(skill), notes)
    for folder in skill.folders if layout.verbose else ():
        say((f"      in {fs.pretty(Path(folder))}", "dim"))
    for member in skill.skills:
        state = "" if skill.state == "disabled" else _state(member)
        readers = _other_readers(member, tuple(sorted(skill.agents))) if skill.agents else ""
        _print_row(layout, _name(member, "  "), _figures(member), [(state, "yellow"), (readers, "yellow")])


def _print_row(layout: _Layout, name: tuple[str, str], figures: Sequence[str], notes: Sequence[Cell] = ()) -> None:
    room = layout.name_width - width_of(name[0])
    cells: list[Cell] = ["    ", name, " " * room]
    columns = list(zip_longest(figures, layout.headings, fillvalue=""))
    if room >= 0:
        cells += [(f"  {figure.rjust(len(heading))}", "dim") for figure, heading in columns]
    else:
        notes = [*notes, *((f"{heading.strip()} {figure}", "dim") for figure, heading in columns if figure)]
    for note in notes:
        if note if isinstance(note, str) else note[0]:
            cells += ["  ", note]
    _print_line(layout, *cells)


def _state(skill: Listed) -> str:
    return "" if skill.state in _QUIET_STATES else skill.state


def _name(skill: Listed, indent: str = "") -> tuple[str, str]:
    return indent + skill.name, "dim" if skill.state == "disabled" else "bold"


def _figures(skill: Listed) -> list[str]:
    """Return what a row has under the headings."""
    cost = [f"{skill.prompt_tokens:,}", f"{skill.tokens.on_use:,}"] if skill.tokens else ["", ""]
    if skill.usage is None:
        return cost
    if skill.usage.verdict == "unknown":
        return [*cost, "?", "unknown"]
    return [*cost, f"{skill.uses:,}", local_date(skill.usage.last_used) or "-"]


def _subtotal(skills: Sequence[Listed]) -> list[str]:
    sums = [sum(skill.prompt_tokens for skill in skills), sum(skill.tokens.on_use for skill in skills if skill.tokens)]
    if any(skill.usage and skill.usage.verdict != "unknown" for skill in skills):
        sums.append(sum(skill.uses for skill in skills))
    return [f"{number:,}" for number in sums]


def _capabilities(skill: Listed, verbose: bool) -> str:
    """Describe a row's capabilities, less those that a plugin's holdings already tell."""
    told = TOLD_BY_HOLDINGS if skill.holds and skill.tokens else ()
    can = [name for name in skill.can if name not in told and not (skill.holds and name == "plugin")]
    return describe_capabilities(can, len(can)) if verbose else describe_capabilities(can)


def _other_readers(skill: Listed, usual: tuple[str, ...]) -> str:
    troubles = [f"{agent} (shadowed)" for agent in skill.shadowed_for]
    troubles += [f"{refusal.agent} ({refusal.rule})" for refusal in skill.refused_by]
    explained = {*skill.shadowed_for, *(refusal.agent for refusal in skill.refused_by)}
    is_as_usual = set(skill.agents) - explained == set(usual) - explained
    if not is_as_usual and skill.tokens:
        troubles.append(f"seen by {', '.join(sorted(skill.agents)) or 'no agent'}")
    return ", ".join(dict.fromkeys(troubles))


def _refusals(listing: Listing) -> list[str]:
    """Say which skills are not loaded, in a line for each agent and reason."""
    names: dict[Refusal, list[str]] = {}
    for skill in listing.skills:
        for refusal in skill.refused_by:
            names.setdefault(refusal, []).append(skill.name)
        for member in skill.skills:
            for refusal in member.refused_by:
                if refusal not in skill.refused_by:
                    names.setdefault(refusal, []).append(f"{skill.name}:{member.name}")
    return [f"{refusal.agent} does not load {some(skills)}: {refusal.reason}" for refusal, skills in names.items()]


def _print_line(layout: _Layout, *cells: Cell) -> None:
    if layout.verbose:
        say(*cells)
    else:
        say_fitted(*cells)


def _print_wrapped(text: str, style: str) -> None:
    lines = [text]
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, 20)
        lines = textwrap.wrap(clean(text), width, subsequent_indent="  ", break_on_hyphens=False)
    for line in lines:
        say((line, style))
