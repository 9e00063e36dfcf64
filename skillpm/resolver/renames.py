"""Recognises a skill that its source has renamed, by its content."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from skillpm.content.discover import Finder, Skill
from skillpm.content.files import Content
from skillpm.content.frontmatter import Frontmatter, parse_frontmatter
from skillpm.model.names import SKILL_FILE, PinKey
from skillpm.model.package import Package, Pin
from skillpm.model.source import Revision, Source
from skillpm.project.layers import State
from skillpm.resolver.inputs import Inputs
from skillpm.sources.base import Snapshot
from skillpm.sources.git.committed import lock_history
from skillpm.sources.store import ContentStore
from skillpm.util.errors import SkillpmError
from skillpm.util.toml import quote_key

_ALIKE = 0.75
"""The share of their text that two versions of one skill have in common, at the least."""
_MOST_COMPARED = 20


class Candidate(NamedTuple):
    skill: Skill
    head: Frontmatter
    content: Callable[[], Content]


class Renames:
    """Finds, among some skills, the one that is an earlier skill under a new name."""

    def __init__(self, candidates: Callable[[], Iterable[Candidate]]) -> None:
        self._read_candidates = candidates
        self._earlier_names: dict[tuple[Source, Revision], set[str]] = {}

    def of_package(self, inputs: Inputs, old: Package) -> Skill | None:
        """Return what a locked skill has become. None where that is not plain."""
        try:
            before = inputs.store.source(PinKey(old.name), old.pin)
        except (SkillpmError, OSError):
            return None
        return self.of_content(old.pin.select.skill or old.name, before, partial(self._siblings, inputs, old.pin))

    def of_content(self, name: str, before: Content, siblings: Callable[[], Collection[str]] = tuple) -> Skill | None:
        """Return what these files have become. `siblings` were there beside them, and may share their template."""
        try:
            text = _phrases(head_of(before), name)
            likeness = {each: _likeness(text, self._phrases[each]) for each in self._likely(text)}
            alike = {skill: share for skill, share in likeness.items() if share >= _ALIKE}
            scores = {
                skill: share + _likeness(_files(before), _files(self._candidates[skill].content()))
                for skill, share in alike.items()
                if skill.name not in siblings()
            }
        except (SkillpmError, OSError):
            return None
        highest = max(scores.values(), default=None)
        best = [skill for skill, score in scores.items() if score == highest]
        return best[0] if len(best) == 1 else None

    def _likely(self, text: Counter[str]) -> list[Skill]:
        """Return the skills that share its rarest phrases, so that each rename is compared with only a few."""
        having = sorted((self._by_phrase[phrase] for phrase in text if phrase in self._by_phrase), key=len)
        if not text:
            return [skill for skill, phrases in self._phrases.items() if not phrases]
        votes: Counter[Skill] = Counter()
        for skills in having:
            if votes and len(skills) > _MOST_COMPARED:
                break
            votes.update(skills)
        return [skill for skill, _ in votes.most_common(_MOST_COMPARED)]

    def _siblings(self, inputs: Inputs, old: Pin) -> set[str]:
        key = (old.source, old.revision)
        if key not in self._earlier_names:
            of_source = [each for each in inputs.locked.packages.values() if each.pin.source == old.source]
            self._earlier_names[key] = {each.pin.select.skill or each.name for each in of_source}
            if old.source.has_refs:
                with suppress(SkillpmError):
                    then = inputs.fetcher.open(old.source, old.select._replace(path=None, version=None), old.revision)
                    self._earlier_names[key] = set(Finder(then.tree).named)
        return self._earlier_names[key]

    @cached_property
    def _candidates(self) -> Mapping[Skill, Candidate]:
        return {candidate.skill: candidate for candidate in self._read_candidates()}

    @cached_property
    def _phrases(self) -> Mapping[Skill, Counter[str]]:
        return {skill: _phrases(candidate.head, skill.name) for skill, candidate in self._candidates.items()}

    @cached_property
    def _by_phrase(self) -> Mapping[str, list[Skill]]:
        having: dict[str, list[Skill]] = {}
        for skill, phrases in self._phrases.items():
            for phrase in phrases:
                having.setdefault(phrase, []).append(skill)
        return having


def renames_among(snapshot: Snapshot, skills: Sequence[Skill]) -> Renames:
    def read(skill: Skill) -> Candidate:
        return Candidate(skill, snapshot.finder.frontmatter(skill), partial(snapshot.content, skill.path))

    return Renames(lambda: map(read, skills))


@lru_cache(8)
def renames_in(snapshot: Snapshot, finder: Finder) -> Renames:
    """Return the renames among all of a source's skills. Many entries may ask about one source."""
    return renames_among(snapshot, [finder.best(rivals)[0] for rivals in finder.named.values()])


def disabled_renames(
    state: State, store: ContentStore, gone: Iterable[str], arriving: Sequence[Package]
) -> dict[str, str]:
    """Return the new name of each disabled skill that is gone, if it is among the members that its set has gained."""

    def read(package: Package) -> Candidate:
        content = store.source(PinKey(package.name), package.pin)
        return Candidate(Skill(package.name, package.pin.path), head_of(content), lambda: content)

    renames = Renames(lambda: map(read, arriving))
    sets = {package.name: package.set for package in arriving}
    renamed = {}
    for name in gone:
        # After a pull, only git still has the lock that pinned it.
        locks = chain([state.lock], lock_history(state.scope, f"[skills.{quote_key(name)}]"))
        lock = next((lock for lock in locks if name in lock.packages), None)
        if lock is None:
            continue
        old = lock.packages[name]
        with suppress(SkillpmError, OSError):
            new = renames.of_content(name, store.source(PinKey(name), old.pin), lock.packages.keys)
            if new and sets[new.name] == old.set:
                renamed[name] = new.name
    return renamed


def head_of(content: Content) -> Frontmatter:
    return parse_frontmatter(content.files[SKILL_FILE].head if SKILL_FILE in content.files else b"")


def _phrases(head: Frontmatter, name: str) -> Counter[str]:
    """Count each pair of neighbouring words, with the skill's own name left out."""
    words = f"{head.text('description')} {head.body}".replace(name, "").split()
    return Counter(f"{first} {second}" for first, second in zip(words, [*words[1:], ""], strict=False))


def _files(content: Content) -> Counter[str]:
    return Counter(digest for path, digest in content.digests.items() if path != SKILL_FILE)


def _likeness(first: Counter[str], second: Counter[str]) -> float:
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0
