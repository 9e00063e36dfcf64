"""Auditing all that an agent can see, or the skills of a source."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.folders import read_folders
from skillpm.agents.found import plugins_in
from skillpm.agents.placement import Placement
from skillpm.agents.settings import Settings
from skillpm.agents.survey import FoundCopy, Survey
from skillpm.agents.table import AGENTS, Agent
from skillpm.content.as_written import with_lost_modes
from skillpm.content.lint.permissions import exposed
from skillpm.content.lint.validate import found_below
from skillpm.installer.copies import CopyState
from skillpm.model.names import SKILL_FILE
from skillpm.model.package import Artifact
from skillpm.ops.audit.checks import (
    Audit,
    content_findings,
    describe,
    empty_audit,
    link_findings,
    litter_findings,
    pin_findings,
    report_unchecked,
)
from skillpm.ops.audit.plugins import audit_installed_plugin
from skillpm.ops.common.command_skills import command_skills
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import EVERY, parse_argument
from skillpm.ops.select.skills import Choice, choose
from skillpm.ops.session import open_session
from skillpm.project.layers import State, read_state
from skillpm.project.scope import Scope, with_wider
from skillpm.resolver.builds import other_builds
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Severity, failure
from skillpm.util.errors import SkillpmError

_OF_A_COMMAND = {SKILL_FILE, "agents/openai.yaml"}


def audit_installed(run: Run) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=True)
    states = [read_state(scope) for scope in with_wider(run.scope)]
    survey = Survey(run.scope.own_project)
    allowed_hidden = {version for state in states for version in state.manifest.allow_hidden}
    pins = _pins_by_copy(states)
    examined: set[tuple[str, str]] = set()
    of_plugins = {path for path, (_, artifact) in pins.items() if artifact.cut}
    commands = {path for state in states for path, each in command_skills(state).items() if each.state is CopyState.OK}
    for state in reversed(states):
        _audit_plugins_of(run, state, result)
    for copy in _visible_copies(run, states, survey):
        if _is_read_with(copy, of_plugins) or copy.path in of_plugins:
            continue
        if copy.path in commands and set(copy.file_names) <= _OF_A_COMMAND:
            continue  # its text was read in its plugin
        name = copy.path.name
        place = fs.pretty(copy.path)
        try:
            # Permissions and litter are not hashed, so they can differ between copies of one version.
            result.findings.extend(exposed(copy.path, system=copy.scope == "system"))
            result.findings.extend(found_below(place, litter_findings(copy.path)))
            version = (name, copy.content.hash)
            if version in examined and not run.policies:
                continue
            examined.add(version)
            modes = pins[copy.path][1].executable if copy.path in pins else ()
            audited = describe(name, place, with_lost_modes(copy.content, modes))
            result.skills.append(audited)
            findings = content_findings(run, audited, copy.content, allow_hidden=version in allowed_hidden)
            findings += link_findings(copy.path)
            if copy.path in pins:
                state, artifact = pins[copy.path]
                findings += pin_findings(run, state, artifact.key, audited, result)
            result.findings.extend(found_below(place, findings))
        except (SkillpmError, OSError) as error:
            report_unchecked(result, name, place, error)
    hint = "run the audit as a user who can read all of it, or move away what is no skill"
    for message in dict.fromkeys(survey.unreadable):
        result.diagnostics.error(SkillpmError(message, hint))
    return replace(result, findings=list(dict.fromkeys(result.findings)))


def _audit_plugins_of(run: Run, state: State, result: Audit) -> None:
    for plugin in (package for package in state.lock.packages.values() if package.holds_skills):
        try:
            audit_installed_plugin(run, state, plugin, result)
        except (SkillpmError, OSError) as error:
            report_unchecked(result, plugin.name, plugin.name, error)


def audit_sources(run: Run, texts: Sequence[str], words: Sequence[str] = (), ref: str | None = None) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=False)
    with open_session(run, reading=True) as session:
        for text in texts:
            typed = parse_argument(run, text, ref, names_for="audit")
            wanted = words if words or typed.select.skill else [EVERY]
            notes = Diagnostics()
            choices = choose(session, [typed], wanted, notes, with_internal=True).skills
            for warning in notes.messages(Severity.WARNING):
                result.diagnostics.error(SkillpmError(f"could not check: {warning}"))
            for choice in choices:
                _audit_choice(run, choice, result)
    return result


def _audit_choice(run: Run, choice: Choice, result: Audit) -> None:
    skill, label = choice.skill, choice.source.label
    seen = set()
    try:
        for path in _trees_of(choice):
            content = choice.snapshot.content(path)
            if content.hash in seen:
                continue
            seen.add(content.hash)
            place = label if path == "." else f"{label}/{path}"
            audited = describe(skill.name, place, content)
            result.skills.append(audited)
            result.findings.extend(found_below(place, content_findings(run, audited, content, allow_hidden=False)))
    except SkillpmError as error:
        result.diagnostics.add(replace(failure(error, skill.name), message=f"could not check: {error}"))


def _trees_of(choice: Choice) -> Iterator[str]:
    yield choice.skill.path
    yield from other_builds(choice.snapshot, choice.select.path or ".", choice.skill.path)


def _pins_by_copy(states: Sequence[State]) -> dict[Path, tuple[State, Artifact]]:
    """Return, for each copy, the scope that pins it and what it is a copy of."""
    wanted = [(state, Placement(state).wanted(state.lock.packages.values())) for state in states]
    return {path: (state, artifact) for state, places in wanted for path, artifact in places.items()}


def _visible_copies(run: Run, states: Sequence[State], survey: Survey) -> list[FoundCopy]:
    """Return the copies in every known agent's folders, since an agent may be installed tomorrow."""
    copies = []
    plugins: dict[Path, FoundCopy] = {}
    for state in reversed(states):
        for folder in Placement(state).folders():
            copies += survey.scan(folder, state.scope.kind)
    in_play = Placement(states[0]).agents_in_play()
    for agent in AGENTS.values():
        for kind, folder in _folders_of(agent, run.scope, is_here=agent in in_play):
            copies += survey.scan(folder, kind, agent.depth, dotted=agent.dotted)
            if agent.takes_plugins:
                plugins.update({copy.path: copy for copy in plugins_in(Settings(agent, survey), survey, folder, kind)})
    skills = [copy for copy in dict.fromkeys(copies) if copy.path not in plugins and not _is_read_with(copy, plugins)]
    visible = [*skills, *plugins.values()]
    if run.scope.is_visited:  # the rest was seen from the root
        return [copy for copy in visible if fs.is_inside(copy.path, run.scope.root)]
    return visible


def _is_read_with(skill: FoundCopy, plugins: Container[Path]) -> bool:
    """Return whether a skill lies inside one of these plugins, and not behind a link there."""
    return skill.target is None and any(folder in plugins for folder in skill.path.parents)


def _folders_of(agent: Agent, scope: Scope, *, is_here: bool) -> Iterator[tuple[str, Path]]:
    """Yield the folders that an agent reads, each with its kind of scope."""
    for kind, folder in read_folders(agent, scope.own_project):
        if scope.kind == "system" and kind != "system":
            continue
        # A plain `skills/` is an author's folder, unless the agent that reads it is here.
        is_plain = kind == "project" and not any(part.startswith(".") for part in folder.parts[-3:])
        if is_here or not is_plain:
            yield kind, folder
