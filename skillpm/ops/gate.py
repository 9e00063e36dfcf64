"""The checks between bytes and the disk: policy, hidden text, and capabilities that grow."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.pins import Pinner
from skillpm.ops.request import Request
from skillpm.ops.supply import noting
from skillpm.scope.manifest import Manifest
from skillpm.skill.audit import hidden_text, risks
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.source import Source


def gate(
    pinner: Pinner, manifest: Manifest, request: Request, arriving: Mapping[str, Content], kept: Mapping[str, Content]
) -> None:
    """Assess the skills that are to be written or pinned, and hold each one that may not pass."""
    run, trust, old = pinner.supply.run, pinner.supply.trust, pinner.supply.state.lock.skills
    for name, pin in sorted(pinner.pins.items()):
        if name in pinner.frozen:
            continue
        if old.get(name) == pin:
            pin = pinner.pins[name] = old[name]
        is_new = name in arriving or old.get(name) != pin
        asked = name in request.moving or pin.set in request.moving
        try:
            run.check_source(pin.source)
            if content := (arriving.get(name) or kept.get(name)) if is_new or asked or run.policies else None:
                can = capabilities(content.with_modes(pin.executable))
                _check_policies(run, name, pin.result, can)
                if is_new:
                    _check_arrival(pinner, manifest, request, name, content, can)
                    trust.take(name, pin.source, can)
                # A lock with no `can` is left alone by a plain sync, so that --locked still holds.
                if asked or old.get(name) != pin or (is_new and pin.can is not None):
                    pinner.pins[name] = replace(pin, can=can)
            if not run.automatic:
                trust.take(name, pin.source)
        except (SkillpmError, OSError):
            with noting(pinner.problems, name):
                pinner.hold(name)
                raise
    for name, want in manifest.sets.items():
        if name not in pinner.problems and not run.automatic:
            trust.take(name, want.source)


def require_allowed(run: Run, manifest: Manifest, name: str, source: Source, content: Content) -> None:
    """The checks that no answer can waive."""
    run.check_source(source)
    can = capabilities(content)
    _check_policies(run, name, content.hash, can)
    _check_hidden_text(run, manifest, name, content, can)


def _check_hidden_text(run: Run, manifest: Manifest, name: str, content: Content, can: tuple[str, ...]) -> None:
    if "hidden-text" in can and manifest.allow_hidden.get(name) != content.hash:
        flag = run.scope.flag
        raise SkillpmError(
            f"{name} has text that a model reads and a person cannot see, so it was not installed",
            f"if you have read it and want it, add to `skillpm install{flag}`: --allow-hidden {name}={content.hash}",
            kind=ErrorKind.FINDING,
            details=[f"{one.file}:{one.line} {one.message}" for one in hidden_text(content)[:20]],
        )


def _check_policies(run: Run, name: str, hash: str, can: tuple[str, ...]) -> None:
    if breaches := [text for policy in run.policies for text in policy.breaches(hash, can)]:
        hint = "whoever keeps that policy can review the skill (`skillpm audit SOURCE`) and allow it"
        raise SkillpmError(f"{name} {breaches[0]}", hint, kind=ErrorKind.POLICY, details=breaches[1:])


def _check_arrival(
    pinner: Pinner, manifest: Manifest, request: Request, name: str, content: Content, can: tuple[str, ...]
) -> None:
    supply, pin = pinner.supply, pinner.pins[name]
    flag = supply.run.scope.flag
    _check_hidden_text(supply.run, manifest, name, content, can)
    supply.trust.expect(name, pin.source)
    gains = sorted(_gains(pinner, request, name, set(can) - {"hidden-text"} if not supply.run.automatic else set(can)))
    if gains and not supply.trust.agrees(f"{name} {pin.result}", f"{name} would gain {some(gains, 20)}. Allow that?"):
        way = f"run `skillpm sync{flag}`" if supply.run.automatic else "run this again with --yes"
        hint = f"read the change (`skillpm diff{flag} {name}` shows an update), then {way}"
        raise SkillpmError(f"{name} would gain {some(gains, 20)}, and waits for a yes", hint, kind=ErrorKind.CAPABILITY)
    if supply.state.lock.skills.get(name) != pin:
        pinner.warnings += [f"{name}/{one.file}:{one.line} {one.message} ({one.rule})" for one in risks(content)]


def _gains(pinner: Pinner, request: Request, name: str, can: set[str]) -> set[str]:
    """What the skill can do that nobody has agreed to."""
    supply, pin = pinner.supply, pinner.pins[name]
    old = supply.state.lock.skills.get(name)
    if not can or request.hash or name in request.patches:
        return set()
    if supply.run.automatic:
        before = (supply.on_disk(name, hash) for hash in supply.state.written.get(name, ()))
        return supply.trust.unseen(name, pin.source, can).difference(*map(capabilities, filter(None, before)))
    if old == pin:
        # A reviewer agreed to what the lock says.
        return can - set(can if old.can is None else old.can)
    if pin.source.kind == "local" and not request.review:
        return set()  # an author's own edit
    if old is None:
        return can if request.review and pin.set in supply.state.lock.sets else set()
    if old.source.location != pin.source.location and name in request.chosen:
        return set()  # another skill, which was asked for by name
    copy = supply.on_disk(name, old.result)
    had = capabilities(copy.with_modes(old.executable)) if copy else old.can
    return can - set(can if had is None else had)
