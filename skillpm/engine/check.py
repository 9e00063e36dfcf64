"""The gate between bytes and the disk: policy, hidden text, and capabilities that grow."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.engine.load import Loaded
from skillpm.engine.request import Goal, Install, Update
from skillpm.engine.run import Run
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Passed, Question, Resolution, Resolved, Verdict, hold
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.resolvers.kinds import is_editable, moves_unasked
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Pin
from skillpm.skill.audit import hidden_text, risks
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name

_HIDDEN_TEXT = "hidden-text"


def check(job: Job, resolution: Resolution, contents: Mapping[str, Loaded | Held]) -> dict[str, Verdict]:
    """It asks nothing. A skill that needs a yes is held, with the question."""
    verdicts: dict[str, Verdict] = {}
    for name, skill in resolution.skills.items():
        loaded = contents.get(name)
        if isinstance(skill, Held):
            verdicts[name] = skill
        elif isinstance(loaded, Held):
            verdicts[name] = loaded
        else:
            try:
                verdicts[name] = _judge(job, skill, resolution.goals.get(name), loaded)
            except (SkillpmError, OSError) as error:
                verdicts[name] = hold(name, error)
    return verdicts


def require_allowed(run: Run, manifest: Manifest, name: str, content: Content) -> None:
    """The checks that no answer can waive, for bytes that a recorded change would bring."""
    can = capabilities(content)
    _check_policies(run, name, content.hash, can)
    _check_hidden_text(run, manifest, name, content.hash, content, can)


def _judge(job: Job, skill: Resolved, goal: Goal | None, loaded: Loaded | None) -> Verdict:
    name = skill.name
    old = job.state.lock.skills.get(name)
    moved = skill.pin != old
    pin = _with_locked_claim(skill.pin, old)
    job.run.check_pin(pin)
    if loaded is None:
        return Passed(pin)

    content = loaded.content
    can = capabilities(content)
    _check_policies(job.run, name, pin.result, can)
    if loaded.arrives:
        _check_hidden_text(job.run, job.manifest, name, pin.result, content, can)
        job.trust.require_known(name, pin.source, is_locked=old is not None)
        waiting = _waiting_for_a_yes(job, name, goal, pin, can)
        if waiting:
            return waiting

    # A lock with no `can` is left alone by a plain sync, so that --locked still holds.
    if moved or isinstance(goal, Update | Install) or (loaded.arrives and pin.can is not None):
        pin = replace(pin, can=can)
    found = risks(content) if moved else []
    warnings = [f"{name}/{risk.file}:{risk.line} {risk.message} ({risk.rule})" for risk in found]
    return Passed(pin, can, loaded.arrives, warnings)


def _with_locked_claim(pin: Pin, old: Pin | None) -> Pin:
    """A pin that has not moved keeps the lock's `can`, whatever a bundle says of it."""
    if old is None or pin != old or pin.can == old.can:
        return pin
    return replace(pin, can=old.can)


def _check_policies(run: Run, name: str, hash: str, can: tuple[str, ...]) -> None:
    breaches = [breach for policy in run.policies for breach in policy.breaches(hash, can)]
    if breaches:
        hint = "whoever keeps that policy can review the skill (`skillpm audit SOURCE`) and allow it"
        raise SkillpmError(f"{name} {breaches[0]}", hint, kind=ErrorKind.POLICY, details=breaches[1:])


def _check_hidden_text(
    run: Run, manifest: Manifest, name: str, hash: str, content: Content, can: tuple[str, ...]
) -> None:
    if _HIDDEN_TEXT not in can:
        return
    # Which of a skill's builds has its plain name depends on the agents in use.
    allowed = {(skill_name(key), allowed_hash) for key, allowed_hash in manifest.allow_hidden.items()}
    if (skill_name(name), hash) in allowed:
        return
    raise SkillpmError(
        f"{name} has text that a model reads and a person cannot see, so it was not installed",
        f"if you have read it and want it, add to {run.scope.command('install')}: --allow-hidden {name}={hash}",
        kind=ErrorKind.FINDING,
        details=[f"{finding.file}:{finding.line} {finding.message}" for finding in hidden_text(content)[:20]],
    )


def _waiting_for_a_yes(job: Job, name: str, goal: Goal | None, pin: Pin, can: tuple[str, ...]) -> Held | None:
    gains = _unseen(job, name, pin, can) if job.run.automatic else _gains(job, name, goal, pin, can)
    key = f"{name} {pin.result}"
    if not gains or job.trust.answer(key):
        return None
    gain = f"{name} would gain {some(sorted(gains), 20)}"
    error = SkillpmError(f"{gain}, and waits for a yes", _how_to_agree(job, name, goal), kind=ErrorKind.CAPABILITY)
    return hold(name, error)._replace(question=Question(key, f"{gain}. Allow that?"))


def _how_to_agree(job: Job, name: str, goal: Goal | None) -> str:
    if job.run.automatic:
        return f"look at the change, then run {job.scope.command('sync')}"
    if isinstance(goal, Update):
        return f"read the change with {job.scope.command('diff', skill_name(name))}, then run this again with --yes"
    return "run this again on a terminal, which offers the diff before it asks; or with --yes"


def _unseen(job: Job, name: str, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """A run that nobody started takes only what this user has had installed before."""
    unseen = job.trust.unseen(name, pin.source, can)
    for hash in job.state.written.get(skill_name(name), ()) if unseen else ():
        copy = job.store.on_disk(name, hash)
        if copy:
            unseen -= set(capabilities(copy))
    return unseen


def _gains(job: Job, name: str, goal: Goal | None, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """What the skill can do that nobody has agreed to."""
    abilities = set(can) - {_HIDDEN_TEXT}  # which has an allowance of its own
    locked = job.state.lock.skills
    old = locked.get(name) or locked.get(skill_name(name))
    if not abilities or _is_the_users_doing(job, name, goal, pin, old):
        return set()
    if old is None:
        comes_unasked = pin.set in job.state.lock.sets or pin.needed_by or pin.build
        is_update = isinstance(goal, Update) or (moves_unasked(pin.source) and not isinstance(goal, Install))
        return abilities if is_update and comes_unasked else set()
    had = old.can
    if old != pin:
        # The installed copy is a better witness than the lock, which may have been edited to claim more.
        copy = job.store.on_disk(name, old.result)
        if copy:
            had = capabilities(copy.with_modes(old.executable))
    return set() if had is None else abilities - set(had)


def _is_the_users_doing(job: Job, name: str, goal: Goal | None, pin: Pin, old: Pin | None) -> bool:
    """Whether the user wrote these bytes, or asked for exactly them."""
    if isinstance(goal, Install) and goal.hash:
        return True
    if old is None or old == pin or name in job.request.pins.skills:
        return False
    if name in job.request.patches:
        return old.upstream == pin.upstream
    if isinstance(goal, Install) and goal.path and old.source != pin.source:
        return True  # another skill, which was asked for by name
    return is_editable(pin.source) and not job.manifest.inherits(pin.set) and not isinstance(goal, Update)
