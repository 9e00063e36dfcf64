"""From pins to bytes: out of this run, else the cache, else an installed copy, else the source.

Anybody can write a hash beside an allowed address in a lock. So under a policy on sources, files are given out for
installing only once this machine has seen them at that address. Earlier versions can still be compared and merged.
"""

from collections.abc import Mapping

from skillpm import fs
from skillpm.engine.state import State
from skillpm.engine.trust import Trust
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers import cache
from skillpm.resolvers.fetcher import Fetcher, for_each_source
from skillpm.resolvers.kinds import is_editable
from skillpm.scope.pin import Pin
from skillpm.skill.as_written import restore_copy
from skillpm.skill.content import PLUGIN_MANIFEST, SKILL_FILE, Content, read_folder
from skillpm.skill.endings import restore_endings
from skillpm.skill.extract import path_faults
from skillpm.skill.frontmatter import rename
from skillpm.skill.names import skill_name
from skillpm.source import Source


class ContentStore:
    def __init__(self, state: State, fetcher: Fetcher, trust: Trust) -> None:
        self._state = state
        self._fetcher = fetcher
        self._trust = trust
        self._known: dict[str, Content] = {}
        """By hash, as they are upstream."""
        self._local_hashes: set[str] = set()
        """Of what this run has read from the user's own files."""
        self._permitted: set[Pin] = set()
        """Those that this run has found at their sources."""
        self._failed: dict[Pin, SkillpmError | OSError] = {}

    def add(self, source: Source, content: Content) -> None:
        """A local source changes with every edit, so its bytes are cached only once they are installed."""
        self._known[content.hash] = content
        if is_editable(source):
            self._local_hashes.add(content.hash)
        else:
            cache.remember(content)

    def fetch(self, pins: Mapping[str, Pin]) -> None:
        """Get these pins' bytes, sources side by side. A failure is raised when that pin is asked for."""
        lacking = []
        for name, pin in pins.items():
            if pin in self._failed or (self._is_at_hand(name, pin) and self._is_permitted(pin)):
                continue
            try:
                self._trust.admit(name, pin.source, is_locked=name in self._state.lock.skills)
                lacking.append((pin.source, (name, pin)))
            except SkillpmError as error:
                self._failed[pin] = error
        for_each_source(lacking, self._restore_all, preload=["yaml"])

    def source(self, name: str, pin: Pin) -> Content:
        """The skill as its source has it."""
        if not self._is_at_hand(name, pin):
            self.fetch({name: pin})
        if pin.hash not in self._known:
            raise self._failed[pin]
        return self._known[pin.hash].with_modes(pin.source_modes)

    def base(self, name: str, pin: Pin) -> Content:
        """The skill under its installed name, before this scope's own patch."""
        content = self.source(name, pin)
        if pin.generated:
            content = content.with_file(PLUGIN_MANIFEST, pin.generated.encode())
        defining_file = PLUGIN_MANIFEST if pin.plugin else SKILL_FILE
        if defining_file not in content.files:
            message = f"{pin.path} in {pin.source.label} has no {defining_file}"
            raise SkillpmError(message, "check the lock", kind=ErrorKind.REFUSED)
        if pin.select.skill and not pin.plugin:
            content = content.with_file(SKILL_FILE, rename(content.files[SKILL_FILE].read(), skill_name(name)))
        for patch in pin.inherited:
            content = _patched(content, patch.encode(), f"the patch that {name} came with")
        return content

    def installed(self, name: str, pin: Pin, patch: bytes | None = None) -> Content:
        """What belongs on disk. It is always made from the source, so `installed` in a lock cannot swap the bytes."""
        self.fetch({name: pin})
        if not self._is_permitted(pin):
            raise self._failed[pin]
        content = self.base(name, pin)
        if pin.patch:
            file = fs.pretty(self._state.patch_file(name))
            content = _patched(content, patch or self._state.patch(name), file)
        self._expect(name, f"{name}, once altered,", pin.result, content.hash)
        return content.with_modes(pin.executable)

    def locked(self, name: str) -> Content | None:
        """The version that the lock pins, if it can still be had."""
        pin = self._state.lock.skills[name]
        try:
            content = self.on_disk(name, pin.result) or self.installed(name, pin)
        except (SkillpmError, OSError):
            return None
        return content.with_modes(pin.executable)

    def on_disk(self, name: str, hash: str) -> Content | None:
        """An installed copy, if one has this hash."""
        for path in self._state.placement.paths(name, self._state.lock.skills.get(name)):
            if fs.is_folder(path):
                content = restore_copy(read_folder(path), hash)
                if content:
                    return content
        return None

    def _is_at_hand(self, name: str, pin: Pin) -> bool:
        if pin.hash in self._known:
            return True
        content = cache.recall(pin.hash)
        if content is None and name in self._state.lock.skills:
            content = self.on_disk(name, pin.hash)
        if content is None or path_faults(content.files):
            return False
        self._known[pin.hash] = content
        return True

    def _is_permitted(self, pin: Pin) -> bool:
        """Return whether files with the pin's hash may stand in for its source."""
        policies = self._fetcher.source_policies
        if not policies or pin in self._permitted or self._fetcher.sightings.is_permitted(pin, policies):
            return True
        if is_editable(pin.source) and pin.hash in self._local_hashes:
            self._record_permitted(pin)
            return True
        return False

    def _record_permitted(self, pin: Pin) -> None:
        policies = self._fetcher.source_policies
        self._permitted.add(pin)
        # Offline, no server has said where the address leads.
        if policies and not (self._fetcher.is_offline and pin.source.has_host):
            self._fetcher.sightings.add_permitted(pin, policies)

    def _restore_all(self, pins: list[tuple[str, Pin]]) -> None:
        """Pins of one source."""
        try:
            resolver = self._fetcher.resolver(pins[0][1].source)
        except SkillpmError as error:
            self._failed.update({pin: error for _, pin in pins})
            return
        resolver.prefetch([pin for _, pin in pins])
        for name, pin in pins:
            try:
                self._fetcher.require_in_history(pin.source, pin.revision, pin.select.ref)
                content = resolver.restore(pin)
                content = restore_endings(content, pin.hash) or content
                self._expect(name, f"{name} from {pin.source.label}", pin.hash, content.hash)
                self._fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
                self.add(pin.source, content)
                self._record_permitted(pin)
            except (SkillpmError, OSError) as error:
                self._failed[pin] = error

    def _expect(self, name: str, what: str, expected: str, actual: str) -> None:
        if expected != actual:
            update = self._state.scope.command("update", skill_name(name))
            raise SkillpmError(
                f"{what} is not what the lock pins, so it was not installed",
                f"if the change is one that you trust, {update} takes it",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {expected}", f"actual   {actual}"],
            )


def _patched(content: Content, patch: bytes, label: str) -> Content:
    from skillpm.skill.patch import apply_patch

    return apply_patch(fs.decode(patch, label), content, label)
