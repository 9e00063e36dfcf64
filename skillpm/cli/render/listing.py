"""The skills that agents see: a line each, under their scope and their source."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm.agents.table import MCP
from skillpm.cli.render.changes import TOLD_BY_HOLDINGS, describe_capabilities, describe_origin
from skillpm.cli.render.text import Cell, clean, say, say_fitted, width_of
from skillpm.ops.list_.listing import Listing
from skillpm.ops.list_.rows import Listed, Refusal
from skillpm.util import fs
from skillpm.util.errors import some

Key = TypeVar("Key", bound=Hashable)

_SCOPES = ("project", "user", "system")
_QUIET_STATES = ("ok", "unmanaged")
_WIDEST_COLUMN = 36
"""A longer name pushes its own line's columns along, and no other's."""
_OTHERS = "from other sources"
_UNMANAGED = "not installed by skillpm"


class _Layout(NamedTuple):
    """What the lines of one scope have in common."""

    readers: tuple[str, ...]
    name_width: int
    cost_width: int
    verbose: bool


def print_listing(listing: Listing, *, verbose: bool) -> None:
    in_order = sorted(listing.skills, key=_place_in_order)
    for title, skills in _grouped(in_order, _scope_title).items():
        _print_scope(title, skills, verbose)
        say()
    for line in _refusals(listing):
        _print_wrapped(line, "yellow")
    _print_wrapped("tokens are estimates: always loaded + on use", "dim")
    totals = [f"{agent.tokens:,} for {agent.id}" for agent in listing.agents if agent.skills]
    if totals:
        _print_wrapped(f"always loaded in all: {', '.join(totals)}", "dim")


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


def _print_scope(title: str, skills: Sequence[Listed], verbose: bool) -> None:
    """Print one scope's skills.

    The agents that see most of its skills are said once, and a line names only those that differ.
    """
    seen = Counter(tuple(sorted(skill.agents)) for skill in skills if skill.agents)
    readers = seen.most_common(1)[0][0] if seen else ()
    rows = [*skills, *(member for skill in skills for member in skill.skills)]
    widths = [width_of(skill.name) for skill in skills]
    widths += [width_of(member.name) + 2 for skill in skills for member in skill.skills]
    name_width = max((width for width in widths if width <= _WIDEST_COLUMN), default=0)
    layout = _Layout(readers, name_width, max(len(_cost(row)) for row in rows), verbose)
    _print_line(layout, (title, "bold"), (f": seen by {', '.join(readers)}" if readers else "", "dim"))
    for heading, group in _by_source(skills).items():
        _print_line(layout, (f"  {heading}", "cyan"))
        for skill in group:
            _print_skill(layout, skill, _origin_beyond(heading, skill))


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
    return describe_origin(skill.origin).removesuffix(" (patched)").removesuffix(" (editable)") if skill.origin else ""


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
        (_other_readers(skill, layout.readers), "yellow"),
        "(patched)" if skill.origin and skill.origin.patched else "",
        "(editable)" if skill.origin and skill.origin.editable else "",
        "(pinned)" if skill.pinned else "",
        f"plugin: {skill.holds}" if skill.holds else "",
        origin,
        (_capabilities(skill, layout.verbose), "yellow"),
    ]
    _print_row(layout, skill.name, skill, notes)
    for folder in skill.folders if layout.verbose else ():
        say((f"      in {fs.pretty(Path(folder))}", "dim"))
    for member in skill.skills:
        state = "" if skill.state == "disabled" else _state(member)
        readers = _other_readers(member, tuple(sorted(skill.agents))) if skill.agents else ""
        _print_row(layout, f"  {member.name}", member, [(state, "yellow"), (readers, "yellow")])


def _print_row(layout: _Layout, name: str, skill: Listed, notes: Sequence[Cell]) -> None:
    padding = " " * (layout.name_width - width_of(name))
    cells: list[Cell] = ["    ", (name, "dim" if skill.state == "disabled" else "bold"), padding]
    cost = _cost(skill)
    if width_of(name) <= layout.name_width:
        cells += ["  ", (cost.ljust(layout.cost_width), "dim")] if layout.cost_width else []
    else:
        notes = [*notes, (cost, "dim")]
    for note in notes:
        if note if isinstance(note, str) else note[0]:
            cells += ["  ", note]
    _print_line(layout, *cells)


def _state(skill: Listed) -> str:
    return "" if skill.state in _QUIET_STATES else skill.state


def _cost(skill: Listed) -> str:
    if skill.tokens is None:
        return ""
    is_on_demand = skill.agents == [MCP.id]
    return f"{0 if is_on_demand else skill.tokens.always:,} + {skill.tokens.on_use:,}"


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
