"""The Python API, for people who build agents. It prints nothing, and runs nothing from a skill.

Everything else in the package is internal.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillpm.agents.folders import find_agent
from skillpm.agents.found import plugin_skills, plugins_in
from skillpm.agents.settings import Settings
from skillpm.agents.survey import FoundCopy, Survey, loaded_by
from skillpm.agents.table import MCP, Agent
from skillpm.agents.view import View
from skillpm.content.loaded import LoadedSkill, Section
from skillpm.content.tokens import Tokens
from skillpm.mcp.library import Library, admit
from skillpm.mcp.served import ServedSkill, ServedSkills
from skillpm.model.report import Change, Report
from skillpm.ops import sync as _sync
from skillpm.ops.install import skills as _install
from skillpm.ops.install.add import EntryOptions
from skillpm.ops.run import Run
from skillpm.ops.select.addresses import without_secrets
from skillpm.ops.select.targets import Targets
from skillpm.project.request import Mode
from skillpm.project.scope import ScopeKind, find_scope
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError

__all__ = [
    "Change",
    "Library",
    "LoadedSkill",
    "Report",
    "Section",
    "ServedSkill",
    "ServedSkills",
    "SkillpmError",
    "Tokens",
    "install",
    "skills_for",
    "skills_in",
    "sync",
]

_Place = str | os.PathLike[str]
_HOST = Agent("host", "the host", "", None, clash="first-wins", identity="name-or-folder")


def install(
    source: str,
    skills: Sequence[str] = (),
    *,
    directory: _Place = ".",
    scope: ScopeKind = "project",
    agents: Sequence[str] = (),
    dirs: Sequence[str] = (),
    alias: str | None = None,
    ref: str | None = None,
    hash: str | None = None,
    yes: bool = False,
    offline: bool = False,
    personal: bool = False,
) -> Report:
    """`skillpm install`, as if run in `directory`. Whatever would make the command fail raises SkillpmError."""
    found = find_scope(scope, Path(directory))
    if personal and found.kind != "project":
        raise SkillpmError(f"personal is for a project, and this is the {found.kind} scope", kind=ErrorKind.USAGE)
    run = Run(found.personal if personal else found, yes=yes, offline=offline)
    targets = Targets(_listed(agents), _listed(dirs))
    with without_secrets([source]) as sources:
        report = _install.install(
            run,
            sources,
            skills=_listed(skills),
            targets=targets,
            options=EntryOptions(),
            alias=alias,
            ref=ref,
            hash=hash,
        )
    return _checked(report)


def sync(
    *,
    directory: _Place = ".",
    scope: ScopeKind = "project",
    locked: bool = False,
    yes: bool = False,
    offline: bool = False,
) -> Report:
    """`skillpm sync`. If some skills fail, the others are synced, and then SkillpmError is raised."""
    run = Run(find_scope(scope, Path(directory)), yes=yes, offline=offline)
    return _checked(_sync.sync(run, Mode.LOCKED if locked else Mode.EACH))


def skills_for(agent: str, *, directory: _Place = ".", refuse_writable: bool = False) -> Library:
    """What a known agent loads when it is started in `directory`, and told to trust it."""
    if agent == MCP.id:
        return _served(directory, refuse_writable)
    survey = Survey(find_scope("project", Path(directory)).project)
    view = View(find_agent(agent), survey, trusting=True)
    refused = []
    for copy in view.found:
        obstacle = view.obstacle(copy)
        if obstacle:
            refused.append(f"{copy.path}: {obstacle.reason}")
    return _library(view.agent, view.usable(view.found), [*survey.unreadable, *refused], refuse_writable)


def skills_in(folders: Iterable[_Place], *, refuse_writable: bool = False) -> Library:
    """The skills in your own folders and in the plugins there. Of two with one name, the earlier folder's is taken."""
    survey = Survey(None)
    places = [folders] if isinstance(folders, str | os.PathLike) else folders
    settings = Settings(_HOST, survey)
    copies = []
    for folder in (fs.expand_user(Path(place)) for place in places):
        copies += survey.scan(folder, "user")
        for plugin in plugins_in(settings, survey, folder, "user"):
            copies += plugin_skills(settings, survey, plugin)
    return _library(_HOST, copies, survey.unreadable, refuse_writable)


def _served(directory: _Place, refuse_writable: bool) -> Library:
    served = ServedSkills(directory)
    library = served.library()
    if not refuse_writable:
        return library
    refused = list(library.refused)
    copies = [FoundCopy(served.load(skill.name).folder, "user") for skill in library.skills]
    private = {copy.path.name for copy in admit(copies, refuse_writable, refused)}
    return Library([skill for skill in library.skills if skill.name in private], refused)


def _library(agent: Agent, copies: list[FoundCopy], left_out: list[str], refuse_writable: bool) -> Library:
    refused = list(left_out)
    loaded = loaded_by(agent, admit(copies, refuse_writable, refused))
    return Library([LoadedSkill(copy.name_for(agent), copy.path) for copy in loaded], refused)


def _listed(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def _checked(report: Report) -> Report:
    if report.problems:
        first, *rest = report.problems
        details = [*first.details, *(problem.message for problem in rest)]
        raise SkillpmError(first.message, first.hint, kind=first.kind, details=details)
    return report
