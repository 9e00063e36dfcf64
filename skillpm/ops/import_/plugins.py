"""Adopts the plugins that Claude Code has installed and enabled. Its own files are left alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.claude_plugins import AGENT, Installation, Register, marketplace_spec
from skillpm.content.files import File
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import install_name
from skillpm.model.report import Report
from skillpm.model.source import Revision
from skillpm.model.syntax import split_plugin_id
from skillpm.ops.import_.ancestor import recorded_revision
from skillpm.ops.import_.draft import Draft
from skillpm.ops.install.add import EntryOptions, add_entries
from skillpm.ops.install.plugins import plugin_addition
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import open_argument
from skillpm.ops.select.marketplaces import as_marketplace
from skillpm.ops.select.plugins import Pick, PluginChoices, find_plugins
from skillpm.ops.session import ScopeSession
from skillpm.project.request import Install
from skillpm.project.scope import Scope
from skillpm.resolver.marketplaces import Listed, at_revision, find_plugin, layout_of, open_plugin
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, shell, some


class PluginAdoption(NamedTuple):
    id: str
    """PLUGIN@MARKETPLACE."""
    pick: Pick
    revision: Revision | None = None
    """None for what its marketplace has now."""
    warning: str = ""
    is_new: bool = True


def plugin_ids(register: Register) -> list[str]:
    return sorted(id for id in {*register.installed, *register.enabled} if not id.endswith("@skills-dir"))


def adopt_plugins(
    session: ScopeSession, draft: Draft, register: Register, ids: Sequence[str]
) -> dict[str, PluginAdoption]:
    """Add to the draft those of the plugins that are enabled, and return them by name."""
    adoptions: dict[str, PluginAdoption] = {}
    for id in ids:
        if id not in register.enabled:
            session.diagnostics.hint(f"{id} is not enabled in {AGENT.name}, so it was left out")
            continue
        try:
            _adopt(session, draft, register, id, adoptions)
        except (SkillpmError, OSError) as error:
            cause = failure(error)
            session.diagnostics.add(replace(cause, message=f"{id} was not imported: {cause.message}"))
    return adoptions


def tell_of_plugins(run: Run, report: Report, register: Register, adoptions: Mapping[str, PluginAdoption]) -> None:
    """Add to the report what the user should know of each plugin that was taken."""
    held = {error.package for error in report.diagnostics.errors}
    taken = {name: adoption for name, adoption in adoptions.items() if name not in held}
    report.diagnostics.warn(*(adoption.warning for adoption in taken.values() if adoption.warning))
    report.diagnostics.hint(*_how_to_remove_duplicates(run, register, taken))


def _adopt(
    session: ScopeSession, draft: Draft, register: Register, id: str, adoptions: dict[str, PluginAdoption]
) -> None:
    """Add one plugin to the draft and the adoptions."""
    name, adoption = _adoption(session, register, id)
    if name in adoptions or name in draft.goals:
        rival = adoptions[name].id if name in adoptions else "a skill"
        hint = f"{session.scope.command('install', id, '--as', f'{name}-2')} takes it under another name"
        raise SkillpmError(f"{rival} has that name too", hint, kind=ErrorKind.COLLISION)
    found = find_plugins(session, [adoption.pick], PluginChoices()) if adoption.is_new else {}
    goal = Install(revision=adoption.revision, since=register.installed[id][0].since)
    additions = [plugin_addition(session, *each, goal, PluginChoices(), EntryOptions()) for each in found.items()]
    draft.goals |= add_entries(session, draft.edits, additions)
    draft.agents.append(AGENT.id)
    adoptions[name] = adoption


def _adoption(session: ScopeSession, register: Register, id: str) -> tuple[str, PluginAdoption]:
    """Return the name that a plugin has or will have in the manifest, and how to adopt it."""
    pick = _pick(session, register, id)
    for name, entry in session.state.manifest.packages.items():
        is_the_same = (entry.source, entry.upstream_name) == (pick.marketplace.source, install_name(pick.word))
        if entry.kind == PLUGIN and is_the_same and name in session.state.lock.packages:
            return name, PluginAdoption(id, pick, is_new=False)
    snapshot = open_argument(session, pick.marketplace)
    listed = find_plugin(session.fetcher, snapshot.source, snapshot.select, pick.word)
    revision, warning = _revision(session, listed, register.installed[id][0])
    return listed.entry.name, PluginAdoption(id, pick, revision, warning)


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
    """Return the revision to pin, and a warning. The recorded commit can be out of date, so the files decide."""
    name, folder = listed.entry.name, Path(installation.folder)
    recorded = recorded_revision(listed.source, installation.commit)
    differed_then = None
    if recorded:
        with suppress(SkillpmError):  # a commit can go; if the source itself has, that is met again below
            differed_then = _differences(session, at_revision(session.fetcher, listed, recorded), folder)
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


def _differences(session: ScopeSession, listed: Listed, folder: Path) -> list[str]:
    """Return the plugin's files that the folder does not have.

    What else it holds, such as node_modules, does not count.
    """
    session.store.admit(listed.entry.name, listed.source)
    snapshot = open_plugin(session.fetcher, listed)
    content = snapshot.plugin_content(listed.location.path, list(layout_of(snapshot, listed).skills.values()))
    return [path for path, file in sorted(content.files.items()) if not _has(folder / path, file)]


def _has(path: Path, file: File) -> bool:
    """Return whether the path holds this file, whatever line ends a checkout gave it."""
    if not path.is_file() or path.stat().st_size > 2 * file.size:
        return False
    return path.read_bytes().replace(b"\r\n", b"\n") == file.read().replace(b"\r\n", b"\n")


def _how_to_remove_duplicates(run: Run, register: Register, adoptions: Mapping[str, PluginAdoption]) -> Iterator[str]:
    for name, adoption in adoptions.items():
        when = "after the import, " if run.dry_run and adoption.is_new else ""
        for installation in register.installed[adoption.id]:
            yield when + _removal(run.scope, name, adoption.id, installation)


def _removal(scope: Scope, name: str, id: str, installation: Installation) -> str:
    """Say how to uninstall Claude Code's own copy. If that were only switched off, Claude Code would load neither."""
    command = shell("claude", "plugin", "uninstall", id, "--scope", installation.scope, "--keep-data")
    if scope.kind == "project" and installation.scope == "user":
        keep = f"`skillpm import --plugins -g {shell(id)}`"
        return f"`{command}` removes {AGENT.name}'s own {name} from all your projects; {keep} first keeps it for them"
    return f"`{command}` removes {AGENT.name}'s own {name}"
