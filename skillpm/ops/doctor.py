"""`doctor`: whether each skill will work here, for each agent. It contacts nothing and changes nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.agents.findings import AgentFinding, agent_findings
from skillpm.agents.folders import find_agent, install_folders, real_read_folders
from skillpm.agents.survey import Survey
from skillpm.agents.table import MCP, Agent
from skillpm.agents.view import View
from skillpm.engine.as_installed import breaches
from skillpm.engine.diagnosis import Finding, diagnose, findings, of_agents
from skillpm.engine.drift import lock_drift
from skillpm.engine.lacks import Layout, Subject
from skillpm.engine.personal import choices_in
from skillpm.engine.plugins.checkup import listed_twice, unmet_dependencies
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession, in_scope
from skillpm.engine.state import State, read_state
from skillpm.engine.upstream import Upstreams, offline_session
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.resolvers.git import process
from skillpm.scope import journal
from skillpm.scope.copies import Copy, CopyState, Disk
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope
from skillpm.skill.names import skill_name

_OLDEST_GIT = (2, 31)
_FAULTS = {
    CopyState.MISSING: "missing",
    CopyState.STALE: "not as locked",
    CopyState.EDITED: "edited, and so not as locked",
    CopyState.FOREIGN: "not as locked, and not written by skillpm",
}


@dataclass(frozen=True)
class Compatibility:
    skills: list[str]
    text: str


@dataclass(frozen=True)
class Checkup(Outcome):
    skills: int
    agents: list[str]
    findings: list[Finding]
    compatibility: list[Compatibility]
    """What skills say of their needs in prose, which nothing can check."""
    plugins: int
    notes: list[str]
    """What works, and could be better."""

    def exit_code(self, *, strict: bool = False) -> int:
        return max(super().exit_code(strict=strict), int(bool(self.findings)))


def doctor(run: Run, agent_ids: Sequence[str] = ()) -> Checkup:
    scope = run.scope
    state = read_state(scope)
    agents = [find_agent(id) for id in dict.fromkeys(agent_ids)] or state.placement.agents_in_play()
    pins = state.lock.skills
    wanted = state.placement.wanted(pins)
    disk = state.disk(pins)
    every_copy = disk.survey(wanted, state.receipts)
    if agent_ids:
        every_copy = _read_by(agents, scope, every_copy)

    subjects = _subjects(disk, every_copy)
    with offline_session(run) as session:
        choices = choices_in(state.placement, state.lock, state.team.lock)
        layout = Layout(scope, state.manifest, state.placement, wanted, {}, Upstreams(session), choices)
        diagnosis = diagnose(layout, subjects)
        of_policy, policy_warnings = _of_policy(in_scope(session, state), disk, every_copy)

    survey = Survey(scope.own_project)
    plugins = state.placement.plugin_copies(pins)
    views = [View(agent, survey, trusting=True) for agent in agents] if plugins else []
    found = [
        *_of_lock(state),
        *of_policy,
        *_of_copies(scope, every_copy),
        *findings(scope, diagnosis.lacks),
        *unmet_dependencies(state, subjects, views),
        *_of_agents(scope, agents, survey, wanted, plugins),
        *_of_git(state),
    ]
    if MCP in agents:
        found += _unserved(state, survey, wanted)

    pinned = [copy for copy in every_copy if copy.pin]
    return Checkup(
        skills=len({copy.name for copy in pinned if not copy.plugin}),
        agents=[agent.id for agent in agents],
        findings=found,
        compatibility=[Compatibility(names, text) for text, names in diagnosis.compatibility.items()],
        plugins=len({copy.plugin for copy in pinned if copy.plugin}),
        notes=list(_notes(state, wanted, views)),
        warnings=[*policy_warnings, *dict.fromkeys(survey.unreadable)],
    )


def _read_by(agents: Sequence[Agent], scope: Scope, copies: Sequence[Copy]) -> list[Copy]:
    folders = real_read_folders(agents, scope.own_project)
    return [copy for copy in copies if copy.path.parent in folders]


def _subjects(disk: Disk, copies: Sequence[Copy]) -> list[Subject]:
    """The locked copies that are there to be judged."""
    subjects = []
    for copy in copies:
        content = disk.content(copy.path)
        if copy.pin and content:
            subjects.append(Subject(copy.path, copy.pin, content))
    return subjects


def _notes(state: State, wanted: Mapping[Path, Pin], views: Sequence[View]) -> Iterator[str]:
    for view in views:
        yield from listed_twice(state, wanted, view)
    yield from _of_disabled(state)


def _of_disabled(state: State) -> Iterator[str]:
    names = [name for name, pin in sorted(state.placement.disabled(state.lock.skills).items()) if pin.build is None]
    if names:
        yield f"disabled, and so not checked: {some(names)}"


def _of_lock(state: State) -> Iterator[Finding]:
    sync = state.scope.command("sync")
    if journal.pending(state.scope):
        yield Finding("lock", (), None, "an earlier change was interrupted", sync)
    for problem in lock_drift(state):
        skills = (problem.skill,) if problem.skill in state.names and problem.skill else ()
        yield Finding("lock", skills, None, problem.message, sync)


def _of_policy(session: ScopeSession, disk: Disk, copies: Sequence[Copy]) -> tuple[list[Finding], list[str]]:
    """What a policy does not allow, and the warnings about old copies of policies."""
    state = session.state
    disabled = state.placement.disabled(state.lock.skills)
    pins = {key: pin for key, pin in sorted(state.lock.skills.items()) if key not in disabled}
    try:
        breached = breaches(session, pins, disk, copies)
    except SkillpmError as error:
        message = f"could not check what the policy denies: {error.message}"
        mend = state.scope.command("sync") if error.kind is ErrorKind.UNREACHABLE else error.hint
        return [Finding("policy", (), None, message, mend)], []
    names: dict[tuple[str, str], dict[str, None]] = {}
    for key, breach in breached.items():
        names.setdefault((breach.message, breach.hint), {})[skill_name(key)] = None
    found = [Finding("policy", tuple(skills), None, message, hint) for (message, hint), skills in names.items()]
    return found, session.run.policy_warnings


def _of_copies(scope: Scope, every_copy: Sequence[Copy]) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Copy]] = {}
    for copy in every_copy:
        if copy.state is not CopyState.OK and (copy.pin or copy.found):
            fault = _FAULTS[copy.state] if copy.pin else "no longer in the lock"
            groups.setdefault((fault, _mend(scope, copy)), []).append(copy)
    for (fault, mend), group in groups.items():
        places = some([fs.pretty(copy.path) for copy in group], 3)
        names = tuple(sorted({copy.name for copy in group}))
        yield Finding("copy", names, None, f"{places} {'is' if len(group) == 1 else 'are'} {fault}", mend)


def _mend(scope: Scope, copy: Copy) -> str:
    if copy.state in (CopyState.MISSING, CopyState.STALE):
        return scope.command("sync")
    force = scope.command("sync", "--force")
    if copy.state is CopyState.EDITED and copy.pin:
        return f"{scope.command('patch', copy.name)} keeps the edit; {force} drops it"
    return f"{force}, which keeps a backup"


def _of_agents(
    scope: Scope, agents: Sequence[Agent], survey: Survey, managed: Mapping[Path, Pin], plugins: Mapping[Path, str]
) -> list[Finding]:
    """A skill that the scope does not ask for may be switched off with no harm."""
    found = []
    for agent in agents:
        for item in agent_findings(agent, survey, plugins=plugins):
            if item.rule != "switched-off" or (item.copy and item.copy.path in managed):
                found.append(item)
    return of_agents(scope, [item for item in found if not _is_the_roots_concern(scope, item)])


def _is_the_roots_concern(scope: Scope, item: AgentFinding) -> bool:
    """From the root, a skill that is not the member's is judged there. Only its rivals in the member are news."""
    if not scope.is_visited or item.copy is None or item.rule == "shadowed":
        return False
    return not fs.is_inside(item.copy.path, scope.root)


def _unserved(state: State, survey: Survey, wanted: Mapping[Path, Pin]) -> Iterator[Finding]:
    """Other agents load a skill that was put in their folder by hand."""
    scope = state.scope
    if scope.kind == "system":
        return
    [folder] = install_folders(scope, [MCP.id], ())
    for copy in survey.scan(folder, scope.kind):
        if copy.path not in wanted and copy.path not in state.receipts:
            message = f"{MCP.name} does not serve {fs.pretty(copy.path)}, which is not in the lock"
            mend = scope.command("install", str(copy.path), "--only", MCP.id)
            yield Finding("refused", (copy.path.name,), MCP.id, message, mend)


def _of_git(state: State) -> Iterator[Finding]:
    """Git matters only to skills that come from a repository, and GitHub's can do without it."""
    remote = {name: pin.source for name, pin in state.lock.skills.items() if pin.source.has_refs and not pin.build}
    mend = f"install git {_dotted(_OLDEST_GIT)} or later"
    if process.find_git() is None:
        names = tuple(name for name, source in remote.items() if not source.github)
        if names:
            yield Finding("git", names, None, f"git is not on PATH, so {some(names, 3)} cannot be fetched", mend)
    elif remote:
        version = _git_version()
        if not version:
            yield Finding("git", tuple(remote), None, "the git on PATH does not tell its version", mend)
        elif version < _OLDEST_GIT:
            yield Finding("git", tuple(remote), None, f"git {_dotted(version)} is too old to fetch with", mend)


def _git_version() -> tuple[int, ...]:
    try:
        found = re.search(rb"(\d{1,4})\.(\d{1,4})", process.run(["--version"]))
    except (process.GitError, OSError):
        return ()
    return (int(found[1]), int(found[2])) if found else ()


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
