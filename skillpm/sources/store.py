"""From pins to bytes: out of this run, else the cache, else an installed copy, else the source.

Anybody can write a hash beside an allowed address in a lock. So under a policy on sources, files are given out for
installing only once this machine has seen them at that address. Earlier versions can still be compared and merged.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from skillpm.content.as_written import restore_copy, restore_endings
from skillpm.content.extract import path_faults
from skillpm.content.files import Content, read_folder
from skillpm.content.frontmatter import rename
from skillpm.content.patch import apply_patch
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, PinKey
from skillpm.model.package import Pin
from skillpm.model.source import Revision, Source
from skillpm.project.layers import State, patch_hash, read_patch
from skillpm.sources import cache
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import Fetcher, for_each_source
from skillpm.sources.kinds import is_own_work
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError


class Admit(Protocol):
    def __call__(self, name: str, source: Source, set_name: str | None = None) -> None:
        """Raise unless the source of this package may be read."""


class ContentStore:
    def __init__(self, state: State, fetcher: Fetcher, admit: Admit, copies: Callable[[str], Iterable[Path]]) -> None:
        """Create a store. `copies` gives the places of a locked package's copies."""
        self.fetcher = fetcher
        self.admit = admit
        self.snapshots: dict[tuple[Source, Revision], Snapshot] = {}
        """The sources that this run has taken new pins from."""
        self._state = state
        self._copies = copies
        self._known: dict[str, Content] = {}
        """By hash, as they are upstream."""
        self._patches: dict[str | None, bytes] = {}
        """Those that are not in their files yet, by hash."""
        self._local_hashes: set[str] = set()
        """Of what this run has read from the user's own files."""
        self._permitted: set[Pin] = set()
        """Those that this run has found at their sources."""
        self._failed: dict[Pin, SkillpmError | OSError] = {}

    def add(self, source: Source, content: Content) -> None:
        """Keep a tree. A local source changes with every edit, so its bytes are cached only once they are installed."""
        self._known[content.hash] = content
        if is_own_work(source):
            self._local_hashes.add(content.hash)
        else:
            cache.remember(content)

    def add_pinned(self, pin: Pin, content: Content, snapshot: Snapshot) -> None:
        """Keep the tree that a new pin was just taken from."""
        self.add(pin.source, content)
        self.snapshots[pin.source, pin.revision] = snapshot
        self.fetcher.verified_revisions.add(pin.source, pin.revision, pin.path, content)

    def add_patch(self, patch: bytes) -> None:
        self._patches[patch_hash(patch)] = patch

    def fetch(self, pins: Mapping[PinKey, Pin]) -> None:
        """Get these pins' bytes, sources side by side. A failure is raised when that pin is asked for."""
        missing = []
        for key, pin in pins.items():
            if not pin.hash or (self._is_at_hand(key, pin) and self._is_permitted(pin)) or pin in self._failed:
                continue
            try:
                self.admit(key.name, pin.source)
                missing.append((pin.source, (key, pin)))
            except SkillpmError as error:
                self._failed[pin] = error
        for_each_source(missing, self._restore_all, preload=self.fetcher.preload)

    def hashed(self, name: str, pin: Pin) -> Pin:
        """Return the pin with a hash. An editable one that has none gets that of its folder as it is now."""
        if pin.hash:
            return pin
        self.admit(name, pin.source)
        content = self.fetcher.resolver(pin.source).restore(pin)
        self.add(pin.source, content)
        return replace(pin, hash=content.hash, executable=content.executable)

    def source(self, key: PinKey, pin: Pin) -> Content:
        """Return the tree as its source has it."""
        pin = self.hashed(key.name, pin)
        if not self._is_at_hand(key, pin):
            self.fetch({key: pin})
        if pin.hash not in self._known:
            raise self._failed[pin]
        return self._known[pin.hash].with_modes(pin.source_modes)

    def base(self, key: PinKey, pin: Pin) -> Content:
        """Return the tree under its installed name, before this scope's own patch."""
        content = self.source(key, pin)
        if pin.generated:
            content = content.with_file(PLUGIN_MANIFEST, pin.generated.encode())
        if pin.defining_file and pin.defining_file not in content.files:
            message = f"{pin.path} in {pin.source.label} has no {pin.defining_file}"
            raise SkillpmError(message, "check the lock", kind=ErrorKind.REFUSED)
        if pin.select.skill and pin.defining_file == SKILL_FILE:
            content = content.with_file(SKILL_FILE, rename(content.files[SKILL_FILE].read(), key.name))
        for patch in pin.inherited:
            content = apply_patch(patch, content, f"the patch that {key} came with")
        return content

    def installed(self, key: PinKey, pin: Pin) -> Content:
        """Return the altered tree.

        It is always made from the source, so `installed` in a lock cannot swap the bytes.
        """
        pin = self.hashed(key.name, pin)
        self.fetch({key: pin})
        if not self._is_permitted(pin):
            raise self._failed[pin]
        content = self.base(key, pin)
        if pin.patch:
            scope = self._state.layer_of(key.name).scope
            file = fs.pretty(scope.patch_file(key))
            patch = self._patches.get(pin.patch) or read_patch(scope, key)
            content = apply_patch(fs.decode(patch, file), content, file)
        self._expect(key, f"{key}, once altered,", pin.installed_hash, content.hash)
        return content.with_modes(pin.executable)

    def if_available(self, key: PinKey, pin: Pin) -> Content | None:
        """Return an earlier pin's altered tree, from a copy if possible. None if it cannot be had any more."""
        try:
            content = self.on_disk(key.name, pin.installed_hash) or self.installed(key, pin)
        except (SkillpmError, OSError):
            return None
        return content.with_modes(pin.executable)

    def on_disk(self, name: str, hash: str) -> Content | None:
        """Return a locked package's copy, if one has this hash."""
        for path in self._copies(name):
            if fs.is_folder(path):
                content = restore_copy(read_folder(path), hash)
                if content:
                    return content
        return None

    def _is_at_hand(self, key: PinKey, pin: Pin) -> bool:
        if pin.hash in self._known:
            return True
        content = cache.recall(pin.hash) or self.on_disk(key.name, pin.hash)
        if content is None or path_faults(content.files):
            return False
        self._known[pin.hash] = content
        return True

    def _is_permitted(self, pin: Pin) -> bool:
        """Return whether files with the pin's hash may stand in for its source."""
        policies = self.fetcher.source_policies
        if not policies or pin in self._permitted or self.fetcher.verified_revisions.is_permitted(pin, policies):
            return True
        if is_own_work(pin.source) and pin.hash in self._local_hashes:
            self._record_permitted(pin)
            return True
        return False

    def _record_permitted(self, pin: Pin) -> None:
        policies = self.fetcher.source_policies
        self._permitted.add(pin)
        # Offline, no server has said where the address leads.
        if policies and not (self.fetcher.is_offline and pin.source.has_host):
            self.fetcher.verified_revisions.add_permitted(pin, policies)

    def _restore_all(self, pins: list[tuple[PinKey, Pin]]) -> None:
        """Fetch pins that all have one source."""
        try:
            resolver = self.fetcher.resolver(pins[0][1].source)
        except SkillpmError as error:
            self._failed.update({pin: error for _, pin in pins})
            return
        resolver.prefetch([pin for _, pin in pins])
        for key, pin in pins:
            try:
                self.fetcher.require_in_history(pin.source, pin.revision, pin.select.ref)
                content = resolver.restore(pin)
                content = restore_endings(content, pin.hash) or content
                self._expect(key, f"{key} from {pin.source.label}", pin.hash, content.hash)
                self.fetcher.verified_revisions.add(pin.source, pin.revision, pin.path, content)
                self.add(pin.source, content)
                self._record_permitted(pin)
            except (SkillpmError, OSError) as error:
                self._failed[pin] = error

    def _expect(self, key: PinKey, what: str, expected: str, actual: str) -> None:
        if expected != actual:
            update = self._state.scope.command("update", key.name)
            raise SkillpmError(
                f"{what} is not what the lock pins, so it was not installed",
                f"if the change is one that you trust, {update} takes it",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {expected}", f"actual   {actual}"],
            )
