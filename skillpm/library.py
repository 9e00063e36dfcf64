"""The skills that an agent has once precedence is applied, ready to be read."""

import html
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from skillpm.agents.collisions import Copy
from skillpm.errors import ErrorKind, SkillpmError, suggest
from skillpm.outcome import problem
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.names import tool_name
from skillpm.skill.permissions import exposed


@dataclass(frozen=True)
class Library:
    skills: Sequence[LoadedSkill]
    """Highest precedence first."""
    refused: Sequence[str] = ()
    """Why each skill or folder that was left out was."""

    def load(self, name: str) -> LoadedSkill:
        """By its name, or else its tool name."""
        found = [one for one in self.skills if one.name == name]
        if found := found or [one for one in self.skills if one.tool_name == tool_name(name)]:
            return found[0]
        message = f"there is no skill called {name}{suggest(name, [one.name for one in self.skills])}"
        raise SkillpmError(message, kind=ErrorKind.NOT_FOUND, details=self.refused)

    def search(self, query: str, limit: int = 10) -> list[LoadedSkill]:
        from skillpm.registry.ranking import build, rank

        rows = ((one.name, "", one.description, index) for index, one in enumerate(self.skills))
        with closing(build(rows)) as database:
            return [self.skills[index] for index in rank(database, query, limit)]

    def catalogue(self) -> str:
        """Names and descriptions for a prompt, as XML that no skill's text can break out of."""
        rows = (
            f"<skill><name>{html.escape(one.name, False)}</name>"
            f"<description>{html.escape(' '.join(one.description.split()), False)}</description></skill>\n"
            for one in sorted(self.skills, key=lambda one: one.name)
            if str(one.fields.get("disable-model-invocation")).lower() != "true"
        )
        return f"<available_skills>\n{''.join(rows)}</available_skills>\n"


def admit(copies: Iterable[Copy], refuse_writable: bool, refused: list[str]) -> list[Copy]:
    """The copies that can be read, and if asked, that only their owner can write."""
    admitted = []
    for copy in copies:
        try:
            LoadedSkill(copy.path.name, copy.path).read(SKILL_FILE)
            if refuse_writable and (findings := exposed(copy.path, system=copy.scope == "system")):
                raise SkillpmError(f"{findings[0].file} {findings[0].message}")
            admitted.append(copy)
        except (SkillpmError, OSError) as error:
            refused.append(f"{copy.path}: {problem(error).message}")
    return admitted
