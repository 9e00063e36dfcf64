"""`remove`: take skills out of the manifest, the lock and every folder, or away from some agents."""

from collections.abc import Sequence

from skillpm.agents.folders import find_agent, install_folder
from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.request import Goal, Keep, Mode, Remove, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.requirement import Requirement, SetRequirement
from skillpm.skill.names import skill_name


def remove(run: Run, names: Sequence[str], agents: Sequence[str] = ()) -> Report:
    """With `agents`, each stays for its other agents."""
    command = " ".join(["remove", *names, *(f"-a {find_agent(id).id}" for id in agents)])

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        if state.finished == command:
            return Request(command, dict.fromkeys(names, Keep()))
        state.require_names(name for name in names if agents or name not in state.written)
        editor = ManifestEditor(state.manifest_data)
        goals: dict[str, Goal] = {}
        notes = Outcome()
        for name in names:
            if agents and _narrow(state, editor, _entry(state, name), agents, notes):
                goals[name] = Keep()
            else:
                _drop(state, editor, name)
                goals[name] = Remove()
        manifest = editor.finish() if state.manifest_data else None
        return Request(command, goals, Mode.ALL_OR_NOTHING, manifest=manifest, notes=notes)

    return change(run, make_request)


def _is_a_set(state: State, name: str) -> bool:
    return name in state.manifest.sets and name not in state.manifest.skills and name not in state.lock.skills


def _drop(state: State, editor: ManifestEditor, name: str) -> None:
    going = [name]
    if _is_a_set(state, name):
        editor.drop("sets", name)
        going = state.manifest.members(name, _offered(state, name))
    else:
        editor.drop("skills", name)
        for entry in state.manifest.sets.values():
            if name in entry.included(_offered(state, entry.name)):
                editor.extend("exclude", [name], "sets", entry.name)
    for patched in state.manifest.patches:
        if skill_name(patched) in going:
            editor.drop("patches", patched)


def _offered(state: State, set_name: str) -> Sequence[str]:
    return state.lock.sets[set_name].skills if set_name in state.lock.sets else ()


def _entry(state: State, name: str) -> Requirement | SetRequirement:
    """The entry that is to name its agents. A member of a set gets one of its own."""
    manifest = state.manifest
    if _is_a_set(state, name):
        return manifest.sets[name]
    if name in manifest.skills:
        return manifest.skills[name]
    pin = state.lock.skills[name]
    if pin.set in manifest.sets and not manifest.inherits(pin.set):
        return manifest.sets[pin.set or ""].member(name)._replace(set=None)
    owners = pin.needed_by or [pin.set or name]
    raise SkillpmError(
        f"{name} has no entry of its own: it goes to the agents of {some(owners)}",
        f"give {some(owners)} in its place, or leave out -a",
        kind=ErrorKind.CHOICE,
    )


def _narrow(
    state: State, editor: ManifestEditor, entry: Requirement | SetRequirement, agents: Sequence[str], notes: Outcome
) -> bool:
    """Whether any agent is left."""
    current = state.placement.agents_of(entry.agents)
    for id in agents:
        if id not in current:
            raise _not_for(state, entry.name, id, current)
    left = tuple(id for id in current if id not in agents)
    if not left:
        return False
    if isinstance(entry, SetRequirement):
        editor.put_set(entry._replace(agents=left))
    else:
        editor.put_skills([entry._replace(agents=left)])
    if entry.agents is None and state.manifest.dirs:
        notes.warnings.append(f"{entry.name} now names its own agents, so it also leaves {some(state.manifest.dirs)}")
    return True


def _not_for(state: State, name: str, id: str, current: Sequence[str]) -> SkillpmError:
    scope = state.scope
    folder = install_folder(find_agent(id), scope)
    sharing = [other for other in current if install_folder(find_agent(other), scope) == folder]
    hint = f"it is for {some(current, 10)}"
    if sharing:
        hint = f"{scope.command('remove', name, '-a', *sharing)} takes it out of the folder that {id} reads"
    return SkillpmError(f"{name} is not installed for {id}", hint, kind=ErrorKind.NOT_FOUND)
