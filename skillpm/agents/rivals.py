"""Rivals: skills that an agent knows by the same name."""

from collections.abc import Iterable, Sequence

from skillpm.agents.survey import Copy
from skillpm.agents.table import Agent


def by_name(agent: Agent, copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    names: dict[str, list[Copy]] = {}
    for copy in copies:
        name = copy.name_for(agent)
        if name:
            names.setdefault(name, []).append(copy)
    return names


def loaded_by(agent: Agent, copies: Iterable[Copy]) -> list[Copy]:
    """The first of each name, and the others too where they differ and the agent lists them all."""
    loaded = []
    for rivals in by_name(agent, copies).values():
        if agent.clash == "keep-all" and differ(rivals):
            loaded += rivals
        else:
            loaded.append(rivals[0])
    return loaded


def differ(copies: Sequence[Copy]) -> bool:
    """Whether the copies have different files. One that cannot be read counts as different."""
    if len(copies) < 2 or len(set(copies)) < 2:
        return False
    try:
        if len({copy.content.hash for copy in copies}) == 1:
            return False
        return not all(_is_cut_from(copy, copies) for copy in copies)
    except OSError:
        return True


def _is_cut_from(copy: Copy, copies: Sequence[Copy]) -> bool:
    """Whether the copy equals the largest of `copies`, with or without its `.claude-plugin` folder.

    That folder is all that tells a plugin which is itself a skill from that skill's plain copy.
    """
    whole = max(copies, key=lambda each: len(each.content.files)).content.digests
    plain = {path: digest for path, digest in whole.items() if not path.startswith(".claude-plugin/")}
    return copy.content.digests in (whole, plain)
