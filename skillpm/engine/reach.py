"""Telling a person whom a change reaches: other agents, other skills, and teammates."""

from collections.abc import Iterator
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.engine.actions import Verb
from skillpm.engine.plan import Plan
from skillpm.engine.request import Install
from skillpm.errors import some
from skillpm.scope.lock import version_of
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.names import skill_name
from skillpm.skill.needs import declared_needs


def warnings(plan: Plan) -> Iterator[str]:
    yield from _left_wanting(plan)
    yield from _still_disabled(plan)
    yield from _no_longer_disabled(plan)
    troubled = {found.skill for found in plan.problems}
    for name, needers in plan.assessment.resolution.needed_by.items():
        waiting = sorted(set(needers) - plan.passed.keys() - troubled)
        if waiting and name in troubled and name not in plan.lock.skills:
            yield f"{some(waiting)} stays as it was, since it needs {name}; with --no-deps it is installed alone"


def _still_disabled(plan: Plan) -> Iterator[str]:
    """A name stays disabled when its skill is removed, so it may have been forgotten."""
    job = plan.job
    names = set()
    for key, pin in job.placement.disabled(plan.lock.skills).items():
        is_asked_for = isinstance(job.request.goal(key, pin.set), Install)
        if is_asked_for or key not in job.state.lock.skills:
            names.update({skill_name(key), pin.set}.intersection(job.manifest.disabled))
    disabled = sorted(name for name in names if name and name not in job.request.renamed.values())
    if disabled:
        yield f"you have disabled {some(disabled)}, so you get no copy until {job.scope.command('enable', *disabled)}"


def _no_longer_disabled(plan: Plan) -> Iterator[str]:
    job = plan.job
    if job.layers is None or not job.manifest.vendor:
        return
    overruled = set(job.layers[1].manifest.disabled).difference(job.manifest.disabled)
    arriving = {action.name for action in plan.actions if action.verb is Verb.INSTALL}
    pins = plan.lock.skills
    names = sorted(name for name in arriving if name in overruled or pins[name].set in overruled)
    if names:
        yield f"you have disabled {some(names)}, but with vendor = true git tracks the copies, so you get them"


def _left_wanting(plan: Plan) -> Iterator[str]:
    """For each skill that leaves a folder, the skills that stay there and need it."""
    emptied: dict[str, set[Path]] = {}
    for action in plan.actions:
        if action.verb is Verb.REMOVE:
            emptied.setdefault(action.copy.path.name, set()).add(action.copy.path.parent)
    disk = plan.assessment.survey.disk
    kept = [action.copy.path for action in plan.actions if action.verb is Verb.KEEP]
    for name, folders in sorted(emptied.items()):
        needers = {path.name for path in kept if path.parent in folders and _declares(disk.content(path), name)}
        if needers:
            yield f"{name} is needed by {some(sorted(needers))}, which may not work without it"


def hints(plan: Plan) -> Iterator[str]:
    yield from _other_readers(plan)
    yield from _kept_as_personal(plan)
    plan = plan.layers()[0]
    job = plan.job
    if version_of(plan.lock) > version_of(job.state.lock):
        others = "teammates" if job.scope.kind == "project" else "other machines that share it"
        lock = fs.pretty(job.scope.lock)
        yield f"{lock} is now version {version_of(plan.lock)}, so {others} must upgrade from skillpm 0.1"


def _kept_as_personal(plan: Plan) -> Iterator[str]:
    job = plan.job
    if job.scope.is_personal:
        return
    for name in sorted(plan.assessment.resolution.personal):
        pin = plan.lock.skills.get(name)
        if pin and name in job.state.team.lock.skills and not pin.build:
            reason = f"since your {some(pin.needed_by)} needs it" if pin.needed_by else "as a personal skill"
            yield f"{name} has left the project's skills, and you keep it {reason}"


def _declares(content: Content | None, name: str) -> bool:
    if content is None or SKILL_FILE not in content.files:
        return False
    head = content.files[SKILL_FILE].head
    return name.encode() in head.lower() and name in declared_needs(parse_frontmatter(head)).skills


def _other_readers(plan: Plan) -> Iterator[str]:
    """An agent that reads a folder gets the skills in it, whoever they were meant for."""
    job = plan.job
    narrowed: dict[tuple[str, ...], list[str]] = {}
    for name, pin in plan.lock.skills.items():
        old = job.state.lock.skills.get(name)
        if pin.agents and not pin.build and (old is None or old.agents != pin.agents):
            narrowed.setdefault(pin.agents, []).append(name)
    for agents, names in narrowed.items():
        folders = [path.parent for path in job.placement.paths(names[0], plan.lock.skills[names[0]])]
        others = [agent for agent in job.placement.agents_in_play() if agent.id not in job.placement.agents_of(agents)]
        reads = {agent.name: {fs.real(path) for _, path in read_folders(agent, job.scope.project)} for agent in others}
        for folder in folders:
            readers = [agent for agent, read in reads.items() if folder in read]
            if readers:
                yield f"{fs.pretty(folder)} is also read by {some(readers)}, which will see {some(names)} too"
