"""The one expected error, and the wording that its messages share."""

import difflib
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from enum import StrEnum

_WINDOWS = os.name == "nt"
_LONGEST_WINDOWS_FOLDER = 248


class ErrorKind(StrEnum):
    """Each value is the spelling in JSON."""

    # A person can settle these: exit 1.
    CAPABILITY = "capability"
    CHOICE = "choice"
    COLLISION = "collision"
    CONFLICT = "conflict"
    CONSENT = "consent"
    DRIFT = "drift"
    EDITED = "edited"
    FINDING = "finding"
    GONE = "gone"
    POLICY = "policy"
    # The job could not be done: exit 2.
    FAILED = "failed"
    FILESYSTEM = "filesystem"
    INTERRUPTED = "interrupted"
    INVALID = "invalid"
    LIMIT = "limit"
    MISMATCH = "mismatch"
    MISSING = "missing"
    NO_VERSION = "no-version"
    NOT_A_SKILL = "not-a-skill"
    NOT_FOUND = "not-found"
    PATCH = "patch"
    REFUSED = "refused"
    RIGHTS = "rights"
    UNREACHABLE = "unreachable"
    USAGE = "usage"


_NEEDS_PERSON = frozenset(
    {
        ErrorKind.CAPABILITY,
        ErrorKind.CHOICE,
        ErrorKind.COLLISION,
        ErrorKind.CONFLICT,
        ErrorKind.CONSENT,
        ErrorKind.DRIFT,
        ErrorKind.EDITED,
        ErrorKind.FINDING,
        ErrorKind.GONE,
        ErrorKind.POLICY,
    }
)


class SkillpmError(Exception):
    """Names the thing and the cause. `hint` is the way out; `details` are further lines, such as a list."""

    def __init__(
        self, message: str, hint: str = "", *, kind: ErrorKind = ErrorKind.FAILED, details: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.kind = kind
        self.details = tuple(details)

    @property
    def exit_code(self) -> int:
        return 1 if self.kind in _NEEDS_PERSON else 2


def from_os(error: OSError) -> SkillpmError:
    path = str(error.filename or "").removeprefix("\\\\?\\")
    where = f"{path}: " if path else ""
    remedy = "check free space and permissions there"
    if _WINDOWS and isinstance(error, PermissionError):
        remedy = "close any program that has it open, or check its permissions"
    elif _WINDOWS and len(path) >= _LONGEST_WINDOWS_FOLDER:
        remedy = "that path is too long for Windows: move the project up, or turn on the setting LongPathsEnabled"
    return SkillpmError(
        f"{where}{error.strerror or error}", f"{remedy}, then run the command again", kind=ErrorKind.FILESYSTEM
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """Return `; did you mean x?` for the nearest known word, or an empty string."""
    near = difflib.get_close_matches(word.lower()[:100], list(known), n=1)
    return f"; did you mean {near[0]}?" if near else ""


def some(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def listed(items: Sequence[str]) -> str:
    """Join the words as in `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(bytes: int) -> str:
    if bytes >= 1e6:
        return f"{bytes / 1e6:,.1f} MB"
    if bytes >= 1e3:
        return f"{bytes / 1e3:.1f} kB"
    return f"{bytes} B"


def shell(*words: str) -> str:
    """Join words into a command for a hint, quoted so that the shell passes each on as it is."""
    if _WINDOWS:
        return " ".join(map(quote_for_windows, words))
    return shlex.join(words)


def quote_for_windows(word: str) -> str:
    """Quote a word with double quotes, the only kind that cmd.exe, PowerShell and Git Bash all know."""
    if re.fullmatch(r"[\w%+=:./-][\w@%+=:./-]*", word, re.ASCII):
        return word
    if re.search("[$`\u201c-\u201e]", word):
        # Between double quotes, PowerShell would run a part of it. The carets keep cmd.exe from doing so.
        escaped = re.sub('[&|<>^"]', r"^\g<0>", word)
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", escaped) + "'"
    escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"' + escaped.replace('"', '""') + '"'
