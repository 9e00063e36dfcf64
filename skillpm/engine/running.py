"""What an installed folder would run, in a form that can be compared with what the user has agreed to."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillpm.engine.placement import Placement
from skillpm.errors import some
from skillpm.scope.parts import content_for
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content

if TYPE_CHECKING:
    from skillpm.skill.plugin.runners import Runner

Approval = frozenset[str]
"""The fingerprints of the commands and files that one yes covers."""


class Running(NamedTuple):
    runners: Sequence["Runner"] = ()
    programs: Mapping[str, str] = {}
    """The digest of each file that a local command could run."""

    @property
    def approval(self) -> Approval:
        """The approval that covers exactly this."""
        of_runners = [_fingerprint(runner.settings) for runner in self.runners]
        of_files = [_fingerprint(path, digest) for path, digest in self.programs.items()]
        return frozenset([*of_runners, *of_files])

    @property
    def self_starting(self) -> "Running":
        """The part that does not wait for a skill or a command to be used."""
        found = [runner for runner in self.runners if not runner.on_use]
        return Running(found, self.programs if any(runner.command for runner in found) else {})

    def is_covered_by(self, approvals: Iterable[Approval]) -> bool:
        """Return whether one approval has all of this. What has only gone needs no new one."""
        needed = self.approval
        return not needed or any(needed <= approval for approval in approvals)

    def changes_since(self, before: Collection[str]) -> list[str]:
        """Describe what an approval does not cover, a line each."""
        new = [runner for runner in self.runners if _fingerprint(runner.settings) not in before]
        changed = [path for path, digest in self.programs.items() if _fingerprint(path, digest) not in before]
        if not changed or not before:
            return [runner.text for runner in new]
        shown = new or [runner for runner in self.runners if runner.command]
        return [*(runner.text for runner in shown), f"changes files that they can run: {some(sorted(changed), 10)}"]

    def news_since(self, before: "Running") -> list[str]:
        return self.changes_since(before.approval)


def running_in_copy(copy: Content) -> Running:
    """Read what this folder would run from its files, whatever it was installed as."""
    from skillpm.skill.inert import program_digests
    from skillpm.skill.plugin.runners import runners

    found = runners(copy)
    commands = [runner.command for runner in found if runner.command]
    return Running(found, program_digests(copy, commands) if commands else {})


def running_in_copies(pins: Iterable[Pin], tree: Content) -> dict[str, Running]:
    """Read the copy that each pin cuts from the tree. A key is what to put before its lines: empty for the whole."""
    labelled = {f"{pin.part.member.name}: " if pin.part and pin.part.member else "": pin for pin in pins}
    return {label: running_in_copy(content_for(labelled[label], tree)) for label in sorted(labelled)}


def running_in(placement: Placement, name: str, pin: Pin, tree: Content) -> Running:
    """Join what would run in the copies that this placement gives a skill or a plugin."""
    copies = running_in_copies(placement.places({name: pin}).values() if pin.plugin else [pin], tree)
    found: list[Runner] = []
    digests: dict[str, str] = {}
    for label, running in copies.items():
        part = running.self_starting if label and "" in copies else running
        found += [each._replace(text=label + each.text, settings=label + each.settings) for each in part.runners]
        digests.update({label + path: digest for path, digest in part.programs.items()})
    return Running(found, digests)


def _fingerprint(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
