"""The skills that an agent has once precedence is applied, ready to be read."""

import html
from collections.abc import Iterable, Sequence
from functools import cached_property

from skillpm.agents.survey import FoundCopy
from skillpm.content.lint.permissions import exposed
from skillpm.content.loaded import LoadedSkill
from skillpm.index.ranking import Document, Ranker, corpus_of
from skillpm.model.names import SKILL_FILE, tool_name
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, suggest
from skillpm.util.frozen import frozen


@frozen
class Library:
    skills: Sequence[LoadedSkill]
    """Highest precedence first."""
    refused: Sequence[str] = ()
    """Why each skill or folder that was left out was."""

    def load(self, name: str) -> LoadedSkill:
        """Find a skill by its name, or else its tool name. PLUGIN:SKILL is also found as SKILL, if that is unique."""
        for skill in self.skills:
            if skill.name == name:
                return skill
        for skill in self.skills:
            if skill.tool_name == tool_name(name):
                return skill
        in_plugins = [skill for skill in self.skills if skill.name.endswith(f":{name}")]
        if len(in_plugins) == 1:
            return in_plugins[0]
        names = [skill.name for skill in self.skills]
        message = f"there is no skill called {name}{suggest(name, names)}"
        raise SkillpmError(message, kind=ErrorKind.NOT_FOUND, details=self.refused)

    def search(self, query: str, limit: int = 10) -> list[LoadedSkill]:
        return [self.skills[position] for position in self._ranker.rank(query).positions[:limit]]

    def catalogue(self) -> str:
        """Return names and descriptions for a prompt, as XML that no skill's text can break out of."""
        rows = []
        for skill in sorted(self.skills, key=lambda skill: skill.name):
            if not skill.is_listed:
                continue
            name = html.escape(skill.name, quote=False)
            description = html.escape(" ".join(skill.description.split()), quote=False)
            rows.append(f"<skill><name>{name}</name><description>{description}</description></skill>\n")
        return f"<available_skills>\n{''.join(rows)}</available_skills>\n"

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(corpus_of([Document(skill.name, skill.description) for skill in self.skills]))


def admit(copies: Iterable[FoundCopy], refuse_writable: bool, refused: list[str]) -> list[FoundCopy]:
    """Return the copies that can be read, and if asked, that only their owner can write."""
    admitted = []
    for copy in copies:
        try:
            LoadedSkill(copy.path.name, copy.path).read(SKILL_FILE)
            if refuse_writable:
                _require_private(copy)
            admitted.append(copy)
        except (SkillpmError, OSError) as error:
            refused.append(f"{copy.path}: {failure(error).message}")
    return admitted


def _require_private(copy: FoundCopy) -> None:
    findings = exposed(copy.path, system=copy.scope == "system")
    if findings:
        raise SkillpmError(f"{findings[0].file} {findings[0].message}")
