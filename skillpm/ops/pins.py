"""From what the manifest wants to pins, and from pins to bytes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from skillpm.errors import SkillpmError
from skillpm.ops.outcome import Problem, problem
from skillpm.ops.run import Run
from skillpm.ops.state import outside_path
from skillpm.resolvers import cache
from skillpm.resolvers.fetcher import Fetcher, Snapshot
from skillpm.scope import consent
from skillpm.scope.lock import Lock, Pin
from skillpm.skill.content import HAS_MODES, SKILL_FILE, Content
from skillpm.skill.discover import Skill
from skillpm.skill.endings import restore_endings
from skillpm.skill.extract import path_faults, prefetch
from skillpm.skill.frontmatter import rename
from skillpm.skill.tree import is_below, join
from skillpm.source import Source


class Pinner:
    """Collects a run's pins. A skill that fails gets a problem and keeps its old pin; the others go on."""

    def __init__(self, run: Run, fetcher: Fetcher, lock: Lock, installed: Collection[str]) -> None:
        """`installed` has the hashes that receipts vouch for."""
        self._run, self._fetcher, self._lock, self._installed = run, fetcher, lock, installed
        self.pins: dict[str, Pin] = {}
        self.problems: dict[str, Problem] = {}
        self.warnings: list[str] = []
        self.frozen: set[str] = set()
        """Skills whose folders must be left as they are."""
        self._sources: dict[str, Content] = {}
        """By hash, as they are upstream."""

    def resolve(self, wants: Mapping[str, Source], moving: Collection[str], hints: Mapping[str, str]) -> None:
        """Keep each pin that still answers its want, unless it is `moving`. `hints` has paths already chosen."""
        asking: dict[str, Source] = {}
        for name, want in wants.items():
            old = self._lock.skills.get(name)
            self._fetcher.introduce(want)
            if old:
                self.pins[name] = old
            if not (old and old.satisfies(name, want)):
                self.frozen.add(name)
            if name in self.frozen or name in moving or want.kind == "local":
                asking[name] = want
        allowed = {name: want for name, want in asking.items() if name in hints or self._may_read(name, want)}
        self._by_source(allowed, partial(self._ask, wants, moving, hints))

    def load(self, names: Iterable[str]) -> dict[str, Content]:
        """What belongs on disk for each of these pins: from this run, else the cache, else the source."""
        pins = {name: self.pins[name] for name in names if name not in self.frozen}
        for pin in pins.values():
            if pin.hash not in self._sources and (cached := cache.recall(pin.hash)) and not path_faults(cached.files):
                self._sources[pin.hash] = cached
        lacking = {name: pin.source for name, pin in pins.items() if pin.hash not in self._sources}
        self._by_source({name: one for name, one in lacking.items() if self._may_read(name, one)}, self._restore)
        contents = {}
        for name, pin in pins.items():
            with self._guard(name, freeze=True):
                if pin.hash in self._sources:
                    contents[name] = _as_installed(name, pin, self._sources[pin.hash])
                    _expect(pin.result, contents[name].hash, f"{name}, once altered,", self._run, name)
        self.frozen.update(set(pins) - set(contents))
        return {name: content for name, content in contents.items() if name not in self.frozen}

    def revert(self, name: str) -> None:
        """Go back to the locked pin, for a skill that may not move after all."""
        if old := self._lock.skills.get(name):
            self.pins[name] = old

    def _by_source(self, sources: Mapping[str, Source], job: Callable[[list[str]], None]) -> None:
        groups: dict[Source, list[str]] = {}
        for name, source in sources.items():
            groups.setdefault(Source(source.kind, source.location), []).append(name)
        self._fetcher.side_by_side({source: partial(job, names) for source, names in groups.items()})

    def _ask(
        self, wants: Mapping[str, Source], moving: Collection[str], hints: Mapping[str, str], names: list[str]
    ) -> None:
        paths = {name: self._likely_paths(name, wants[name], hints) for name in names}
        batches: dict[Source, list[str]] = {}
        for name in names:
            batches.setdefault(replace(wants[name], skill=None, path=None), []).append(name)
        for source, batch in batches.items():
            if source.kind != "local":
                with suppress(SkillpmError, OSError):  # met again below, skill by skill
                    snapshot = self._fetcher.open(source)
                    unplaced = [wants[name].skill or name for name in batch if not paths[name]]
                    likely = [path for word in unplaced for path in snapshot.finder.likely(word)]
                    placed = [name for name in batch if not self._is_current(name, snapshot)]
                    prefetch(snapshot.tree, likely + [path for name in placed for path in paths[name]])
        for name in names:
            with self._guard(name, checking=name in moving and name not in self.frozen and name not in hints):
                try:
                    self._pin(name, wants[name], paths[name])
                except SkillpmError as error:
                    if error.kind != "missing" or name in self.frozen or name in moving:
                        raise
                    self.warnings.append(f"{name}: {error.message}, so its pin stands")

    def _likely_paths(self, name: str, want: Source, hints: Mapping[str, str]) -> list[str]:
        if name in hints:
            return [hints[name]]
        return [self.pins[name].path] if name not in self.frozen else [want.path] if want.path else []

    def _pin(self, name: str, want: Source, paths: list[str]) -> None:
        snapshot = self._fetcher.open(want)
        old = None if name in self.frozen else self.pins[name]
        if old and paths == [old.path] and (self._is_current(name, snapshot) or self._is_unchanged(old, snapshot)):
            return
        skill = self._find(name, want, snapshot, paths, old)
        content = snapshot.content(skill.path)
        if old and want.kind == "local" and not HAS_MODES:
            content = content.with_modes(old.executable)
        source = replace(snapshot.source, path=skill.path, skill=skill.name if skill.name != name else None)
        asked = want.ref_and_path or (None if is_below(skill.path, want.path or ".") else want.path)
        pin = Pin(replace(source, private_url=None), content.hash, snapshot.commit, content.executable, None, asked)
        result = _as_installed(name, pin, content).hash
        self.pins[name] = replace(pin, installed=result if result != pin.hash else None)
        self.frozen.discard(name)
        self._keep(content)
        if old and old.path != skill.path:
            self.warnings.append(f"{name} moved from {old.path} to {skill.path} in {want.label}, and was followed")

    def _is_current(self, name: str, snapshot: Snapshot) -> bool:
        """Whether upstream is still at the pinned commit, and the pin has been seen to hold."""
        old = None if name in self.frozen else self.pins[name]
        return bool(old and old.commit and old.commit == snapshot.commit and old.result in self._installed)

    def _is_unchanged(self, old: Pin, snapshot: Snapshot) -> bool:
        if join(old.path, SKILL_FILE) not in snapshot.tree.entries:
            return False
        content = snapshot.content(old.path)
        local = old.source.kind == "local"
        same = restore_endings(content, old.hash) if local else content if content.hash == old.hash else None
        if same is None or (same.executable != old.executable and (HAS_MODES or not local)):
            return False
        self._sources[old.hash] = same
        return True

    def _find(self, name: str, want: Source, snapshot: Snapshot, paths: list[str], old: Pin | None) -> Skill:
        upstream = want.skill or name
        here = next(filter(None, map(snapshot.finder.at, [*paths, snapshot.finder.under])), None)
        if here and here.name == upstream:
            return here
        finder = snapshot.finder
        try:
            if finder.under != "." and not finder.folders:
                finder = self._fetcher.open(replace(snapshot.source, path=None), snapshot.commit).finder
            if (skill := finder.find(upstream)).name == upstream:
                return skill
            here = skill
        except SkillpmError as error:
            if error.kind != "not-found" or not (old or here):
                raise
        flag = self._run.scope.flag
        if here:
            raise SkillpmError(
                f"{want.label} has no skill called {upstream}: the one in {here.path} is called {here.name}",
                f'to keep it as {name}, add skill = "{here.name}" to its entry; else `skillpm remove{flag} {name}`',
                kind="gone" if old else "not-found",
            )
        hint = f"its files and pin stay until `skillpm remove{flag} {name}`"
        raise SkillpmError(f"{upstream} is no longer in {want.label}", hint, kind="gone")

    def _restore(self, names: list[str]) -> None:
        source = replace(self.pins[names[0]].source, ref=None, path=None)
        wanted: dict[str, list[str]] = {}
        for pin in map(self.pins.__getitem__, names):
            if pin.commit:
                wanted.setdefault(pin.commit, []).append(pin.path)
        if wanted:
            self._fetcher.warm(source, wanted)
        for name in names:
            with self._guard(name, freeze=True):
                pin = self.pins[name]
                snapshot = self._fetcher.open(source, pin.commit)
                content = snapshot.content(pin.path, pin.hash)
                if source.kind == "local":
                    content = restore_endings(content, pin.hash) or content
                _expect(pin.hash, content.hash, f"{name} from {source.label}", self._run, name)
                self._keep(content)

    def _keep(self, content: Content) -> None:
        self._sources[content.hash] = content
        cache.remember(content)

    def _may_read(self, name: str, source: Source) -> bool:
        """A cloned manifest may not copy files from elsewhere on this machine into its project unasked."""
        run = self._run
        path = outside_path(run.scope, source)
        if path is None or str(path) in consent.agreed(run.scope.root, "paths"):
            return True
        if source.kind == "local" and not path.exists():
            return True
        if run.yes or run.person.confirm(f"This project wants to copy {name} from {path}, outside it. Allow that?"):
            if not run.dry_run:
                consent.agree(run.scope.root, "paths", [str(path)])
            return True
        message = f"{name} comes from {path}, which is outside this project"
        self.problems[name] = problem(SkillpmError(message, "`skillpm sync --yes` allows it", kind="consent"), name)
        self.frozen.add(name)
        return False

    @contextmanager
    def _guard(self, name: str, *, freeze: bool = False, checking: bool = False) -> Iterator[None]:
        try:
            yield
        except (SkillpmError, OSError) as error:
            found = problem(error, name)
            if checking and found.exit_code == 2:
                found = replace(found, message=f"could not check: {found.message}")
            self.problems.setdefault(name, found)
            if freeze:
                self.frozen.add(name)


def _as_installed(name: str, pin: Pin, content: Content) -> Content:
    if SKILL_FILE not in content.files:
        raise SkillpmError(f"{pin.path} in {pin.source.label} has no {SKILL_FILE}", "check the lock", kind="refused")
    if pin.source.skill:
        content = content.with_file(SKILL_FILE, rename(content.files[SKILL_FILE].read(), name))
    return content.with_modes(pin.executable)


def _expect(expected: str, actual: str, what: str, run: Run, name: str) -> None:
    if expected != actual:
        raise SkillpmError(
            f"{what} is not what the lock pins, so it was not installed",
            f"if the change is one that you trust, `skillpm update{run.scope.flag} {name}` takes it",
            kind="mismatch",
            details=[f"expected {expected}", f"actual   {actual}"],
        )
