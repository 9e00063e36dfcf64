"""What the resolver is given for one layer, and the values that its steps hand to one another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple, Protocol

from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package
from skillpm.model.requirement import Requirement
from skillpm.model.source import Revision, Source
from skillpm.project import trust_store
from skillpm.project.layers import Layer
from skillpm.project.manifest import Manifest
from skillpm.project.request import Goal, Mode, Request, Trigger
from skillpm.project.resolution import Merge
from skillpm.project.scope import Scope
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.kinds import is_followed, moves_unasked, outside_path
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostic, Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq


@frozen_no_eq
class Inputs:
    layer: Layer
    """With the request's edits."""
    request: Request
    locked: Lock
    """The pins to start from."""
    store: ContentStore
    is_disabled: Callable[[Package], bool]
    trigger: Trigger
    dry_run: bool
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    edits: Edits = field(default_factory=Edits)
    """Collects what the manifest needs in order to follow a rename."""

    @property
    def scope(self) -> Scope:
        return self.layer.scope

    @property
    def manifest(self) -> Manifest:
        return self.layer.manifest

    @property
    def fetcher(self) -> Fetcher:
        return self.store.fetcher

    def follows(self, source: Source) -> bool:
        """Return whether this run takes what the source has now, without being asked to update."""
        # Git's hook runs before a pull's libraries are installed, and must not take the lock back to the old ones.
        if self.trigger is Trigger.HOOK and moves_unasked(source):
            return False
        return is_followed(source)

    def may_be_missing(self, source: Source, error: SkillpmError, *, is_disabled: bool) -> bool:
        """Return whether a pin may stay though its local source is gone.

        A project that lacks a source of its own is not as locked, unless a bundle brought the skill without it.
        A person who has disabled a skill need not have its source.
        """
        if error.kind is not ErrorKind.MISSING:
            return False
        if is_disabled:
            return True
        if moves_unasked(source):
            return any(pin.source == source for pin in self.request.pins.pins.values())
        if self.request.mode is not Mode.LOCKED or self.scope.kind != "project" or outside_path(self.scope, source):
            return True
        return source.location in trust_store.agreed(self.scope.root, "bundled")


class Wanted(NamedTuple):
    """A requirement, and how this run is to meet it."""

    requirement: Requirement
    goal: Goal | None = None
    moves: bool = False
    """Whether a package that still satisfies it may move."""
    path: str | None = None
    """Where in its source it was just found."""
    revision: Revision | None = None
    inherited: Package | None = None
    """From another lock, so that there is nothing to ask its source."""

    @property
    def name(self) -> str:
        return self.requirement.name


class Query(NamedTuple):
    """A requirement whose source is to be asked."""

    wanted: Wanted
    old: Package | None
    """The locked package, if it still satisfies the requirement."""

    @property
    def requirement(self) -> Requirement:
        return self.wanted.requirement

    @property
    def likely_path(self) -> str | None:
        if self.wanted.path:
            return self.wanted.path
        return self.old.pin.path if self.old else self.requirement.select.path


class Pinned(NamedTuple):
    package: Package
    snapshot: Snapshot | None = None
    """The source around a package that was pinned anew."""
    error: Diagnostic | None = None
    """Why it stays at its old version, which is installed all the same."""
    stays_behind: bool = False
    """Whether its tag was moved upstream. The pin does not follow that."""
    patches: Mapping[PinKey, bytes] = {}


class Held(NamedTuple):
    """A package that stays as it was, in the lock and on disk."""

    error: Diagnostic | None = None
    """None where it was skipped on request, or its set has the error."""
    merges: Sequence[Merge] = ()


Answer = Pinned | SkillpmError | OSError


class Kind(Protocol):
    """What the module for a kind of package has. The kinds are listed in `model/kinds.py`."""

    def pin_all(self, inputs: Inputs, queries: Sequence[Query]) -> Mapping[str, Answer]:
        """Ask the sources, and return each package as they have it."""

    def dependencies(
        self, inputs: Inputs, wanted: Wanted, pinned: Pinned, locked: Sequence[str] | None
    ) -> list[Wanted]:
        """Return what the package needs. With `locked`, it has not changed, and the lock has those for its sake."""

    def with_artifacts(self, inputs: Inputs, package: Package) -> Package:
        """Return the package with whatever its artifacts need that only its altered trees can tell."""
