"""From a request to a resolution, one layer after another. A package that fails is held, and the others go on.

The code for sets, patches, renames and merge conflicts is imported when a layer first needs it.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, Pin, SetPin
from skillpm.project.drift import drift, lock_drift
from skillpm.project.layers import State, patch_hash, read_patch
from skillpm.project.request import Goal, Install, Request, Trigger, Update
from skillpm.project.resolution import Resolution
from skillpm.project.scope import Scope
from skillpm.resolver.dependencies import Closure, pin_with_dependencies
from skillpm.resolver.inputs import Held, Inputs, Pinned, Wanted
from skillpm.resolver.pinning import kind_module
from skillpm.sources.store import ContentStore
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, Diagnostics, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


class _Resolved(NamedTuple):
    """What one layer comes to."""

    closure: Closure
    sets: Mapping[str, SetPin]
    previous: Mapping[str, Package]


def resolve(
    state: State,
    request: Request,
    store: ContentStore,
    diagnostics: Diagnostics,
    *,
    is_disabled: Callable[[Package], bool],
    trigger: Trigger,
    dry_run: bool,
) -> Resolution:
    """Resolve each layer, given the names that the earlier ones have taken. `state` has the request's edits."""
    results: dict[str, Pinned | Held] = {}
    previous = dict(state.lock.packages)
    goals: dict[str, Goal] = {}
    required_by: dict[str, Collection[str]] = {}
    sets, edits = {}, {}
    shadowed: list[Package] = []
    taken: set[str] = set()
    for layer in state.layers:
        own_request = request.for_layer(layer.name)
        _require_free(own_request, taken)
        giving_way = layer.shadowed_by(taken)
        own_request = replace(own_request, skip={*own_request.skip, *giving_way})
        inputs = Inputs(layer, own_request, layer.lock, store, is_disabled, trigger, dry_run)
        closure, sets[layer.name], own_previous = _resolve_layer(inputs)
        edits[layer.name] = inputs.edits
        packages = _packages(closure.results, own_previous)
        for name, package in packages.items():
            shared = package.names & taken if taken else frozenset()
            if shared and isinstance(own_request.goal(name), Install):
                raise _clash(name, shared)
            if shared:
                giving_way.add(name)
        _report(inputs, closure.results, giving_way, diagnostics)

        active = {name: result for name, result in closure.results.items() if name not in giving_way}
        results = active | results
        previous |= {
            name: package
            for name, package in own_previous.items()
            if name in previous and previous[name].layer == layer.name
        }
        goals = closure.goals | goals
        required_by |= {name: needers for name, needers in closure.required_by.items() if name in active}
        shadowed += [packages[name] for name in giving_way if name in packages]
        taken |= layer.names(packages.values())

    pinned = {name: result for name, result in sorted(results.items()) if isinstance(result, Pinned)}
    held = {name: result for name, result in results.items() if isinstance(result, Held)}
    _keep_disabled(state, store, results, edits, diagnostics)
    return Resolution(
        packages={name: result.package for name, result in pinned.items()},
        held={*held, *request.skip} - pinned.keys(),
        previous=previous,
        goals=goals,
        required_by=required_by,
        sets=sets,
        shadowed=shadowed,
        patches={key: patch for result in pinned.values() for key, patch in result.patches.items()},
        merges=[merge for result in held.values() for merge in result.merges],
        edits=edits,
    )


def _resolve_layer(inputs: Inputs) -> _Resolved:
    is_locked = inputs.request.mode.keeps_pins
    if is_locked:
        inputs = _skipping_drift(inputs)
    lock, given = inputs.layer.lock, inputs.request.pins
    previous = lock.packages
    disputed: list[str] = []
    if lock.merge_conflicts:
        from skillpm.resolver.branches import settle_conflicts

        lock, previous, disputed = settle_conflicts(inputs)
    inputs = replace(inputs, locked=Lock({**lock.packages, **given.packages}, {**lock.sets, **given.sets}))

    asked_for, sets = _expand(inputs)
    closure = pin_with_dependencies(inputs, asked_for)
    results = closure.results
    if is_locked:
        _refuse_moves(inputs, results)
    for name, result in results.items():
        if isinstance(result, Pinned):
            results[name] = _completed(inputs, result, closure.goals.get(name), previous.get(name))
    _require_settled(inputs, {name: results.get(name) for name in disputed})
    _warn_of_stray_patches(inputs, results)
    return _Resolved(closure, _without_refused_members(inputs, asked_for, closure, sets), previous)


def _expand(inputs: Inputs) -> tuple[dict[str, Wanted | Held], dict[str, SetPin]]:
    """Return one requirement for each package that the manifest asks for, and the pins of its sets."""
    request, locked = inputs.request, inputs.locked
    asked_for: dict[str, Wanted | Held] = {}
    sets: dict[str, SetPin] = {}
    if inputs.manifest.sets:
        from skillpm.resolver.sets import expand_sets

        asked_for, sets = expand_sets(inputs)
    for name, requirement in inputs.manifest.packages.items():
        goal = request.goal(name)
        asked_for[name] = Wanted(requirement, goal, request.moves(name))
        if isinstance(goal, Install):
            asked_for[name] = Wanted(requirement, goal, True, goal.path, goal.revision)
    for name in request.skip:
        if name in locked.sets:
            sets[name] = locked.sets[name]
            asked_for |= dict.fromkeys(locked.members_of(name), Held())
        if name in asked_for or name in locked.packages:
            asked_for[name] = Held()
    return asked_for, sets


def _completed(inputs: Inputs, pinned: Pinned, goal: Goal | None, previous: Package | None) -> Pinned | Held:
    """Give a package its patches, its artifacts and its layer."""
    name = pinned.package.name
    old = inputs.locked.packages.get(name)
    try:
        patches = _patches(inputs, pinned.package)
        result: Pinned | Held = pinned._replace(patches=patches)
        has_other_patches = any(pin.patch != patch_hash(patches.get(key)) for key, pin in pinned.package.pins.items())
        if pinned.package != old or has_other_patches:
            from skillpm.resolver.patches import with_patches

            result = with_patches(inputs, pinned.package, patches, [each for each in (old, previous) if each])
        if isinstance(result, Held):
            return result
        package = result.package
        for patch in result.patches.values():
            inputs.store.add_patch(patch)
        # Git may have merged the lock's lines for its artifacts.
        is_doubted = isinstance(goal, Install | Update) or name in (inputs.layer.lock.merge_conflicts or {})
        if package != old or (not pinned.error and (is_doubted or not package.obeys_its_options())):
            package = kind_module(package.kind).with_artifacts(inputs, package)
    except (SkillpmError, OSError) as error:
        return Held(pinned.error or failure(error, name))
    if package.layer != inputs.layer.name:
        package = replace(package, layer=inputs.layer.name)
    return pinned._replace(package=package, patches=result.patches)


def _patches(inputs: Inputs, package: Package) -> dict[PinKey, bytes]:
    keys = [key for key in inputs.manifest.patches if key in package.pins]
    return {key: inputs.request.patches.get(key) or read_patch(inputs.scope, key) for key in keys}


def _warn_of_stray_patches(inputs: Inputs, results: Mapping[str, Pinned | Held]) -> None:
    for key in inputs.manifest.patches:
        result = results.get(key.name)
        if result is None or (isinstance(result, Pinned) and key not in result.package.pins):
            drop = inputs.scope.command("patch", str(key), "--drop")
            warning = f"{key} is listed under patches, but is not one of the skills; {drop} discards the patch"
            inputs.diagnostics.warn(warning)


def _without_refused_members(
    inputs: Inputs, asked_for: Mapping[str, Wanted | Held], closure: Closure, sets: Mapping[str, SetPin]
) -> dict[str, SetPin]:
    """Take out the new members that cannot be installed, so that a set goes on without them until its next update."""
    left_out = set()
    for name, wanted in asked_for.items():
        error = closure.results[name].error
        is_new_member = isinstance(wanted, Wanted) and wanted.requirement.set and name not in inputs.locked.packages
        if is_new_member and error and error.code in (ErrorKind.REFUSED, ErrorKind.LIMIT):
            hint = f"{error.hint}; with --exclude {name}, the set does not try it again"
            inputs.diagnostics.add(replace(error, hint=hint, exit_code=1))
            left_out.add(name)
            del closure.results[name]
            closure.goals.pop(name, None)
    return {
        name: pin._replace(skills=tuple(each for each in pin.skills if each not in left_out))
        for name, pin in sets.items()
    }


def _skipping_drift(inputs: Inputs) -> Inputs:
    """Report where the lock does not answer the manifest, and leave those packages alone."""
    layer = inputs.layer
    drifted = lock_drift(layer)
    inputs.diagnostics.extend(drifted)
    names = {found.package or "" for found in drifted}
    if layer.lock.merge_conflicts is not None:
        names = {*layer.manifest.packages, *layer.manifest.sets, *layer.lock.packages, *layer.lock.sets}
    return replace(inputs, request=replace(inputs.request, skip={*inputs.request.skip, *names}))


def _refuse_moves(inputs: Inputs, results: dict[str, Pinned | Held]) -> None:
    """Put the lock's own packages back, with an error wherever a local source would have changed one."""
    locked = inputs.locked.packages
    for name in {*results, *locked}:
        result, old = results.get(name), locked.get(name)
        if isinstance(result, Held):
            continue
        if result is None or old is None:
            package = result.package if result else locked[name]
            results[name] = Held(drift(inputs.scope, name, _came_or_went(package)))
        elif result.package != old:
            results[name] = Pinned(old, error=_source_changed(inputs.scope, old, result.package))


def _came_or_went(package: Package) -> str:
    if package.required_by:
        return f"whether {some(package.required_by)} needs {package.name} has changed since the lock was written"
    return f"{package.name} has joined or left its set since the set was locked"


def _source_changed(scope: Scope, old: Package, new: Package) -> Diagnostic:
    pairs = [(pin, new.pins[key]) for key, pin in old.pins.items() if new.pins.get(key, pin) != pin]
    locked, found = pairs[0] if pairs else (old.pin, new.pin)
    details = [f"expected {locked.hash}", f"actual   {found.hash}"]
    if locked.hash == found.hash:
        details = [_mode_change(path, found) for path in sorted({*locked.source_modes} ^ {*found.source_modes})]
    was, now = locked.revision.lock_keys.get("release"), found.revision.lock_keys.get("release")
    message = f"{locked.source.label} has changed since {old.name} was locked"
    if was != now:
        message = f"{old.name} is locked at {locked.source.label} {was}, but {now} is installed"
    return drift(scope, old.name, message, details)


def _mode_change(path: str, found: Pin) -> str:
    if path in found.source_modes:
        return f"{path} is executable, but was not when it was locked"
    return f"{path} is not executable, but was when it was locked"


def _require_settled(inputs: Inputs, disputed: Mapping[str, Pinned | Held | None]) -> None:
    for result in disputed.values():
        # A merge that is laid out for a person leads to a pin of its own.
        if result and result.error and not (isinstance(result, Held) and result.merges):
            message = f"{fs.pretty(inputs.scope.lock)} is still in conflict: {result.error.message}"
            raise SkillpmError(message, result.error.hint)


def _packages(results: Mapping[str, Pinned | Held], previous: Mapping[str, Package]) -> dict[str, Package]:
    """Return each package as the lock will have it."""
    held = {name: previous[name] for name in results if name in previous}
    return held | {name: result.package for name, result in results.items() if isinstance(result, Pinned)}


def _report(
    inputs: Inputs, results: Mapping[str, Pinned | Held], giving_way: set[str], diagnostics: Diagnostics
) -> None:
    """Pass on a layer's diagnostics, in an order that does not depend on which source answered first."""
    errors = [result.error for name, result in results.items() if result.error and name not in giving_way]
    diagnostics.extend(sorted([*inputs.diagnostics, *errors], key=lambda found: found.package or ""))
    for name in sorted(giving_way.intersection([*inputs.manifest.packages, *inputs.manifest.sets])):
        remove = inputs.scope.command("remove", name)
        diagnostics.warn(f"the project's skills now take the place of your personal {name}; {remove} drops yours")


def _require_free(request: Request, taken: set[str]) -> None:
    for name, goal in (request.goals or {}).items():
        if name in taken and isinstance(goal, Install):
            raise _clash(name, {name})


def _clash(name: str, shared: Collection[str]) -> SkillpmError:
    hint = "add --as NAME to have both"
    if set(shared) != {name}:
        hint = f"add --exclude {name}:{min(shared)} to leave one out"
    message = f"the project has {some(sorted(shared))} already, so a personal {name} cannot be installed beside it"
    return SkillpmError(message, hint, kind=ErrorKind.COLLISION)


def _keep_disabled(
    state: State,
    store: ContentStore,
    results: Mapping[str, Pinned | Held],
    edits: Mapping[str, Edits],
    diagnostics: Diagnostics,
) -> None:
    """Disable a skill again under the new name that its set has for it."""
    gone = [name for name in state.manifest.disabled if name not in results and name not in state.manifest.sets]
    packages = [result.package for result in results.values() if isinstance(result, Pinned)] if gone else []
    arriving = [each for each in packages if each.set and each.name not in {*state.written, *state.manifest.disabled}]
    if not arriving:
        return
    from skillpm.resolver.renames import disabled_renames

    for old, new in disabled_renames(state, store, gone, arriving).items():
        edits[state.layers[-1].name].extend("disabled", [new])
        edits[state.layers[-1].name].drop("disabled", old)
        enable = state.scope.command("enable", new)
        diagnostics.hint(f"{new} stays disabled, as it was under the name {old}; {enable} gives you a copy")
