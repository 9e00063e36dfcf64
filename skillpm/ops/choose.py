"""From what was typed to skills in sources."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import open_fetcher, outside_path
from skillpm.errors import ErrorKind, SkillpmError, count, some
from skillpm.outcome import Outcome
from skillpm.resolvers.fetcher import Fetcher, Snapshot, local_path
from skillpm.scope.scope import git_root
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.extract import prefetch
from skillpm.skill.names import install_name
from skillpm.source import NAME, Source, narrow, parse_source


@dataclass(frozen=True)
class Choice:
    skill: Skill
    want: Source
    """What the manifest should say."""


@dataclass(frozen=True)
class Offer:
    name: str
    source: str
    path: str
    description: str


@dataclass(frozen=True)
class Offers(Outcome):
    skills: list[Offer]


def typed_source(
    run: Run, text: str, ref: str | None = None, version: str | None = None, *, names: bool = False
) -> Source:
    """A source as typed in the current folder, respelt as the scope's manifest would hold it.

    With `names`, a bare name is looked up.
    """
    scope = run.scope
    if names and NAME.fullmatch(text):
        from skillpm.ops.search import look_up

        source = look_up(run, text)
    else:
        source = parse_source(text)
    if source.kind == "local":
        if (path := local_path(scope.cwd, source)).exists():
            source = parse_source(spell_path(run, path))
        elif text.endswith(".skill") and text.count("/") == 1 and text[0].isalnum():
            source = parse_source(f"github:{text}")
        else:
            raise SkillpmError(f"{text} does not exist", "check the path", kind=ErrorKind.NOT_FOUND)
    if version and (ref or source.ref):
        raise SkillpmError("a version range and a ref cannot both be given", "keep one", kind=ErrorKind.USAGE)
    return narrow(source, ref=ref, version=version)


def spell_path(run: Run, path: Path) -> str:
    scope = run.scope
    # A user's manifest that is linked into a dotfiles repository travels with that repository.
    home_of_manifest = git_root(scope.base) or scope.base
    if fs.is_inside(path, home_of_manifest) or (scope.kind == "project" and path.drive == scope.root.drive):
        relative = Path(os.path.relpath(path, scope.base)).as_posix()
        return relative if relative in (".", "..") or relative.startswith("../") else f"./{relative}"
    home = fs.real(Path.home())
    return Path("~", path.relative_to(home)).as_posix() if fs.is_inside(path, home) else path.as_posix()


def list_offers(run: Run, texts: Sequence[str], ref: str | None) -> Offers:
    offers, warnings = [], []
    with open_fetcher(run) as fetcher:
        for text in texts:
            snapshot = open_typed(run, fetcher, typed_source(run, text, ref, names=True))
            finder = snapshot.finder
            finder.require_any()
            skills = [skill for name in sorted(finder.named) for skill in finder.best(finder.named[name])]
            offers += [Offer(one.name, snapshot.source.label, one.path, finder.description(one)) for one in skills]
            warnings += finder.warnings
    return Offers(offers, warnings=warnings)


def open_typed(run: Run, fetcher: Fetcher, source: Source) -> Snapshot:
    if path := outside_path(run.scope, source):
        fetcher.allowed.add(str(path))
    try:
        return fetcher.open(source)
    except SkillpmError as error:
        if source.github and (run.scope.cwd / source.github).is_dir():
            error.hint = f"owner/repo means GitHub; for the folder here, write ./{source.github}"
        raise


def choose(run: Run, fetcher: Fetcher, sources: Sequence[Source], words: Sequence[str]) -> tuple[list[Choice], Outcome]:
    """The skills that `words` mean. With several sources, each word must be in at least one."""
    notes = Outcome()
    ranges = [source.version for source in sources]
    sources = [_to_look_in(fetcher, source, words) for source in sources]
    groups: dict[Source, list[Source]] = {}
    for source in sources:
        groups.setdefault(Source(source.kind, source.location), []).append(source)
    jobs = {key: partial(_fetch_ahead, fetcher, group, words) for key, group in groups.items()}
    fetcher.side_by_side(jobs, preload=("yaml", "tomlkit"))
    choices = []
    missing: dict[str, list[SkillpmError]] = {word: [] for word in words}
    for source, version in zip(sources, ranges, strict=True):
        snapshot = open_typed(run, fetcher, source)
        finder = snapshot.finder
        for word in _words(source, words) or _unprompted(run, snapshot, notes):
            word = _indexed_path(finder, source) or word if word == source.skill else word
            try:
                skills = finder.every() if word == "*" else [finder.find(word)]
            except SkillpmError as error:
                if error.kind is not ErrorKind.NOT_FOUND or word not in missing or word == "*":
                    raise
                missing[word].append(error)
                continue
            for skill in skills:
                by_path = (snapshot.source.path or finder.is_path(word)) and skill.path != "."
                want = replace(snapshot.source, path=skill.path if by_path else None, skill=skill.name)
                choices.append(Choice(skill, replace(want, ref=None, version=version) if version else want))
        notes.warnings.extend(finder.warnings)
    for errors in missing.values():
        if len(errors) == len(sources):
            raise errors[0]
    return list(dict.fromkeys(choices)), notes


def _to_look_in(fetcher: Fetcher, source: Source, words: Sequence[str]) -> Source:
    """A range is met skill by skill, later. To find the skills, the first one's tag will do, or else the tip."""
    if not source.version:
        return source
    from skillpm.resolvers.git.versions import best_tag, parse_range

    parse_range(source.version)
    first = next(iter(_words(source, words)), "")
    try:
        tag = best_tag(replace(source, skill=install_name(first) or None), fetcher.refs(source))
    except SkillpmError:
        return replace(source, version=None)
    return replace(source, version=None, ref=None if source.ref_and_path or len(words) > 1 else tag)


def _indexed_path(finder: Finder, source: Source) -> str | None:
    """The path that an index gave, if the skill is still there and its name alone might mean another."""
    name, path = source.skill or "", source.last_seen
    if path and path != "." and finder.likely(name) != [path] and finder.at(path) == Skill(name, path):
        return f"./{path}"
    return None


def _words(source: Source, words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*([source.skill] if source.skill else []), *words]))


def _fetch_ahead(fetcher: Fetcher, sources: Sequence[Source], words: Sequence[str]) -> None:
    for source in sources:
        try:
            finder = fetcher.open(source).finder
            wanted = _words(source, words)
            if "*" in wanted or (not wanted and len(finder.folders) == 1):
                prefetch(finder.tree, finder.folders)
            else:
                prefetch(finder.tree, [folder for word in wanted for folder in finder.likely(word)])
        except (SkillpmError, OSError):
            continue  # met again by choose(), in the order of the command line


def _unprompted(run: Run, snapshot: Snapshot, notes: Outcome) -> Sequence[str]:
    """What to take from a source when no skill was named."""
    finder, label = snapshot.finder, snapshot.source.label
    if root := finder.at(finder.under):
        if len(finder.folders) > 1:
            notes.hints.append(f"{root.name} holds other skills, which came with it; --list shows them")
        return ["."]
    finder.require_any()
    if len(finder.named) == 1:
        return list(finder.named)
    if run.yes:
        return ["*"]
    if not run.ui.interactive:
        names = sorted(finder.named)
        raise SkillpmError(
            f"{label} has {count(len(names), 'skill')}: {some(names, 12)}",
            f"choose with -s {shlex.quote(names[0])}, take them all with -s '*', or read about them with --list",
            kind=ErrorKind.CHOICE,
        )
    options: dict[str, str] = {}
    for name, rivals in sorted(finder.named.items()):
        best = finder.best(rivals)
        options |= {name if len(best) == 1 else f"./{skill.path}": finder.description(skill) for skill in best}
    if picked := run.ui.pick(f"Which skills from {label}?", options):
        return picked
    raise SkillpmError("no skill was chosen", "space selects a skill, and enter confirms", kind=ErrorKind.CHOICE)
