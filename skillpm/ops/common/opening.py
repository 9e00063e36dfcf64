"""From a name or a source to the one skill or plugin that it means, installed or not, to be read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.agents.survey import Survey
from skillpm.content.files import Content
from skillpm.content.loaded import LoadedSkill
from skillpm.content.pinned import PinnedTree
from skillpm.content.plugin.cut import artifact_content, whole_plugin
from skillpm.installer.fetch import joined_copies
from skillpm.model.names import SKILL_FILE, PinKey, install_name
from skillpm.model.package import Artifact, Package
from skillpm.model.syntax import NAME, split_plugin_id
from skillpm.ops.common.plugin_reading import InPlace, copies_in_place, read_offered
from skillpm.ops.common.workspace import with_outer
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import parse_argument
from skillpm.ops.select.marketplaces import named_plugin
from skillpm.ops.select.plugins import Pick
from skillpm.ops.select.skills import choose
from skillpm.ops.session import Session, in_scope, open_session
from skillpm.project.layers import State, read_state
from skillpm.sources import cache
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest


class Opened(NamedTuple):
    files: LoadedSkill
    """A plugin has files too, though perhaps no SKILL.md."""
    package: Package | None = None
    artifact: Artifact | None = None
    """The skill that was opened. None for a plugin as a whole."""
    is_edited: bool = False
    is_disabled: bool = False
    state: State | None = None
    """Of the scope that has it. None for what a source offers."""

    def section(self, title: str) -> str:
        if self.package and not self.artifact and SKILL_FILE not in self.files.content.files:
            message = f"{self.files.name} is a {self.package.kind}, and only a skill has sections"
            raise SkillpmError(message, "show one of its skills, or a file with --file", kind=ErrorKind.USAGE)
        return self.files.section(title)


@contextmanager
def open_named(run: Run, text: str, words: Sequence[str], ref: str | None, plugin: str | None) -> Iterator[Opened]:
    """Open what the words mean. A bare name is an installed skill or plugin if there is one, and else is looked up."""
    with open_session(run, reading=True) as session, ExitStack() as stack:
        named = named_plugin(run, text, ref, None, is_plugin=True) if split_plugin_id(text) else None
        if named:
            yield _plugin_in_source(session, named.pick, words)
            return
        if plugin is not None:
            yield _plugin_in_source(session, Pick(parse_argument(run, text, ref), plugin), words)
            return
        installed = None if words or ref else _installed(stack, session, text)
        yield installed or _in_source(session, text, words, ref)


def _in_source(session: Session, text: str, words: Sequence[str], ref: str | None) -> Opened:
    typed = parse_argument(session.run, text, ref, names_for="show")
    choices = choose(session, [typed], words, Diagnostics(), with_internal=True).skills
    _require_one([choice.skill.name for choice in choices])
    tree = choices[0].read()
    return _cut_from(tree, tree.package.artifacts[0])


def _plugin_in_source(session: Session, pick: Pick, words: Sequence[str]) -> Opened:
    tree = read_offered(session, pick.marketplace, pick.word)
    if not words:
        return Opened(LoadedSkill(tree.package.name, tree.content), tree.package)
    _require_one(words)
    return _cut_from(tree, _skill_called(tree.package, words[0]))


def _require_one(names: Sequence[str]) -> None:
    if len(names) != 1:
        raise SkillpmError(
            f"show reads one skill, and {some(names)} were chosen", "name one with -s", kind=ErrorKind.CHOICE
        )


def _cut_from(tree: PinnedTree, artifact: Artifact) -> Opened:
    return Opened(LoadedSkill(artifact.name, tree.files_of(artifact)), tree.package, artifact)


def _installed(stack: ExitStack, session: Session, text: str) -> Opened | None:
    """Open the nearest scope's copy or, for what is locked here but has none, what would be installed."""
    plugin, _, word = text.rpartition(":")
    if not NAME.fullmatch(word):
        return None
    name = install_name(word)
    survey = Survey(session.scope.own_project)
    for scope in with_outer(session.scope):
        state = read_state(scope)
        package = _package_with(state, plugin, name)
        if package is None:
            folder = None if plugin else _folder_on_disk(state, survey, name)
            if folder:
                return Opened(LoadedSkill(folder.name, folder), state=state)
            continue

        skill = None if package.holds_skills and package.name == text else _skill_called(package, name)
        copies = copies_in_place(state, package)
        is_disabled = Placement(state).is_disabled(package)
        found = _skill_in(copies, package, skill) if skill else _plugin_in(copies, package)
        if not found and (scope is session.scope or is_disabled):
            own = session
            if scope is not session.scope:
                own = stack.enter_context(open_session(replace(session.run, scope=scope), reading=True))
            found = _as_pinned(in_scope(own, state).store, package, skill)
        if found:
            return found._replace(is_disabled=is_disabled, state=state)
    return None


def _package_with(state: State, plugin: str, name: str) -> Package | None:
    packages = state.lock.packages
    if plugin:
        return packages[plugin] if plugin in packages and packages[plugin].holds_skills else None
    holders = [name] if name in packages else state.lock.holders_of(name)
    if len(holders) > 1:
        commands = [state.scope.command("show", f"{holder}:{name}") for holder in holders]
        raise SkillpmError(f"{some(holders)} each have a skill called {name}", some(commands), kind=ErrorKind.CHOICE)
    return packages[holders[0]] if holders else None


def _skill_called(package: Package, word: str) -> Artifact:
    if install_name(word) not in package.skills:
        message = f"the {package.kind} {package.name} has no skill called {word}{suggest(word, package.skills)}"
        raise SkillpmError(message, f"it has {some(list(package.skills), 8) or 'none'}", kind=ErrorKind.NOT_FOUND)
    return package.skills[install_name(word)]


def _skill_in(copies: InPlace, package: Package, skill: Artifact) -> Opened | None:
    """Open a skill's own copy, or else the skill inside a whole one."""
    for path, (artifact, _) in copies.items():
        if artifact.name == skill.name and not artifact.is_whole:
            return Opened(LoadedSkill(skill.name, path), package, artifact)
    for path, (artifact, content) in copies.items():
        if artifact.is_whole and skill.folder == ".":
            return Opened(LoadedSkill(skill.name, artifact_content(skill, content)), package, skill)
        if artifact.is_whole and (path / skill.folder / SKILL_FILE).is_file():
            return Opened(LoadedSkill(skill.name, path / skill.folder), package, skill)
    return None


def _plugin_in(copies: InPlace, plugin: Package) -> Opened | None:
    """Open a plugin's whole copy, or else its pinned tree with the skills that are in place."""
    if not copies:
        return None
    is_edited = any(content.hash != artifact.hash for artifact, content in copies.values())
    path, (first, _) = next(iter(copies.items()))
    if first.is_whole:
        return Opened(LoadedSkill(plugin.name, path), plugin, is_edited=is_edited)
    tree = cache.recall(plugin.pin.installed_hash)
    files = dict(whole_plugin(plugin, tree.with_modes(plugin.pin.executable)).files) if tree else {}
    files.update(joined_copies(list(copies.values())).files)
    return Opened(LoadedSkill(plugin.name, Content(files)), plugin, is_edited=is_edited)


def _as_pinned(store: ContentStore, package: Package, skill: Artifact | None) -> Opened:
    key = PinKey(package.name)
    tree = PinnedTree(package, key, store.installed(key, package.pin))
    if skill:
        return _cut_from(tree, skill)
    return Opened(LoadedSkill(package.name, whole_plugin(package, tree.content)), package)


def _folder_on_disk(state: State, survey: Survey, name: str) -> Path | None:
    """Find a skill that is not in the lock, in any folder of this scope that an agent reads."""
    kind, placement = state.scope.kind, Placement(state)
    copies = [copy for folder in placement.folders() for copy in survey.scan(folder, kind)]
    copies += [copy for agent in placement.agents_in_play() for copy in survey.seen_by(agent)]
    for copy in copies:
        if copy.scope == kind and install_name(copy.path.name) == name and not _is_a_roots(state, copy.path):
            return copy.path
    return None


def _is_a_roots(state: State, path: Path) -> bool:
    """Return whether a project above has this copy. It is found in that project's turn, with its pin."""
    roots = [scope for scope in with_outer(state.scope)[1:] if scope.kind == "project"]
    return any(path.parent in Placement(read_state(root)).folders() for root in roots)
