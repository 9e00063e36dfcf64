"""What a command asks for. Commands that change a scope differ in this and in nothing else."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from skillpm.scope.lock import Lock
from skillpm.skill.content import Content


@dataclass(frozen=True)
class Request:
    command: str
    manifest: bytes | None = None
    """A new manifest, if it changes."""
    moving: Collection[str] = ()
    """The skills and sets whose pins may move."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The paths of skills that were just found in their sources."""
    commits: Mapping[str, str] = field(default_factory=dict)
    """Where to pin a skill, if not at the tip of its ref."""
    seed: Lock = field(default_factory=Lock)
    """Pins to take as if the lock had them."""
    contents: Sequence[Content] = ()
    patches: Mapping[str, bytes] = field(default_factory=dict)
    """New patch files."""
    adopted: Collection[str] = ()
    """Skills whose folders may be replaced, because nothing in them would be lost."""
    focus: Collection[str] | None = None
    """The skills and sets that the command is about, and so that --force applies to. None is all of them."""
    all_or_nothing: bool = False
    locked: bool = False
    hash: str | None = None
    """What the one chosen skill must hash to."""
    review: bool = False
    """Whether a person at a terminal is asked before pins move."""
    warnings: Sequence[str] = ()
    hints: Sequence[str] = ()
