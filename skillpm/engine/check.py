"""The checks that no answer can waive: policy, and hidden text."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.engine.abilities import HIDDEN_TEXT, capabilities_of, installed_files
from skillpm.engine.drift import is_true_claim
from skillpm.engine.request import Goal, Install, Update
from skillpm.engine.run import Run
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Loaded, Passed, Resolution, Resolved, Verdict, hold
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Pin
from skillpm.skill.audit import hidden_text, risks
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name


def check(job: Job, resolution: Resolution, contents: Mapping[str, Loaded | Held]) -> dict[str, Verdict]:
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
    if job.run.denies:
        from skillpm.engine.recall import with_denials

        return with_denials(job, resolution, contents, verdicts)
    return verdicts


def require_allowed(run: Run, manifest: Manifest, name: str, hash: str, content: Content) -> None:
    """The checks that no answer can waive, for bytes that a recorded change would bring. `hash` is their pin's."""
    can = capabilities(content)
    _check_policies(run, name, hash, can)
    _check_hidden_text(run, manifest, name, hash, content, can)


def _judge(job: Job, skill: Resolved, goal: Goal | None, loaded: Loaded | None) -> Verdict:
    name = skill.name
    old = job.state.lock.skills.get(name)
    moved = skill.pin != old
    pin = _with_locked_claim(skill.pin, old)
    try:
        job.run.check_pin(pin)
    except SkillpmError as error:
        if moved or not job.is_disabled(name, pin):
            raise
        return Passed(pin, warnings=[f"{skill_name(name)} is disabled, and {error.message}"])
    if loaded is None:
        return Passed(pin)

    content = installed_files(name, pin, loaded.content)
    can = capabilities_of(name, pin, loaded.content)
    _check_policies(job.run, name, pin.result, can, is_plugin=bool(pin.plugin))
    if loaded.is_partial:
        _require_no_approval(job, name)
        return Passed(pin)
    if loaded.arrives:
        _check_hidden_text(job.run, job.manifest, name, pin.result, content, can)
        job.trust.require_known(name, pin.source, is_locked=old is not None)

    # A plain sync leaves alone a lock with no `can`, or an earlier release's, so that --locked still holds.
    is_false = loaded.arrives and pin.can is not None and not is_true_claim(name, pin, loaded.content, can)
    if moved or isinstance(goal, Update | Install) or is_false:
        pin = replace(pin, can=can)
    found = risks(content) if moved else []
    warnings = [f"{name}/{risk.file}:{risk.line} {risk.message} ({risk.rule})" for risk in found]
    return Passed(pin, can, loaded.arrives, warnings)


def _require_no_approval(job: Job, name: str) -> None:
    if job.run.approves_by_hash:
        raise SkillpmError(
            f"could not check that the copies of {name} are those of the approved plugin, which is not cached",
            f"{job.scope.command('sync', '--locked')} fetches it",
            kind=ErrorKind.UNREACHABLE,
        )


def _with_locked_claim(pin: Pin, old: Pin | None) -> Pin:
    """A pin that has not moved keeps the lock's `can`, whatever a bundle says of it."""
    if old is None or pin != old or pin.can == old.can:
        return pin
    return replace(pin, can=old.can)


def _check_policies(run: Run, name: str, hash: str, can: tuple[str, ...], *, is_plugin: bool = False) -> None:
    breaches = [breach for policy in run.policies for breach in policy.breaches(hash, can)]
    if breaches:
        hint = "the policy's owner can review the skill (`skillpm audit SOURCE`) and allow it"
        if is_plugin:
            hint = "the policy's owner can review the plugin and allow it; --skills-only takes less of it"
        raise SkillpmError(f"{name} {breaches[0]}", hint, kind=ErrorKind.POLICY, details=breaches[1:])


def _check_hidden_text(
    run: Run, manifest: Manifest, name: str, hash: str, content: Content, can: tuple[str, ...]
) -> None:
    if HIDDEN_TEXT not in can:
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
