"""Pointing out a skill that another refers to through `../`, and that is not installed."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from skillpm.engine.plan import Plan
from skillpm.resolvers.base import Snapshot
from skillpm.scope.pin import Pin
from skillpm.skill.content import SKILL_FILE, Content

_UPWARD = re.compile(rb"(?<![\w./])(?:\.\./){1,8}[\w-]{1,100}")
_MAX_TEXT = 1_000_000


def hints(plan: Plan, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        skill = plan.resolved(name)
        if skill.snapshot is None:
            continue
        copy = plan.job.placement.paths(name, skill.pin)[0]
        for sibling in sorted(_referred_to(plan.content(name)) - plan.lock.skills.keys()):
            words = _how_to_install(sibling, skill.pin, skill.snapshot)
            if words and not copy.with_name(sibling).exists():
                yield f"{name} refers to ../{sibling}, which {plan.job.scope.command('install', *words)} adds"


def _how_to_install(sibling: str, pin: Pin, snapshot: Snapshot) -> list[str]:
    path = posixpath.normpath(f"{pin.path}/../{sibling}")
    if f"{path}/{SKILL_FILE}" in snapshot.tree.entries:
        ref = ["--ref", pin.select.ref] if pin.select.ref else []
        return [pin.source.label, "-s", sibling, *ref]
    if snapshot.folder and (snapshot.folder.parent / sibling / SKILL_FILE).exists():
        return [f"{posixpath.dirname(pin.source.location)}/{sibling}"]
    return []


def _referred_to(content: Content) -> set[str]:
    names = set()
    for path, file in content.files.items():
        if not path.endswith(".md") or file.size > _MAX_TEXT:
            continue
        for link in set(_UPWARD.findall(file.read())):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(path), link.decode()))
            if place.startswith("../") and place.count("/") == 1:
                names.add(place.removeprefix("../"))
    return names
