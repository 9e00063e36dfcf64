"""Choosing the skills in some sources that the words of a command line mean."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from skillpm.engine.internal import is_internal, left_out_notice, only_internal_error
from skillpm.engine.picking import default_words, fetch_descriptions
from skillpm.engine.session import Session
from skillpm.engine.typed import EVERY, Typed, open_typed
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, Problem, problem
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.fetcher import for_each_source
from skillpm.resolvers.kinds import is_editable
from skillpm.scope.scope import Scope
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.extract import prefetch, within_limits
from skillpm.source import Selection, Source

_NEEDED_TO_INSTALL = (
    "yaml",
    "tomlkit",
    "skillpm.engine.briefing",
    "skillpm.engine.plugins.left_out",
    "skillpm.scope.manifest_editor",
    "skillpm.skill.plugin.membership",
)
"""Modules to import while the network is being waited for."""


@dataclass(frozen=True)
class Choice:
    skill: Skill
    snapshot: Snapshot = field(compare=False)
    source: Source
    select: Selection
    """What the manifest should say."""
    by_name: bool = field(compare=False)
    """Whether it was named, and not just taken with all that a source or a folder has."""


def choose(
    session: Session, sources: Sequence[Typed], words: Sequence[str], *, with_internal: bool = False
) -> tuple[list[Choice], Outcome]:
    """The skills that `words` mean. With several sources, each word must be in at least one.

    An internal skill has to be named, except `with_internal`, which is for a command that installs nothing.
    """

    _fetch_ahead(session, sources, words)
    choices = []
    notes = Outcome()
    absent: dict[str, list[SkillpmError]] = {word: [] for word in words if word != EVERY}
    for typed in sources:
        snapshot = _open_to_choose(session, typed, words)
        own_words = _words(typed, words) or default_words(session.run, snapshot, notes, with_internal)
        for word in own_words:
            try:
                choices += _choices(typed, snapshot, word, notes)
            except SkillpmError as error:
                if error.kind is not ErrorKind.NOT_FOUND or word not in absent:
                    raise
                absent[word].append(error)
        _add_warnings(notes, snapshot.finder)
    for errors in absent.values():
        if len(errors) == len(sources):
            raise errors[0]
    if not with_internal:
        choices = _without_internal(session.scope, choices, notes)
    return list(dict.fromkeys(choices)), notes


def installable(choices: Sequence[Choice]) -> tuple[list[Choice], list[Problem]]:
    """Split off the unnamed skills that cannot be installed, so that they do not hold up the others."""
    kept, problems = [], []
    for choice in choices:
        try:
            if not choice.by_name:
                choice.snapshot.content(choice.skill.path)
            kept.append(choice)
        except SkillpmError as error:
            if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
                raise
            problems.append(replace(problem(error, choice.skill.name), exit_code=1))
    if not kept:
        return list(choices), []
    return kept, problems


def _fetch_ahead(session: Session, sources: Sequence[Typed], words: Sequence[str]) -> None:
    """Fetch from all the sources side by side. Any error is met again later, in the order of the command line."""

    def fetch(group: list[Typed]) -> None:
        for typed in group:
            with suppress(SkillpmError, OSError):
                _fetch_likely(_open_to_choose(session, typed, words), _words(typed, words))

    by_source = [((typed.repository or typed).source, typed) for typed in sources]
    for_each_source(by_source, fetch, preload=_NEEDED_TO_INSTALL)


def _open_to_choose(session: Session, typed: Typed, words: Sequence[str]) -> Snapshot:
    """Open a source just to find its skills: at one skill's tag, or else at the tip. A range is applied later."""
    if not typed.select.version:
        return open_typed(session, typed)
    if len(words) <= 1:
        try:
            return open_typed(session, typed, words)
        except SkillpmError as error:
            if error.kind is not ErrorKind.NO_VERSION:
                raise
    return open_typed(session, replace(typed, select=typed.select._replace(version=None)))


def _words(typed: Typed, words: Sequence[str]) -> list[str]:
    own = [typed.select.skill] if typed.select.skill else []
    return list(dict.fromkeys([*own, *words]))


def _fetch_likely(snapshot: Snapshot, words: Sequence[str]) -> None:
    """Fetch in one request the skills that `words` probably mean, and the files that say which plugin each is in."""
    finder = snapshot.finder
    if not words and len(finder.folders) != 1:
        fetch_descriptions(snapshot)
        return
    folders = [folder for word in words for folder in finder.likely(word)]
    if EVERY in words or not words:
        folders = finder.folders
    paths = within_limits(snapshot.tree, folders)
    if snapshot.membership and folders:
        paths += snapshot.membership.files_to_read(folders)
    snapshot.tree.prefetch(paths)


def _choices(typed: Typed, snapshot: Snapshot, word: str, notes: Outcome) -> list[Choice]:
    finder = snapshot.finder
    if word == typed.select.skill:
        word = _indexed_path(finder, word, typed.indexed_path) or word
        meant: Skill | Finder = finder.search(word)
    else:
        meant = _skill_or_folder(finder, word)
    by_path = bool(snapshot.select.path) or finder.is_path(word)
    if isinstance(meant, Skill):
        return [_choice(typed, snapshot, meant, by_path=by_path, by_name=True)]
    skills = meant.every()
    _add_warnings(notes, meant)
    if not is_editable(typed.source):
        prefetch(snapshot.tree, [skill.path for skill in skills])
    return [_choice(typed, snapshot, skill, by_path=by_path or word != EVERY, by_name=False) for skill in skills]


def _skill_or_folder(finder: Finder, word: str) -> Skill | Finder:
    """A bare word is tried first as a skill's name, and one with a slash first as a folder."""
    if word == EVERY:
        return finder
    if finder.is_path(word):
        return finder.within(word) or finder.find(word)
    try:
        return finder.find(word)
    except SkillpmError as error:
        if error.kind is not ErrorKind.NOT_FOUND or not word.strip():
            raise
    return finder.within(word) or finder.search(word)


def _choice(typed: Typed, snapshot: Snapshot, skill: Skill, *, by_path: bool, by_name: bool) -> Choice:
    # By its name alone, a later run would not know which other source to look in.
    by_path = by_path or snapshot.revision_of(skill.path).draws_on is not None
    path = skill.path if by_path and skill.path != "." else None
    select = snapshot.select._replace(path=path, skill=skill.name)
    if typed.select.version:
        select = select._replace(ref=None, version=typed.select.version)
    return Choice(skill, snapshot, snapshot.source, select, by_name)


def _add_warnings(notes: Outcome, finder: Finder) -> None:
    notes.warnings.extend(warning for warning in finder.warnings if warning not in notes.warnings)


def _without_internal(scope: Scope, choices: Sequence[Choice], notes: Outcome) -> list[Choice]:
    named = {(choice.source, choice.skill) for choice in choices if choice.by_name}
    kept = []
    left_out = {}
    for choice in choices:
        key = (choice.source, choice.skill)
        if key in named or not is_internal(choice.snapshot, choice.skill):
            kept.append(choice)
        else:
            left_out[key] = left_out_notice(scope, choice.source, choice.select, choice.skill)
    if left_out and not kept:
        raise only_internal_error(list(left_out.values()))
    notes.hints.extend(left_out.values())
    return kept


def _indexed_path(finder: Finder, name: str, path: str | None) -> str | None:
    """The path that an index gave, if the skill is still there and its name alone might mean another."""
    if path in (None, ".") or finder.likely(name) == [path]:
        return None
    if path and finder.at(path) == Skill(name, path):
        return f"./{path}"
    return None
