"""From the packages that passed to all that a run will do: the new locks, the actions on copies, and what is held."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.installer.actions import Action, Verb, blocked_names, to_take
from skillpm.installer.clashes import crowded_out
from skillpm.installer.copies import Copy
from skillpm.installer.scan import Scan
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package, SetPin
from skillpm.project.layers import Layer, State
from skillpm.project.request import Install, Request, Update
from skillpm.project.resolution import Resolution
from skillpm.project.scope import Scope
from skillpm.util.diagnostics import Diagnostic
from skillpm.util.frozen import frozen_no_eq

if TYPE_CHECKING:
    from skillpm.content.pinned import PinnedTree
    from skillpm.policy.consent import Clearance


@frozen_no_eq
class Plan:
    """Its fields are what the earlier stages found. All else follows from them."""

    scope: Scope
    """As the command was given it, for hints."""
    request: Request
    before: Placement
    """Where the locked packages went before the request's edits."""
    state: State
    """With the edits."""
    placement: Placement
    resolution: Resolution
    scan: Scan
    trees: "Mapping[PinKey, PinnedTree]"
    arriving: Collection[PinKey]
    """The pins that are new, or that a copy is written from."""
    checked: Mapping[str, Package]
    """The packages that no stage has held, as the lock is to have them."""
    clearances: "Mapping[str, Clearance]" = field(default_factory=dict)

    @property
    def locked(self) -> Mapping[str, Package]:
        return self.resolution.previous

    @cached_property
    def focus(self) -> Collection[str] | None:
        return focus_of(self.request, self.state, self.resolution)

    def is_about(self, name: str | None) -> bool:
        """Return whether the command names this package, or the whole scope."""
        return self.focus is None or name in self.focus

    @property
    def held(self) -> Collection[str]:
        return self._holds[0]

    @property
    def crowded_out(self) -> Sequence[Diagnostic]:
        return self._holds[1]

    @cached_property
    def passed(self) -> Mapping[str, Package]:
        return {name: package for name, package in self.checked.items() if name not in self.held}

    @cached_property
    def actions(self) -> Sequence[Action]:
        return to_take(self._candidates, self.held)

    @cached_property
    def blocked(self) -> Sequence[Copy]:
        """The copies in which something of the user's is in the way."""
        return [action.copy for action in self._candidates if action.verb is Verb.BLOCK]

    @cached_property
    def packages(self) -> Mapping[str, Package]:
        """The packages that will be in force."""
        return {**self.passed, **{name: self.locked[name] for name in sorted(self.held) if name in self.locked}}

    def lock_of(self, layer: Layer) -> Lock:
        """Return a layer's lock as it will be."""
        every = [*self.resolution.shadowed, *self.packages.values()]
        packages = {package.name: package for package in every if package.layer == layer.name}
        return Lock(packages, self._sets(layer))

    def files_for(self, action: Action) -> Content:
        """Return the files of a copy that is written."""
        artifact = action.copy.artifact
        assert artifact
        return self.trees[artifact.key].files_of(artifact)

    def arrived(self) -> "list[PinnedTree]":
        """Return the trees that arrive, of the packages that passed."""
        return [self.trees[key] for key in sorted(self.arriving) if key.name in self.passed]

    def newly_pinned(self) -> set[str]:
        return {name for name, package in self.passed.items() if package != self.locked.get(name)}

    def changed_copies(self) -> set[Path]:
        """Return the copies that are written, and those of a package that was asked for again."""
        changed = set()
        for action in self.actions:
            is_asked_for = isinstance(self.request.goal(action.name), Install)
            if action.writes or (is_asked_for and action.copy.artifact):
                changed.add(action.copy.path)
        return changed

    def planned_copies(self) -> dict[Path, Content | None]:
        """Return each copy's files as they will be once the plan is carried out."""
        planned: dict[Path, Content | None] = {}
        for action in self.actions:
            path = action.copy.path
            if action.writes:
                planned[path] = self.files_for(action)
            elif action.verb is Verb.KEEP:
                planned[path] = self.scan.disk.content(path)
            elif action.verb is Verb.REMOVE:
                planned[path] = None
        return planned

    @cached_property
    def _candidates(self) -> list[Action]:
        held = set(self.resolution.held)
        return [action for action in self.scan.actions if action.name not in held]

    @cached_property
    def _moving(self) -> set[str]:
        return set(self.resolution.moved())

    @cached_property
    def _holds(self) -> tuple[set[str], list[Diagnostic]]:
        resolved = self.resolution.packages
        held = {*self.resolution.held, *(resolved.keys() - self.checked.keys())}
        # A blocked package keeps its pin, so that the lock goes on saying what its folders were made from.
        held.update(blocked_names(self._candidates) & self._moving & self.locked.keys() & resolved.keys())
        held = self._with_companions(held)
        errors: list[Diagnostic] = []
        if held.isdisjoint(self._moving):
            return held, errors
        # What is held keeps the folders of its old version, so whatever was to take one over waits too.
        had, wanted = self.before.wanted(self.locked.values()), self.placement.wanted(resolved.values())
        while True:
            waiting = crowded_out(had, wanted, held)
            if not waiting:
                return held, errors
            errors += waiting.values()
            held = self._with_companions({*held, *waiting})

    def _with_companions(self, held: set[str]) -> set[str]:
        """Add the packages that can only move together with a held one."""
        locked, moving, required_by = self.locked, self._moving, self.resolution.required_by
        while held:
            stuck = held & moving
            # What an old version needs stays with it. A new version and what only it needs come together, or not at
            # all.
            staying = {name for name in moving & locked.keys() if not stuck.isdisjoint(locked[name].required_by)}
            needless = {
                name for name, needers in required_by.items() if name not in locked and stuck.issuperset(needers)
            }
            lacking = {needer for name in held - locked.keys() for needer in required_by.get(name, ())} & moving
            more = staying | needless | lacking
            if more <= held:
                break
            held = held | more
        return held

    def _sets(self, layer: Layer) -> dict[str, SetPin]:
        """Leave out of its set a new member that an update holds, or the next sync would take it unasked."""
        goals = self.resolution.goals
        waiting = {name for name in self.held if name not in self.locked and isinstance(goals.get(name), Update)}
        sets = {}
        for name, pin in self.resolution.sets[layer.name].items():
            old = layer.lock.sets.get(name)
            newcomers = waiting.difference(old.skills) if old else set()
            sets[name] = pin._replace(skills=tuple(skill for skill in pin.skills if skill not in newcomers))
            if old and newcomers.intersection(pin.skills) and old.satisfies(pin) and sets[name].skills == old.skills:
                sets[name] = old
        return sets


def focus_of(request: Request, state: State, resolution: Resolution) -> set[str] | None:
    """Return the packages and sets that a command is about. None is all of them."""
    if request.goals is None:
        return None
    focus = {*request.goals, *resolution.goals}
    focus.update(name for name, package in resolution.previous.items() if package.set in request.goals)
    for sets in resolution.sets.values():
        for name in sets.keys() & request.goals.keys() & state.manifest.sets.keys():
            focus.update(state.manifest.sets[name].included(sets[name].skills))
    return focus
