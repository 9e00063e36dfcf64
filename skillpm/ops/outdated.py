"""`outdated`: what `update` would move, and what lies beyond its reach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillpm.engine.abilities import capabilities_of
from skillpm.engine.flow import assess
from skillpm.engine.pinning import pin_all
from skillpm.engine.plan import Assessment
from skillpm.engine.report import Change, origin
from skillpm.engine.review import Reviewed, review_update, warnings_for
from skillpm.engine.run import Run
from skillpm.engine.session import Job, in_scope, open_session
from skillpm.engine.state import read_state
from skillpm.engine.summary import action_for, change_of, pins_by_skill
from skillpm.engine.updating import is_named, preview_request
from skillpm.engine.values import Loaded, Resolved, Wanted, could_not_check
from skillpm.engine.yanked import yanked_pins
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, Problem
from skillpm.resolvers.kinds import is_fixed
from skillpm.scope.pin import Lock, Pin
from skillpm.skill.names import skill_name
from skillpm.source import Selection


@dataclass(frozen=True)
class Outdated(Outcome):
    skills: list[Change]
    newer: dict[str, str]
    """By skill, the newest tag that lies outside its range."""
    pinned: dict[str, str]
    """By skill, the commit or tag that the manifest holds it at, where upstream has other files now."""
    yanked: list[str]
    """The skills whose pinned versions their catalogues have withdrawn. Each has a problem that says why."""

    def exit_code(self, *, strict: bool = False) -> int:
        return max(bool(self.skills), super().exit_code(strict=strict))


@dataclass(frozen=True)
class OutdatedInFull(Outdated):
    reviewed: list[Reviewed]


def outdated(run: Run, names: Sequence[str] = ()) -> Outdated:
    with open_session(replace(run, dry_run=True, refreshes_policies=True)) as opened:
        session = in_scope(opened)
        return _outdated(assess(session, preview_request(session, names)))


def outdated_in_full(run: Run, names: Sequence[str] = (), member: str | None = None) -> OutdatedInFull:
    """With all that a reviewer needs. It is for the team to read, so personal skills stay out."""
    with open_session(replace(run, dry_run=True, refreshes_policies=True)) as opened:
        session = in_scope(opened, read_state(run.scope).team)
        assessment = assess(session, preview_request(session, names))
        found = _outdated(assessment)
        rows = review_update(assessment, member)
    found.warnings.extend(warnings_for(rows))
    return OutdatedInFull(**vars(found), reviewed=rows)


def _outdated(assessment: Assessment) -> Outdated:
    run = assessment.job.run
    # A gain is shown beside its update, and it is `update` that asks about it.
    problems = [found for found in assessment.problems() if found.kind is not ErrorKind.CAPABILITY]
    changes = _changes(assessment, problems)
    resolved = assessment.resolution.resolved().values()
    pins = {
        skill.name: skill.pin for skill in resolved if not (skill.problem or skill.pin.build or skill.pin.needed_by)
    }
    newer, unchecked = _beyond_ranges(assessment.job, pins)
    pinned, notes = _beyond_fixed_refs(assessment.job, pins)
    locked = {name: pin for name, pin in assessment.job.state.lock.skills.items() if is_named(assessment, name)}
    of_yanks = yanked_pins(assessment.job, locked, troubled={found.skill for found in problems})
    hints = notes.hints
    if any(change.action not in ("held", "failed") for change in changes):
        hints.append(f"{run.scope.command('diff')} shows the changes; {run.scope.command('update')} installs them")
    problems += [*unchecked, *notes.problems, *of_yanks]
    yanked = [str(found.skill) for found in of_yanks if found.kind is ErrorKind.GONE]
    warnings = [*assessment.warnings(), *notes.warnings]
    return Outdated(changes, newer, pinned, yanked, problems=problems, warnings=warnings, hints=hints)


def _changes(assessment: Assessment, problems: Sequence[Problem]) -> list[Change]:
    moved = {skill_name(key) for key in assessment.moved() if is_named(assessment, key)}
    new_pins = {}
    for key, skill in assessment.resolution.resolved().items():
        loaded = assessment.contents.get(key)
        new_pins[key] = skill.pin
        if isinstance(loaded, Loaded) and skill_name(key) in moved:
            new_pins[key] = replace(skill.pin, can=capabilities_of(key, skill.pin, loaded.content))
    pins = pins_by_skill(assessment.job.state.lock.skills, new_pins)
    troubles = {found.skill: found for found in problems}
    changes = []
    for name in sorted(moved):
        old, new = pins[name]
        action = action_for(troubles[name]) if name in troubles else change_of(old, new)
        changes.append(Change(name, action, origin(old), origin(new), ()))
    return changes


def _beyond_ranges(job: Job, pins: dict[str, Pin]) -> tuple[dict[str, str], list[Problem]]:
    newer, problems = {}, []
    for name, pin in pins.items():
        if not pin.select.version or name not in job.manifest.skills:
            continue
        try:
            tag = job.fetcher.resolver(pin.source).newer_version(pin.select._replace(skill=pin.select.skill or name))
        except (SkillpmError, OSError) as error:
            problems.append(could_not_check(error, name))
            continue
        if tag:
            newer[name] = tag
    return newer, problems


def _beyond_fixed_refs(job: Job, pins: dict[str, Pin]) -> tuple[dict[str, str], Outcome]:
    """Each such skill is resolved again, as it would be with no ref."""
    fixed = {name: pin for name, pin in pins.items() if _is_held(name, pin) and not job.manifest.inherits(pin.set)}
    wanted = []
    for name, pin in fixed.items():
        requirement = pin.requirement(name)
        marketplace_path = requirement.select.path if pin.plugin else None
        requirement = requirement._replace(select=Selection(skill=pin.select.skill, path=marketplace_path))
        wanted.append(Wanted(requirement, moves=True, path=pin.path))
    pinned, notes = {}, Outcome()
    for name, newest in sorted(pin_all(job, Lock(), wanted).items()):
        pin = fixed[name]
        ref = pin.requirement(name).select.ref
        if isinstance(newest, Resolved) and newest.pin.hash != pin.hash:
            pinned[name] = str(ref)
            notes.hints.append(_how_to_unpin(job, name, pin, newest.pin.path))
        elif newest.problem and newest.problem.kind is ErrorKind.NOT_FOUND:
            notes.warnings.append(f"{name} is pinned to {ref}, and upstream no longer has it")
        elif newest.problem:
            notes.problems.append(replace(newest.problem, message=f"could not check: {newest.problem.message}"))
    return pinned, notes


def _is_held(name: str, pin: Pin) -> bool:
    """A plugin is held by its marketplace's ref."""
    entry = pin.requirement(name)
    return is_fixed(replace(pin, source=entry.source, select=entry.select))


def _how_to_unpin(job: Job, name: str, pin: Pin, path: str) -> str:
    if pin.set:
        return f"to unpin the set {pin.set}, take the ref out of its entry, and run {job.scope.command('sync')}"
    was_chosen_by_path = job.manifest.skills[name].select.path is not None
    words = [pin.source.label, "-s", f"./{path}" if was_chosen_by_path else pin.select.skill or name]
    if pin.plugin:
        words = [pin.asked_source.label, "--plugin", pin.select.skill or name]
    if pin.select.skill:
        words += ["--as", name]
    return f"{job.scope.command('install', *words)} unpins {name}, and takes what upstream has now"
