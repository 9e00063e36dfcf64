"""Adds entries of any kind to the manifest, and installs them, all or nothing."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from skillpm.agents.folders import find_agent, install_folders
from skillpm.content.discover import Finder
from skillpm.model.edits import Edits
from skillpm.model.kinds import PACKAGE_KINDS, SKILL
from skillpm.model.report import Report
from skillpm.model.requirement import Requirement, SetRequirement
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument, unsaved_warning
from skillpm.ops.select.installed import drop_patches
from skillpm.ops.select.skills import Choice
from skillpm.ops.select.targets import Targets, check_targets, edit_targets, typed_agents
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State
from skillpm.project.request import Goal, Install, Mode, Remove, Request, SourceWrite
from skillpm.project.scope import Scope
from skillpm.sources.kinds import outside_path
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.util.frozen import frozen

Entry = TypeVar("Entry", Requirement, SetRequirement)
_SET_ANEW = ("name", "source", "select", "set", "inherits", "kind", "exclude", "skills_only", "editable")
"""The fields of an entry that depend on what is being installed. Installing again keeps every other."""


@frozen
class EntryOptions:
    """What is not given stays as the entry has it."""

    only: Sequence[str] = ()
    """Agents, in place of the scope's. `*` gives the entry back to the scope's."""
    deps: bool | None = None
    editable: bool | None = None

    def check(self, scope: Scope) -> None:
        install_folders(scope, [id for id in self.only if id != "*"], ())

    def applied(self, entry: Entry, current: Entry | None) -> Entry:
        """Return a new entry with the options of the one that it replaces, and then with those that were typed."""
        if current:
            entry = entry._replace(**{key: getattr(current, key) for key in entry._fields if key not in _SET_ANEW})
        if self.only:
            entry = entry._replace(agents=None if "*" in self.only else tuple(dict.fromkeys(self.only)))
        return entry if self.deps is None else entry._replace(deps=self.deps)


class Addition(NamedTuple):
    entry: Requirement | SetRequirement
    goal: Install = Install()
    was_renamed: bool = False
    """Whether what has its name here now is the same package, under the name that its source had for it before."""
    absorbs: Sequence[str] = ()
    """The skills that were installed alone, and now come with it."""
    sources: Sequence[SourceWrite] = ()
    drops_patch: bool = False


def add(run: Run, select: Callable[[ScopeSession], Sequence[Addition] | Request], targets: Targets) -> Report:
    """Install what `select` finds. It may instead make a whole request of its own."""
    check_targets(run.scope, targets)

    def make_request(session: ScopeSession) -> Request:
        edits = edit_targets(session.state, targets)
        additions = select(session)
        if isinstance(additions, Request):
            return additions
        goals = add_entries(session, edits, additions)
        session.diagnostics.hint(*_spread_notice(session, targets, goals))
        command = " ".join(["install", *(addition.entry.name for addition in additions)])
        sources = [write for addition in additions for write in addition.sources]
        return Request(command, goals, Mode.ALL_OR_NOTHING, edits, sources=sources)

    return change(run.with_fresh_policies(), make_request)


def add_targets(run: Run, targets: Targets) -> Report:
    """Sync after adding agents or folders, as `install` with no source does."""
    return change(run, lambda session: Request("install", edits=edit_targets(session.state, targets)))


def add_entries(session: ScopeSession, edits: Edits, additions: Iterable[Addition]) -> dict[str, Goal]:
    """Make the edits that add these entries, and return their goals. Raises if a name is taken."""
    goals: dict[str, Goal] = {}
    for addition in additions:
        entry = addition.entry
        if isinstance(entry, SetRequirement):
            _claim_set_name(session, entry)
        elif entry.name not in addition.absorbs:
            _claim_name(session, edits, entry, was_renamed=addition.was_renamed)
        for name in addition.absorbs:
            edits.remove(name)
            goals[name] = Remove()
        if addition.absorbs:
            notice = f"{some(addition.absorbs)} now comes with the plugin {entry.name}, and has no entry of its own"
            session.diagnostics.hint(notice)
        if addition.drops_patch:
            edits.drop("patches", entry.name)
        edits.add(entry)
        goals[entry.name] = addition.goal
    return goals


def skill_addition(state: State, name: str, choice: Choice, goal: Install, options: EntryOptions) -> Addition:
    current = current_entry(state, name)
    was_editable = current is not None and current.editable and current.source == choice.source
    editable = was_editable if options.editable is None else options.editable
    entry = options.applied(Requirement(name, choice.source, choice.select, editable=editable), current)
    # The source that it came from may have no skill of its old name, which this one then stands in for.
    is_another = current is not None and current.source == choice.source and current.upstream_name != choice.skill.name
    was_renamed = current is not None and is_another and current.upstream_name not in Finder(choice.snapshot.tree).named
    return Addition(entry, goal._replace(path=choice.skill.path), was_renamed)


def current_entry(state: State, name: str) -> Requirement | None:
    """Return the entry that has this name now. A package that is only needed by others has none."""
    locked = state.lock.packages.get(name)
    if locked and locked.required_by and name not in state.manifest.packages:
        return None
    return state.entry(name)


def warn_of_sources(session: ScopeSession, sources: Iterable[SourceArgument]) -> None:
    """Say what is worth knowing about the sources that were typed, before they go into a manifest."""
    scope = session.scope
    for source in (typed.source for typed in sources):
        if outside_path(scope, source) and not scope.is_personal:
            session.diagnostics.warn(f"{source.label} is outside this project, so teammates will not have it")
        if source.private_url:
            session.diagnostics.warn(unsaved_warning(scope, source))


def checked_hash(hash: str | None, chosen: int, kind: str) -> str | None:
    """Return the hash that was typed, which can only be that of one package."""
    if hash is not None and chosen != 1:
        raise SkillpmError(f"--hash names one {kind}, and {chosen} were chosen", "name just one")
    return hash


def _claim_name(session: ScopeSession, edits: Edits, entry: Requirement, *, was_renamed: bool) -> None:
    """Take the name from whatever has it.

    A package that replaces another takes neither its place in a set nor its patch.
    """
    state, name = session.state, entry.name
    if PACKAGE_KINDS[entry.kind].holds_skills and name in state.manifest.sets:
        manifest = fs.pretty(state.scope.manifest)
        hint = f"add --as NAME to have both; or {state.scope.command('remove', name)} first"
        raise SkillpmError(
            f"the {entry.kind} {name} collides with the set {name}, in {manifest}", hint, kind=ErrorKind.COLLISION
        )
    current = current_entry(state, name)
    if current is None:
        return
    in_a_set = current.set if current.set in state.manifest.sets else None
    if (current.kind, current.source) == (entry.kind, entry.source):
        if was_renamed and in_a_set and entry.upstream_name != name:
            edits.extend("exclude", [entry.upstream_name], "sets", in_a_set)
        if was_renamed or current.upstream_name == entry.upstream_name:
            return
    if not session.run.force:
        manifest = fs.pretty(state.scope.manifest)
        ours, theirs = (
            name if entry.kind == each.kind == SKILL else f"the {each.kind} {name}" for each in (entry, current)
        )
        raise SkillpmError(
            f"{ours} from {entry.source.label} collides with {theirs} from {current.source.label}, in {manifest}",
            "add --as NAME to have both, or --force to replace the one that is there",
            kind=ErrorKind.COLLISION,
        )
    drop_patches(state, edits, [name])
    if in_a_set:
        edits.extend("exclude", [name], "sets", in_a_set)


def _claim_set_name(session: ScopeSession, entry: SetRequirement) -> None:
    """Raise if a package of skills has the name, or a set from another source that --force is not to replace."""
    state, name = session.state, entry.name
    manifest = fs.pretty(state.scope.manifest)
    package = state.manifest.packages.get(name)
    if package and PACKAGE_KINDS[package.kind].holds_skills:
        message = f"the set {name} collides with the {package.kind} {name}, in {manifest}"
        raise SkillpmError(message, "give --as another name", kind=ErrorKind.COLLISION)
    current = state.manifest.sets.get(name)
    if current and current.source != entry.source and not session.run.force:
        raise SkillpmError(
            f"the set {name} from {entry.source.label} collides with the one from {current.source.label}, "
            f"in {manifest}",
            "give --as another name to have both, or add --force to replace the one that is there",
            kind=ErrorKind.COLLISION,
        )


def _spread_notice(session: ScopeSession, targets: Targets, named: Collection[str]) -> list[str]:
    """Say that `-a` adds an agent to the whole scope, which whoever names one skill may not mean.

    A terminal is asked.
    """
    run, packages = session.run, session.state.lock.packages.values()
    others = sorted(
        each.name for each in packages if each.agents is None and each.name not in named and each.set not in named
    )
    if not others or not targets.agents:
        return []
    served = [*install_folders(run.scope, session.placement.agents, ()), *session.placement.dirs()]
    new = [id for id in typed_agents(run.scope, targets) if install_folders(run.scope, [id], ())[0] not in served]
    if not new:
        return []
    agents = some([find_agent(id).name for id in new])
    notice = f"-a also gives {agents} your {count(len(others), 'other skill')} ({some(others)})"
    instead = f"--only {shell(*new)} would install only the skills that you name, for only those agents"
    if run.ui.interactive and not run.dry_run and not session.trust.ask(notice, f"{notice}; {instead}. Go on?"):
        raise SkillpmError("nothing was installed", instead, kind=ErrorKind.CHOICE)
    return [f"{notice}; {instead}"]
