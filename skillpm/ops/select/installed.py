"""From a pattern or a source to the skills, plugins and sets of a scope that it means."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillpm.model.edits import Edits
from skillpm.model.kinds import SKILL
from skillpm.model.names import install_name
from skillpm.model.source import Source, Spec
from skillpm.model.source_kinds import prefixed_kinds
from skillpm.model.syntax import LOCAL, as_repository, parse_source
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import stored_readings
from skillpm.project.layers import Layer, State, read_state
from skillpm.project.scope import Scope
from skillpm.sources.kinds import own_work_path
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.paths import is_below


class Matched(NamedTuple):
    """A set may have the name of a skill, so the two are kept apart."""

    skills: tuple[str, ...] = ()
    """And plugins, and a plugin's skills as PLUGIN:SKILL."""
    sets: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.skills, *self.sets]))


def joined(matches: Iterable[Matched]) -> Matched:
    skills: list[str] = []
    sets: list[str] = []
    for matched in matches:
        skills += matched.skills
        sets += matched.sets
    return Matched(tuple(dict.fromkeys(skills)), tuple(dict.fromkeys(sets)))


def is_source(word: str) -> bool:
    """Return whether a word is a source and not a name.

    No name has a slash, and every source but a folder such as `..` has one, or a colon and an @.
    """
    prefixes = ("git@", *(f"{kind}:" for kind in prefixed_kinds()))
    return "/" in word or "\\" in word or bool(LOCAL.match(word)) or word.startswith(prefixes)


def is_pattern(word: str) -> bool:
    return not is_source(word) and any(character in word for character in "*?[")


def described(state: State) -> dict[str, str]:
    """Return each skill, plugin and set, with where it is from."""
    known = {entry.name: entry.source.label for entry in state.manifest.entries}
    for name, package in state.lock.packages.items():
        label = package.asked_source.label
        known[name] = label if package.kind == SKILL else f"a {package.kind} of {label}"
    for name, entry in state.manifest.sets.items():
        if name not in state.lock.packages:
            known[name] = f"every skill of {entry.source.label}"
    return dict(sorted(known.items()))


def by_pattern(state: State, pattern: str) -> Matched:
    skills = [name for name in _skills(state) if fnmatchcase(name, pattern)]
    for name, package in state.lock.packages.items():
        if package.set or name in skills:
            continue
        for part in (artifact for artifact in package.artifacts if artifact.is_part):
            qualified = f"{name}:{part.name}"
            if fnmatchcase(qualified if ":" in pattern else part.name, pattern):
                skills.append(qualified)
    return Matched(tuple(skills), tuple(name for name in state.manifest.sets if fnmatchcase(name, pattern)))


def by_source(state: State, text: str) -> Matched:
    """Return all that came from a source. An address that names a skill or a folder there means only that."""
    public = [spec for spec in (parse_source(text), as_repository(text)) if spec]
    # A manifest may tell two sources apart by a parameter that is left out of a typed address.
    exact = _by_readings(state, [spec for spec in stored_readings(text) if spec not in public])
    return exact if exact.names else _by_readings(state, public)


def _by_readings(state: State, readings: list[Spec]) -> Matched:
    skills = [name for name in _skills(state) if any(_names_skill(state, typed, name) for typed in readings)]
    sets = [name for name in state.manifest.sets if any(_names_set(state, typed, name) for typed in readings)]
    return Matched(tuple(skills), tuple(sets))


def _names_skill(state: State, typed: Spec, name: str) -> bool:
    entry = state.manifest.packages.get(name) or state.lock.packages[name].requirement
    if typed.select.skill is not None and install_name(typed.select.skill) != entry.upstream_name:
        return False
    if _covers(state.scope, typed, entry.source, entry.select.path or "."):
        return True
    package = state.lock.packages.get(name)
    return package is not None and _covers(state.scope, typed, package.pin.source, package.pin.path)


def _names_set(state: State, typed: Spec, name: str) -> bool:
    entry = state.manifest.sets[name]
    return typed.select.skill is None and _covers(state.scope, typed, entry.source, entry.select.path or ".")


def _skills(state: State) -> list[str]:
    return sorted({*state.manifest.packages, *state.lock.packages})


def _covers(scope: Scope, typed: Spec, source: Source, path: str) -> bool:
    """Return whether a typed address covers this path of this source.

    A folder is typed from the current folder, and stored from the manifest's. It need not exist any more.
    """
    folder, home = own_work_path(typed.source, scope.cwd), own_work_path(source, scope.base)
    if folder and home:
        return folder in (home, home / path)
    if typed.source != source:
        return False
    if typed.select.ref_and_path:
        # Where the ref ends and the path begins is not known without asking the source.
        steps = typed.select.ref_and_path.split("/")[1:]
        return not steps or any(is_below(path, "/".join(steps[start:])) for start in range(len(steps)))
    return is_below(path, typed.select.path or ".")


def for_names(run: Run, names: Sequence[str]) -> Run:
    """Return the run, turned to the layer that has these packages."""
    if run.scope.is_personal:
        return run
    state = read_state(run.scope)
    personal = [name for name in names if _layer_with(state, name).scope.is_personal]
    if personal and len(personal) < len(names):
        message = f"{some(personal)} is personal, and the others are the project's"
        hint = "run the command once for the personal skills, and once for the others"
        raise SkillpmError(message, hint, kind=ErrorKind.CHOICE)
    return replace(run, scope=run.scope.personal) if personal else run


def _layer_with(state: State, word: str) -> Layer:
    holders = [] if word in state.lock.packages else state.lock.holders_of(word.rpartition(":")[2])
    return state.layer_of(holders[0] if holders else word)


def drop_patches(state: State, edits: Edits, names: Collection[str]) -> None:
    """Make the edits that discard every patch of these packages."""
    for key in state.manifest.patches:
        if key.name in names:
            edits.drop("patches", str(key))
