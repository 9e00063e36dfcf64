"""From requirements to pins. A skill that fails is held, and the others go on."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm import fs
from skillpm.engine.builds import with_builds
from skillpm.engine.drift import came_or_went, source_changed
from skillpm.engine.expand import expand
from skillpm.engine.needs import with_needs
from skillpm.engine.patches import with_patch
from skillpm.engine.pinning import pin_all
from skillpm.engine.request import Install, Mode, Update
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Pinned, Requirements, Resolution, Resolved, Wanted, hold
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Lock, Pin
from skillpm.skill.extract import windows_faults
from skillpm.skill.names import skill_name


def resolve(job: Job) -> Resolution:
    resolution = _resolve_layers(job)
    if not fs.WINDOWS:
        return resolution
    return resolution._replace(skills={**resolution.skills, **_named_as_devices(job, resolution)})


def _resolve_layers(job: Job) -> Resolution:
    if job.layers is None:
        return resolve_layer(job)
    from skillpm.engine.layers import resolve_both

    return resolve_both(*job.layers)


def resolve_layer(job: Job) -> Resolution:
    old, disputed = _starting_lock(job)
    requirements = expand(job, old)
    pinned = with_builds(job, old, with_needs(job, old, _pin_requirements(job, old, requirements)))
    skills = pinned.skills
    if job.request.mode is Mode.LOCKED:
        skills = _unmoved(job, skills)
    skills = {name: _completed(job, old, skills[name]) for name in sorted(skills)}
    skills |= _clashing(job, skills)
    _require_settled(job, disputed, skills)
    return _resolution(job, old, requirements, pinned._replace(skills=skills))


def _named_as_devices(job: Job, resolution: Resolution) -> dict[str, Held]:
    """Windows has no folder called aux or con. A skill that this person has disabled needs none."""
    held = {}
    for key, skill in resolution.skills.items():
        name = skill_name(key)
        needs_folder = isinstance(skill, Resolved) and not job.placement.is_disabled(key, skill.pin)
        if needs_folder and windows_faults(".", [name]):
            held[key] = hold(key, _no_name_for_windows(job, name))
    return held


def _no_name_for_windows(job: Job, name: str) -> SkillpmError:
    hint = "install it under another name, with --as"
    if name in job.state.lock.skills:
        hint = f"{job.scope.command('disable', name)} leaves it out for you alone; or remove it, and {hint}"
    message = f"{name} is not a name that Windows allows for a folder, so it was not installed"
    return SkillpmError(message, hint, kind=ErrorKind.REFUSED)


def _pin_requirements(job: Job, old: Lock, requirements: Requirements) -> Pinned:
    wanted = {name: skill for name, skill in requirements.skills.items() if isinstance(skill, Wanted)}
    held = {name: skill for name, skill in requirements.skills.items() if isinstance(skill, Held)}
    goals = {}
    for name in requirements.skills:
        set_name = wanted[name].requirement.set if name in wanted else None
        goal = job.request.goal(name, set_name)
        if goal:
            goals[name] = goal
    job.trust.extend_yes_to(goals)
    return Pinned({**held, **pin_all(job, old, list(wanted.values()))}, wanted, goals)


def _completed(job: Job, old: Lock, skill: Resolved | Held) -> Resolved | Held:
    if isinstance(skill, Held):
        return skill
    locked = old.skills.get(skill.name)
    patched = with_patch(job, skill, locked)
    if isinstance(patched, Held) or patched.pin.plugin is None:
        return patched
    from skillpm.engine.plugins.copies import with_copies

    try:
        return with_copies(job, patched, None if _doubts_copies(job, patched, locked) else locked)
    except (SkillpmError, OSError) as error:
        return hold(skill.name, error)


def _doubts_copies(job: Job, plugin: Resolved, locked: Pin | None) -> bool:
    """Whether they are worked out afresh from the plugin's tree. Git may have merged the lock's lines for them."""
    from skillpm.scope.parts import obeys_its_options

    if locked is None or plugin.problem:
        return False
    is_asked_for = isinstance(job.request.goal(plugin.name, plugin.pin.set), Install | Update)
    return is_asked_for or plugin.name in (job.state.lock.rivals or {}) or not obeys_its_options(locked)


def _clashing(job: Job, skills: Mapping[str, Resolved | Held]) -> dict[str, Held]:
    """Only a plugin has copies under names other than its own."""
    resolved = [skill.pin for skill in skills.values() if isinstance(skill, Resolved)]
    if not any(pin.plugin for pin in (*resolved, *job.state.lock.skills.values())):
        return {}
    from skillpm.engine.plugins.clashes import clashing

    return clashing(job, skills)


def _resolution(job: Job, old: Lock, requirements: Requirements, pinned: Pinned) -> Resolution:
    skills = pinned.skills
    left_out = _left_out(job, old, requirements, skills)
    sets = dict(requirements.sets)
    for name, pin in sets.items():
        sets[name] = pin._replace(skills=tuple(skill for skill in pin.skills if skill not in left_out))
    warnings = list(requirements.warnings)
    for name in sorted(set(job.manifest.patches) - skills.keys()):
        drop = job.scope.command("patch", name, "--drop")
        warnings.append(f"{name} is listed under patches, but is not one of the skills; {drop} discards the patch")
    kept = {name: skill for name, skill in skills.items() if name not in left_out}
    return Resolution(
        kept, pinned.goals, pinned.needed_by, sets, requirements.problems, warnings, list(left_out.values())
    )


def _left_out(
    job: Job, old: Lock, requirements: Requirements, skills: Mapping[str, Resolved | Held]
) -> dict[str, Problem]:
    """A set takes whatever can be installed. The next update tries the rest again."""
    left_out = {}
    for name, skill in skills.items():
        wanted = requirements.skills.get(name)
        is_new_member = isinstance(wanted, Wanted) and wanted.requirement.set and name not in old.skills
        if is_new_member and skill.problem and skill.problem.kind in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            hint = f"{skill.problem.hint}; with --exclude {name}, the set does not try it again"
            left_out[name] = replace(skill.problem, hint=hint, exit_code=1)
    return left_out


def _unmoved(job: Job, skills: Mapping[str, Resolved | Held]) -> dict[str, Resolved | Held]:
    """The lock's own pins, with a problem wherever a local source would have changed one."""
    locked = job.state.lock.skills
    unmoved: dict[str, Resolved | Held] = {}
    for name in {*skills, *locked}:
        skill, pin = skills.get(name), locked.get(name)
        if isinstance(skill, Held):
            unmoved[name] = skill
        elif skill is None or pin is None:
            unmoved[name] = Held(name, came_or_went(job.scope, name))
        elif skill.pin != pin:
            unmoved[name] = Resolved(name, pin, problem=source_changed(job.scope, name, pin, skill.pin))
        else:
            unmoved[name] = skill
    return unmoved


def _starting_lock(job: Job) -> tuple[Lock, list[str]]:
    """The pins to start from, and the skills that the two sides of a merge moved apart."""
    lock, given = job.state.lock, job.request.pins
    pins = {**lock.skills, **given.skills}
    disputed: dict[str, list[Pin]] = {}
    for name, sides in (lock.rivals or {}).items():
        if name in job.request.skip:
            continue
        fitting = [pin for pin in sides if _is_borne_out(job, name, pin)]
        if len({pin.upstream for pin in fitting}) > 1 and not is_followed(fitting[0].source):
            disputed[name] = fitting
        elif fitting:
            pins[name] = fitting[0]
    stuck = [name for name in disputed if not job.request.moves(name, pins[name].set)]
    if stuck:
        raise SkillpmError(
            f"both sides of the merge in {fs.pretty(job.scope.lock)} changed {', '.join(stuck)}, to different versions",
            f"{job.scope.command('update', *disputed)} resolves that by taking what the source has now",
            kind=ErrorKind.CONFLICT,
            details=[f"{name}: {' and '.join(map(_short, disputed[name]))}" for name in stuck],
        )
    return Lock(pins, {**lock.sets, **given.sets}), list(disputed)


def _is_borne_out(job: Job, name: str, pin: Pin) -> bool:
    if pin.needed_by or pin.build:
        return True
    requirement = job.manifest.skills.get(name)
    return pin.satisfies(requirement) if requirement else pin.set in job.manifest.sets


def _short(pin: Pin) -> str:
    return (pin.revision.id or pin.hash)[:14]


def _require_settled(job: Job, disputed: list[str], skills: Mapping[str, Resolved | Held]) -> None:
    for name in disputed:
        skill = skills.get(name)
        failure = skill.problem if skill else None
        # A merge that is laid out for a person leads to a pin of its own.
        if failure and not (isinstance(skill, Held) and skill.merge):
            raise SkillpmError(f"{fs.pretty(job.scope.lock)} is still in conflict: {failure.message}", failure.hint)
