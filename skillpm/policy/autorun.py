"""What an installed folder would run, in a form that can be compared with what the user has agreed to."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from skillpm.content.autorun import Runner, runners
from skillpm.content.files import Content
from skillpm.content.pinned import PinnedTree
from skillpm.content.programs import program_digests
from skillpm.model.names import PinKey
from skillpm.model.package import Artifact
from skillpm.util.errors import some

Approval = frozenset[str]
"""The fingerprints of the commands and files that one yes covers."""


class Autorun(NamedTuple):
    runners: Sequence[Runner] = ()
    programs: Mapping[str, str] = {}
    """The digest of each file that a local command could run."""

    @property
    def approval(self) -> Approval:
        """The approval that covers exactly this."""
        of_runners = [_fingerprint(runner.settings) for runner in self.runners]
        of_files = [_fingerprint(path, digest) for path, digest in self.programs.items()]
        return frozenset([*of_runners, *of_files])

    @property
    def self_starting(self) -> "Autorun":
        """The part that does not wait for a skill or a command to be used."""
        found = [runner for runner in self.runners if not runner.on_use]
        return Autorun(found, self.programs if any(runner.command for runner in found) else {})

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

    def news_since(self, before: "Autorun") -> list[str]:
        return self.changes_since(before.approval)


def autorun_of(copy: Content) -> Autorun:
    """Read what this folder would run from its files, whatever it was installed as."""

    found = runners(copy)
    commands = [runner.command for runner in found if runner.command]
    return Autorun(found, program_digests(copy, commands) if commands else {})


def autoruns_of(artifacts: Iterable[Artifact], trees: Mapping[PinKey, PinnedTree]) -> list[tuple[str, Autorun]]:
    """Read what each artifact would run. With each goes what to put before its lines, if it is only a part."""
    found = []
    for artifact in dict.fromkeys(artifacts):
        if artifact.key in trees:
            label = f"{artifact.name}: " if artifact.is_part else ""
            found.append((label, autorun_of(trees[artifact.key].files_of(artifact))))
    return sorted(found, key=lambda labelled: labelled[0])


def without_repeats(autoruns: Sequence[tuple[str, Autorun]]) -> list[tuple[str, Autorun]]:
    """Leave out what a part runs on use, where the whole is there to speak for it."""
    if all(label for label, _ in autoruns):
        return list(autoruns)
    return [(label, autorun.self_starting if label else autorun) for label, autorun in autoruns]


def joined_autorun(autoruns: Sequence[tuple[str, Autorun]]) -> Autorun:
    """Join what would run in several artifacts of one package."""
    found: list[Runner] = []
    digests: dict[str, str] = {}
    for label, part in without_repeats(autoruns):
        found += [each._replace(text=label + each.text, settings=label + each.settings) for each in part.runners]
        digests.update({label + path: digest for path, digest in part.programs.items()})
    return Autorun(found, digests)


def _fingerprint(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
