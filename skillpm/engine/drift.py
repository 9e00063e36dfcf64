"""The ways in which a lock can be out of date."""

from collections.abc import Iterable, Mapping, Sequence

from skillpm.engine.patches import patch_hash
from skillpm.engine.state import State
from skillpm.engine.values import Held, Loaded, Passed, Verdict
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.scope.pin import Pin
from skillpm.scope.scope import LOCK, Scope
from skillpm.skill.capabilities import core_capabilities
from skillpm.skill.content import Content


def lock_drift(state: State) -> list[Problem]:
    """How the lock fails to answer the manifest and the patches. No source is read."""
    return [found for layer in state.layers for found in _layer_drift(layer)]


def _layer_drift(state: State) -> list[Problem]:
    manifest, lock = state.manifest, state.lock
    if lock.rivals is not None:
        return [drift(state.scope, LOCK, f"{LOCK} has a merge conflict")]
    causes = dict.fromkeys(sorted(lock.sets.keys() - manifest.sets.keys()), "is a set that the manifest does not have")
    members: set[str] = set()
    for name, requirement in manifest.sets.items():
        if name in lock.sets and lock.sets[name].satisfies(requirement):
            members.update(manifest.skills_of_set(name, lock.sets[name].skills))
        else:
            causes[name] = "is a set that has changed in the manifest since it was locked"
    for name in sorted({*manifest.skills, *members, *lock.skills}):
        cause = _skill_drift(state, name, is_member=name in members)
        if cause:
            causes[name] = cause
    return [drift(state.scope, name, f"{name} {cause}") for name, cause in causes.items()]


def capability_drift(
    state: State, verdicts: Mapping[str, Verdict], contents: Mapping[str, Loaded | Held]
) -> list[Problem]:
    """Return a problem for each skill whose `can` in the lock is not true of its files."""
    problems = []
    for name, verdict in verdicts.items():
        claimed = state.lock.skills[name].can if name in state.lock.skills else None
        if not isinstance(verdict, Passed) or claimed is None or verdict.can is None:
            continue
        loaded = contents.get(name)
        if isinstance(loaded, Loaded) and not is_true_claim(name, state.lock.skills[name], loaded.content, verdict.can):
            error = SkillpmError(
                f"the lock gives {name} the capabilities [{', '.join(claimed)}], "
                f"but its files have [{', '.join(verdict.can)}]",
                f"restore the lock, or let {state.scope.command('update', name)} work them out again",
                kind=ErrorKind.DRIFT,
            )
            problems.append(problem(error, name))
    return problems


def is_true_claim(name: str, pin: Pin, content: Content, can: Sequence[str]) -> bool:
    """Return whether a pin's `can` is what this release or an earlier one finds in its files, which have `can`."""
    if pin.can is None:
        return False
    if set(pin.can) == set(can):
        return True
    if pin.plugin is None:
        return set(pin.can) == core_capabilities(content, as_plugin=False)
    from skillpm.engine.plugins.copies import every_copy

    copies = every_copy(name, pin, content)
    return set(pin.can) == {found for copy in copies for found in core_capabilities(copy, as_plugin=True)}


def source_changed(scope: Scope, name: str, locked: Pin, found: Pin) -> Problem:
    details = [f"expected {locked.hash}", f"actual   {found.hash}"] if locked.hash != found.hash else []
    if locked.hash == found.hash:
        details = [_mode_change(path, found) for path in sorted({*locked.source_modes} ^ {*found.source_modes})]
    was, now = locked.revision.lock_keys.get("release"), found.revision.lock_keys.get("release")
    if was != now:
        return drift(scope, name, f"{name} is locked at {locked.source.label} {was}, but {now} is installed", details)
    return drift(scope, name, f"{locked.source.label} has changed since {name} was locked", details)


def _mode_change(path: str, found: Pin) -> str:
    if path in found.source_modes:
        return f"{path} is executable, but was not when it was locked"
    return f"{path} is not executable, but was when it was locked"


def came_or_went(scope: Scope, name: str) -> Problem:
    return drift(scope, name, f"{name} has joined or left its set since the set was locked")


def drift(scope: Scope, name: str | None, message: str, details: Iterable[str] = ()) -> Problem:
    return problem(SkillpmError(message, f"run {scope.command('sync')}", kind=ErrorKind.DRIFT, details=details), name)


def require_no_drift(state: State) -> None:
    raise_drift(lock_drift(state), "the lock is out of date", f"run {state.scope.command('sync')} first")


def raise_drift(problems: Sequence[Problem], message: str, hint: str) -> None:
    """One error for all of the problems that are drift."""
    details = []
    for found in problems:
        if found.kind is ErrorKind.DRIFT:
            details += [found.message, *(f"  {line}" for line in found.details)]
    if details:
        raise SkillpmError(message, hint, kind=ErrorKind.DRIFT, details=details)


def _skill_drift(state: State, name: str, *, is_member: bool) -> str | None:
    manifest, pin = state.manifest, state.lock.skills.get(name)
    if pin is None:
        return "is in the manifest but not the lock"
    if name in manifest.skills or is_member:
        if not _is_as_asked(state, name, pin):
            return "has changed in the manifest since it was locked"
    elif not pin.build and state.lock.skills.keys().isdisjoint(pin.needed_by):
        return "is in the lock but not the manifest"
    if pin.plugin and not _obeys_its_options(pin):
        return "is locked with other `exclude` or `skills-only` settings than the manifest has"
    if name not in manifest.patches:
        patch = None
    elif state.scope.patch_file(name).exists():
        patch = state.patch(name)
    else:
        return "has a patch whose file is missing"
    if pin.patch != patch_hash(patch):
        return "has a patch that changed since it was locked"
    return None


def _obeys_its_options(pin: Pin) -> bool:
    from skillpm.scope.parts import obeys_its_options

    return obeys_its_options(pin)


def _is_as_asked(state: State, name: str, pin: Pin) -> bool:
    manifest = state.manifest
    requirement = manifest.skills.get(name)
    entry = manifest.sets.get(pin.set or "")
    if requirement is None and entry and entry.inherits:
        return entry.agents in (None, pin.agents)
    if requirement is None and entry:
        requirement = entry.member(name)
    return requirement is not None and pin.satisfies(requirement) and pin.has_options_of(requirement)
