"""What a failed git said, and what it means. This is the only place that reads git's messages."""

import re
from enum import Enum, auto
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.source import redact


class Cause(Enum):
    DENIED = auto()
    NO_SHALLOW = auto()
    """The server sends only whole histories, as a static web host does."""
    NO_SUCH_REF = auto()
    NOT_BY_ID = auto()
    """The server lacks an object, or serves none by its id."""
    FILTER_REFUSED = auto()
    UNREACHABLE = auto()
    OTHER = auto()


# The first row that matches counts, since git follows many a reason with "the remote end hung up".
_SIGNS = {
    Cause.DENIED: (
        r"could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification|"
        r"[Rr]epository .*not found|returned error: 40[134]"
    ),
    Cause.NO_SHALLOW: r"does not support shallow",
    Cause.NO_SUCH_REF: r"couldn't find remote ref",
    Cause.NOT_BY_ID: r"not our ref|unadvertised object|Cannot obtain needed",
    Cause.FILTER_REFUSED: r"filter '.*' not supported|tree filter allows max depth",
    Cause.UNREACHABLE: (
        r"unable to access|Could not read from remote|Could not resolve|RPC failed|early EOF|hung up|"
        r"not valid: is this"
    ),
}


class GitError(SkillpmError):
    def __init__(self, status: int, stderr: bytes) -> None:
        self.status = status
        self.text = redact(stderr.decode(errors="replace"))
        self.cause = _cause_of(self.text)
        super().__init__(_first_reason(self.text) or f"git ended with status {status}")

    def is_about(self, repository: Path) -> bool:
        """Whether git complains of a file in this repository of ours, whatever went wrong after that."""
        return repository.name in self.text


class UnusableObject(GitError):
    """Git did not fail, but what it gave is damaged or is not what was asked for."""

    def __init__(self, message: str) -> None:
        super().__init__(1, message.encode(errors="replace"))
        self.cause = Cause.OTHER


def _cause_of(stderr: str) -> Cause:
    for cause, sign in _SIGNS.items():
        if re.search(sign, stderr):
            return cause
    return Cause.OTHER


def _first_reason(stderr: str) -> str | None:
    for line in stderr.splitlines():
        reason = line.removeprefix("fatal: ").removeprefix("error: ")
        if reason.strip() and not reason.lower().startswith(("warning", "hint")):
            return reason.strip()[:300]
    return None
