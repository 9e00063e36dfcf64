"""`import --plugins`: pin the plugins that Claude Code has installed and enabled. Its own files are left alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.agents.claude_plugins import AGENT, Installation, Register, marketplace_spec, read_register
from skillpm.engine.flow import change, examine
from skillpm.engine.gate import gate
from skillpm.engine.plan import make_plan
from skillpm.engine.plugins.adding import Pick, PluginChoices, add_plugins
from skillpm.engine.plugins.locate import Listed, at_revision, find_plugin, layout_of, open_plugin
from skillpm.engine.plugins.lookup import as_marketplace
from skillpm.engine.report import Report
from skillpm.engine.request import Install, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.targets import Targets, edit_targets
from skillpm.engine.typed import open_typed
from skillpm.errors import ErrorKind, SkillpmError, shell, some
from skillpm.outcome import Outcome, Problem, problem
from skillpm.resolvers.kinds import read_revision
from skillpm.scope.scope import Scope
from skillpm.scope.tables import Table
from skillpm.skill.content import File
from skillpm.skill.names import install_name
from skillpm.source import Revision
from skillpm.syntax import split_plugin_id


class _Adoption(NamedTuple):
    id: str
    """PLUGIN@MARKETPLACE."""
    pick: Pick
    revision: Revision | None = None
    """None for what its marketplace has now."""
    warning: str = ""
    is_new: bool = True


def import_plugins(run: Run, names: Sequence[str] = ()) -> Report:
    if run.scope.kind == "system":
        message = f"{AGENT.name}'s plugins are one user's"
        raise SkillpmError(message, "import them with -g, or in a project", kind=ErrorKind.USAGE)
    register = read_register(run.scope.own_project)
    ids = _chosen(register, names)

    def make_request(session: ScopeSession) -> Request:
        adoptions, problems = _examine(session, register, [id for id in ids if id in register.enabled])
        request = _request(session, adoptions)
        held = _held(session, request, adoptions)
        # One that is held must stay out of the manifest, or a sync would pin it at some other commit.
        while held:
            problems += held
            held_names = {trouble.skill for trouble in held}
            adoptions = {name: adoption for name, adoption in adoptions.items() if name not in held_names}
            request = _request(session, adoptions)
            held = _held(session, request, adoptions)
        unreadable = [problem(SkillpmError(text, "fix that, and import again")) for text in register.unreadable]
        off = [f"{id} is not enabled in {AGENT.name}, so it was left out" for id in ids if id not in register.enabled]
        notes = Outcome(
            problems=[*unreadable, *problems],
            warnings=[adoption.warning for adoption in adoptions.values() if adoption.warning],
            hints=[*request.notes.hints, *off, *_how_to_remove_duplicates(run, register, adoptions)],
        )
        return replace(request, notes=notes, tells_of_duplicates=True)

    return change(run.with_fresh_policies(), make_request)


def _chosen(register: Register, names: Sequence[str]) -> list[str]:
    """A name is a plugin's, with or without its marketplace. A folder in a skills folder is no installed plugin."""
    ids = sorted(id for id in {*register.installed, *register.enabled} if not id.endswith("@skills-dir"))
    if not ids and register.unreadable:
        raise SkillpmError(register.unreadable[0], "fix that, and import again")
    if not ids:
        hint = "without --plugins, import takes the skills of other installers"
        raise SkillpmError(f"{AGENT.name} has no plugin installed for this scope", hint, kind=ErrorKind.NOT_FOUND)
    spellings = {id: {id, id.partition("@")[0]} for id in ids}
    unknown = [name for name in names if not any(name in known for known in spellings.values())]
    if unknown:
        message = f"{AGENT.name} has no plugin called {some(unknown)} here"
        raise SkillpmError(message, f"it has {some(ids, 10)}", kind=ErrorKind.NOT_FOUND)
    return [id for id in ids if not names or spellings[id].intersection(names)]


def _examine(
    session: ScopeSession, register: Register, ids: Sequence[str]
) -> tuple[dict[str, _Adoption], list[Problem]]:
    adoptions: dict[str, _Adoption] = {}
    problems = []
    for id in ids:
        try:
            name, adoption = _adoption(session, register, id)
            if name in adoptions:
                hint = f"{session.scope.command('install', id, '--as', f'{name}-2')} takes it under another name"
                raise SkillpmError(f"{adoptions[name].id} has that name too", hint, kind=ErrorKind.COLLISION)
            _request(session, {name: adoption})  # so that a name which is taken stops no other plugin
            adoptions[name] = adoption
        except (SkillpmError, OSError) as error:
            cause = problem(error)
            problems.append(replace(cause, message=f"{id} was not imported: {cause.message}"))
    return adoptions, problems


def _adoption(session: ScopeSession, register: Register, id: str) -> tuple[str, _Adoption]:
    """With the name that it has, or will have, in the manifest."""
    pick = _pick(session, register, id)
    for name, entry in session.state.manifest.skills.items():
        is_the_same = (entry.source, entry.upstream_name) == (pick.marketplace.source, install_name(pick.word))
        if entry.plugin and is_the_same and name in session.state.lock.skills:
            return name, _Adoption(id, pick, is_new=False)
    snapshot = open_typed(session, pick.marketplace)
    listed = find_plugin(session, snapshot.source, snapshot.select, pick.word)
    revision, warning = _revision(session, listed, register.installed[id][0])
    return listed.entry.name, _Adoption(id, pick, revision, warning)


def _pick(session: ScopeSession, register: Register, id: str) -> Pick:
    names = split_plugin_id(id)
    if names is None:
        raise SkillpmError("that is not PLUGIN@MARKETPLACE", kind=ErrorKind.INVALID)
    name, marketplace = names
    hint = f"{session.scope.command('install', id)} looks it up"
    if id not in register.installed:
        raise SkillpmError(f"{AGENT.name} has it enabled, but not installed", hint, kind=ErrorKind.CHOICE)
    if register.installed[id][0].scope == "managed":
        raise SkillpmError(f"an administrator manages it in {AGENT.name}", kind=ErrorKind.POLICY)
    if marketplace not in register.marketplaces:
        raise SkillpmError(f"{AGENT.name} has no record of its marketplace", hint, kind=ErrorKind.NOT_FOUND)
    spec = marketplace_spec(marketplace, register.marketplaces[marketplace])
    return Pick(as_marketplace(session.run, spec, name), name)


def _revision(session: ScopeSession, listed: Listed, installation: Installation) -> tuple[Revision | None, str]:
    """Where to pin it, and a warning. The recorded commit can be out of date, so the files have the say."""
    name, folder = listed.entry.name, Path(installation.folder)
    recorded = _recorded_revision(listed, installation)
    differed_then = None
    if recorded:
        with suppress(SkillpmError):  # a commit can go; if the source itself has, that is met again below
            differed_then = _differences(session, at_revision(session, listed, recorded), folder)
    if differed_then == []:
        return recorded, ""
    differs_now = _differences(session, listed, folder)
    if not differs_now:
        return None, ""
    copy = f"{AGENT.name}'s copy in {fs.pretty(folder)}"
    if differed_then:
        return (
            recorded,
            f"{name} takes the commit that {AGENT.name} records, but {copy} differs in {some(differed_then)}",
        )
    why = "records no commit for it"
    if recorded:
        why = f"records the commit {installation.commit[:7]}, which could not be fetched"
    return (
        None,
        f"{name} takes what its marketplace has now, as {AGENT.name} {why}; {copy} differs in {some(differs_now)}",
    )


def _recorded_revision(listed: Listed, installation: Installation) -> Revision | None:
    try:
        revision = read_revision(listed.source, Table({"commit": installation.commit}, AGENT.name, hint=""))
    except SkillpmError:
        return None
    return revision if revision.id else None


def _differences(session: ScopeSession, listed: Listed, folder: Path) -> list[str]:
    """The plugin's files that the folder does not have. What else it holds, such as node_modules, does not count."""
    session.admit(listed.entry.name, listed.source)
    snapshot = open_plugin(session, listed)
    content = snapshot.plugin_content(listed.origin.path, list(layout_of(snapshot, listed).skills.values()))
    return [path for path, file in sorted(content.files.items()) if not _has(folder / path, file)]


def _has(path: Path, file: File) -> bool:
    """A checkout's line endings are git's doing."""
    if not path.is_file() or path.stat().st_size > 2 * file.size:
        return False
    return path.read_bytes().replace(b"\r\n", b"\n") == file.read().replace(b"\r\n", b"\n")


def _request(session: ScopeSession, adoptions: Mapping[str, _Adoption]) -> Request:
    new = {name: adoption for name, adoption in adoptions.items() if adoption.is_new}
    if not new:
        return Request("import", goals={})
    editor = edit_targets(session.state, Targets([AGENT.id]))
    notes = Outcome()
    picks = [adoption.pick for adoption in new.values()]
    added = add_plugins(session, editor, picks, PluginChoices(), lambda entry, current: entry, notes)
    goals = {name: Install(path, new[name].revision) for name, path in added.plugins.items()}
    return Request("import", {**added.goals, **goals}, manifest=editor.finish(), notes=notes)


def _held(session: ScopeSession, request: Request, adoptions: Mapping[str, _Adoption]) -> list[Problem]:
    """The flow, stopped at its plan. Any question is put now, and its answer is remembered."""
    if not request.goals:
        return []
    plan = make_plan(gate(examine(session, request), may_ask=True))
    return [trouble for trouble in plan.problems if trouble.skill in adoptions]


def _how_to_remove_duplicates(run: Run, register: Register, adoptions: Mapping[str, _Adoption]) -> Iterator[str]:
    for name, adoption in adoptions.items():
        when = "after the import, " if run.dry_run and adoption.is_new else ""
        for installation in register.installed[adoption.id]:
            yield when + _removal(run.scope, name, adoption.id, installation)


def _removal(scope: Scope, name: str, id: str, installation: Installation) -> str:
    """Switching it off would not do: Claude Code then loads neither."""
    command = shell("claude", "plugin", "uninstall", id, "--scope", installation.scope, "--keep-data")
    if scope.kind == "project" and installation.scope == "user":
        keep = f"`skillpm import --plugins -g {shell(id)}`"
        return f"`{command}` removes {AGENT.name}'s own {name} from all your projects; {keep} first keeps it for them"
    return f"`{command}` removes {AGENT.name}'s own {name}"
