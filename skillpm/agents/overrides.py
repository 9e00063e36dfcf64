"""The lines that show skillpm's copies to an agent that obeys `.gitignore`, in the ignore file of that agent's own.

They name no skill, so a file that git tracks seldom changes. They undo only rules for whole folders, so a person's rule
for a file such as `.env` still holds.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.agents.table import AGENTS, Agent
from skillpm.scope.blocks import UNNAMED, read_marked, with_block
from skillpm.scope.exclude import find_exclude, is_replaceable, pattern_for
from skillpm.skill.content import SKILL_FILE

_USUAL_OWNERS = (".", "../..")


class Overrides(NamedTuple):
    stale: Mapping[Path, bytes]
    """What each file that is out of date should hold."""
    generated: list[Path]
    """The files that will have no line but skillpm's."""


def overrides(root: Path, folders: Collection[Path], ignored: Mapping[Path, int]) -> Overrides:
    """For a project's skills folders, of which `ignored` has those where git ignores copies.

    Its values are the most files that a copy there has.
    """
    stale = {}
    generated = []
    for path, rules in _wanted(root, folders, ignored).items():
        if not is_replaceable(path):
            continue
        file = read_marked(path, blocks_first=True)
        if rules and not file.blocks and not can_override(path, root):
            continue
        owner = Path(os.path.relpath(root, path.parent)).as_posix()
        blocks = with_block(file.blocks, UNNAMED if owner in _USUAL_OWNERS else owner, rules)
        new = file.render(blocks)
        if file.differs_from(new):
            stale[path] = new
        if blocks and not file.has_other_text:
            generated.append(path)
    return Overrides(stale, generated)


def can_override(path: Path, root: Path | None) -> bool:
    """Whether skillpm may put a block in this file."""
    if not is_replaceable(path):
        return False
    if path.parent != root:
        return True
    if os.path.exists(path):
        # Where the project is itself a skill, the block would change that skill's hash.
        return not os.path.exists(path.parent / SKILL_FILE)
    # Nothing else could keep a new one out of `git status`. Outside a repository the agent obeys no .gitignore.
    return find_exclude(path.parent) is not None


def generated_overrides(root: Path, folders: Collection[Path]) -> list[Path]:
    """Those on disk that have no line but skillpm's."""
    files = {path: read_marked(path) for path in _wanted(root, folders, {}) if os.path.isfile(path)}
    return [path for path, file in files.items() if file.blocks and not file.has_other_text]


def _wanted(root: Path, folders: Collection[Path], ignored: Mapping[Path, int]) -> dict[Path, list[str]]:
    """They are written whether or not the agent is here yet, since it may come after the last sync."""
    # A skill that is only a SKILL.md has no other file to hide.
    at_risk = {"skills": set(ignored), "files": {folder for folder, most_files in ignored.items() if most_files > 1}}
    wanted: dict[Path, list[str]] = {}
    for agent in AGENTS.values():
        if agent.ignoring is None:
            continue
        hidden = at_risk[agent.ignoring.hides]
        read = [folder for folder in _project_folders(agent, root) if fs.real(folder) in hidden]
        real = [fs.real(folder) for folder in read]
        if agent.ignoring.hides == "skills":
            for folder in folders:
                wanted[folder / agent.ignoring.override] = ["!/*/"] if folder in real else []
        else:
            rules = [rule for folder in (*read, *real) for rule in _rules_down_to(folder.relative_to(root))]
            wanted[root / agent.ignoring.override] = list(dict.fromkeys(rules))
    return wanted


def _project_folders(agent: Agent, root: Path) -> list[Path]:
    rows = [row.partition(":") for row in agent.reads]
    return [root / template for place, _, template in rows if place in ("project", "parents")]


def _rules_down_to(folder: Path) -> list[str]:
    """Nothing can be brought back from inside a folder that is itself ignored."""
    rules = [f"!/{pattern_for(step)}/" for step in (*reversed(folder.parents[:-1]), folder)]
    return [*rules, f"!/{pattern_for(folder)}/*/"]
