"""What a command asks for. Commands that change or preview a scope differ in this and in nothing else."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from skillpm.outcome import Outcome
from skillpm.scope.pin import Lock
from skillpm.skill.names import skill_name
from skillpm.source import Revision


class Keep(NamedTuple):
    """The command is about this skill, and leaves its pin where it is."""

    recorded: Mapping[Path, str] = {}
    """Copies that may be replaced because all that is in them has been recorded, each with the hash that it had."""


class Update:
    """Move to what upstream has now. A person at a terminal reviews it first."""


class Install(NamedTuple):
    """Take what was just chosen."""

    path: str | None = None
    """Where in its source it was found."""
    revision: Revision | None = None
    """Where to pin it, if not at what its source has now."""
    hash: str | None = None
    """What it must hash to."""
    recorded: Mapping[Path, str] = {}


class Remove:
    """Take it out, even if another skill needs it."""


Goal = Keep | Update | Install | Remove


class Mode(Enum):
    EACH = auto()
    """A skill that is held does not stop the others."""
    ALL_OR_NOTHING = auto()
    """Nothing changes if a skill that the command is about is held."""
    LOCKED = auto()
    """No pin may come, go or move."""


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    command: str
    goals: Mapping[str, Goal] | None = None
    """By skill or set. --force applies to these alone; None is a command about the whole scope."""
    mode: Mode = Mode.EACH
    manifest: bytes | None = None
    """A new manifest, if it changes."""
    personal: bytes | None = None
    """A new personal manifest. The goals, patches and pins are then the personal layer's."""
    patches: Mapping[str, bytes] = field(default_factory=dict)
    """New patch files."""
    pins: Lock = field(default_factory=Lock)
    """Pins from a bundle or a merge, to take as if the lock had them."""
    skip: Collection[str] = ()
    """Skills and sets to leave as they are, in the lock and on disk."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The new name of each disabled skill that its set has renamed, which is disabled in its place."""
    notes: Outcome = field(default_factory=Outcome)
    """What the command itself has to report."""
    tells_of_duplicates: bool = False
    """Whether those notes name the plugins that an agent has installed too."""

    def goal(self, name: str, set_name: str | None = None) -> Goal | None:
        """A skill's own, or else its set's."""
        goals = self.goals or {}
        return goals.get(skill_name(name)) or goals.get(name) or goals.get(set_name or "")

    def moves(self, name: str, set_name: str | None = None) -> bool:
        return isinstance(self.goal(name, set_name), Update | Install)

    @property
    def edits_a_manifest(self) -> bool:
        return self.manifest is not None or self.personal is not None

    def by_layer(self) -> tuple["Request", "Request"]:
        """The team's and the personal one. Only an update is for both."""
        updates = self.goals and {name: goal for name, goal in self.goals.items() if isinstance(goal, Update)}
        bystander = Request(self.command, updates, self.mode, skip=self.skip)
        if self.personal is None:
            return self, bystander
        return bystander, replace(self, manifest=self.personal, personal=None)
