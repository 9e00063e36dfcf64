"""Entries: what skillpm keeps in an agent's settings, as a key or some items of a shared file, or as a whole file."""

from pathlib import Path
from typing import Any, NamedTuple

TEAM_SETUP = ""
"""The owner of the entries that `init` writes for a team to commit."""


class Slot(NamedTuple):
    """The place of an entry."""

    file: Path
    key: tuple[str, ...] = ()
    """Empty for a whole file."""
    mark: str = ""
    """If the key holds a list: text that the entry's own items contain, and no others."""
    preamble: str = "{}"
    """The keys that a new file starts with, as JSON."""

    @property
    def is_key(self) -> bool:
        """Whether it is one key's value, and neither a whole file nor some items of a list."""
        return bool(self.key) and not self.mark


class Entry(NamedTuple):
    slot: Slot
    value: Any
    """A whole file's text, a key's value, or a list of items."""
    owner: str = TEAM_SETUP
    """The package that it is a part of."""
    agent: str = ""
    is_personal: bool = False
    """Whether it comes of this user's own choice, and so must stay out of what the team commits."""
    is_set_elsewhere: bool = False
    """Whether the user has a value for this key in another of the agent's files."""
