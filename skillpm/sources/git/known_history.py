"""Whether a commit was in the history of a tip, as this machine last found out. For two ids that never changes."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from skillpm.sources import cache
from skillpm.util import fs

Search = Callable[[Sequence[str], str], bool | None]
"""Says whether any of some commits is in the history of a tip, or None if it cannot tell.

The others descend from the first, so it is enough to look for that one.
"""


class KnownHistory:
    def __init__(self, location: str, search: Search) -> None:
        self._location = location
        self._search = search
        self._answers: dict[tuple[str, str], bool | None] = {}

    def has(self, commit: str, tip: str) -> bool | None:
        """Whether `commit` is `tip` or an ancestor of it. None if that cannot be told."""
        if commit == tip:
            return True
        if (commit, tip) not in self._answers:
            self._answers[commit, tip] = self._find_out(commit, tip)
        return self._answers[commit, tip]

    def _find_out(self, commit: str, tip: str) -> bool | None:
        place = cache.place_for("seen", f"history of {commit} in {self._location}")
        note = ""
        with suppress(OSError):
            note = place.read_text("ascii", "replace")
        last_answer, _, last_tip = note.partition(" ")
        if last_tip == tip and last_answer in ("in", "out"):
            return last_answer == "in"

        # A tip that had the commit is as good as the commit itself, and nearer, so an old pin costs no more.
        wanted = [commit, last_tip] if last_answer == "in" else [commit]
        found = self._search(wanted, tip)
        if found is not None:
            answer = "in" if found else "out"
            with suppress(OSError):
                fs.write_atomic(place, f"{answer} {tip}".encode(), shared=True)
        return found
