"""The warnings and hints that go with a plan: flaws, clashes, and what might help."""

from collections.abc import Iterator
from pathlib import Path

from skillpm import fs
from skillpm.agents.collisions import collisions
from skillpm.agents.folders import install_folder, read_folders
from skillpm.agents.survey import Survey
from skillpm.agents.table import AGENTS, MCP
from skillpm.engine.actions import Verb
from skillpm.engine.plan import Plan
from skillpm.errors import some
from skillpm.outcome import Outcome
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.extract import windows_faults
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.names import skill_name
from skillpm.skill.permissions import exposed_folder


def notices(plan: Plan) -> Outcome:
    diagnosis = _briefing(plan)
    of_plugins = _of_plugins(plan)
    return Outcome(
        warnings=[*_warnings(plan), *of_plugins.warnings, *diagnosis.warnings],
        hints=[*of_plugins.hints, *_unserved_agents(plan), *_registering(plan), *diagnosis.hints],
    )


def _of_plugins(plan: Plan) -> Outcome:
    arrives = any(passed.pin.plugin and passed.arrives for passed in plan.passed.values())
    goes = any(pin.plugin and name not in plan.lock.skills for name, pin in plan.job.state.lock.skills.items())
    if not (arrives or goes):
        return Outcome()
    from skillpm.engine.plugins.notices import plugin_notices

    return plugin_notices(plan)


def _warnings(plan: Plan) -> list[str]:
    found = plan.assessment.warnings()
    for verdict in plan.passed.values():
        found += verdict.warnings
    for name in _fresh(plan):
        for skill, content in _skills_in(plan, name).items():
            found += _flaws(skill, content)
    return [*found, *_collisions(plan), *_tracked_copies(plan), *_exposure(plan)]


def _briefing(plan: Plan) -> Outcome:
    """A sync has none, so that it stays fast."""
    request = plan.job.request
    is_sync = not request.edits_a_manifest and not any(map(request.moves, request.goals or ()))
    if is_sync or not plan.changed_copies():
        return Outcome()
    from skillpm.engine.briefing import briefing

    return briefing(plan, planned_copies(plan))


def _fresh(plan: Plan) -> list[str]:
    """The skills that are newly pinned and written."""
    written = {action.key for action in plan.actions if action.writes}
    return sorted(written.intersection(plan.newly_pinned()))


def _skills_in(plan: Plan, name: str) -> dict[str, Content]:
    pin = plan.passed[name].pin
    if pin.plugin is None:
        return {skill_name(name): plan.content(name)}
    from skillpm.engine.plugins.copies import skills_of

    return skills_of(name, pin, plan.content(name))


def _flaws(name: str, content: Content) -> Iterator[str]:
    head = parse_frontmatter(content.files[SKILL_FILE].read())
    for fault in head.faults:
        yield f"{name}/{SKILL_FILE}:{fault.line} {fault.message}"
    has_frontmatter = all(fault.rule != "frontmatter" for fault in head.faults)
    if has_frontmatter and not head.text("description"):
        yield f"{name}/{SKILL_FILE} has no description, and most agents skip such a skill"
    for fault_text in windows_faults(name, content.files)[:1]:
        yield f"{fault_text}, so it cannot be installed there"
    if name == "synced":
        yield "Claude Code reserves the name synced, and skips a skill called so; use --as"


def planned_copies(plan: Plan) -> dict[Path, Content | None]:
    """As they will be once the plan is carried out."""
    planned: dict[Path, Content | None] = {}
    for action in plan.actions:
        path = action.copy.path
        if action.writes:
            planned[path] = plan.copy_content(action)
        elif action.verb is Verb.KEEP:
            planned[path] = plan.assessment.survey.disk.content(path)
        elif action.verb is Verb.REMOVE:
            planned[path] = None
    return planned


def _collisions(plan: Plan) -> list[str]:
    placement = plan.job.placement
    survey = Survey(plan.job.scope.project, planned_copies(plan))
    plugins = {} if plan.job.request.tells_of_duplicates else placement.plugin_copies(plan.lock.skills)
    return collisions(survey, placement.agents_in_play(), placement.dirs(), plugins)


def _tracked_copies(plan: Plan) -> Iterator[str]:
    """Without `vendor`, git would take edits to a copy's old files, and ignore its new ones."""
    tracked = [action for action in plan.actions if action.copy.path in plan.assessment.survey.tracked]
    if plan.job.run.automatic:
        for action in tracked:
            if action.verb is Verb.SPARE:
                yield f"git tracks {fs.pretty(action.copy.path)}, so it was left as it is, though it is not as locked"
        return
    removed = [fs.pretty(action.copy.path) for action in tracked if action.verb is Verb.REMOVE]
    if removed:
        yield f"git tracks {some(removed)}, so the removal shows in `git status`"
    staying = [action.copy.path for action in tracked if action.copy.pin]
    if staying:
        untrack = plan.job.scope.git_command("rm -rq --cached", staying)
        yield (
            f"git tracks {some([fs.pretty(path) for path in staying])}; to go on committing copies, "
            f"add vendor = true to {fs.pretty(plan.job.scope.manifest)}, or else run {untrack}"
        )


def _exposure(plan: Plan) -> list[str]:
    """The folders above a managed library are not skillpm's to mend."""
    if plan.job.scope.kind != "system":
        return []
    found = []
    for folder in plan.job.placement.folders():
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        for finding in exposed_folder(nearest, owner=0, system=True):
            found.append(f"{finding.file} {finding.message}, so the skills below it could be swapped")
    return list(dict.fromkeys(found))


def _unserved_agents(plan: Plan) -> Iterator[str]:
    if MCP.id in plan.job.placement.agents:
        return  # any agent can be served that way
    scope = plan.job.scope
    folders = plan.job.placement.folders()
    for agent in plan.job.placement.detected:
        is_served = any(fs.real(folder) in folders for _, folder in read_folders(agent, scope.project))
        if install_folder(agent, scope) and not is_served:
            command = scope.command("install", "-a", agent.id)
            yield f"{agent.name} is on this machine but reads none of these folders; {command} adds its own"


def _registering(plan: Plan) -> Iterator[str]:
    """Said when the first skills come into the folder that `skillpm mcp` serves."""
    folder = install_folder(MCP, plan.job.scope)
    if folder is None or MCP not in plan.job.placement.agents_in_play():
        return
    folder = fs.real(folder)
    arrives = any(action.writes and action.copy.path.parent == folder for action in plan.actions)
    if not arrives or any(path.parent == folder for path in plan.job.state.receipts):
        return
    known = [agent for agent in AGENTS.values() if agent.adds_server]
    here = [agent for agent in known if agent in plan.job.placement.detected]
    for agent in here or known:
        yield f"{agent.name} gets the skills for mcp once you have run `{agent.adds_server}`"
