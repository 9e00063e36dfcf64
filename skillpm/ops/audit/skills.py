"""Auditing all that an agent can see, or the skills of a source."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.agents.found import plugins_in
from skillpm.agents.settings import Settings
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.table import AGENTS, Agent
from skillpm.engine.builds import other_builds
from skillpm.engine.choose import Choice, choose
from skillpm.engine.run import Run
from skillpm.engine.session import open_session
from skillpm.engine.state import State, read_state
from skillpm.engine.typed import EVERY, typed_source
from skillpm.errors import SkillpmError
from skillpm.ops.audit.checks import (
    Audit,
    content_findings,
    could_not_check,
    describe,
    empty_audit,
    link_findings,
    litter_findings,
    pin_findings,
)
from skillpm.ops.audit.plugins import audit_installed_plugin
from skillpm.outcome import problem
from skillpm.scope.scope import Scope, with_wider
from skillpm.skill.as_written import with_lost_modes
from skillpm.skill.names import build_key, skill_name
from skillpm.skill.permissions import exposed
from skillpm.skill.validate_folder import found_below


def audit_installed(run: Run) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=True)
    states = [read_state(scope) for scope in with_wider(run.scope)]
    survey = Survey(run.scope.own_project)
    allowed_hidden = {(skill_name(key), hash) for state in states for key, hash in state.manifest.allow_hidden.items()}
    pins = _pins_by_copy(states)
    examined: set[tuple[str, str]] = set()
    of_plugins = {path for path, (state, key) in pins.items() if state.lock.skills[key].plugin}
    for state in reversed(states):
        _audit_plugins_of(run, state, result)
    for copy in _visible_copies(run, states, survey):
        if _is_read_with(copy, of_plugins) or copy.path in of_plugins:
            continue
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
            audited = describe(name, place, with_lost_modes(copy.content, _pinned_modes(pins.get(copy.path))))
            result.skills.append(audited)
            findings = content_findings(run, audited, copy.content, allow_hidden=version in allowed_hidden)
            findings += link_findings(copy.path)
            if copy.path in pins:
                findings += pin_findings(run, *pins[copy.path], audited, result)
            result.findings.extend(found_below(place, findings))
        except (SkillpmError, OSError) as error:
            could_not_check(result, name, place, error)
    hint = "run the audit as a user who can read all of it, or move away what is no skill"
    for message in dict.fromkeys(survey.unreadable):
        result.problems.append(problem(SkillpmError(message, hint)))
    return replace(result, findings=list(dict.fromkeys(result.findings)))


def _audit_plugins_of(run: Run, state: State, result: Audit) -> None:
    plugins = [name for name, pin in state.lock.skills.items() if pin.plugin]
    for name in plugins:
        try:
            audit_installed_plugin(run, state, name, result)
        except (SkillpmError, OSError) as error:
            could_not_check(result, name, name, error)


def audit_sources(run: Run, texts: Sequence[str], words: Sequence[str] = (), ref: str | None = None) -> Audit:
    run = replace(run, refreshes_policies=True)
    result = empty_audit(run, installed=False)
    with open_session(run, reading=True) as session:
        for text in texts:
            typed = typed_source(run, text, ref, names=True)
            wanted = words if words or typed.select.skill else [EVERY]
            choices, notes = choose(session, [typed], wanted, with_internal=True)
            for warning in notes.warnings:
                result.problems.append(problem(SkillpmError(f"could not check: {warning}")))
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
        result.problems.append(replace(problem(error, skill.name), message=f"could not check: {error}"))


def _trees_of(choice: Choice) -> Iterator[str]:
    yield choice.skill.path
    yield from other_builds(choice.snapshot, choice.select.path or ".", choice.skill.path)


def _pinned_modes(pinned: tuple[State, str] | None) -> tuple[str, ...]:
    if pinned is None:
        return ()
    state, key = pinned
    return state.lock.skills[key].executable


def _pins_by_copy(states: Sequence[State]) -> dict[Path, tuple[State, str]]:
    """For each copy, the scope that pins it and its key in that lock."""
    pins = {}
    for state in states:
        for path, pin in state.placement.wanted(state.lock.skills).items():
            key = build_key(path.name, pin.build) if pin.build else path.name
            pins[path] = (state, pin.part.plugin if pin.part else key)
    return pins


def _visible_copies(run: Run, states: Sequence[State], survey: Survey) -> list[Copy]:
    """Every agent's folders count, since an agent may be installed tomorrow."""
    copies = []
    plugins: dict[Path, Copy] = {}
    for state in reversed(states):
        for folder in state.placement.folders():
            copies += survey.scan(folder, state.scope.kind)
    in_play = states[0].placement.agents_in_play()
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


def _is_read_with(skill: Copy, plugins: Container[Path]) -> bool:
    """Whether it lies inside one of these, and not behind a link there."""
    return skill.target is None and any(folder in plugins for folder in skill.path.parents)


def _folders_of(agent: Agent, scope: Scope, *, is_here: bool) -> Iterator[tuple[str, Path]]:
    """Each with its kind of scope."""
    for kind, folder in read_folders(agent, scope.own_project):
        if scope.kind == "system" and kind != "system":
            continue
        # A plain `skills/` is an author's folder, unless the agent that reads it is here.
        is_plain = kind == "project" and not any(part.startswith(".") for part in folder.parts[-3:])
        if is_here or not is_plain:
            yield kind, folder
