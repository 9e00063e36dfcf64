"""What this user has agreed to for a project. It is kept outside the project, where no clone or pull can write it."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillpm import fs
from skillpm.scope.scope import user_state


def agreed(project: Path, topic: str) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads(_file(project, topic).read_bytes()))
    return set()


def agree(project: Path, topic: str, items: Iterable[str]) -> None:
    known = agreed(project, topic)
    if (more := known.union(items)) != known:
        fs.write_atomic(_file(project, topic), json.dumps(sorted(more)).encode(), shared=True)


def _file(project: Path, topic: str) -> Path:
    return user_state() / "consent" / f"{hashlib.sha256(bytes(project)).hexdigest()[:32]}-{topic}.json"
