"""`remove`: take skills out of the manifest, the lock and every folder, or away from some agents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from skillpm.agents.folders import find_agent, install_folder
from skillpm.agents.placement import Placement
from skillpm.model.edits import Edits
from skillpm.model.names import PERSONAL, TEAM
from skillpm.model.package import Package
from skillpm.model.report import Report
from skillpm.model.requirement import Requirement, SetRequirement
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.installed import (
    Matched,
    by_pattern,
    by_source,
    described,
    drop_patches,
    for_names,
    is_pattern,
    is_source,
    joined,
)
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State, read_state
from skillpm.project.request import Goal, Keep, Mode, Remove, Request
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError, some

EVERYTHING = "*"


def remove(run: Run, words: Sequence[str], agents: Sequence[str] = ()) -> Report:
    """Remove what the words mean.

    Each word is a name, a pattern or a source. With `agents`, each skill stays for its other agents.
    """
    command = " ".join(["remove", *words, *(f"-a {find_agent(id).id}" for id in agents)])
    names = [word for word in words if not (is_pattern(word) or is_source(word))]
    wide = [word for word in words if word not in names]
    run = for_names(run, names) if names else _for_matches(run, wide)
    hints = _personal_left(run, wide)

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        if state.finished == command:
            return Request(command, dict.fromkeys(names, Keep()))
        matched = joined(_required(state, word, agents) for word in wide)
        skills = [name for name in (*names, *matched.skills) if not _is_a_set(state, name)]
        sets = [*(name for name in names if _is_a_set(state, name)), *matched.sets]
        edits, notes = Edits(), session.diagnostics
        notes.hint(*hints)
        goals = _take_out(state, edits, joined([Matched(tuple(skills), tuple(sets))]), agents, notes)
        return Request(command, goals, Mode.ALL_OR_NOTHING, edits)

    return change(run, make_request)


def remove_picked(run: Run, agents: Sequence[str] = ()) -> Report:
    """Ask what to remove, and remove it.

    The picker has the project's skills, or the personal ones with --personal or where there are no others.
    """
    run = _for_matches(run, [EVERYTHING])
    state = read_state(run.scope)
    choices = described(state.only(run.scope.layer))
    if not choices:
        raise SkillpmError("there is nothing to remove", kind=ErrorKind.NOT_FOUND)
    picked = run.ui.pick("Which to remove?", choices)
    if not picked:
        raise SkillpmError("nothing was chosen", "space selects a skill, and enter confirms", kind=ErrorKind.CHOICE)
    return remove(run, picked, agents)


def _take_out(
    state: State, edits: Edits, chosen: Matched, agents: Sequence[str], notes: Diagnostics
) -> dict[str, Goal]:
    members = {} if agents else _members_among(state, chosen.skills)
    others = [name for name in chosen.skills if name not in members]
    state.require_names(name for name in others if agents or name not in state.written)
    staying = [(plugin, skill) for plugin, skill in members.values() if plugin not in others]
    goals = _exclude(state, edits, sorted(set(staying)), notes)
    for name in others:
        if agents and _narrow(state, edits, _entry(state, name), agents, notes):
            goals[name] = Keep()
        else:
            _drop_skill(state, edits, name)
            goals[name] = Remove()
    # Sets come last, since a skill that goes is first excluded from its set.
    for name in chosen.sets:
        if agents and _narrow(state, edits, state.manifest.sets[name], agents, notes):
            goals[name] = Keep()
        else:
            edits.drop("sets", name)
            drop_patches(state, edits, state.manifest.skills_of_set(name, _offered(state, name)))
            goals[name] = Remove()
    return goals


def _matches(state: State, word: str) -> Matched:
    return by_source(state, word) if is_source(word) else by_pattern(state, word)


def _required(state: State, word: str, agents: Sequence[str]) -> Matched:
    matched = _matches(state, word)
    if agents:
        matched = _installed_for(state, matched, agents)
    if matched.names:
        return matched
    where = f"for {some(agents)}" if agents else f"in {fs.pretty(state.scope.manifest)}"
    if word == EVERYTHING:
        raise SkillpmError(f"there is nothing to remove {where}", kind=ErrorKind.NOT_FOUND)
    if is_source(word):
        sources = sorted({entry.source.label for entry in state.manifest.entries})
        hint = f"this scope has skills from {some(sources, 8) or 'nowhere'}"
        raise SkillpmError(f"nothing {where} came from {word}", hint, kind=ErrorKind.NOT_FOUND)
    hint = f"this scope has {some(list(described(state)), 8) or 'no skills'}"
    raise SkillpmError(f"nothing {where} matches {word}", hint, kind=ErrorKind.NOT_FOUND)


def _installed_for(state: State, matched: Matched, agents: Sequence[str]) -> Matched:
    """Keep the matches that these agents have, less any that only go where a set, a plugin or another skill does."""

    def reaches(entry: Requirement | SetRequirement) -> bool:
        return set(agents).issubset(Placement(state).agents_of(entry.agents))

    skills = []
    for name in matched.skills:
        package = state.lock.packages.get(name)
        stands_alone = (
            package and package.set and package.set not in matched.sets and not state.manifest.inherits(package.set)
        )
        if (name in state.manifest.packages or stands_alone) and reaches(_entry(state, name)):
            skills.append(name)
    return Matched(tuple(skills), tuple(name for name in matched.sets if reaches(state.manifest.sets[name])))


def _for_matches(run: Run, words: Sequence[str]) -> Run:
    """Return the run, turned to the personal layer if these match there and nothing of the project's."""
    state = read_state(run.scope)
    if run.scope.is_personal or not state.is_layered:
        return run
    if _any_match(state.only(TEAM), words) or not _any_match(state.only(PERSONAL), words):
        return run
    return replace(run, scope=run.scope.personal)


def _any_match(state: State, words: Sequence[str]) -> list[str]:
    return joined(_matches(state, word) for word in words).names


def _personal_left(run: Run, words: Sequence[str]) -> list[str]:
    if run.scope.is_personal or not words:
        return []
    state = read_state(run.scope)
    left = _any_match(state.only(PERSONAL), words) if state.is_layered else []
    if not left:
        return []
    return [f"personal skills stay ({some(left)}); {run.scope.personal.command('remove', *left)} takes them out"]


def remove_personal_agents(run: Run, agents: Sequence[str]) -> Report:
    def make_request(session: ScopeSession) -> Request:
        chosen, edits = session.state.manifest.agents or (), Edits()
        for id in (find_agent(word).id for word in agents):
            if id not in chosen:
                hint = f"yours are {some(chosen) or 'none'}; the project's are in its own manifest"
                raise SkillpmError(f"{id} is not one of your personal agents", hint, kind=ErrorKind.NOT_FOUND)
            edits.drop("agents", id)
        return Request(" ".join(["remove --personal -a", *agents]), edits=edits)

    return change(run, make_request)


def _members_among(state: State, names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the plugin and the skill that each name means, of those that mean a plugin's skill."""
    members = {}
    for name in names:
        if name in state.manifest.packages or name in state.manifest.sets or name in state.lock.packages:
            continue
        plugin, _, skill = name.rpartition(":")
        plugins = [other for other in state.lock.holders_of(skill) if plugin in ("", other)]
        if len(plugins) > 1:
            hint = f"name one, as in {state.scope.command('remove', f'{plugins[0]}:{skill}')}"
            raise SkillpmError(f"{skill} is a skill of each of {some(plugins)}", hint, kind=ErrorKind.CHOICE)
        if plugins:
            members[name] = (plugins[0], skill)
    return members


def _exclude(state: State, edits: Edits, members: Iterable[tuple[str, str]], notes: Diagnostics) -> dict[str, Goal]:
    """Exclude these skills from their plugins. A plugin that only another needs gets an entry of its own for that."""
    entries: dict[str, Requirement] = {}
    for name, skill in members:
        package = state.lock.packages[name]
        if package.set:
            message = (
                f"{skill} is a skill of the {package.kind} {name}, which the set {package.set} installs as a whole"
            )
            raise SkillpmError(message, f"{state.scope.command('remove', name)} takes it all", kind=ErrorKind.CHOICE)
        entry = entries.get(name) or state.manifest.packages.get(name) or _own_entry(state, package)
        entries[name] = entry._replace(exclude=(*entry.exclude, skill))
        notes.hint(f"{skill} is now excluded from the {package.kind} {name}, in {fs.pretty(state.scope.manifest)}")
    for entry in entries.values():
        edits.add(entry)
    return dict.fromkeys(entries, Keep())


def _own_entry(state: State, package: Package) -> Requirement:
    """Return an entry for a package that was only needed by others, with the agents that it has for their sake."""
    agents = package.agents and tuple(Placement(state).agents_of(package.agents))
    return package.requirement._replace(agents=agents)


def _is_a_set(state: State, name: str) -> bool:
    return name in state.manifest.sets and name not in state.manifest.packages and name not in state.lock.packages


def _drop_skill(state: State, edits: Edits, name: str) -> None:
    edits.remove(name)
    for entry in state.manifest.sets.values():
        if name in entry.included(_offered(state, entry.name)):
            edits.extend("exclude", [name], "sets", entry.name)
    drop_patches(state, edits, [name])


def _offered(state: State, set_name: str) -> Sequence[str]:
    return state.lock.sets[set_name].skills if set_name in state.lock.sets else ()


def _entry(state: State, name: str) -> Requirement:
    """Return the entry that is to name its agents. A member of a set gets one of its own."""
    manifest = state.manifest
    if name in manifest.packages:
        return manifest.packages[name]
    package = state.lock.packages[name]
    if package.set in manifest.sets and not manifest.inherits(package.set):
        return manifest.sets[package.set or ""].member(name)._replace(set=None)
    owners = package.required_by or [package.set or name]
    raise SkillpmError(
        f"{name} is not listed in the manifest: it gets the same agents as {some(owners)}",
        f"name {some(owners)} instead, or leave out -a",
        kind=ErrorKind.CHOICE,
    )


def _narrow(
    state: State, edits: Edits, entry: Requirement | SetRequirement, agents: Sequence[str], notes: Diagnostics
) -> bool:
    """Take the agents out of an entry. Return False, and change nothing, if none would be left."""
    current = Placement(state).agents_of(entry.agents)
    for id in agents:
        if id not in current:
            raise _not_for(state, entry.name, id, current)
    left = tuple(id for id in current if id not in agents)
    if not left:
        return False
    edits.add(entry._replace(agents=left))
    if entry.agents is None and state.manifest.dirs:
        notes.warn(f"{entry.name} now names its own agents, so it is also removed from {some(state.manifest.dirs)}")
    return True


def _not_for(state: State, name: str, id: str, current: Sequence[str]) -> SkillpmError:
    scope = state.scope
    folder = install_folder(find_agent(id), scope)
    sharing = [other for other in current if install_folder(find_agent(other), scope) == folder]
    hint = f"it is for {some(current, 10)}"
    if sharing:
        hint = f"{scope.command('remove', name, '-a', *sharing)} takes it out of the folder that {id} reads"
    return SkillpmError(f"{name} is not installed for {id}", hint, kind=ErrorKind.NOT_FOUND)
