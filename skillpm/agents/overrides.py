"""Rules in an agent's own ignore file that let it see the copies which skillpm's `.gitignore` hides.

They name no skill, so a file that git tracks seldom changes. They undo only rules for whole folders, so a person's rule
for a file such as `.env` still holds.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import PLUGINS
from skillpm.agents.table import AGENTS, Agent
from skillpm.model.names import SKILL_FILE
from skillpm.project.blocks import UNNAMED, read_marked, with_block
from skillpm.project.exclude import find_exclude, is_replaceable, pattern_for
from skillpm.util import fs

_USUAL_OWNERS = (".", "../..")


class Overrides(NamedTuple):
    stale: Mapping[Path, bytes]
    """What each file that is out of date should hold."""
    generated: list[Path]
    """The files that will have no line but skillpm's."""


def overrides(root: Path, folders: Collection[Path], ignored: Mapping[Path, int]) -> Overrides:
    """Work out the override files for a project's skills folders.

    `ignored` maps each folder where git ignores copies to the number of files in its largest copy.
    """
    stale = {}
    generated = []
    for path, rules in _wanted_rules(root, folders, ignored).items():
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
    """Return whether skillpm may put a block in this file."""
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
    """Return the override files on disk that contain only skillpm's lines."""
    files = {path: read_marked(path) for path in _wanted_rules(root, folders, {}) if os.path.isfile(path)}
    return [path for path, file in files.items() if file.blocks and not file.has_other_text]


def _wanted_rules(root: Path, folders: Collection[Path], ignored: Mapping[Path, int]) -> dict[Path, list[str]]:
    """Return the rules for each override file. Every agent counts, since one may be installed after the last sync."""
    # A skill that is only a SKILL.md has no other file to hide.
    with_other_files = {folder for folder, most_files in ignored.items() if most_files > 1}
    wanted: dict[Path, list[str]] = {}
    for agent in AGENTS.values():
        if agent.ignoring is None:
            continue
        if agent.ignoring.hides == "skills":
            hidden = [fs.real(folder) for folder in _project_folders(agent, root, among=ignored)]
            for folder in folders:
                wanted[folder / agent.ignoring.override] = ["!/*/"] if folder in hidden else []
        else:
            hidden = _project_folders(agent, root, among=with_other_files)
            wanted[root / agent.ignoring.override] = _root_rules(root, hidden)
    return wanted


def _project_folders(agent: Agent, root: Path, *, among: Collection[Path]) -> list[Path]:
    """Return the folders that the agent reads in the project, if their real paths are in `among`."""
    rows = [row.partition(":") for row in agent.reads]
    folders = [root / template for place, _, template in rows if place in ("project", "parents")]
    if agent.settings:
        folders.append(root / PLUGINS)
    return [folder for folder in folders if fs.real(folder) in among]


def _root_rules(root: Path, folders: list[Path]) -> list[str]:
    """Return rules that un-ignore each folder, both by its own path and by its real path."""
    rules = []
    for folder in [*folders, *map(fs.real, folders)]:
        rules += _rules_down_to(folder.relative_to(root))
    return list(dict.fromkeys(rules))


def _rules_down_to(folder: Path) -> list[str]:
    """Un-ignore a folder's skills and each folder above them, since a rule has no effect inside an ignored folder."""
    rules = [f"!/{pattern_for(step)}/" for step in (*reversed(folder.parents[:-1]), folder)]
    return [*rules, f"!/{pattern_for(folder)}/*/"]
