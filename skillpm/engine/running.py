"""What would run by itself once a plugin or a skill is in place, and whether this user has agreed to that."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from skillpm.engine.placement import Placement
from skillpm.engine.session import Job
from skillpm.errors import some
from skillpm.scope.parts import content_for
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name
from skillpm.skill.plugin.runners import programs, runners


class Running(NamedTuple):
    runners: Mapping[str, str] = {}
    """By its settings, each hook and server as a person reads it."""
    programs: Mapping[str, str] = {}
    """The digest of each file that one of them could run."""

    @property
    def fingerprint(self) -> str:
        """Remembered like a capability, for runs that nobody starts."""
        text = repr((sorted(self.runners), sorted(self.programs.items())))
        return f"runs:{hashlib.sha256(text.encode()).hexdigest()}"

    def news_since(self, before: "Running") -> list[str]:
        """Nothing that has only gone."""
        lines = [text for settings, text in self.runners.items() if settings not in before.runners]
        changed = [path for path, digest in self.programs.items() if before.programs.get(path) != digest]
        if changed and before.runners:
            lines = lines or list(self.runners.values())
            lines.append(f"changes files that they can run: {some(sorted(changed), 10)}")
        return lines


def running_in(placement: Placement, name: str, pin: Pin, tree: Content) -> Running:
    """In the copies that this placement gives it."""
    found: dict[str, str] = {}
    digests: dict[str, str] = {}
    for prefix, copy in _copies(placement, name, pin, tree).items():
        of_copy = runners(copy)
        label = f"{prefix}: " if prefix else ""
        found.update({label + runner.settings: label + runner.text for runner in of_copy})
        digests.update({label + path: digest for path, digest in programs(copy, of_copy).items()})
    return Running(found, digests)


def as_locked(job: Job, name: str) -> Running:
    """A version that cannot be had counts as one in which nothing runs."""
    locked = job.state.lock.skills
    key = name if name in locked else skill_name(name)
    content = job.store.locked(key)
    return running_in(job.state.placement, key, locked[key], content) if content else Running()


def has_had(job: Job, name: str, pin: Pin, running: Running) -> bool:
    """Whether a run by hand has installed just this before, or a copy that skillpm wrote has it now."""
    if not job.trust.unseen(name, pin.source, [running.fingerprint]):
        return True
    for hash in job.state.written.get(skill_name(name), ()):
        copy = job.store.on_disk(name, hash)
        if copy and not running.news_since(_running_in_copy(copy)):
            return True
    return False


def _running_in_copy(copy: Content) -> Running:
    found = runners(copy)
    return Running({runner.settings: runner.text for runner in found}, programs(copy, found))


def _copies(placement: Placement, name: str, pin: Pin, tree: Content) -> dict[str, Content]:
    """A plugin's skills by name, unless the whole of it goes somewhere, which holds them all."""
    if pin.plugin is None:
        return {"": tree}
    parts = {}
    for part in placement.places({name: pin}).values():
        parts[part.part.member.name if part.part and part.part.member else ""] = part
    if "" in parts:
        return {"": content_for(parts[""], tree)}
    return {member: content_for(part, tree) for member, part in parts.items()}
