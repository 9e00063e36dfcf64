"""`import`: finds what skillpm does not manage yet, lets the user choose, and takes it in one change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillpm.agents.claude_plugins import AGENT, Register, read_register
from skillpm.agents.peers import Peers, read_peers
from skillpm.model.names import install_name
from skillpm.model.report import Report
from skillpm.ops.import_.draft import Draft
from skillpm.ops.import_.handmade import OWN_SKILLS, Places, adopt_handmade, find_handmade
from skillpm.ops.import_.plugins import PluginAdoption, adopt_plugins, plugin_ids, tell_of_plugins
from skillpm.ops.import_.skills import adopt_skills
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.session import ScopeSession
from skillpm.project.request import Request
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


class _Found(NamedTuple):
    peers: Peers
    register: Register
    handmade: Mapping[str, Places]

    @property
    def skills(self) -> list[str]:
        return sorted({install_name(skill.folder) for skill in self.peers.skills})

    @property
    def names(self) -> list[str]:
        return [*self.skills, *self.handmade, *plugin_ids(self.register)]


class _Choice(NamedTuple):
    names: Sequence[str]
    is_by_name: bool = False


def import_(
    run: Run, names: Sequence[str] = (), *, every: bool = False, only_plugins: bool = False, keep_edits: bool = False
) -> Report:
    if only_plugins and run.scope.kind == "system":
        message = f"{AGENT.name}'s plugins are one user's"
        raise SkillpmError(message, "import them with -g, or in a project", kind=ErrorKind.USAGE)
    register = Register({}, {}, set(), []) if run.scope.kind == "system" else read_register(run.scope.own_project)
    choice: _Choice | None = None
    plugins: dict[str, PluginAdoption] = {}

    def make_request(session: ScopeSession) -> Request:
        nonlocal choice, plugins
        peers = Peers([], [], []) if only_plugins else read_peers(run.scope)
        found = _Found(peers, register, {} if only_plugins else find_handmade(session.state, peers))
        unreadable = [*peers.unreadable, *(register.unreadable if every or only_plugins else ())]
        if not found.names:
            raise _nothing_found(peers, unreadable, only_plugins=only_plugins)
        session.diagnostics.extend(failure(SkillpmError(text, "fix that, and import again")) for text in unreadable)
        choice = choice or _choose(session, found, names, every=every or only_plugins)

        draft = Draft()
        adopt_skills(session, draft, peers, choice.names, keep_edits=keep_edits)
        handmade = {name: places for name, places in found.handmade.items() if name in choice.names}
        adopt_handmade(session, draft, handmade, peers, named=choice.names if choice.is_by_name else ())
        plugins = adopt_plugins(session, draft, register, [id for id in plugin_ids(register) if id in choice.names])
        if draft.sources:
            folder = fs.pretty(run.scope.base / OWN_SKILLS)
            session.diagnostics.hint(f"hand-made skills go to {folder}; keep that folder with the manifest")
        return draft.request(session.state, tells_of_duplicates=bool(plugins))

    report = change(run.with_fresh_policies(), make_request)
    tell_of_plugins(run, report, register, plugins)
    return report


def _nothing_found(peers: Peers, unreadable: Sequence[str], *, only_plugins: bool) -> SkillpmError:
    if unreadable:
        return SkillpmError(unreadable[0], "fix that, and import again", details=peers.left)
    if only_plugins:
        hint = "without --plugins, import takes skills too"
        return SkillpmError(f"{AGENT.name} has no plugin installed for this scope", hint, kind=ErrorKind.NOT_FOUND)
    hint = "it looks for hand-made skills, plugins, and what other installers record; -g looks at your own"
    return SkillpmError("there is nothing to import here", hint, details=peers.left)


def _choose(session: ScopeSession, found: _Found, names: Sequence[str], *, every: bool) -> _Choice:
    """Return what to import. With nobody to ask, that is the other installers' skills alone."""
    run = session.run
    if names:
        return _Choice([each for name in names for each in _meant_by(found, name)], is_by_name=True)
    if every:
        return _Choice(found.names)
    offers = _offers(session, found)
    if offers and run.ui.interactive and not run.yes:
        return _Choice(run.ui.pick("Import which?", offers), is_by_name=True)
    others = [name for name in offers if name not in found.skills]
    hint = f"{run.scope.command('import', '--all')} takes {some(others)}"
    if others and not found.skills:
        raise SkillpmError("no other installer has a skill here", hint, details=found.peers.left)
    if others:
        session.diagnostics.hint(f"{hint} too")
    return _Choice(found.skills)


def _meant_by(found: _Found, name: str) -> list[str]:
    """Return what has this name, or else the plugins that have it before their marketplace's."""
    meant = [name] if name in found.names else [id for id in plugin_ids(found.register) if id.startswith(f"{name}@")]
    if not meant:
        hint = f"it has {some(found.names, 10)}"
        raise SkillpmError(f"import finds nothing called {name} here", hint, kind=ErrorKind.NOT_FOUND)
    return meant


def _offers(session: ScopeSession, found: _Found) -> dict[str, str]:
    """Describe each thing that the manifest does not have yet."""
    offers = {install_name(skill.folder): f"installed by {skill.tool}" for skill in found.peers.skills}
    for name, places in found.handmade.items():
        offers[name] = f"hand-made, in {some([fs.pretty(place.parent) for place in places])}"
    offers |= {id: f"a plugin of {AGENT.name}" for id in plugin_ids(found.register) if id in found.register.enabled}
    return {name: text for name, text in offers.items() if name.partition("@")[0] not in session.state.lock.packages}
