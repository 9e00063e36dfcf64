"""Each agent's own way to turn a skill off. A form's function gives True for off, False for on, or else None."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from skillpm.agents.obstacle import Obstacle
from skillpm.agents.settings import Settings, as_list, as_table, as_text, setting
from skillpm.agents.survey import Copy
from skillpm.model.names import SKILL_FILE
from skillpm.util import fs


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

    def obstacle(self, copy: Copy) -> Obstacle | None:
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


def _names(value: Any, name: str, copy: Copy) -> bool | None:
    disabled = [as_text(item).lower() for item in as_list(value)]
    return True if name.lower() in disabled else None


def _states(value: Any, name: str, copy: Copy) -> bool | None:
    state = as_table(value).get(name)
    if state is None or copy.plugin:
        return None
    return bool(state == "off")


def _rules(value: Any, name: str, copy: Copy) -> bool | None:
    for rule in map(as_table, reversed(as_list(value))):
        path = as_text(rule.get("path"))
        if rule.get("name") == name or (path and fs.real(Path(path)) == fs.real(copy.path / SKILL_FILE)):
            return rule.get("enabled") is False
    return None


def _permissions(value: Any, name: str, copy: Copy) -> bool | None:
    actions = {"*": value} if isinstance(value, str) else as_table(value)
    for pattern, action in reversed(actions.items()):
        if fnmatchcase(name, pattern):
            return bool(action == "deny")
    return None


def _patterns(value: Any, name: str, copy: Copy) -> bool | None:
    """`-path` beats `+path`, which beats `!glob`. A path is absolute, or starts at the skills folder."""
    entries = {as_text(item) for item in as_list(value)}
    folder = copy.path.as_posix()
    relative = "skills/" + folder.rpartition("/skills/")[2]
    paths = [folder, relative, f"{folder}/{SKILL_FILE}", f"{relative}/{SKILL_FILE}"]
    if any(f"-{path}" in entries for path in paths):
        return True
    if any(f"+{path}" in entries for path in paths):
        return False
    globs = [entry[1:] for entry in entries if entry.startswith("!")]
    return any(fnmatchcase(path, glob) for glob in globs for path in (*paths, copy.path.name))


_FORMS: dict[str, Callable[[Any, str, Copy], bool | None]] = {
    "names": _names,
    "states": _states,
    "rules": _rules,
    "permissions": _permissions,
    "patterns": _patterns,
}
