"""The warnings and hints that any plan may have: clashes of names, tracked copies, and agents that are not served."""

from collections.abc import Iterator

from skillpm.agents.collisions import collisions
from skillpm.agents.folders import install_folder, loaded_folders, read_folders
from skillpm.agents.survey import Survey
from skillpm.agents.table import AGENTS, MCP
from skillpm.content.lint.permissions import exposed_folder
from skillpm.installer.actions import Verb
from skillpm.installer.entries import EntryPlan
from skillpm.installer.plan import Plan
from skillpm.ops.run import Run
from skillpm.project.request import Trigger
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import SkillpmError, some


def add_notices(plan: Plan, entries: EntryPlan, diagnostics: Diagnostics, run: Run) -> None:
    diagnostics.warn(*_collisions(plan, entries))
    if run.trigger is Trigger.START:
        # A start hook tells the user of errors alone.
        diagnostics.extend(failure(SkillpmError(message)) for message in _spared_copies(plan))
    else:
        diagnostics.warn(*(_spared_copies(plan) if run.automatic else _tracked_copies(plan)))
    diagnostics.warn(*_exposure(plan), *_loaded_twice(plan))
    diagnostics.hint(*_unserved_agents(plan), *_registering(plan))


def _collisions(plan: Plan, entries: EntryPlan) -> list[str]:
    placement = plan.placement
    survey = Survey(plan.scope.project, plan.planned_copies() | entries.planned_skills())
    plugins = {} if plan.request.tells_of_duplicates else placement.plugin_copies(plan.packages.values())
    return collisions(survey, placement.agents_in_play(), placement.dirs(), plugins)


def _loaded_twice(plan: Plan) -> Iterator[str]:
    """Warn of a new skill whose source is itself in a folder that an agent loads, and which is not its place."""
    scope = plan.scope
    for name in sorted(plan.passed.keys() - plan.locked.keys()):
        package = plan.passed[name]
        for home in plan.scan.disk.homes(package):
            agent = loaded_folders(scope).get(home.parent, "")
            if agent in plan.placement.agents_of(package.agents) and home not in plan.placement.places([package]):
                steps = f"run {scope.command('remove', name)} and {scope.command('import', name)}"
                yield f"{AGENTS[agent].name} loads {fs.pretty(home)} too, so it may list {name} twice; {steps}"


def _spared_copies(plan: Plan) -> Iterator[str]:
    for action in plan.actions:
        if action.verb is Verb.SPARE:
            yield f"git tracks {fs.pretty(action.copy.path)}, so it was left as it is, though it is not as locked"


def _tracked_copies(plan: Plan) -> Iterator[str]:
    """Warn of copies that git tracks.

    Without `vendor`, git would take edits to a copy's old files, and ignore its new ones.
    """
    tracked = [action for action in plan.actions if action.copy.path in plan.scan.tracked]
    removed = [fs.pretty(action.copy.path) for action in tracked if action.verb is Verb.REMOVE]
    if removed:
        yield f"git tracks {some(removed)}, so the removal shows in `git status`"
    staying = [action.copy.path for action in tracked if action.copy.artifact]
    if staying:
        untrack = plan.scope.git_command("rm -rq --cached", staying)
        yield (
            f"git tracks {some([fs.pretty(path) for path in staying])}; to go on committing copies, "
            f"add vendor = true to {fs.pretty(plan.scope.manifest)}, or else run {untrack}"
        )


def _exposure(plan: Plan) -> list[str]:
    """Warn of writable folders above a managed library. They are not skillpm's to mend."""
    if plan.scope.kind != "system":
        return []
    found = []
    for folder in plan.placement.folders():
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        for finding in exposed_folder(nearest, owner=0, system=True):
            found.append(f"{finding.file} {finding.message}, so the skills below it could be swapped")
    return list(dict.fromkeys(found))


def _unserved_agents(plan: Plan) -> Iterator[str]:
    if MCP.id in plan.placement.agents:
        return  # any agent can be served that way
    scope = plan.scope
    folders = plan.placement.folders()
    for agent in plan.placement.detected:
        is_served = any(fs.real(folder) in folders for _, folder in read_folders(agent, scope.project))
        if install_folder(agent, scope) and not is_served:
            command = scope.command("install", "-a", agent.id)
            yield f"{agent.name} is on this machine but reads none of these folders; {command} adds its own"


def _registering(plan: Plan) -> Iterator[str]:
    """Say how to register the server, when the first skills come into the folder that `skillpm mcp` serves."""
    folder = install_folder(MCP, plan.scope)
    if folder is None or MCP not in plan.placement.agents_in_play():
        return
    folder = fs.real(folder)
    arrives = any(action.writes and action.copy.path.parent == folder for action in plan.actions)
    if not arrives or any(path.parent == folder for path in plan.state.receipts):
        return
    known = [agent for agent in AGENTS.values() if agent.adds_server]
    here = [agent for agent in known if agent in plan.placement.detected]
    for agent in here or known:
        yield f"{agent.name} gets the skills for mcp once you have run `{agent.adds_server}`"
