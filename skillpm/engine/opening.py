"""From a name or a source to the one skill or plugin that it means, installed or not, to be read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.survey import Survey
from skillpm.engine.choose import choose
from skillpm.engine.members import with_outer
from skillpm.engine.plugins.adding import Pick
from skillpm.engine.plugins.lookup import named_plugin
from skillpm.engine.plugins.reading import copies_in_place, joined, read_offered
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession, Session, in_scope, open_session
from skillpm.engine.state import State, read_state
from skillpm.engine.typed import typed_source
from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.resolvers import cache
from skillpm.scope.parts import content_for, cut_for, member_pins
from skillpm.scope.pin import Pin
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.names import install_name
from skillpm.syntax import NAME, split_plugin_id


class Opened(NamedTuple):
    files: LoadedSkill
    """A plugin has files too, though perhaps no SKILL.md."""
    pin: Pin | None
    is_edited: bool = False
    is_disabled: bool = False
    is_personal: bool = False

    @property
    def is_plugin(self) -> bool:
        return bool(self.pin and self.pin.plugin and not self.pin.part)

    def section(self, title: str) -> str:
        if self.is_plugin and SKILL_FILE not in self.files.content.files:
            message = f"{self.files.name} is a plugin, and only a skill has sections"
            raise SkillpmError(message, "show one of its skills, or a file with --file", kind=ErrorKind.USAGE)
        return self.files.section(title)


@contextmanager
def open_named(run: Run, text: str, words: Sequence[str], ref: str | None, plugin: str | None) -> Iterator[Opened]:
    """A bare name is an installed skill or plugin if there is one, and else is looked up."""
    with open_session(run, reading=True) as session, ExitStack() as stack:
        named = named_plugin(run, text, ref, None, is_plugin=True) if split_plugin_id(text) else None
        if named:
            yield _plugin_in_source(session, named.pick, words)
            return
        if plugin is not None:
            yield _plugin_in_source(session, Pick(typed_source(run, text, ref), plugin), words)
            return
        installed = None if words or ref else _installed(stack, session, text)
        yield installed or _in_source(session, text, words, ref)


def _in_source(session: Session, text: str, words: Sequence[str], ref: str | None) -> Opened:
    choices, _ = choose(session, [typed_source(session.run, text, ref, names=True)], words, with_internal=True)
    if len(choices) != 1:
        message = f"show reads one skill, and {some([choice.skill.name for choice in choices])} were chosen"
        raise SkillpmError(message, "name one with -s", kind=ErrorKind.CHOICE)
    skill, snapshot = choices[0].skill, choices[0].snapshot
    content = snapshot.content(skill.path)
    pin = Pin(snapshot.source, snapshot.select._replace(path=skill.path), snapshot.revision, content.hash)
    return Opened(LoadedSkill(skill.name, content), pin)


def _plugin_in_source(session: Session, pick: Pick, words: Sequence[str]) -> Opened:
    name, pin, tree = read_offered(session, pick.marketplace, pick.word)
    if not words:
        return Opened(LoadedSkill(name, tree), pin)
    if len(words) > 1:
        message = f"show reads one skill, and {some(words)} were chosen"
        raise SkillpmError(message, "name one with -s", kind=ErrorKind.CHOICE)
    part = _member(name, pin, words[0])
    return Opened(LoadedSkill(install_name(words[0]), content_for(part, tree)), part)


def _installed(stack: ExitStack, session: Session, text: str) -> Opened | None:
    """The nearest scope's copy or, for what is locked here but has none, what would be installed."""
    plugin, _, word = text.rpartition(":")
    if not NAME.fullmatch(word):
        return None
    name = install_name(word)
    survey = Survey(session.scope.own_project)
    for scope in with_outer(session.scope):
        state = read_state(scope)
        owner = plugin or _owner(state, name)
        is_disabled = state.placement.is_disabled(owner, state.lock.skills.get(owner))
        here = None
        if scope is session.scope:
            here = in_scope(session, state)
        elif is_disabled:
            here = in_scope(stack.enter_context(open_session(replace(session.run, scope=scope), reading=True)), state)
        if plugin:
            found = _skill_of(state, here, plugin, name) if _is_plugin(state, plugin) else None
        else:
            found = _in_scope(state, here, survey, name)
        if found and found.pin:
            return found._replace(is_disabled=is_disabled, is_personal=state.is_personal(owner))
        if found:
            return found
    return None


def _owner(state: State, name: str) -> str:
    """What the lock has a skill under: its own name, or its plugin's."""
    plugins = [] if name in state.lock.skills else state.plugins_with(name)
    return plugins[0] if plugins else name


def _is_plugin(state: State, name: str) -> bool:
    return name in state.lock.skills and state.lock.skills[name].plugin is not None


def _in_scope(state: State, here: ScopeSession | None, survey: Survey, name: str) -> Opened | None:
    """`here` is for a scope whose pins may be fetched: the command's own, or one in which this skill is disabled."""
    if _is_plugin(state, name):
        return _plugin(state, here, name)
    pin = state.lock.skills.get(name)
    plugins = [] if pin else state.plugins_with(name)
    if len(plugins) > 1:
        commands = [state.scope.command("show", f"{plugin}:{name}") for plugin in plugins]
        raise SkillpmError(f"{some(plugins)} each have a skill called {name}", some(commands), kind=ErrorKind.CHOICE)
    if plugins:
        return _skill_of(state, here, plugins[0], name)
    folder = _folder_on_disk(state, survey, name)
    if folder:
        wanted = state.placement.wanted(state.pins_of(name))
        return Opened(LoadedSkill(folder.name, folder), wanted.get(folder, pin))
    if pin and here:
        return Opened(LoadedSkill(name, here.store.installed(name, pin)), pin)
    return None


def _folder_on_disk(state: State, survey: Survey, name: str) -> Path | None:
    """A skill that is not in the lock may be in any folder of this scope that an agent reads."""
    kind = state.scope.kind
    copies = [copy for folder in state.placement.folders() for copy in survey.scan(folder, kind)]
    if name not in state.lock.skills:
        copies += [copy for agent in state.placement.agents_in_play() for copy in survey.seen_by(agent)]
    for copy in copies:
        if copy.scope == kind and install_name(copy.path.name) == name and not _is_a_roots(state, copy.path):
            return copy.path
    return None


def _is_a_roots(state: State, path: Path) -> bool:
    """Such a copy is found in its own project's turn, with its pin."""
    roots = [scope for scope in with_outer(state.scope)[1:] if scope.kind == "project"]
    return any(path.parent in read_state(root).placement.folders() for root in roots)


def _plugin(state: State, here: ScopeSession | None, name: str) -> Opened | None:
    """Its whole copy, or else its pinned tree with the skills that are in place."""
    pin = state.lock.skills[name]
    copies = copies_in_place(state, name)
    is_edited = any(copy.content.hash != copy.pin.result for copy in copies.values())
    for path, copy in copies.items():
        if copy.member is None:
            return Opened(LoadedSkill(name, path), pin, is_edited)
    if not copies:
        return Opened(LoadedSkill(name, _pinned(here, name, pin)), pin) if here else None
    tree = cache.recall(pin.result)
    files = dict(_as_cut(pin, tree).files) if tree else {}
    return Opened(LoadedSkill(name, Content(files | dict(joined(copies).files))), pin, is_edited)


def _pinned(here: ScopeSession, name: str, pin: Pin) -> Content:
    return _as_cut(pin, here.store.installed(name, pin))


def _as_cut(pin: Pin, tree: Content) -> Content:
    assert pin.plugin
    return cut_for(pin.plugin, None).of(tree.with_modes(pin.executable))


def _skill_of(state: State, here: ScopeSession | None, plugin: str, name: str) -> Opened | None:
    pin = state.lock.skills[plugin]
    part = _member(plugin, pin, name)
    assert part.part and part.part.member
    member = part.part.member
    # A plain copy comes first, since that is the skill and nothing else.
    for path, copy in reversed(copies_in_place(state, plugin).items()):
        if copy.member == member:
            return Opened(LoadedSkill(name, path), part)
        if copy.member is None and member.path == ".":
            return Opened(LoadedSkill(name, content_for(part, copy.content)), part)
        if copy.member is None and (path / member.path / SKILL_FILE).is_file():
            return Opened(LoadedSkill(name, path / member.path), part)
    if here is None:
        return None
    return Opened(LoadedSkill(name, content_for(part, here.store.installed(plugin, pin))), part)


def _member(plugin: str, pin: Pin, word: str) -> Pin:
    parts = member_pins(plugin, pin)
    if install_name(word) not in parts:
        message = f"the plugin {plugin} has no skill called {word}{suggest(word, parts)}"
        raise SkillpmError(message, f"it has {some(list(parts), 8) or 'none'}", kind=ErrorKind.NOT_FOUND)
    return parts[install_name(word)]
