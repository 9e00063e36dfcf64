"""Seeing through pre-commit, which takes unstaged changes out of the manifest and the lock while its hooks run."""

import os
import re
import time
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.installer.scan import locked_copies, open_disk
from skillpm.project.layers import State
from skillpm.project.scope import LOCK, MANIFEST
from skillpm.util.idle_recorder import doubt
from skillpm.util.regex import regex

# pre-commit keeps what it took out in a patch, named for the time and its own process, and never deletes one.
_PATCH_NAME = regex(r"patch(?P<time>\d+)-(?P<process>\d{1,9})")
_OUR_FILES = regex(rf"^diff --git .*/({re.escape(LOCK)}|{re.escape(MANIFEST)})\"?$".encode(), re.MULTILINE)
_LONGEST_RUN_SECONDS = 600


def stashed_skills(state: State) -> set[str]:
    """Return the packages whose copies are not as the staged files say, while an unstaged change is set aside."""
    if os.environ.get("PRE_COMMIT") != "1" or state.scope.kind != "project" or not _is_stashed():
        return set()
    doubt()  # the answer holds only while that process lives
    names = set()
    for copy in locked_copies(state, Placement(state), open_disk(state)):
        receipt = state.receipts.get(copy.path)
        if copy.link and receipt and copy.link == receipt.link:
            continue
        if (copy.artifact and copy.artifact.hash) != (receipt and receipt.hash):
            names.add(copy.name)
    return names


def _is_stashed() -> bool:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    for patch in home.glob("patch*"):
        name = _PATCH_NAME.fullmatch(patch.name)
        is_recent = name and time.time() - int(name["time"]) < _LONGEST_RUN_SECONDS
        if name and is_recent and _is_running(int(name["process"])) and _OUR_FILES.search(patch.read_bytes()):
            return True
    return False


def _is_running(process: int) -> bool:
    if os.name == "nt":
        return True  # there, the same call would end it
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
