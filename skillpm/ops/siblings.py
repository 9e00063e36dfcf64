"""Pointing out a skill that another refers to through `../`, and that is not installed."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.ops.pins import Pinner
from skillpm.resolvers.fetcher import local_path
from skillpm.skill.content import SKILL_FILE, Content

_UPWARD = re.compile(rb"(?<![\w./])(?:\.\./){1,8}[\w-]{1,100}")


def hints(pinner: Pinner, fresh: Mapping[str, Content], folders: Sequence[Path]) -> Iterator[str]:
    scope = pinner.supply.run.scope
    for name in sorted(fresh.keys() & pinner.neighbours.keys()):
        pin, tree = pinner.pins[name], pinner.neighbours[name].tree
        for sibling in sorted(_referred_to(fresh[name]) - pinner.pins.keys()):
            source, path = pin.source, posixpath.normpath(f"{pin.path}/../{sibling}")
            if (folders[0] / sibling).exists():
                continue
            if f"{path}/{SKILL_FILE}" in tree.entries:
                words = [source.label, "-s", sibling, *(["--ref", source.ref] if source.ref else [])]
            elif source.kind == "local" and (local_path(scope.base, source).parent / sibling / SKILL_FILE).exists():
                words = [f"{posixpath.dirname(source.location)}/{sibling}"]
            else:
                continue
            yield f"{name} refers to ../{sibling}, which `skillpm install{scope.flag} {shlex.join(words)}` adds"


def _referred_to(content: Content) -> set[str]:
    places = (
        posixpath.normpath(posixpath.join(posixpath.dirname(path), found.decode()))
        for path, file in content.files.items()
        if path.endswith(".md") and file.size < 1_000_000 and b"../" in (data := file.read())
        for found in set(_UPWARD.findall(data))
    )
    return {place[3:] for place in places if place.startswith("../") and place.count("/") == 1}
