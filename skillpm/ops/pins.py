"""Asking each skill's source what it has, and pinning the answer."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.supply import Supply, noting
from skillpm.outcome import Problem
from skillpm.resolvers.fetcher import Snapshot
from skillpm.scope.lock import Lock, Pin, SetPin
from skillpm.skill.content import HAS_MODES, SKILL_FILE, Content
from skillpm.skill.discover import Skill
from skillpm.skill.endings import restore_endings
from skillpm.skill.extract import prefetch
from skillpm.skill.tree import is_below, join
from skillpm.source import Source


@dataclass(frozen=True)
class Wanted:
    source: Source
    moving: bool = False
    path: str | None = None
    """Where it was just found."""
    commit: str | None = None
    set: str | None = None


class Pinner:
    """Collects a run's pins."""

    def __init__(self, supply: Supply, old: Lock) -> None:
        self.supply, self.old = supply, old
        self.pins: dict[str, Pin] = {}
        self.sets: dict[str, SetPin] = {}
        self.patches: dict[str, bytes | None] = {}
        """Patch files to write, or to delete."""
        self.conflicts: dict[Path, tuple[Content, Pin]] = {}
        """Merges for a person to finish, by the folder to do that in."""
        self.problems: dict[str, Problem] = {}
        self.warnings: list[str] = []
        self.frozen: set[str] = set()
        """Skills whose folders must be left as they are."""
        self.neighbours: dict[str, Snapshot] = {}
        """The source around each skill that was pinned anew."""
        self._fetcher = supply.fetcher
        self._vouched = {receipt.hash for receipt in supply.state.receipts.values()}

    def resolve(self, wanted: Mapping[str, Wanted]) -> None:
        """Keep each pin that still answers its want, unless it is moving."""
        asking: dict[str, Source] = {}
        for name, want in wanted.items():
            self._fetcher.introduce(want.source)
            if old := self._answer(name, want.source):
                self.pins[name] = old if old.set == want.set else replace(old, set=want.set)
            else:
                self.hold(name)
            if old is None or want.moving or want.source.kind == "local":
                with noting(self.problems, name):
                    self.supply.trust.admit(name, want.source)
                    asking[name] = want.source
                if name not in asking:
                    self.frozen.add(name)
        self.supply.by_source(asking, partial(self._ask, wanted))

    def hold(self, name: str) -> None:
        """Leave a skill as it was, in the lock and on disk."""
        self.frozen.add(name)
        self.patches.pop(name, None)
        self.pins.pop(name, None)
        if old := self.supply.state.lock.skills.get(name):
            self.pins[name] = old

    def _answer(self, name: str, want: Source) -> Pin | None:
        old = self.old.skills.get(name)
        if old and want.version and old.source.version not in (None, want.version):
            from skillpm.resolvers.git.versions import tag_meets

            with suppress(SkillpmError):  # a bad range is reported when its source is asked
                if tag_meets(old.source.ref or "", want.version):
                    old = replace(old, source=replace(old.source, version=want.version))
        return old if old and old.satisfies(name, want) else None

    def _ask(self, wanted: Mapping[str, Wanted], names: list[str]) -> None:
        batches: dict[int, tuple[Snapshot, list[str]]] = {}
        for name in names if wanted[names[0]].source.kind != "local" else ():
            with suppress(SkillpmError, OSError):  # met again below, skill by skill
                snapshot = self._open(name, wanted[name])
                if not self._is_current(name, snapshot):
                    paths = self._likely(name, wanted[name]) or snapshot.finder.likely(
                        wanted[name].source.skill or name
                    )
                    batches.setdefault(id(snapshot.tree), (snapshot, []))[1].extend(paths)
        for snapshot, paths in batches.values():
            with suppress(SkillpmError, OSError):
                prefetch(snapshot.tree, paths)
        for name in names:
            want, pinned = wanted[name], name not in self.frozen
            with noting(self.problems, name, checking=want.moving and pinned and not want.path):
                try:
                    self._pin(name, want)
                except SkillpmError as error:
                    if error.kind is not ErrorKind.MISSING or want.moving or not pinned:
                        raise
                    self.warnings.append(f"{name}: {error.message}, so its pin stands")

    def _open(self, name: str, want: Wanted) -> Snapshot:
        source = want.source
        return self._fetcher.open(
            replace(source, skill=source.skill or name) if source.version and not want.set else source, want.commit
        )

    def _likely(self, name: str, want: Wanted) -> list[str]:
        path = want.path or (want.source.path if name in self.frozen else self.pins[name].path)
        return [path] if path else []

    def _pin(self, name: str, want: Wanted) -> None:
        snapshot, paths, source = self._open(name, want), self._likely(name, want), want.source
        old = None if name in self.frozen else self.pins[name]
        if old and paths == [old.path] and (self._is_current(name, snapshot) or self._is_unchanged(old, snapshot)):
            return
        if old and not want.path and self._tag_moved(old, snapshot):
            self.warnings.append(
                f"{name}: the tag {old.source.ref} was moved upstream; the pin stays until you install it again"
            )
            return
        skill = self._find(name, source, snapshot, paths, old)
        content = snapshot.content(skill.path)
        if old and source.kind == "local" and not HAS_MODES:
            content = content.with_modes(old.source_modes)
        found = replace(snapshot.source, path=skill.path, skill=skill.name if skill.name != name else None)
        asked = source.ref_and_path or (None if is_below(skill.path, source.path or ".") else source.path)
        digest, file = snapshot.site.listed(skill.path) if snapshot.site else (None, None)
        self.supply.keep(content)
        self.pins[name] = Pin(
            replace(found, private_url=None, ref_and_path=None),
            content.hash,
            snapshot.commit,
            content.executable,
            asked=asked,
            set=want.set,
            digest=digest,
            file=file,
        )
        self.frozen.discard(name)
        self.neighbours[name] = snapshot
        if old and old.path != skill.path:
            self.warnings.append(f"{name} moved from {old.path} to {skill.path} in {source.label}, and was followed")

    def _is_current(self, name: str, snapshot: Snapshot) -> bool:
        """Whether upstream is still at the pinned commit or digest, and the pin has been seen to hold."""
        old = None if name in self.frozen else self.pins[name]
        if old and old.digest and snapshot.site:
            return snapshot.site.listed(old.path)[0] == old.digest and old.result in self._vouched
        return bool(old and old.commit and old.commit == snapshot.commit and old.result in self._vouched)

    def _is_unchanged(self, old: Pin, snapshot: Snapshot) -> bool:
        if join(old.path, SKILL_FILE) not in snapshot.tree.entries:
            return False
        content = snapshot.content(old.path, old.hash)
        local = old.source.kind == "local"
        same = restore_endings(content, old.hash) if local else content if content.hash == old.hash else None
        if same is None or (same.executable != old.source_modes and (HAS_MODES or not local)):
            return False
        self.supply.keep(same, store=old.result not in self._vouched)
        return True

    def _tag_moved(self, old: Pin, snapshot: Snapshot) -> bool:
        ref = old.source.ref
        if not ref or ref != snapshot.source.ref or old.commit == snapshot.commit:
            return False
        return posixpath.join("refs/tags", ref.removeprefix("refs/tags/")) in self._fetcher.refs(old.source)

    def _find(self, name: str, want: Source, snapshot: Snapshot, paths: list[str], old: Pin | None) -> Skill:
        upstream, finder = want.skill or name, snapshot.finder
        here = next(filter(None, map(finder.at, [*paths, finder.under])), None)
        if here and here.name == upstream:
            return here
        try:
            if finder.under != "." and not finder.folders:
                finder = replace(snapshot, source=replace(snapshot.source, path=None)).finder
            if (skill := finder.find(upstream)).name == upstream:
                return skill
            here = skill
        except SkillpmError as error:
            if error.kind is not ErrorKind.NOT_FOUND or not (old or here):
                raise
        flag = self.supply.run.scope.flag
        if here:
            raise SkillpmError(
                f"{want.label} has no skill called {upstream}: the one in {here.path} is called {here.name}",
                f'to keep it as {name}, add skill = "{here.name}" to its entry; else `skillpm remove{flag} {name}`',
                kind=ErrorKind.GONE if old else ErrorKind.NOT_FOUND,
            )
        hint = f"its files and pin stay until `skillpm remove{flag} {name}`"
        raise SkillpmError(f"{upstream} is no longer in {want.label}", hint, kind=ErrorKind.GONE)
