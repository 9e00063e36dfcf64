"""From what was typed to skills in sources."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.internal import is_internal, is_listed_as_internal, left_out_notice
from skillpm.engine.run import Run
from skillpm.engine.session import Session
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.outcome import Outcome, Problem, problem
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.fetcher import for_each_source
from skillpm.resolvers.kinds import editable_path, is_editable
from skillpm.scope.requirement import Requirement
from skillpm.scope.scope import Scope, git_root
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Finder, Skill
from skillpm.skill.extract import prefetch, within_limits
from skillpm.skill.names import install_name
from skillpm.skill.tree import join
from skillpm.source import Selection, Source, Spec
from skillpm.syntax import LOCAL, NAME, as_repository, narrow, parse_source

EVERY = "*"
_NOT_THAT_KIND = (ErrorKind.UNREACHABLE, ErrorKind.NOT_A_SKILL, ErrorKind.POLICY, ErrorKind.FAILED)
"""The failures that leave open whether an address is another kind of source."""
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
class Typed:
    """A source from the command line, spelt as the scope's manifest would hold it."""

    source: Source
    select: Selection
    indexed_path: str | None = None
    """Where an index last saw `select.skill`, which may be stale."""
    repository: Spec | None = None
    """What else the address may mean. The snapshot has the source that it turned out to be."""
    looked_up: str | None = None
    """The name that was typed, where the address came from a file, so that nobody has agreed to it by typing it."""

    @property
    def readings(self) -> list[Spec]:
        """The likelier first. A raw SKILL.md would download too, but without the files beside it."""
        plain = Spec(self.source, self.select)
        if self.repository is None:
            return [plain]
        repository = narrow(self.repository, version=self.select.version)
        return [repository, plain] if repository.select.ref_and_path else [plain, repository]


@dataclass(frozen=True)
class Choice:
    skill: Skill
    snapshot: Snapshot = field(compare=False)
    source: Source
    select: Selection
    """What the manifest should say."""
    by_name: bool = field(compare=False)
    """As against being one of all that the source has."""


def typed_source(
    run: Run, text: str, ref: str | None = None, version: str | None = None, *, names: bool = False
) -> Typed:
    """With `names`, a bare name is looked up."""
    indexed_path = None
    repository = None
    if names and NAME.fullmatch(text):
        from skillpm.engine.lookup import look_up, own_entry

        own = own_entry(run, install_name(text))
        if own and own.plugin:
            hint = f"give the source that has it, {own.source.label}"
            raise SkillpmError(f"{own.name} is a plugin here, and not a skill", hint, kind=ErrorKind.USAGE)
        if own:
            return from_entry(own, ref, version)
        spec, indexed_path = look_up(run, text)
    else:
        spec = _from_this_folder(run.scope, text)
        repository = as_repository(text)
    if repository and (ref or repository.select.skill or (version and repository.select != Selection())):
        spec, repository = repository, None  # only a repository has those
    if repository and any(entry.source == spec.source for entry in read_state(run.scope).manifest.entries):
        repository = None  # settled already
    if version and (ref or spec.select.ref):
        raise _ref_and_range()
    spec = narrow(spec, ref=ref, version=version)
    return Typed(spec.source, spec.select, indexed_path, repository)


def from_entry(entry: Requirement, ref: str | None, version: str | None) -> Typed:
    """A ref or a range that is typed takes the place of the entry's."""
    if ref and version:
        raise _ref_and_range()
    select = entry.select._replace(skill=entry.upstream_name)
    if ref or version:
        select = select._replace(ref=None, version=None)
    spec = narrow(Spec(entry.source, select), ref=ref, version=version)
    return Typed(spec.source, spec.select, looked_up=entry.name)


def _ref_and_range() -> SkillpmError:
    return SkillpmError("a version range and a ref cannot both be given", "keep one", kind=ErrorKind.USAGE)


def spell_path(scope: Scope, path: Path) -> str:
    # A user's manifest that is linked into a dotfiles repository travels with that repository.
    travels_along = fs.is_inside(path, git_root(scope.base) or scope.base)
    is_for_a_team = scope.kind == "project" and not scope.is_personal
    if travels_along or (is_for_a_team and path.drive == scope.root.drive):
        relative = Path(os.path.relpath(path, scope.base)).as_posix()
        return relative if relative.partition("/")[0] in (".", "..") else f"./{relative}"
    home = fs.real(Path.home())
    if fs.is_inside(path, home):
        return Path("~", path.relative_to(home)).as_posix()
    return path.as_posix()


def open_typed(session: Session, typed: Typed, words: Sequence[str] = ()) -> Snapshot:
    """A range is met by the tags of the first skill that is named, if it has any of its own."""
    readings = typed.readings
    if typed.looked_up:
        session.trust.admit(typed.looked_up, typed.source, is_locked=False)
    else:
        session.trust.note_typed(typed.source)
    try:
        return _open_reading(session, readings[0], words)
    except SkillpmError as error:
        if len(readings) == 1 or error.kind not in _NOT_THAT_KIND:
            raise
        first = error
    try:
        return _open_reading(session, readings[1], words)
    except SkillpmError as error:
        details = [*first.details, error.message]
        raise SkillpmError(first.message, first.hint, kind=first.kind, details=details) from None


def _open_reading(session: Session, spec: Spec, words: Sequence[str]) -> Snapshot:
    source, select = spec
    if select.version and words and not select.skill:
        select = select._replace(skill=install_name(words[0]) or None)
    try:
        return session.fetcher.open(source, select)
    except SkillpmError as error:
        if source.github and (session.scope.cwd / source.github).is_dir():
            error.hint = f"owner/repo means GitHub; for the folder here, write ./{source.github}"
        raise


def choose(
    session: Session, sources: Sequence[Typed], words: Sequence[str], *, with_internal: bool = False
) -> tuple[list[Choice], Outcome]:
    """The skills that `words` mean. With several sources, each word must be in at least one.

    An internal skill has to be named, except `with_internal`, which is for a command that installs nothing.
    """

    def fetch_ahead(group: list[Typed]) -> None:
        for typed in group:
            with suppress(SkillpmError, OSError):  # met again below, in the order of the command line
                _fetch_likely(_open_to_choose(session, typed, words), _words(typed, words))

    by_source = [((typed.repository or typed).source, typed) for typed in sources]
    for_each_source(by_source, fetch_ahead, preload=_NEEDED_TO_INSTALL)
    choices = []
    notes = Outcome()
    absent: dict[str, list[SkillpmError]] = {word: [] for word in words if word != EVERY}
    for typed in sources:
        snapshot = _open_to_choose(session, typed, words)
        for word in _words(typed, words) or _unprompted(session.run, snapshot, notes, with_internal):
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
    """Of all that a source has, one skill that cannot be installed does not hold up the others."""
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


def _from_this_folder(scope: Scope, text: str) -> Spec:
    spec = parse_source(text)
    path = editable_path(spec.source, scope.cwd)
    if path is None or not LOCAL.match(spec.source.location):
        return spec
    if path.exists():
        return parse_source(spell_path(scope, path))
    if text.endswith(".skill") and text.count("/") == 1 and text[0].isalnum():
        return parse_source(f"github:{text}")
    raise SkillpmError(f"{text} does not exist", "check the path", kind=ErrorKind.NOT_FOUND)


def _open_to_choose(session: Session, typed: Typed, words: Sequence[str]) -> Snapshot:
    """A range is met skill by skill, later. To find the skills, one skill's tag will do, or else the tip."""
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
    """In one request: the skills, and the files that say which plugin each belongs to."""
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


def fetch_descriptions(snapshot: Snapshot) -> None:
    """In one request, all that a list of a source's skills and plugins is made from."""
    if snapshot.membership:
        folders = snapshot.finder.folders
        heads = [join(folder, SKILL_FILE) for folder in folders]
        snapshot.tree.prefetch([*heads, *snapshot.membership.files_to_read(folders)])


def plugins_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    """A plugin's own copy of a skill counts too, where it is only a mirror and so is not offered itself."""
    membership, finder = snapshot.membership, snapshot.finder
    if membership is None:
        return []
    paths = [skill.path, *(mirror.path for mirror in finder.mirrors(skill))]
    return list(dict.fromkeys(entry.name for path in paths for entry in membership.plugins_of(path)))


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
    """A bare word is first a skill's name, and one with a slash is first a place."""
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
        raise _only_internal(list(left_out.values()))
    notes.hints.extend(left_out.values())
    return kept


def _only_internal(notices: Sequence[str]) -> SkillpmError:
    message = "nothing was chosen, since an internal skill is installed only when it is named"
    return SkillpmError(message, notices[0], kind=ErrorKind.CHOICE, details=notices[1:20])


def _indexed_path(finder: Finder, name: str, path: str | None) -> str | None:
    """The path that an index gave, if the skill is still there and its name alone might mean another."""
    if path in (None, ".") or finder.likely(name) == [path]:
        return None
    return f"./{path}" if path and finder.at(path) == Skill(name, path) else None


def _unprompted(run: Run, snapshot: Snapshot, notes: Outcome, with_internal: bool) -> Sequence[str]:
    """What to take from a source when no skill was named."""
    finder, label = snapshot.finder, snapshot.source.label
    root = finder.at(finder.under)
    if root:
        if len(finder.folders) > 1:
            notes.hints.append(f"{root.name} holds other skills, which came with it; --list shows them")
        return ["."]
    plugins = sorted(snapshot.marketplace.offered) if snapshot.membership else []
    if plugins and not finder.named:
        raise SkillpmError(
            f"{label} has no skill, but {count(len(plugins), 'plugin')}: {some(plugins, 12)}",
            f"choose with --plugin {shell(plugins[0])}, or read about them with --list",
            kind=ErrorKind.CHOICE,
        )
    finder.require_any()
    internal = {} if with_internal else _internal_skills(run.scope, snapshot)
    names = sorted(finder.named.keys() - internal.keys())
    if not names:
        raise _only_internal(list(internal.values()))
    if run.yes and len(names) > 1:
        return [EVERY]
    notes.hints.extend(internal.values())
    if len(names) == 1:
        return names
    if run.ui.interactive:
        return _pick(run, snapshot, [skill for skill in finder.offered() if skill.name not in internal])
    choose_one = f"choose with -s {shell(names[0])}"
    if plugins:
        choose_one += f" or --plugin {shell(plugins[0])}"
    raise SkillpmError(
        f"{label} has {count(len(names), 'skill')}: {some(names, 12)}",
        f"{choose_one}, take them all with -s {shell(EVERY)}, or read about them with --list",
        kind=ErrorKind.CHOICE,
    )


def _internal_skills(scope: Scope, snapshot: Snapshot) -> dict[str, str]:
    """By name, how to get each. A site's skills are not all downloaded just to be offered."""
    finder = snapshot.finder
    tells = is_internal if len(finder.named) == 1 else is_listed_as_internal
    notices = {}
    for name, rivals in sorted(finder.named.items()):
        skill = finder.best(rivals)[0]
        if tells(snapshot, skill):
            notices[name] = left_out_notice(scope, snapshot.source, snapshot.select, skill)
    return notices


def _pick(run: Run, snapshot: Snapshot, skills: Sequence[Skill]) -> Sequence[str]:
    """The skills of a plugin stand together, each with its name, so that typing that narrows the list to them."""
    names = [skill.name for skill in skills]
    plugins = {skill: ", ".join(plugins_of(snapshot, skill)) for skill in skills}
    options = {}
    for skill in sorted(skills, key=lambda skill: (not plugins[skill], plugins[skill])):
        word = skill.name if names.count(skill.name) == 1 else f"./{skill.path}"
        group = f"[{plugins[skill]}] " if plugins[skill] else ""
        options[word] = group + snapshot.finder.description(skill)
    picked = run.ui.pick(f"Which skills from {snapshot.source.label}?", options)
    if not picked:
        raise SkillpmError("no skill was chosen", "space selects a skill, and enter confirms", kind=ErrorKind.CHOICE)
    return picked
