"""Seeing through pre-commit, which takes unstaged changes out of the manifest and the lock while its hooks run."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillpm.engine.state import State
from skillpm.errors import SkillpmError
from skillpm.scope import history
from skillpm.scope.record import read_record
from skillpm.scope.scope import Scope


def stashed_skills(state: State) -> set[str]:
    """The skills that are installed as skillpm last wrote them, by a change that git has not been given yet."""
    scope = state.scope
    if os.environ.get("PRE_COMMIT") != "1" or scope.kind != "project":
        return set()
    with suppress(SkillpmError, OSError):  # with no usable history, the files are taken as they are
        unstaged = replace(
            state,
            manifest_data=_unstaged(scope, scope.manifest, state.manifest_data),
            lock_data=_unstaged(scope, scope.lock, state.lock_data),
        )
        installed = _by_name({path: receipt.hash for path, receipt in state.receipts.items()})
        as_staged, as_unstaged = _wanted(state), _wanted(unstaged)
        names = {*as_staged, *as_unstaged}
        return {name for name in names if installed.get(name) == as_unstaged.get(name) != as_staged.get(name)}
    return set()


def _unstaged(scope: Scope, file: Path, now: bytes | None) -> bytes | None:
    """The file as skillpm last wrote it, if it has been neither staged nor committed since. Else, as it is now."""
    from skillpm.resolvers.git.checkout import committed_since

    for entry in history.finished(scope):
        record_file = history.record_file(scope, entry)
        for move in read_record(scope, record_file).moves(scope, forward=True):
            if move.path == scope.contain(file) and move.after:
                written = move.incoming.read_bytes()
                if written == now or committed_since(file, written, record_file.stat().st_mtime):
                    return now
                return written
    return now


def _wanted(state: State) -> dict[str, dict[Path, str]]:
    return _by_name({path: pin.result for path, pin in state.placement.wanted(state.lock.skills).items()})


def _by_name(hashes: Mapping[Path, str]) -> dict[str, dict[Path, str]]:
    grouped: dict[str, dict[Path, str]] = {}
    for path, hash in hashes.items():
        grouped.setdefault(path.name, {})[path] = hash
    return grouped
