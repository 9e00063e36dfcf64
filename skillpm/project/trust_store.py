"""What this user has agreed to for a project. It is kept outside the project, where no clone or pull can write it."""

import json
from collections.abc import Iterable
from pathlib import Path

from skillpm.project.scope import path_key, user_state
from skillpm.util import fs


def agreed(project: Path, topic: str) -> set[str]:
    try:
        return set(json.loads(_file(project, topic).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()


def agree(project: Path, topic: str, items: Iterable[str]) -> None:
    old = agreed(project, topic)
    new = old.union(items)
    if new != old:
        fs.write_atomic(_file(project, topic), json.dumps(sorted(new)).encode(), shared=True)


def _file(project: Path, topic: str) -> Path:
    return user_state() / "consent" / f"{path_key(project)}-{topic}.json"
