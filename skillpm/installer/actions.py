"""What to do with each copy. Nothing here reads or writes."""

from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

from skillpm.installer.copies import Copy, CopyState, Shape


class Verb(Enum):
    INSTALL = auto()
    KEEP = auto()
    REPLACE = auto()
    REMOVE = auto()
    FORGET = auto()
    """Drop its receipt, and leave whatever is there."""
    BLOCK = auto()
    """Something of the user's is in the way."""
    SPARE = auto()
    """It is out of date, but it is git's."""


class Action(NamedTuple):
    copy: Copy
    verb: Verb
    keep_backup: bool = False

    @property
    def name(self) -> str:
        return self.copy.name

    @property
    def writes(self) -> bool:
        return self.verb in (Verb.INSTALL, Verb.REPLACE)

    @property
    def changes_disk(self) -> bool:
        return self.writes or self.verb is Verb.REMOVE


def decide(copy: Copy, *, force: bool = False, adopt: bool = False, spare: bool = False) -> Action:
    """Choose the action for one copy.

    `force` displaces what is the user's, and `adopt` what has been recorded. `spare` leaves the copy to git.
    """
    state, is_wanted = copy.state, copy.artifact is not None
    if copy.found is None:
        return Action(copy, Verb.INSTALL if is_wanted else Verb.FORGET)
    shape = copy.found.shape
    if not is_wanted and (spare or shape in (Shape.LINK, Shape.SOURCE)):
        return Action(copy, Verb.FORGET)
    if state is CopyState.OK or shape is Shape.OWN_SOURCE:
        return Action(copy, Verb.KEEP)
    if spare:
        return Action(copy, Verb.SPARE)
    verb = Verb.REPLACE if is_wanted else Verb.REMOVE
    if state is CopyState.STALE:
        return Action(copy, verb)
    if shape is Shape.SOURCE:
        return Action(copy, Verb.BLOCK)
    if adopt and shape is not Shape.CLONE:
        return Action(copy, verb)
    if force:
        return Action(copy, verb, keep_backup=True)
    return Action(copy, Verb.BLOCK)


def blocked_names(actions: Iterable[Action]) -> set[str]:
    return {action.name for action in actions if action.verb is Verb.BLOCK}


def to_take(actions: Collection[Action], held: Collection[str]) -> list[Action]:
    """Return the actions to take.

    A held skill gets none, and one that is blocked in a folder is displaced in no other.
    """
    blocked = blocked_names(actions)
    taken = []
    for action in actions:
        displaces = action.verb in (Verb.REPLACE, Verb.REMOVE)
        if action.name not in held and not (displaces and action.name in blocked):
            taken.append(action)
    return taken
