"""What the stages hand to one another."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.engine.request import Goal
from skillpm.errors import SkillpmError
from skillpm.outcome import Problem, problem
from skillpm.resolvers.base import Snapshot
from skillpm.scope.pin import Lock, Pin, SetPin
from skillpm.scope.requirement import Requirement
from skillpm.skill.content import Content
from skillpm.source import Revision


class Wanted(NamedTuple):
    """A requirement, and how this run is to meet it."""

    requirement: Requirement
    moves: bool = False
    """Whether a pin that still satisfies it may move."""
    path: str | None = None
    """Where in its source it was just found."""
    revision: Revision | None = None
    pin: Pin | None = None
    """From another lock, so that there is nothing to ask its source."""


class Query(NamedTuple):
    """A requirement whose source is to be asked."""

    wanted: Wanted
    old: Pin | None
    """The lock's pin, if it still satisfies the requirement."""

    @property
    def requirement(self) -> Requirement:
        return self.wanted.requirement

    @property
    def likely_path(self) -> str | None:
        if self.wanted.path:
            return self.wanted.path
        return self.old.path if self.old else self.requirement.select.path


class Resolved(NamedTuple):
    name: str
    pin: Pin
    patch: bytes | None = None
    """The text that `pin.patch` is the hash of."""
    problem: Problem | None = None
    """Why it stays at its old pin, which is installed all the same."""
    warnings: Sequence[str] = ()
    snapshot: Snapshot | None = None
    """The source around a skill that was pinned anew."""
    stays_behind: bool = False
    """Its tag was moved upstream, and the pin does not follow."""


class Merge(NamedTuple):
    """A conflict between a patch and upstream, for a person to finish."""

    folder: Path
    content: Content
    pin: Pin
    """The one that it leads to."""


class Question(NamedTuple):
    key: str
    text: str
    details: Sequence[str] = ()
    """To be read first."""


class Held(NamedTuple):
    """A skill that stays as it was, in the lock and on disk."""

    name: str
    problem: Problem | None = None
    """None where it was skipped on request, or its set has the problem."""
    merge: Merge | None = None


class Requirements(NamedTuple):
    skills: Mapping[str, Wanted | Held]
    sets: Mapping[str, SetPin] = {}
    problems: Sequence[Problem] = ()
    """Those that hold up no skill, such as a set's own."""
    warnings: Sequence[str] = ()


class Pinned(NamedTuple):
    """The skills so far, while needs and builds add to them."""

    skills: Mapping[str, Resolved | Held]
    wanted: Mapping[str, Wanted] = {}
    goals: Mapping[str, Goal] = {}
    needed_by: Mapping[str, Collection[str]] = {}

    def __or__(self, more: "Pinned") -> "Pinned":
        return Pinned(
            {**self.skills, **more.skills},
            {**self.wanted, **more.wanted},
            {**self.goals, **more.goals},
            {**self.needed_by, **more.needed_by},
        )


class Resolution(NamedTuple):
    skills: Mapping[str, Resolved | Held]
    """By their keys in the lock. A skill that the lock has and this lacks is going."""
    goals: Mapping[str, Goal]
    """Each skill's own, or that of its set, or of the skill that it comes with."""
    needed_by: Mapping[str, Collection[str]]
    """For each skill that only others ask for, held or not, those others."""
    sets: Mapping[str, SetPin]
    problems: Sequence[Problem]
    warnings: Sequence[str]
    left_out: Sequence[Problem] = ()
    """New members of a set that cannot be installed. The set goes on without them."""
    personal: Collection[str] = ()
    """The keys in `skills` that are the personal layer's."""
    displaced: Lock = Lock()
    """The personal pins that give way to the team's."""

    def resolved(self) -> dict[str, Resolved]:
        return {name: skill for name, skill in self.skills.items() if isinstance(skill, Resolved)}

    def every_problem(self) -> list[Problem]:
        of_skills = [skill.problem for skill in self.skills.values() if skill.problem]
        return [*self.problems, *of_skills, *self.left_out]


class Loaded(NamedTuple):
    content: Content
    """Of a plugin, its tree."""
    arrives: bool
    """Whether it is to be written or is newly pinned, as against being there already."""
    is_partial: bool = False
    """For a plugin of which only the installed copies are at hand."""


class Passed(NamedTuple):
    pin: Pin
    """As the lock is to have it."""
    can: tuple[str, ...] | None = None
    """None where its files were not looked at."""
    arrives: bool = False
    """Whether it is to be written, or is newly pinned."""
    warnings: Sequence[str] = ()
    runs: Sequence[str] = ()
    """What will run by itself, and did not before."""
    approvals: Sequence[frozenset[str]] = ()
    """For what its new copies run, to remember once they are written."""


Verdict = Passed | Held


class Versions(NamedTuple):
    name: str
    """A skill's, or the key of one of its builds."""
    before: Content
    after: Content
    folder: Path | None = None
    """The copy that was edited."""
    warning: str | None = None
    seen: Mapping[Path, str] = {}
    """Each copy that has this edit, with its hash."""
    is_plugin: bool = False


def hold(name: str, error: SkillpmError | OSError) -> Held:
    return Held(name, problem(error, name))


def moved_tag(name: str, old: Pin) -> Resolved:
    warning = f"{name}: the tag {old.select.ref} was moved upstream; the pin stays until you install it again"
    return Resolved(name, old, warnings=[warning], stays_behind=True)


def could_not_check(error: SkillpmError | OSError, name: str) -> Problem:
    """For a pin that stands because its source could not be asked."""
    found = problem(error, name)
    if found.exit_code == 2:
        return replace(found, message=f"could not check: {found.message}")
    return found
