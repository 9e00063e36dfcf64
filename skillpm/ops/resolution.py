"""From what the manifest wants to pins. A skill that fails gets a problem and keeps its old pin; the others go on."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops import patching
from skillpm.ops.pins import Pinner, Wanted
from skillpm.ops.request import Request
from skillpm.ops.supply import Supply, noting
from skillpm.scope.lock import Lock, Pin
from skillpm.scope.manifest import Manifest


def resolve(supply: Supply, manifest: Manifest, request: Request) -> Pinner:
    state = supply.state
    for content in request.contents:
        supply.keep(content)
    old = Lock({**state.lock.skills, **request.seed.skills}, {**state.lock.sets, **request.seed.sets})
    disputed = _settle_rivals(supply, manifest, request, pins := dict(old.skills))
    pinner = Pinner(supply, replace(old, skills=pins))
    wanted = {
        name: Wanted(source, name in request.moving, request.chosen.get(name), request.commits.get(name))
        for name, source in manifest.skills.items()
    }
    if manifest.sets:
        from skillpm.ops.sets import expand

        wanted |= expand(pinner, manifest, request.moving)
    pinner.resolve(wanted)
    for name in list(pinner.pins):
        if name not in pinner.frozen:
            with noting(pinner.problems, name):
                try:
                    patching.settle(pinner, name, name in manifest.patches, request.patches.get(name))
                except (SkillpmError, OSError):
                    pinner.hold(name)
                    raise
    if failed := [pinner.problems[name] for name in disputed if name in pinner.problems]:
        raise SkillpmError(f"{fs.pretty(state.scope.lock)} is still in conflict: {failed[0].message}", failed[0].hint)
    idle = sorted(set(manifest.patches) - pinner.pins.keys() - pinner.problems.keys())
    pinner.warnings += [f"{name} is listed under patches, but is not one of the skills" for name in idle]
    return pinner


def _settle_rivals(supply: Supply, manifest: Manifest, request: Request, pins: dict[str, Pin]) -> list[str]:
    """For a lock with conflict markers, choose the side that the manifest bears out. Returns the names left to move."""
    scope = supply.run.scope
    rivals: Mapping[str, tuple[Pin, Pin]] = supply.state.lock.rivals or {}
    disputed = {}
    for name, sides in rivals.items():
        want = manifest.skills.get(name)
        fitting = [pin for pin in sides if (pin.satisfies(name, want) if want else pin.set in manifest.sets)]
        if len({pin.upstream for pin in fitting}) > 1 and fitting[0].source.kind != "local":
            disputed[name] = fitting
        elif fitting:
            pins[name] = fitting[0]
    if stuck := [name for name in disputed if {name, pins[name].set}.isdisjoint(request.moving)]:
        raise SkillpmError(
            f"both sides of the merge in {fs.pretty(scope.lock)} moved {', '.join(stuck)}, to different pins",
            f"`skillpm update{scope.flag} {' '.join(disputed)}` settles it on what upstream has now",
            kind=ErrorKind.CONFLICT,
            details=[
                f"{name}: {' and '.join((pin.commit or pin.hash)[:14] for pin in disputed[name])}" for name in stuck
            ],
        )
    return list(disputed)
