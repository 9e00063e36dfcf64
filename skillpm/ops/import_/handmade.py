"""Adopts hand-made skills: each moves from an agent's folder to `skills/` beside the manifest, and becomes editable."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from skillpm.agents.folders import loaded_folders
from skillpm.agents.peers import Peers
from skillpm.content.files import Content, FolderContent, read_folder, walk
from skillpm.content.frontmatter import declared_name
from skillpm.installer.copies import holds_git
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, install_name
from skillpm.model.package import EditablePin, Package
from skillpm.model.requirement import Requirement
from skillpm.model.source import Revision, Selection
from skillpm.model.syntax import parse_source
from skillpm.ops.common.command_skills import command_skills
from skillpm.ops.import_.draft import Draft
from skillpm.ops.install.add import Addition, add_entries
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State
from skillpm.project.request import Install, SourceWrite
from skillpm.project.scope import Scope
from skillpm.sources.git.checkout import ignored_files, tracked_files
from skillpm.sources.secrets import untracked_secrets
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, some

OWN_SKILLS = "skills"

Places = Mapping[Path, str]
"""Where one skill is, each place with an agent that reads there."""


def find_handmade(state: State, peers: Peers) -> dict[str, Places]:
    """Return the skills in agents' folders that neither skillpm nor another installer accounts for."""
    scope = state.scope
    claimed = {install_name(skill.folder) for skill in peers.skills} | set(state.manifest.packages)
    claimed.update(artifact.name for package in state.lock.packages.values() for artifact in package.artifacts)
    written = {*state.receipts, *command_skills(state)}
    found: dict[str, dict[Path, str]] = {}
    for folder, agent in loaded_folders(scope).items():
        if folder == scope.root / OWN_SKILLS:
            continue
        for file in folder.glob(f"[!.]*/{SKILL_FILE}"):
            place = file.parent
            if install_name(place.name) not in claimed and place not in written:
                found.setdefault(place.name, {})[place] = agent
    return dict(sorted(found.items()))


def own_package(name: str, path: str, content: Content) -> Package:
    """Return the editable package that a folder with these files would be."""
    source = parse_source(path).source
    return Package(name, EditablePin(source, Selection(path="."), Revision(), content.hash, content.executable))


def adopt_handmade(
    session: ScopeSession, draft: Draft, skills: Mapping[str, Places], peers: Peers, named: Collection[str]
) -> None:
    """Add the skills to the draft. One that is in doubt is taken only if it was named."""
    scope, diagnostics = session.scope, session.diagnostics
    for name, places in skills.items():
        try:
            copies = {place: read_folder(place) for place in places if not fs.is_link(place)}
            _require_movable(scope, name, places, copies)
            doubt = _reason_for_doubt(name, copies, peers)
            if doubt and name not in named:
                raise _refusal(doubt, f"{scope.command('import', name)} takes it all the same")
            _adopt(session, draft, name, places, copies)
            if doubt:
                diagnostics.warn(f"{name}: {doubt}; look at it before you commit {fs.pretty(_home(scope, name))}")
        except (SkillpmError, OSError) as error:
            cause = failure(error)
            if name in named:
                diagnostics.add(replace(cause, message=f"{name} was not imported: {cause.message}"))
            else:
                diagnostics.warn("; ".join(filter(None, [f"skipped {name}: {cause.message}", cause.hint])))


def _adopt(session: ScopeSession, draft: Draft, name: str, places: Places, copies: Mapping[Path, Content]) -> None:
    folder, content = next(iter(copies.items()))
    package = own_package(name, f"./{OWN_SKILLS}/{name}", content)
    source = package.pin.source
    goal = Install(".", recorded=dict.fromkeys(places, content.hash))
    entry = Requirement(name, source, Selection(), editable=True)
    draft.goals |= add_entries(session, draft.edits, [Addition(entry, goal)])
    session.store.add(source, content)
    draft.packages[name] = package
    draft.sources.append(SourceWrite(name, _home(session.scope, name), None, FolderContent(content.files, folder)))
    draft.agents.extend(places.values())


def _home(scope: Scope, name: str) -> Path:
    return scope.contain(scope.base / OWN_SKILLS) / name


def _require_movable(scope: Scope, name: str, places: Places, copies: Mapping[Path, Content]) -> None:
    """Raise unless the places hold one plain skill, which will be the same in its new home."""
    for place in places:
        target = fs.real(place)
        if target not in copies:
            hint = f"{scope.command('install', '-e', str(target))} adds the folder that it leads to"
            raise _refusal(f"{fs.pretty(place)} is a link", hint)
    home = _home(scope, name)
    if os.path.lexists(home):
        raise _refusal(f"{fs.pretty(home)} exists already", f"{scope.command('install', '-e', str(home))} adds that")
    if len({content.hash for content in copies.values()}) > 1:
        hint = "delete the copies that you do not want, and import again"
        raise _refusal(f"it differs between {some(sorted(map(fs.pretty, copies)))}", hint)
    for folder, content in copies.items():
        shown = fs.pretty(folder)
        by_hand = f"move it elsewhere, and add it with {scope.command('install', '-e', 'FOLDER')}"
        if holds_git(folder):
            raise _refusal(f"{shown} holds a .git", by_hand)
        odd = sorted(path for path, entry in walk(folder) if not entry.is_file(follow_symlinks=False))
        if odd:
            raise _refusal(f"{shown} has a link or a special file: {some(odd)}", by_hand)
        if PLUGIN_MANIFEST in content.files:
            raise _refusal(f"{shown} is a plugin too", f"move it elsewhere, and name it to {scope.command('install')}")
        own_name = install_name(declared_name(content.files[SKILL_FILE].read())) or install_name(name)
        if own_name != name:
            raise _refusal(f"the skill in {shown} is called {own_name!r}", "give the folder and the skill one name")


def _reason_for_doubt(name: str, copies: Mapping[Path, Content], peers: Peers) -> str:
    """Return why the user may not want this skill among their own files, if there is a reason."""
    if peers.unreadable or any(name in text.split() for text in peers.left):
        return "it may be another installer's"
    for folder, content in copies.items():
        if tracked_files(folder, [folder]):
            return f"git tracks {fs.pretty(folder)}"
        if folder / SKILL_FILE in ignored_files(folder, [folder]):
            return f"git ignores {fs.pretty(folder)}"
        secrets = untracked_secrets(folder, content.files)
        if secrets:
            return f"it holds {some(secrets)}, which is named like a secret"
    return ""


def _refusal(cause: str, hint: str) -> SkillpmError:
    return SkillpmError(cause, hint, kind=ErrorKind.COLLISION)
