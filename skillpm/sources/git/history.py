"""Looking for a commit in a server's history, by fetching commits alone."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from skillpm.sources.git.bare import Ancestry, BareRepository
from skillpm.sources.git.remote import WHOLE_HISTORY, Remote

DEPTHS = (32, 1024, WHOLE_HISTORY)
"""How far back to look, in turn. Dates cannot say where to stop, since a commit may carry any date."""


class CommitSearch:
    """Works in a temporary repository: in the cached one, a commit without its tree would pass for a whole one."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._fetched: dict[str, tuple[int, Ancestry]] = {}
        """For each tip, the depth that was fetched and what it showed."""

    def finds_any(self, wanted: Collection[str], tip: str) -> bool | None:
        for depth in DEPTHS:
            found = self._ancestry(tip, depth).has_any(wanted)
            if found is not None:
                return found
        return None

    def _ancestry(self, tip: str, depth: int) -> Ancestry:
        fetched_depth, ancestry = self._fetched.get(tip, (0, Ancestry()))
        if fetched_depth >= depth:
            return ancestry
        with tempfile.TemporaryDirectory(prefix="skillpm-commits-") as folder:
            bare = BareRepository(Path(folder))
            bare.create()
            self._remote.fetch(bare.path, [f"+{tip}:refs/tips/tip"], depth=depth, filter="tree:0")
            ancestry = bare.ancestry(tip)
        self._fetched[tip] = (depth, ancestry)
        return ancestry
