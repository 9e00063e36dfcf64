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
    """Decide on a copy. `force` displaces what is the user's, `adopt` what has been recorded. `spare` is for git's."""
    state, is_wanted = copy.state, copy.artifact is not None
    shape = copy.found.shape if copy.found else None
    if not is_wanted and (spare or shape is Shape.SOURCE or (shape is Shape.LINK and not adopt)):
        return Action(copy, Verb.FORGET)
    if shape is Shape.OWN_SOURCE:
        return Action(copy, Verb.KEEP)
    is_adopted = adopt and shape is not Shape.CLONE
    may_displace = (force or is_adopted) and shape is not Shape.SOURCE
    verb = verb_for(state, is_wanted=is_wanted, may_displace=may_displace)
    if spare and verb not in (Verb.INSTALL, Verb.KEEP):
        return Action(copy, Verb.SPARE)
    return Action(copy, verb, keep_backup=displaces(state, verb) and not is_adopted)


def verb_for(state: CopyState, *, is_wanted: bool, may_displace: bool) -> Verb:
    """Return what to do with a folder, a file or an entry in this state."""
    if state is CopyState.MISSING:
        return Verb.INSTALL if is_wanted else Verb.FORGET
    if state is CopyState.OK:
        return Verb.KEEP
    if state is CopyState.STALE or may_displace:
        return Verb.REPLACE if is_wanted else Verb.REMOVE
    return Verb.BLOCK


def displaces(state: CopyState, verb: Verb) -> bool:
    """Return whether something of the user's would go."""
    return verb in (Verb.REPLACE, Verb.REMOVE) and state is not CopyState.STALE


def blocked_names(actions: Iterable[Action]) -> set[str]:
    return {action.name for action in actions if action.verb is Verb.BLOCK}


def to_take(actions: Collection[Action], held: Collection[str]) -> list[Action]:
    """Return the actions to take.

    A held skill gets none, and one that is blocked in a folder is displaced in no other.
    """
    blocked = blocked_names(actions)
    taken = []
    for action in actions:
        takes_away = action.verb in (Verb.REPLACE, Verb.REMOVE)
        if action.name not in held and not (takes_away and action.name in blocked):
            taken.append(action)
    return taken
