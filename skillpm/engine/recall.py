"""The part of the check that holds denied versions, for a plan and for a recorded change."""

from collections.abc import Mapping
from functools import partial

from skillpm.engine.abilities import installed_files
from skillpm.engine.denial import denied_content, denied_pin, way_out
from skillpm.engine.request import Update
from skillpm.engine.run import Run
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Loaded, Passed, Resolution, Resolved, Verdict, hold
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import problem
from skillpm.resolvers import cache
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name


def with_denials(
    job: Job, resolution: Resolution, contents: Mapping[str, Loaded | Held], verdicts: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """A denial goes before any other verdict, so that nobody is asked to agree to a denied version."""
    judged = dict(verdicts)
    for key, skill in resolution.skills.items():
        pin = _pin_at_stake(job, skill)
        if pin is None:
            continue
        try:
            error = _denial_error(job, resolution, key, pin, contents.get(key))
        except (SkillpmError, OSError) as failure:
            cause = problem(failure)
            message = f"could not check {key} against what the policy denies: {cause.message}"
            judged[key] = hold(key, SkillpmError(message, cause.hint, kind=cause.kind))
            continue
        if error and isinstance(skill, Resolved) and _is_only_pinned(job, key, pin):
            judged[key] = Passed(pin, warnings=[f"the disabled {error.message}"])
        elif error:
            judged[key] = hold(key, error)
    return judged


def require_not_denied(
    run: Run, key: str, pins: Mapping[str, Pin], content: Content, *, is_accounted_for: bool
) -> None:
    """For a copy that a record would bring, with the pins that the lock will have under its name."""
    name = skill_name(key)
    hint = "ask the policy's owner for details"
    for pin in pins.values():
        denied = denied_pin(run.policies, pin, partial(_cached_tree, name, pin))
        if denied:
            raise denied.error(name, hint)
    denied = denied_content(run.policies, content)
    if denied:
        raise denied.error(name, hint)
    if not is_accounted_for:
        # With an alias or a patch, only its pin could tell which version it was made from.
        raise SkillpmError(
            f"could not check that copy of {name} against what the policy denies, since the lock does not pin it",
            f"restore the lock that pinned it, and run {run.scope.command('sync')}",
            kind=ErrorKind.POLICY,
        )


def _pin_at_stake(job: Job, skill: Resolved | Held) -> Pin | None:
    if isinstance(skill, Resolved):
        return skill.pin
    if skill.merge:
        return skill.merge.pin
    if skill.problem and skill.problem.kind is ErrorKind.POLICY:
        return job.state.lock.skills.get(skill.name)
    return None


def _denial_error(
    job: Job, resolution: Resolution, key: str, pin: Pin, loaded: Loaded | Held | None
) -> SkillpmError | None:
    name = skill_name(key)
    denied = denied_pin(job.run.policies, pin, partial(job.store.source, key, pin))
    if denied is None and isinstance(loaded, Loaded):
        denied = denied_content(job.run.policies, installed_files(key, pin, loaded.content))
    if denied is None:
        return None
    locked = job.state.lock.skills.get(key)
    if locked is None:
        if denied.inner and pin.plugin:
            return denied.error(name, f"--exclude {denied.inner} installs the plugin without it")
        return denied.error(name)
    if (locked.source, locked.hash) != (pin.source, pin.hash):
        return denied.error(f"the new version of {name}", f"{name} stays as it was, until its source has another")
    was_updated = isinstance(resolution.goals.get(key), Update)
    return denied.error(name, way_out(job.state, key, denied, may_update=not was_updated))


def _is_only_pinned(job: Job, key: str, pin: Pin) -> bool:
    """Holding a disabled skill would keep its copies, which `disable` is to delete."""
    return job.placement.is_disabled(key, pin) and pin == job.state.lock.skills.get(key)


def _cached_tree(name: str, pin: Pin) -> Content:
    tree = cache.recall(pin.hash)
    if tree is None:
        raise SkillpmError(
            f"could not check the skills of {name} against what the policy denies: it is patched, and not cached",
            "install that version of it again",
            kind=ErrorKind.POLICY,
        )
    return tree
