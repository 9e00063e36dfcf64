"""The one expected error, and the wording that its messages share."""

from collections.abc import Iterable, Sequence

# Kinds that a person can settle (exit 1). Any other kind means that the job could not be done (exit 2).
_NEEDS_PERSON = frozenset(
    {"capability", "choice", "collision", "conflict", "consent", "drift", "edited", "finding", "gone", "policy"}
)


class SkillpmError(Exception):
    """Names the thing and the cause. `hint` is the way out; `details` are further lines, such as a list."""

    def __init__(self, message: str, hint: str = "", *, kind: str = "failed", details: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.kind = kind
        self.details = tuple(details)

    @property
    def exit_code(self) -> int:
        return 1 if self.kind in _NEEDS_PERSON else 2


def from_os(error: OSError) -> SkillpmError:
    where = f"{error.filename}: " if error.filename else ""
    return SkillpmError(
        f"{where}{error.strerror or error}",
        "check free space and permissions there, then run the command again",
        kind="filesystem",
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """`; did you mean x?` for the nearest known word, or nothing."""
    import difflib

    near = difflib.get_close_matches(word.lower()[:100], list(known), n=1)
    return f"; did you mean {near[0]}?" if near else ""


def some(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(bytes: int) -> str:
    return f"{bytes / 1e6:,.1f} MB" if bytes >= 1e6 else f"{bytes / 1e3:.1f} kB" if bytes >= 1e3 else f"{bytes} B"
