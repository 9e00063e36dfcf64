"""From pins to bytes: out of this run, else the cache, else an installed copy, else the source."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import State, target_folders
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.trust import Trust
from skillpm.outcome import Problem, problem
from skillpm.resolvers import cache
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.lock import Pin
from skillpm.skill.content import SKILL_FILE, Content, read_folder
from skillpm.skill.endings import restore_endings
from skillpm.skill.extract import path_faults
from skillpm.skill.frontmatter import rename
from skillpm.source import Source


class Supply:
    def __init__(self, run: Run, state: State, fetcher: Fetcher) -> None:
        self.run, self.state, self.fetcher = run, state, fetcher
        self.trust = Trust(run, state, fetcher.allowed)
        self._known: dict[str, Content] = {}
        """By hash, as they are upstream."""
        self._failed: dict[Pin, SkillpmError | OSError] = {}

    def keep(self, content: Content, *, store: bool = True) -> None:
        self._known[content.hash] = content
        if store:
            cache.remember(content)

    def fetch(self, pins: Mapping[str, Pin]) -> None:
        """Get these pins' bytes, sources side by side. A failure is raised when that pin is asked for."""
        lacking = {}
        for name, pin in pins.items():
            if pin not in self._failed and not self._at_hand(name, pin):
                try:
                    self.trust.admit(name, pin.source)
                    lacking[name] = pin
                except SkillpmError as error:
                    self._failed[pin] = error
        self.by_source({name: pin.source for name, pin in lacking.items()}, partial(self._restore, lacking), "yaml")

    def source(self, name: str, pin: Pin) -> Content:
        self.fetch({name: pin})
        if pin.hash not in self._known:
            raise self._failed[pin]
        return self._known[pin.hash].with_modes(pin.source_modes)

    def base(self, name: str, pin: Pin) -> Content:
        """The skill under its installed name, before this scope's own patch."""
        content = self.source(name, pin)
        if SKILL_FILE not in content.files:
            raise SkillpmError(
                f"{pin.path} in {pin.source.label} has no {SKILL_FILE}", "check the lock", kind=ErrorKind.REFUSED
            )
        if pin.source.skill:
            content = content.with_file(SKILL_FILE, rename(content.files[SKILL_FILE].read(), name))
        for patch in pin.inherited:
            content = _patched(content, patch.encode(), f"the patch that {name} came with")
        return content

    def installed(self, name: str, pin: Pin, patch: bytes | None = None) -> Content:
        """What belongs on disk. It is always made from the source, so `installed` in a lock cannot swap the bytes."""
        content = self.base(name, pin)
        if pin.patch:
            file = fs.pretty(self.run.scope.patch_file(name))
            content = _patched(content, self.state.patch(name) if patch is None else patch, file)
        self._expect(name, f"{name}, once altered,", pin.result, content.hash)
        return content.with_modes(pin.executable)

    def on_disk(self, name: str, hash: str) -> Content | None:
        """An installed copy, if one has this hash."""
        places: list[Path] = [folder / name for folder in target_folders(self.run.scope, self.state.manifest)]
        copies = (read_folder(path) for path in places if path.is_dir() and not path.is_symlink())
        return next(filter(None, (restore_endings(copy, hash) for copy in copies)), None)

    def by_source(self, sources: Mapping[str, Source], job: Callable[[list[str]], None], *preload: str) -> None:
        groups: dict[Source, list[str]] = {}
        for name, source in sources.items():
            groups.setdefault(Source(source.kind, source.location), []).append(name)
        self.fetcher.side_by_side({source: partial(job, names) for source, names in groups.items()}, preload)

    def _at_hand(self, name: str, pin: Pin) -> bool:
        if pin.hash not in self._known:
            found = cache.recall(pin.hash) or (self.on_disk(name, pin.hash) if name in self.state.lock.skills else None)
            if found and not path_faults(found.files):
                self._known[pin.hash] = found
        return pin.hash in self._known

    def _restore(self, pins: Mapping[str, Pin], names: list[str]) -> None:
        source = replace(pins[names[0]].source, ref=None, path=None, version=None)
        wanted: dict[str, list[str]] = {}
        for pin in map(pins.__getitem__, names):
            if pin.commit:
                wanted.setdefault(pin.commit, []).extend([] if pin.archive else [pin.path])
        if wanted:
            self.fetcher.warm(source, wanted)
        for name in names:
            pin = pins[name]
            try:
                content = self._content(source, pin)
                content = restore_endings(content, pin.hash) or content
                self._expect(name, f"{name} from {source.label}", pin.hash, content.hash)
                self.keep(content)
            except (SkillpmError, OSError) as error:
                self._failed[pin] = error

    def _content(self, source: Source, pin: Pin) -> Content:
        if pin.file and pin.digest:
            with suppress(SkillpmError):  # the index may have the same bytes elsewhere
                return self.fetcher.earlier(source, pin.file, pin.digest)
        snapshot = self.fetcher.open(source, pin.commit)
        if pin.archive:
            snapshot = self.fetcher.unpack(snapshot, pin.archive)
        return snapshot.content(pin.path, pin.hash)

    def _expect(self, name: str, what: str, expected: str, actual: str) -> None:
        if expected != actual:
            raise SkillpmError(
                f"{what} is not what the lock pins, so it was not installed",
                f"if the change is one that you trust, `skillpm update{self.run.scope.flag} {name}` takes it",
                kind=ErrorKind.MISMATCH,
                details=[f"expected {expected}", f"actual   {actual}"],
            )


@contextmanager
def noting(problems: dict[str, Problem], name: str, *, checking: bool = False) -> Iterator[None]:
    """Turns one skill's expected error into its problem, so that the others go on."""
    try:
        yield
    except (SkillpmError, OSError) as error:
        found = problem(error, name)
        if checking and found.exit_code == 2:
            found = replace(found, message=f"could not check: {found.message}")
        problems.setdefault(name, found)


def _patched(content: Content, patch: bytes, label: str) -> Content:
    from skillpm.skill.patch import apply_patch

    return apply_patch(fs.decode(patch, label), content, label)
