"""Finds why an agent will not load a skill: a flaw in its SKILL.md, a setting, or an untrusted project."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from skillpm.agents.folders import is_present
from skillpm.agents.settings import Settings, as_table, as_text, list_or_empty, setting
from skillpm.agents.survey import FoundCopy
from skillpm.agents.table import Agent, Flaw, TrustFiles
from skillpm.content.frontmatter import loose_block
from skillpm.model.names import SKILL_FILE
from skillpm.project.exclude import find_exclude
from skillpm.project.scope import git_root
from skillpm.util import fs
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex
from skillpm.util.yaml import YamlError, load_mapping

_MAX_NAME = 64
_MAX_DESCRIPTION = 1024
_USUAL_NAME = regex(r"[A-Za-z0-9][A-Za-z0-9_.: -]*")
_KEY = r"^([ \t]*+[\w-]++:)[ \t]++"
_REPAIRS = {
    "colon": (re.compile(_KEY + r"""[^"'\n][^\n]*:(?:[ \t\r][^\n]*)?$""", re.MULTILINE), r"\1 text"),
    "bracket": (re.compile(_KEY + r"[\[{@`][^\n]*", re.MULTILINE), r"\1 text"),
    "tab": (re.compile(r"^\t+", re.MULTILINE), " "),
}
_REASON_AND_FIX: dict[Flaw, tuple[str, str]] = {
    "no-frontmatter": (
        "it does not start with frontmatter",
        "put a name and a description between --- lines at the top of",
    ),
    "byte-order-mark": ("it starts with a byte-order mark", "take the mark out of"),
    "bad-yaml": ("its frontmatter is not valid YAML", "correct the frontmatter in"),
    "no-name": ("it has no name", "add a name to"),
    "long-name": (f"its name is over {_MAX_NAME} characters", "shorten the name in"),
    "odd-name": ("its name is not plain ASCII", "use only a-z, 0-9 and - for the name in"),
    "no-description": ("it has no description", "add a description to"),
    "empty-description": ("its description is empty", "add a description to"),
    "long-description": (f"its description is over {_MAX_DESCRIPTION:,} characters", "shorten the description in"),
}

# The file of trust decisions can be large, since it also holds what the agent remembers of each project.
_MAX_RECORD_BYTES = 100_000_000


@frozen
class Obstacle:
    rule: Literal["refused", "switched-off", "unreadable"]
    reason: str
    """A clause, in which `it` is the skill."""
    fix: str


def refusal(agent: Agent, copy: FoundCopy) -> Obstacle | None:
    minded = set(agent.refuses)
    if agent.identity == "name":
        minded.add("no-name")
    if not minded:
        return None
    for flaw in _flaws(agent, copy):
        if flaw in minded:
            reason, edit = _REASON_AND_FIX[flaw]
            return Obstacle("refused", reason, f"{edit} {fs.pretty(copy.path / SKILL_FILE)}")
    return None


def _flaws(agent: Agent, copy: FoundCopy) -> Iterator[Flaw]:
    frontmatter = copy.frontmatter
    faults = {fault.rule for fault in frontmatter.faults}
    if "frontmatter" in faults:
        yield "no-frontmatter"
    if copy.head.startswith(codecs.BOM_UTF8):
        yield "byte-order-mark"
    if "yaml" in faults and not _is_repaired(agent, copy):
        yield "bad-yaml"

    name = frontmatter.text("name")
    if not name:
        yield "no-name"
    elif not _USUAL_NAME.fullmatch(name):
        yield "odd-name"
    if len(name) > _MAX_NAME:
        yield "long-name"

    description = frontmatter.text("description")
    if not description and not frontmatter.as_written("description"):
        yield "no-description"
    elif not description:
        yield "empty-description"
    elif len(description) > _MAX_DESCRIPTION:
        yield "long-description"


def _is_repaired(agent: Agent, copy: FoundCopy) -> bool:
    """Return whether the frontmatter is valid YAML once the mistakes that this agent tolerates are corrected."""
    _, block = loose_block(copy.head.decode(errors="replace"))
    for repair in agent.repairs:
        mistake, replacement = _REPAIRS[repair]
        block = mistake.sub(replacement, block)
    try:
        load_mapping(block)
    except YamlError:
        return False
    return True


class Switches:
    def __init__(self, settings: Settings) -> None:
        self._agent = settings.agent
        self._values: list[tuple[Path, str, Any]] = []
        """Each file that has the setting, with its scope and the value. Highest precedence first."""
        switch = self._agent.switch
        if switch is None:
            return
        for template in reversed(switch.files):
            file = settings.path(template)
            value = setting(settings.read(template), switch.key)
            if file and value:
                scope = "user" if template.startswith("{home}") else "project"
                self._values.append((file, scope, value))

    def obstacle(self, copy: FoundCopy) -> Obstacle | None:
        switch = self._agent.switch
        if switch is None:
            return None
        for file, scope, value in self._values:
            if switch.form == "patterns" and scope != copy.scope:
                continue
            is_off = _FORMS[switch.form](value, copy.name_for(self._agent), copy)
            if is_off:
                where = f"{switch.key} in {fs.pretty(file)}"
                return Obstacle("switched-off", f"it is switched off by {where}", f"take it out of {where}")
            if is_off is False:
                break
        return None


def _names(value: Any, name: str, copy: FoundCopy) -> bool | None:
    disabled = [as_text(item).lower() for item in list_or_empty(value)]
    return True if name.lower() in disabled else None


def _states(value: Any, name: str, copy: FoundCopy) -> bool | None:
    state = as_table(value).get(name)
    if state is None or copy.plugin:
        return None
    return bool(state == "off")


def _rules(value: Any, name: str, copy: FoundCopy) -> bool | None:
    for rule in map(as_table, reversed(list_or_empty(value))):
        path = as_text(rule.get("path"))
        if rule.get("name") == name or (path and fs.real(Path(path)) == fs.real(copy.path / SKILL_FILE)):
            return rule.get("enabled") is False
    return None


def _permissions(value: Any, name: str, copy: FoundCopy) -> bool | None:
    actions = {"*": value} if isinstance(value, str) else as_table(value)
    for pattern, action in reversed(actions.items()):
        if fnmatchcase(name, pattern):
            return bool(action == "deny")
    return None


def _patterns(value: Any, name: str, copy: FoundCopy) -> bool | None:
    """Return whether the patterns switch the skill off.

    `-path` beats `+path`, which beats `!glob`. A path is absolute, or starts at the skills folder.
    """
    entries = {as_text(item) for item in list_or_empty(value)}
    folder = copy.path.as_posix()
    relative = "skills/" + folder.rpartition("/skills/")[2]
    paths = [folder, relative, f"{folder}/{SKILL_FILE}", f"{relative}/{SKILL_FILE}"]
    if any(f"-{path}" in entries for path in paths):
        return True
    if any(f"+{path}" in entries for path in paths):
        return False
    globs = [entry[1:] for entry in entries if entry.startswith("!")]
    return any(fnmatchcase(path, glob) for glob in globs for path in (*paths, copy.path.name))


# Each gives True if the setting switches the skill off, False if on, and None if it does not say.
_FORMS: dict[str, Callable[[Any, str, FoundCopy], bool | None]] = {
    "names": _names,
    "states": _states,
    "rules": _rules,
    "permissions": _permissions,
    "patterns": _patterns,
}


def distrust(settings: Settings) -> Obstacle | None:
    """Return an obstacle if the agent is installed on this machine and does not trust the project yet."""
    agent, project = settings.agent, settings.project
    if not agent.trust or not project or not is_present(agent, project):
        return None
    if _is_trusted(settings, agent.trust, project):
        return None
    return untrusted(agent, settings.path(agent.trust.file) or Path())


def plugin_distrust(settings: Settings) -> Obstacle | None:
    """Return an obstacle if the agent does not trust the project enough to load the plugins in its skills folder.

    The agent keeps one decision for a whole repository, worktrees included.
    """
    agent, project = settings.agent, settings.project
    if not agent.plugin_trust or not project:
        return None
    usual, moved = agent.plugin_trust
    is_home_moved = bool(os.environ.get(agent.home[0], "").strip())
    file = settings.path(moved if is_home_moved else usual)
    if file is None or not os.path.isfile(file):
        return None  # it has never run here
    decisions = as_table(settings.read_at(file, _MAX_RECORD_BYTES).get("projects"))
    if setting(decisions.get(main_checkout(project).as_posix()), "hasTrustDialogAccepted"):
        return None
    return untrusted(agent, file)


def main_checkout(project: Path) -> Path:
    exclude = find_exclude(project)
    if exclude and exclude.worktree:
        git_folder = exclude.file.parent.parent
        return git_folder.parent if git_folder.name == ".git" else git_folder
    return git_root(project) or project


def untrusted(agent: Agent, file: Path) -> Obstacle:
    fix = f"start {agent.name} in the project and trust the folder; it keeps the answer in {fs.pretty(file)}"
    return Obstacle("unreadable", f"{agent.name} has not been told to trust this project", fix)


def _is_trusted(settings: Settings, trust: TrustFiles, project: Path) -> bool:
    forced = os.environ.get(trust.variable)
    if forced in ("true", "false"):
        return forced == "true"

    decisions = {}
    for name, decision in settings.read(trust.file).items():
        if as_text(name) and decision is not None:
            folder = Path(name).parent if decision == "TRUST_PARENT" else Path(name)
            decisions[fs.real(folder)] = decision not in (False, "DO_NOT_TRUST")
    for folder in (project, *project.parents):
        if folder in decisions:
            return decisions[folder]

    key, value = trust.waiver
    return bool(setting(settings.read(trust.settings), key) == value)
