"""What this machine has itself seen at a source's revisions. A lock says the same, but anybody can edit a lock."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.content.files import Content
from skillpm.model.package import Pin
from skillpm.model.source import Revision, Source, SourceRules
from skillpm.project.scope import user_state
from skillpm.util import fs

_MOST_A_SOURCE = 10_000


class VerifiedRevisions:
    def __init__(self) -> None:
        self._seen: dict[Source, dict[str, str]] = {}
        """What was at each revision and path, the oldest first."""
        self._unsaved: set[Source] = set()

    def confirms(self, pin: Pin, revision: Revision) -> bool:
        """Return whether the pin's bytes and modes were seen at its path in that revision."""
        if revision.id is None:
            return False
        return self._load(pin.source).get(f"{revision.id} {pin.path}") == _describe(pin.hash, pin.source_modes)

    def add(self, source: Source, revision: Revision, path: str, content: Content) -> None:
        if revision.id is not None:
            self._load(source)[f"{revision.id} {path}"] = _describe(content.hash, content.executable)
            self._unsaved.add(source)

    def is_permitted(self, pin: Pin, policies: Sequence[SourceRules]) -> bool:
        """Return whether `add_permitted` has recorded this pin under the same rules."""
        return _permitted_key(pin, policies) in self._load(pin.source)

    def add_permitted(self, pin: Pin, policies: Sequence[SourceRules]) -> None:
        """Record that the pin's bytes came from its source's own history, by addresses that these policies allow."""
        self._load(pin.source)[_permitted_key(pin, policies)] = ""
        self._unsaved.add(pin.source)

    def save(self) -> None:
        # A sighting that is lost costs a later download, and nothing else.
        with suppress(OSError):
            for source in self._unsaved:
                newest = list(self._seen[source].items())[-_MOST_A_SOURCE:]
                fs.write_atomic(_file(source), json.dumps(dict(newest)).encode(), shared=True)

    def _load(self, source: Source) -> dict[str, str]:
        if source not in self._seen:
            self._seen[source] = {}
            with suppress(OSError, ValueError, TypeError):
                self._seen[source].update(json.loads(_file(source).read_bytes()))
        return self._seen[source]


def _file(source: Source) -> Path:
    return user_state() / "sightings" / f"{hashlib.sha256(source.location.encode()).hexdigest()[:32]}.json"


def _permitted_key(pin: Pin, policies: Sequence[SourceRules]) -> str:
    rules = []
    if pin.source.has_host:  # only a server can lead elsewhere, to an address that other rules would refuse
        rules = [(policy.allowed, list(policy.denied)) for policy in policies]
    facts = json.dumps([pin.revision.id, pin.archive, pin.path, pin.hash, rules])
    return f"permitted {hashlib.sha256(facts.encode()).hexdigest()}"


def _describe(hash: str, executable: tuple[str, ...]) -> str:
    return "\n".join([hash, *executable])
