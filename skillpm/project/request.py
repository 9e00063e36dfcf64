"""What a command asks for. Commands that change or preview a scope differ in this and in nothing else."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content, File
from skillpm.model.edits import Edits
from skillpm.model.entry import Entry
from skillpm.model.names import TEAM, PinKey
from skillpm.model.package import Lock
from skillpm.model.source import Revision
from skillpm.util.frozen import frozen_no_eq


class Keep(NamedTuple):
    """The command is about this package, and leaves its version as it is."""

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
    since: float | None = None
    """When an agent installed it, if it is taken over from one."""


class Remove:
    """Take it out, even if another package needs it."""


Goal = Keep | Update | Install | Remove


class SourceWrite(NamedTuple):
    """A change to the source of one of the user's own skills. It is made only if that skill is installed."""

    package: str
    path: Path
    old: bytes | None
    new: File | Content | None
    """None deletes the file, and a `Content` is a folder that is not there yet."""


class Mode(Enum):
    EACH = auto()
    """A package that is held does not stop the others."""
    ALL_OR_NOTHING = auto()
    """Nothing changes if a package that the command is about is held."""
    LOCKED = auto()
    """No pin may come, go or move, and nothing is installed from a lock that is out of date."""
    FROZEN = auto()
    """No pin may come, go or move. A package whose pin is out of date is held, and the others are installed."""

    @property
    def keeps_pins(self) -> bool:
        return self in (Mode.LOCKED, Mode.FROZEN)


class Trigger(Enum):
    """Who started the command."""

    PERSON = auto()
    HOOK = auto()
    """One of git's hooks."""
    START = auto()
    """An agent's start hook."""
    WATCH = auto()

    @property
    def spares_tracked_files(self) -> bool:
        return self in (Trigger.HOOK, Trigger.START)

    @property
    def may_use_new_sources(self) -> bool:
        """Whether the run has the standing of a `sync` that was typed with no terminal."""
        return self in (Trigger.PERSON, Trigger.START)


@frozen_no_eq
class Request:
    command: str
    goals: Mapping[str, Goal] | None = None
    """By package or set. --force and --yes apply to these alone. None is a command about the whole scope."""
    mode: Mode = Mode.EACH
    edits: Edits = field(default_factory=Edits)
    """Changes to the manifest."""
    layer: str = TEAM
    """The layer that the edits, the patches, the pins and every goal but an update are for."""
    patches: Mapping[PinKey, bytes] = field(default_factory=dict)
    """New patch files."""
    pins: Lock = field(default_factory=Lock)
    """Packages from a bundle or a merge, to take as if the lock had them."""
    sources: Sequence[SourceWrite] = ()
    skip: Collection[str] = ()
    """Packages and sets to leave as they are, in the lock and on disk."""
    sets_up_team: Sequence[Entry] = ()
    """The entries of the team's set-up that were asked for, or with no value asked away, whatever the edits affect."""
    tells_of_duplicates: bool = False
    """Whether the command itself names the plugins that an agent has installed too."""

    def goal(self, name: str, set_name: str | None = None) -> Goal | None:
        """Return a package's own goal, or else its set's."""
        goals = self.goals or {}
        return goals.get(name) or goals.get(set_name or "")

    def moves(self, name: str, set_name: str | None = None) -> bool:
        return isinstance(self.goal(name, set_name), Update | Install)

    @property
    def is_an_update(self) -> bool:
        return any(isinstance(goal, Update) for goal in (self.goals or {}).values())

    def for_layer(self, layer: str) -> "Request":
        """Return the part of the request that concerns one layer. Only an update is for them all."""
        if layer == self.layer:
            return self
        updates = self.goals and {name: goal for name, goal in self.goals.items() if isinstance(goal, Update)}
        return Request(self.command, updates, self.mode, layer=layer, skip=self.skip)
