"""Choosing the skills in some sources that the words of a command line mean."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import NamedTuple

from skillpm.content.discover import Finder, Skill
from skillpm.content.extract import prefetch, within_limits
from skillpm.content.pinned import PinnedTree
from skillpm.content.plugin.marketplace import MarketplaceEntry
from skillpm.model.names import SKILL_FILE, PinKey
from skillpm.model.package import Package, Pin
from skillpm.model.source import Selection, Source
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import EVERY, SourceArgument, open_argument
from skillpm.ops.session import Session
from skillpm.project.scope import Scope
from skillpm.resolver.internal import is_internal, is_listed_as_internal, left_out_notice, only_internal_error
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import for_each_source
from skillpm.sources.kinds import is_own_work
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.util.frozen import frozen
from skillpm.util.paths import join

_PLUGIN_MARK = " (plugin)"
_FEW_SKILLS = 30
"""So many SKILL.md files cost less than one more request, which naming a skill that another refers to would take."""
_NEEDED_TO_INSTALL = (
    "socket",
    "tomlkit",
    "skillpm.doctor.install_warnings",
    "skillpm.doctor.left_out",
    "skillpm.project.manifest_writer",
    "skillpm.content.plugin.membership",
    "skillpm.resolver.patches",
    "skillpm.resolver.skills",
)
"""Modules to import while the network is being waited for."""


@frozen
class Choice:
    skill: Skill
    snapshot: Snapshot = field(compare=False)
    source: Source
    select: Selection
    """What the manifest should say."""
    by_name: bool = field(compare=False)
    """Whether it was named, and not just taken with all that a source or a folder has."""

    def read(self, name: str | None = None) -> PinnedTree:
        """Return the skill's files, as a package that is not pinned for good."""
        name, path, snapshot = name or self.skill.name, self.skill.path, self.snapshot
        content = snapshot.content(path)
        select = snapshot.select._replace(path=path, skill=None if name == self.skill.name else self.skill.name)
        pin = Pin(snapshot.source.public, select, snapshot.revision_of(path), content.hash, content.executable)
        return PinnedTree(Package(name, pin), PinKey(name), content)


class Chosen(NamedTuple):
    skills: list[Choice]
    plugins: list[tuple[SourceArgument, str]]
    """The marketplace and the name of each."""


def choose(
    session: Session,
    sources: Sequence[SourceArgument],
    words: Sequence[str],
    notes: Diagnostics,
    *,
    with_internal: bool = False,
    with_plugins: bool = False,
) -> Chosen:
    """Return the skills that `words` mean. With several sources, each word must be in at least one.

    An internal skill has to be named, except `with_internal`, which is for a command that installs nothing.
    With `with_plugins`, a picker offers the source's plugins too.
    """
    _fetch_ahead(session, sources, words)
    choices, plugins = [], []
    absent: dict[str, list[SkillpmError]] = {word: [] for word in words if word != EVERY}
    for typed in sources:
        snapshot = _open_to_choose(session, typed, words)
        own_words: Sequence[str] = _words(typed, words)
        if not own_words:
            own_words = _default_words(session.run, snapshot, notes, with_internal, with_plugins=with_plugins)
        for word in own_words:
            if with_plugins and word.endswith(_PLUGIN_MARK):
                plugins.append((typed, word.removesuffix(_PLUGIN_MARK)))
                continue
            try:
                choices += _choices(typed, snapshot, word, notes)
            except SkillpmError as error:
                if error.kind is not ErrorKind.NOT_FOUND or word not in absent:
                    raise
                absent[word].append(error)
        notes.warn(*snapshot.finder.warnings)
    for errors in absent.values():
        if len(errors) == len(sources):
            raise errors[0]
    if not with_internal:
        choices = _without_internal(session.scope, choices, notes)
    return Chosen(list(dict.fromkeys(choices)), plugins)


def installable(choices: Sequence[Choice], diagnostics: Diagnostics) -> list[Choice]:
    """Report and leave out the unnamed skills that cannot be installed, so that they do not hold up the others."""
    kept, errors = [], []
    for choice in choices:
        try:
            if not choice.by_name:
                choice.snapshot.content(choice.skill.path)
            kept.append(choice)
        except SkillpmError as error:
            if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT):
                raise
            errors.append(replace(failure(error, choice.skill.name), exit_code=1))
    if not kept:
        return list(choices)
    diagnostics.extend(errors)
    return kept


def _fetch_ahead(session: Session, sources: Sequence[SourceArgument], words: Sequence[str]) -> None:
    """Fetch from all the sources side by side. Any error is met again later, in the order of the command line."""

    def fetch(group: list[SourceArgument]) -> None:
        for typed in group:
            with suppress(SkillpmError, OSError):
                _fetch_likely(_open_to_choose(session, typed, words), _words(typed, words))

    by_source = [((typed.repository or typed).source, typed) for typed in sources]
    for_each_source(by_source, fetch, preload=[*session.fetcher.preload, *_NEEDED_TO_INSTALL])


def _open_to_choose(session: Session, typed: SourceArgument, words: Sequence[str]) -> Snapshot:
    """Open a source just to find its skills: at one skill's tag, or else at the tip. A range is applied later."""
    if not typed.select.version:
        return open_argument(session, typed)
    if len(words) <= 1:
        try:
            return open_argument(session, typed, words)
        except SkillpmError as error:
            if error.kind is not ErrorKind.NO_VERSION:
                raise
    return open_argument(session, replace(typed, select=typed.select._replace(version=None)))


def _words(typed: SourceArgument, words: Sequence[str]) -> list[str]:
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
    if snapshot.source.has_refs and len(finder.folders) <= _FEW_SKILLS:
        paths += [join(folder, SKILL_FILE) for folder in finder.folders]
    snapshot.tree.prefetch(paths)


def _choices(typed: SourceArgument, snapshot: Snapshot, word: str, notes: Diagnostics) -> list[Choice]:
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
    notes.warn(*meant.warnings)
    if not is_own_work(typed.source):
        prefetch(snapshot.tree, [skill.path for skill in skills])
    return [_choice(typed, snapshot, skill, by_path=by_path or word != EVERY, by_name=False) for skill in skills]


def _skill_or_folder(finder: Finder, word: str) -> Skill | Finder:
    """Return the skill or the folder that a word means.

    A bare word is tried first as a skill's name, and one with a slash first as a folder.
    """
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


def _choice(typed: SourceArgument, snapshot: Snapshot, skill: Skill, *, by_path: bool, by_name: bool) -> Choice:
    # By its name alone, a later run would not know which other source to look in.
    by_path = by_path or snapshot.revision_of(skill.path).draws_on is not None
    path = skill.path if by_path and skill.path != "." else None
    select = snapshot.select._replace(path=path, skill=skill.name)
    if typed.select.version:
        select = select._replace(ref=None, version=typed.select.version)
    return Choice(skill, snapshot, snapshot.source, select, by_name)


def _without_internal(scope: Scope, choices: Sequence[Choice], notes: Diagnostics) -> list[Choice]:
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
    notes.hint(*left_out.values())
    return kept


def _indexed_path(finder: Finder, name: str, path: str | None) -> str | None:
    """Return the path that an index gave, if the skill is still there and its name alone might mean another."""
    if path in (None, ".") or finder.likely(name) == [path]:
        return None
    if path and finder.at(path) == Skill(name, path):
        return f"./{path}"
    return None


def _default_words(
    run: Run, snapshot: Snapshot, notes: Diagnostics, with_internal: bool, *, with_plugins: bool
) -> Sequence[str]:
    """Return the words to choose by when none was typed. Where the source has several skills, the user is asked."""
    finder, label = snapshot.finder, snapshot.source.label
    root = finder.at(finder.under)
    if root:
        if len(finder.folders) > 1:
            notes.hint(f"{root.name} holds other skills, which came with it; --list shows them")
        return ["."]
    plugins = sorted(snapshot.marketplace.offered) if snapshot.membership else []
    may_pick = run.ui.interactive and not run.yes
    offered = [snapshot.marketplace.offered[name] for name in plugins if with_plugins and may_pick]
    if offered and not finder.named:
        return _pick(run, snapshot, [], offered)
    if plugins and not finder.named:
        raise _only_plugins_error(label, plugins)
    finder.require_any()
    internal = {} if with_internal else _internal_skills(run.scope, snapshot)
    names = sorted(finder.named.keys() - internal.keys())
    if not names:
        raise only_internal_error(list(internal.values()))
    if run.yes and len(names) > 1:
        return [EVERY]
    notes.hint(*internal.values())
    if len(names) == 1 and not offered:
        return names
    if run.ui.interactive:
        return _pick(run, snapshot, [skill for skill in finder.offered() if skill.name not in internal], offered)
    raise _no_choice_error(label, names, plugins)


def _only_plugins_error(label: str, plugins: Sequence[str]) -> SkillpmError:
    return SkillpmError(
        f"{label} has no skill, but {count(len(plugins), 'plugin')}: {some(plugins, 12)}",
        f"choose with --plugin {shell(plugins[0])}, or read about them with --list",
        kind=ErrorKind.CHOICE,
    )


def _no_choice_error(label: str, names: Sequence[str], plugins: Sequence[str]) -> SkillpmError:
    choose_one = f"choose with -s {shell(names[0])}"
    if plugins:
        choose_one += f" or --plugin {shell(plugins[0])}"
    return SkillpmError(
        f"{label} has {count(len(names), 'skill')}: {some(names, 12)}",
        f"{choose_one}, take them all with -s {shell(EVERY)}, or read about them with --list",
        kind=ErrorKind.CHOICE,
    )


def fetch_descriptions(snapshot: Snapshot) -> None:
    """Fetch in one request all the files that a list of the source's skills and plugins is made from."""
    if snapshot.membership:
        folders = snapshot.finder.folders
        skill_files = [join(folder, SKILL_FILE) for folder in folders]
        snapshot.tree.prefetch([*skill_files, *snapshot.membership.files_to_read(folders)])


def plugins_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    """Return the names of the plugins that have this skill, or a mirror of it that is not offered itself."""
    membership, finder = snapshot.membership, snapshot.finder
    if membership is None:
        return []
    paths = [skill.path, *(mirror.path for mirror in finder.mirrors(skill))]
    return list(dict.fromkeys(entry.name for path in paths for entry in membership.plugins_of(path)))


def _internal_skills(scope: Scope, snapshot: Snapshot) -> dict[str, str]:
    """Return, for each internal skill by name, the notice that says how to install it."""
    finder = snapshot.finder
    # A site's skills are not all downloaded just to be offered.
    check = is_internal if len(finder.named) == 1 else is_listed_as_internal
    notices = {}
    for name, rivals in sorted(finder.named.items()):
        skill = finder.best(rivals)[0]
        if check(snapshot, skill):
            notices[name] = left_out_notice(scope, snapshot.source, snapshot.select, skill)
    return notices


def _pick(run: Run, snapshot: Snapshot, skills: Sequence[Skill], whole: Sequence[MarketplaceEntry]) -> Sequence[str]:
    """Ask which plugins and skills to take. A skill is labelled with its plugin, whose name thus finds it."""
    names = [skill.name for skill in skills]
    plugins = {skill: ", ".join(plugins_of(snapshot, skill)) for skill in skills}
    options = {entry.name + _PLUGIN_MARK: entry.description for entry in whole if entry.location}
    for skill in sorted(skills, key=lambda skill: (not plugins[skill], plugins[skill])):
        word = skill.name if names.count(skill.name) == 1 else f"./{skill.path}"
        group = f"[{plugins[skill]}] " if plugins[skill] else ""
        options[word] = group + snapshot.finder.description(skill)
    if not options:
        raise _only_plugins_error(snapshot.source.label, [entry.name for entry in whole])
    picked = run.ui.pick(f"Which {'skills or plugins' if whole else 'skills'} from {snapshot.source.label}?", options)
    if not picked:
        raise SkillpmError("no skill was chosen", "space selects a skill, and enter confirms", kind=ErrorKind.CHOICE)
    return picked
