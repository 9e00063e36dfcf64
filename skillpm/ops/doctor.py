"""`doctor`: whether each skill will work here, for each agent. It contacts nothing and changes nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.agents.findings import AgentFinding, agent_findings
from skillpm.agents.folders import find_agent, install_folders, real_read_folders
from skillpm.agents.peers import read_peers
from skillpm.agents.placement import Placement
from skillpm.agents.survey import Survey
from skillpm.agents.table import MCP, Agent
from skillpm.agents.view import View
from skillpm.doctor.approvals import waiting_approvals
from skillpm.doctor.diagnosis import diagnose, findings, of_agents
from skillpm.doctor.hosting import project_notes
from skillpm.doctor.missing_requirements import DoctorFinding, Subject, Surroundings
from skillpm.doctor.plugins import listed_twice, unmet_dependencies
from skillpm.doctor.servers import unmet_by_servers
from skillpm.doctor.start_hooks import AUTO_SYNC, start_hook_findings
from skillpm.doctor.upstream import Upstreams
from skillpm.installer import journal
from skillpm.installer.blocked import ways_to_keep_edits
from skillpm.installer.copies import Copy, CopyState, Disk
from skillpm.installer.scan import locked_copies, open_disk
from skillpm.model.kinds import PLUGIN, SKILL
from skillpm.model.names import TEAM
from skillpm.model.package import Artifact, Package
from skillpm.ops import hooks
from skillpm.ops.common.faults import breaches
from skillpm.ops.import_.handmade import find_handmade, own_package
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import spell_path
from skillpm.ops.session import ScopeSession, in_scope, offline_session
from skillpm.project.drift import state_drift
from skillpm.project.layers import State, read_state
from skillpm.project.scope import Scope, git_root
from skillpm.project.workspace import roots_above
from skillpm.sources.git import process
from skillpm.sources.git.checkout import tracked_files
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.frozen import frozen

_FAULTS = {
    CopyState.MISSING: "missing",
    CopyState.STALE: "not as locked",
    CopyState.EDITED: "edited, and so not as locked",
    CopyState.FOREIGN: "not as locked, and not written by skillpm",
}


@frozen
class Compatibility:
    skills: list[str]
    text: str


@frozen
class Checkup(Outcome):
    skills: int
    agents: list[str]
    findings: list[DoctorFinding]
    compatibility: list[Compatibility]
    """What skills say of their needs in prose, which nothing can check."""
    plugins: int
    notes: list[str]
    """What works, and could be better."""
    kinds: Mapping[str, int]
    """How many packages of each kind were checked."""

    def exit_code(self, *, strict: bool = False) -> int:
        return max(super().exit_code(strict=strict), int(bool(self.findings)))


def doctor(run: Run, agent_ids: Sequence[str] = ()) -> Checkup:
    scope = run.scope
    state = read_state(scope)
    placement, packages = Placement(state), state.lock.packages
    agents = [find_agent(id) for id in dict.fromkeys(agent_ids)] or placement.agents_in_play()
    wanted = placement.wanted(packages.values())
    disk = open_disk(state)
    every_copy = locked_copies(state, placement, disk)
    if agent_ids:
        every_copy = _read_by(agents, state, every_copy)
    subjects = _subjects(packages, disk, every_copy)
    handmade = _handmade(state, disk, agents)
    with offline_session(run) as offline:
        session = in_scope(offline, state)
        surroundings = Surroundings(
            scope, state.manifest, placement, packages, wanted, {}, Upstreams(session.store, scope)
        )
        diagnosis = diagnose(surroundings, [*subjects, *handmade])
        of_policy = _of_policy(session, disk, every_copy)

    survey = Survey(scope.own_project)
    plugins = placement.plugin_copies(packages.values())
    views = [View(agent, survey, trusting=True) for agent in agents] if plugins else []
    found = [
        *_of_lock(state),
        *of_policy,
        *_of_copies(scope, every_copy),
        *findings(scope, diagnosis.missing),
        *unmet_by_servers(scope, subjects),
        *dict.fromkeys(unmet_dependencies(state, subjects, views)),
        *_of_agents(scope, agents, survey, wanted, plugins),
        *_of_git(state),
        *start_hook_findings(state),
        *_of_git_hooks(scope),
    ]
    mends = {finding.mend for finding in found}
    found += [finding for finding in waiting_approvals(state, agents, survey) if finding.mend not in mends]
    if MCP in agents:
        found += _unserved(state, survey, wanted)
    session.diagnostics.warn(*survey.unreadable)
    kinds = Counter(packages[name].kind for name in {copy.name for copy in every_copy if copy.artifact})
    kinds[SKILL] += len({subject.name for subject in handmade})
    return Checkup(
        skills=kinds[SKILL],
        agents=[agent.id for agent in agents],
        findings=found,
        compatibility=[Compatibility(names, text) for text, names in diagnosis.compatibility.items()],
        plugins=kinds[PLUGIN],
        kinds=dict(kinds),
        notes=[*_notes(state, placement, wanted, views), *project_notes(scope, subjects)],
        diagnostics=session.diagnostics,
    )


def _read_by(agents: Sequence[Agent], state: State, copies: Sequence[Copy]) -> list[Copy]:
    """Return the copies that the agents load, or get a plugin's parts from."""
    folders, ids = real_read_folders(agents, state.scope.own_project), {agent.id for agent in agents}
    placement, packages = Placement(state), state.lock.packages
    return [
        copy
        for copy in copies
        if copy.path.parent in folders or ids & placement.takers_at(copy.path, packages.get(copy.name))
    ]


def _subjects(packages: Mapping[str, Package], disk: Disk, copies: Sequence[Copy]) -> list[Subject]:
    """Return the locked copies that are there to be checked."""
    subjects = []
    for copy in copies:
        content = disk.content(copy.path)
        if copy.artifact and content:
            subjects.append(Subject(copy.path, packages[copy.name], copy.artifact, content))
    return subjects


def _handmade(state: State, disk: Disk, agents: Sequence[Agent]) -> list[Subject]:
    """Return the hand-made skills that the agents load."""
    folders = real_read_folders(agents, state.scope.own_project)
    subjects = []
    for name, places in find_handmade(state, read_peers(state.scope)).items():
        for place in places:
            content = disk.content(place) if place.parent in folders else None
            if content:
                package = own_package(name, spell_path(state.scope, place), content)
                subjects.append(Subject(place, package, package.artifacts[0], content))
    return subjects


def _notes(state: State, placement: Placement, wanted: Mapping[Path, Artifact], views: Sequence[View]) -> Iterator[str]:
    for view in views:
        yield from listed_twice(state, wanted, view)
    disabled = sorted(package.name for package in placement.disabled(state.lock.packages.values()))
    if disabled:
        yield f"disabled, and so not checked: {some(disabled)}"
    if _is_synced_only_by_hand(state):
        command = state.scope.command("init", "--team")
        yield f"a teammate has no skills until they run sync; {command} has their agent do that when it starts"


def _is_synced_only_by_hand(state: State) -> bool:
    """Return whether a project shares a lock, and nothing installs it. A member is left to its root."""
    scope, team = state.scope, state.only(TEAM)
    if not _is_in_git(scope) or roots_above(scope):
        return False
    if team.manifest.vendor or team.manifest.team.start_hooks or not team.lock.packages:
        return False
    pre_commit = fs.read_bytes(scope.root / ".pre-commit-config.yaml") or b""
    if b"skillpm-sync" in pre_commit or hooks.is_turned_on(scope.root):
        return False
    return bool(tracked_files(scope.root, [team.scope.lock]))


def _is_in_git(scope: Scope) -> bool:
    return scope.kind == "project" and git_root(scope.root) is not None and process.find_git() is not None


def _of_git_hooks(scope: Scope) -> Iterator[DoctorFinding]:
    is_on = _is_in_git(scope) and hooks.is_turned_on(scope.root)
    cause = hooks.why_broken(scope.root) if is_on else None
    if cause:
        message = f"git does not sync this project, since {cause}"
        yield DoctorFinding(AUTO_SYNC, (), None, message, scope.command("hooks", "install"))


def _of_lock(state: State) -> Iterator[DoctorFinding]:
    sync = state.scope.command("sync")
    if journal.pending(state.scope):
        yield DoctorFinding("lock", (), None, "an earlier change was interrupted", sync)
    for error in state_drift(state):
        skills = (error.package,) if error.package and error.package in state.names else ()
        yield DoctorFinding("lock", skills, None, error.message, sync)


def _of_policy(session: ScopeSession, disk: Disk, copies: Sequence[Copy]) -> list[DoctorFinding]:
    """Return what a policy does not allow, and warn of policies that are old copies."""
    locked = sorted(session.state.lock.packages.items())
    enabled = {name: package for name, package in locked if not session.placement.is_disabled(package)}
    try:
        breached = breaches(session, enabled, disk, copies)
    except SkillpmError as error:
        message = f"could not check what the policy denies: {error.message}"
        mend = session.scope.command("sync") if error.kind is ErrorKind.UNREACHABLE else error.hint
        return [DoctorFinding("policy", (), None, message, mend)]
    session.diagnostics.warn(*session.run.policies.warnings)
    names: dict[tuple[str, str], list[str]] = {}
    for name, breach in sorted(breached.items()):
        names.setdefault((breach.message, breach.hint), []).append(name)
    return [DoctorFinding("policy", tuple(skills), None, message, hint) for (message, hint), skills in names.items()]


def _of_copies(scope: Scope, every_copy: Sequence[Copy]) -> Iterator[DoctorFinding]:
    groups: dict[tuple[str, str], list[Copy]] = {}
    for copy in every_copy:
        if copy.state is not CopyState.OK and (copy.artifact or copy.found):
            fault = _FAULTS[copy.state] if copy.artifact else "no longer in the lock"
            groups.setdefault((fault, _mend(scope, copy)), []).append(copy)
    for (fault, mend), group in groups.items():
        places = some([fs.pretty(copy.path) for copy in group], 3)
        names = tuple(sorted({copy.name for copy in group}))
        yield DoctorFinding("copy", names, None, f"{places} {'is' if len(group) == 1 else 'are'} {fault}", mend)


def _mend(scope: Scope, copy: Copy) -> str:
    if copy.state in (CopyState.MISSING, CopyState.STALE):
        return scope.command("sync")
    force = scope.command("sync", "--force")
    if copy.state is CopyState.EDITED and copy.artifact:
        return f"{ways_to_keep_edits(scope, copy.artifact)}; {force} drops them"
    return f"{force}, which keeps a backup"


def _of_agents(
    scope: Scope, agents: Sequence[Agent], survey: Survey, managed: Mapping[Path, Artifact], plugins: Mapping[Path, str]
) -> list[DoctorFinding]:
    """Return why each agent would not load a skill.

    A skill that the scope does not ask for may be switched off with no harm.
    """
    found = []
    for agent in agents:
        for item in agent_findings(agent, survey, plugins=plugins):
            if item.rule != "switched-off" or (item.copy and item.copy.path in managed):
                found.append(item)
    return of_agents(scope, [item for item in found if not _is_the_roots_concern(scope, item)])


def _is_the_roots_concern(scope: Scope, item: AgentFinding) -> bool:
    """Return whether a finding is about a skill outside the member, which the root's own turn reports."""
    if not scope.is_visited or item.copy is None or item.rule == "shadowed":
        return False
    return not fs.is_inside(item.copy.path, scope.root)


def _unserved(state: State, survey: Survey, wanted: Mapping[Path, Artifact]) -> Iterator[DoctorFinding]:
    """Report each skill that was put in the `mcp` folder by hand. Other agents would load it, but this one does not."""
    scope = state.scope
    if scope.kind == "system":
        return
    [folder] = install_folders(scope, [MCP.id], ())
    for copy in survey.scan(folder, scope.kind):
        if copy.path not in wanted and copy.path not in state.receipts:
            message = f"{MCP.name} does not serve {fs.pretty(copy.path)}, which is not in the lock"
            mend = scope.command("install", str(copy.path), "--only", MCP.id)
            yield DoctorFinding("refused", (copy.path.name,), MCP.id, message, mend)


def _of_git(state: State) -> Iterator[DoctorFinding]:
    """Report a git that is missing or too old, if a skill needs it. Those from GitHub can do without."""
    sources = {name: each.pin.source for name, each in state.lock.packages.items()}
    names = tuple(name for name, source in sources.items() if source.has_refs and not source.github)
    fault = process.git_fault() if names else None
    if fault:
        yield DoctorFinding("git", names, None, f"{fault}, so {some(names, 3)} cannot be fetched", process.INSTALL_GIT)
