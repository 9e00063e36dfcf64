"""Tells a person whom a change reaches: other agents, other skills, and their own choices."""

from collections.abc import Collection, Iterator, Sequence

from skillpm.agents.folders import real_read_folders
from skillpm.content.files import Content
from skillpm.content.needs import skill_needs
from skillpm.installer.actions import Verb
from skillpm.installer.plan import Plan
from skillpm.model.names import SKILL_FILE, TEAM
from skillpm.project.request import Install
from skillpm.project.scope import git_root
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import some


def add_side_effects(plan: Plan, diagnostics: Diagnostics) -> None:
    troubled = {error.package for error in diagnostics.errors}
    diagnostics.warn(
        *_left_wanting(plan), *_still_disabled(plan), *_no_longer_disabled(plan), *_waiting(plan, troubled)
    )
    diagnostics.hint(*_other_readers(plan), *_kept_as_personal(plan), *_for_teammates(plan))


def _for_teammates(plan: Plan) -> Iterator[str]:
    """Mention the start hooks once, when a repository gets its manifest."""
    scope, team = plan.scope, plan.state.layers[0]
    is_first = team.manifest_data is None and bool(team.edits) and bool(plan.passed)
    if is_first and scope.kind == "project" and git_root(scope.root) == scope.root:
        yield f"{scope.command('init', '--team')} has each teammate's agent install these when it starts"


def _waiting(plan: Plan, troubled: Collection[str | None]) -> Iterator[str]:
    for name, needers in plan.resolution.required_by.items():
        waiting = sorted(needer for needer in needers if needer not in plan.passed and needer not in troubled)
        if waiting and name in troubled and name not in plan.packages:
            yield f"{some(waiting)} stays as it was, since it needs {name}; with --no-deps it is installed alone"


def _still_disabled(plan: Plan) -> Iterator[str]:
    """Remind the user that a name stays disabled when its skill is removed, since that may have been forgotten."""
    names = set()
    for package in plan.placement.disabled(plan.packages.values()):
        is_asked_for = isinstance(plan.request.goal(package.name, package.set), Install)
        if (is_asked_for or package.name not in plan.locked) and plan.before.is_disabled(package):
            names.update({package.name, package.set or ""}.intersection(plan.state.manifest.disabled))
    if names:
        disabled = sorted(names)
        yield f"you have disabled {some(disabled)}, so you get no copy until {plan.scope.command('enable', *disabled)}"


def _no_longer_disabled(plan: Plan) -> Iterator[str]:
    overruled = set(plan.state.layers[-1].manifest.disabled).difference(plan.state.manifest.disabled)
    arriving = {action.name for action in plan.actions if action.verb is Verb.INSTALL}
    names = sorted(name for name in arriving if name in overruled or plan.packages[name].set in overruled)
    if names:
        yield f"you have disabled {some(names)}, but with vendor = true git tracks the copies, so you get them"


def _left_wanting(plan: Plan) -> Iterator[str]:
    """Name, for each skill that leaves a folder, the skills that stay there and need it."""
    emptied = fs.by_folder({action.copy.path: action for action in plan.actions if action.verb is Verb.REMOVE})
    if not emptied:
        return
    staying = fs.by_folder({action.copy.path: action for action in plan.actions if action.verb is Verb.KEEP})
    needers: dict[str, set[str]] = {}
    for folder, removed in emptied.items():
        for needer, action in staying.get(folder, {}).items():
            for name in _declared(plan.scan.disk.content(action.copy.path)):
                if name in removed:
                    needers.setdefault(name, set()).add(needer)
    for name in sorted(needers):
        yield f"{name} is needed by {some(sorted(needers[name]))}, which may not work without it"


def _declared(content: Content | None) -> Sequence[str]:
    if content is None or SKILL_FILE not in content.files:
        return ()
    needs = skill_needs(content.files[SKILL_FILE].head)
    return [*needs.skills, *(name for _, name in needs.elsewhere)]


def _kept_as_personal(plan: Plan) -> Iterator[str]:
    for name, package in sorted(plan.packages.items()):
        old = plan.locked.get(name)
        if old and old.layer == plan.request.layer == TEAM != package.layer:
            reason = (
                f"since your {some(package.required_by)} needs it" if package.required_by else "as a personal skill"
            )
            yield f"{name} has left the project's skills, and you keep it {reason}"


def _other_readers(plan: Plan) -> Iterator[str]:
    """Name the agents that read a folder, and so get the skills in it though those were meant for others."""
    placement = plan.placement
    narrowed: dict[tuple[str, ...], list[str]] = {}
    for name, package in plan.packages.items():
        old = plan.locked.get(name)
        if package.agents and (old is None or old.agents != package.agents):
            narrowed.setdefault(package.agents, []).append(name)
    for agents, names in narrowed.items():
        chosen = (*placement.agents_of(agents), "universal")
        others = [agent for agent in placement.agents_in_play() if agent.id not in chosen]
        reads = {agent.name: real_read_folders([agent], plan.scope.project) for agent in others}
        for folder in placement.audiences(agents):
            readers = [agent for agent, read in reads.items() if folder in read]
            if readers:
                yield f"{fs.pretty(folder)} is also read by {some(readers)}, which will see {some(names)} too"
