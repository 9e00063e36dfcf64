"""What ignore files hide from the agents that obey them."""

import os
from pathlib import Path

from skillpm.agents.folders import read_folders
from skillpm.agents.obstacles import Obstacle
from skillpm.agents.overrides import can_override
from skillpm.agents.survey import FoundCopy, Survey
from skillpm.agents.table import Agent, Ignoring
from skillpm.content.files import folders_of
from skillpm.model.names import SKILL_FILE
from skillpm.project.blocks import read_marked
from skillpm.project.scope import git_root
from skillpm.sources.ignore import IGNORE_BYTES, Matcher, Rules, with_patterns
from skillpm.util import fs
from skillpm.util.errors import SkillpmError, some


class IgnoreFiles:
    """The ignore files of one agent, each read once."""

    def __init__(self, ignoring: Ignoring, survey: Survey, agent: Agent) -> None:
        self._skills_folders = {fs.real(folder) for _, folder in read_folders(agent, survey.project)}
        self._ignoring = ignoring
        self._survey = survey
        self._rules: dict[Path, Rules] = {}
        self._skillpm_rules: dict[Path, set[str]] = {}
        """By folder, what skillpm's blocks ignore there. A pattern for each of thousands of skills would be slow."""

    def obstacle(self, copy: FoundCopy) -> Obstacle | None:
        top = self._top(copy)
        if top is None:
            return None
        try:
            return self._obstacle(copy, top)
        except (SkillpmError, OSError) as error:
            self._survey.unreadable.append(f"could not apply the ignore files in {fs.pretty(top)}: {error}")
            return None

    def _top(self, copy: FoundCopy) -> Path | None:
        """Return the highest folder whose ignore files apply to this copy."""
        if self._ignoring.hides == "skills":
            return self._skills_folder_of(copy)
        project = self._survey.project
        if project and copy.scope == "project" and fs.is_inside(copy.path, project):
            return project
        return None

    def _skills_folder_of(self, copy: FoundCopy) -> Path | None:
        # The agent's folders come first, since a plugin inside one has a `skills` folder of its own.
        for folder in copy.path.parents:
            if folder in self._skills_folders:
                return folder
        return next((folder for folder in copy.path.parents if folder.name == "skills"), None)

    def _obstacle(self, copy: FoundCopy, top: Path) -> Obstacle | None:
        names = [SKILL_FILE]
        if self._ignoring.hides == "files":
            names = sorted(name for name in copy.file_names if name != SKILL_FILE and not name.startswith("."))
        if not names:
            return None

        rules = self._rules_in(copy.path.parent, top)
        override = top / self._ignoring.override
        line = f"!/{copy.path.relative_to(top).as_posix()}/"
        fix = f"add the lines {line} and {line}** at the end of {fs.pretty(override)}"
        if self._needs_override(copy, rules):
            reason = f"skillpm's .gitignore hides {self._describe(names)}"
            if can_override(override, self._survey.project):
                fix = "`skillpm sync`"
            return Obstacle("unreadable", reason, fix)
        if not self._is_folder_hidden(copy, top, rules):
            names = _hidden_files(copy, names, rules)
        if not names:
            return None
        return Obstacle("unreadable", f"an ignore file hides {self._describe(names)}", fix)

    def _needs_override(self, copy: FoundCopy, rules: Rules) -> bool:
        """Return whether skillpm's .gitignore hides the copy, and the agent's own ignore file does not undo that."""
        if copy.known:
            return False  # the plan that writes this copy writes the override too
        for folder in (copy.path, *copy.path.parents):
            if f"/{folder.name}/" in self._skillpm_rules.get(folder.parent, ()):
                return Matcher().verdict(self._overrides(rules), folder.as_posix(), is_folder=True) is None
        return False

    def _is_folder_hidden(self, copy: FoundCopy, top: Path, rules: Rules) -> bool:
        if copy.known and copy.scope == "project":
            rules = self._overrides(rules)
        folders = [folder for folder in (copy.path, *copy.path.parents) if fs.is_inside(folder.parent, top)]
        return any(Matcher().verdict(rules, folder.as_posix(), is_folder=True) for folder in folders)

    def _overrides(self, rules: Rules) -> Rules:
        return tuple(file for file in rules if file.path.name == self._ignoring.override)

    def _describe(self, names: list[str]) -> str:
        return "it" if self._ignoring.hides == "skills" else f"its {some(names, 3)}"

    def _rules_in(self, folder: Path, top: Path) -> Rules:
        if folder not in self._rules:
            rules: Rules = ()
            if self._ignoring.hides == "files" and git_root(top):
                rules = self._with_file(rules, top / ".git/info/exclude", top)
            if self._ignoring.hides == "skills" or git_root(top):
                for parent in reversed([folder, *folder.parents]):
                    if fs.is_inside(parent, top):
                        rules = self._with_file(rules, parent / ".gitignore", parent)
            self._rules[folder] = Matcher().with_file((), top / self._ignoring.override, top) + rules
        return self._rules[folder]

    def _with_file(self, rules: Rules, path: Path, base: Path) -> Rules:
        if not os.path.isfile(path):
            return rules
        file = read_marked(path)
        self._skillpm_rules[base] = {rule for block in file.blocks.values() for rule in block}
        data = file.render({})
        if len(data) > IGNORE_BYTES.value:
            raise IGNORE_BYTES.exceeded(str(path))
        return with_patterns(rules, data, path, base)


def _hidden_files(copy: FoundCopy, names: list[str], rules: Rules) -> list[str]:
    matcher = Matcher()
    base = copy.path.as_posix()
    folders = tuple(f"{name}/" for name in folders_of(names) if matcher.verdict(rules, f"{base}/{name}", True))
    return [name for name in names if name.startswith(folders) or matcher.verdict(rules, f"{base}/{name}", False)]
