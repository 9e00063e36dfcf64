"""Adopts the skills that another installer put here. Its own files are left alone."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.peer_copies import as_upstream_had_it
from skillpm.agents.peers import Peers, PeerSkill, agent_folders
from skillpm.content.discover import Skill
from skillpm.content.files import Content, read_folder
from skillpm.content.patch_writer import make_patch
from skillpm.installer.copies import differences
from skillpm.installer.ownership import tracked_paths
from skillpm.model.names import PinKey, install_name
from skillpm.model.requirement import Requirement
from skillpm.model.source import Spec
from skillpm.model.syntax import narrow, parse_source
from skillpm.ops.import_.ancestor import Ancestor, Version, find_ancestor, recorded_revision
from skillpm.ops.import_.draft import Draft
from skillpm.ops.install.add import Addition, add_entries
from skillpm.ops.select.arguments import spell_path
from skillpm.ops.session import ScopeSession
from skillpm.policy.publishing import refuse_secrets_in_patch
from skillpm.project.receipts import receipt_for
from skillpm.project.request import Install
from skillpm.project.scope import Scope
from skillpm.resolver.patches import new_files_hints
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import for_each_source
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.frozen import frozen


@frozen
class _Adoption:
    requirement: Requirement
    goal: Install
    places: Mapping[Path, str]
    """Where the other installer put it, each with an agent that reads there."""
    hints: Sequence[str] = ()
    patch: str = ""


def adopt_skills(session: ScopeSession, draft: Draft, peers: Peers, names: Sequence[str], *, keep_edits: bool) -> None:
    """Add to the draft those of the other installers' skills that are named, and that the scope does not have."""
    state, diagnostics = session.state, session.diagnostics
    known = {install_name(skill.folder): skill for skill in reversed(peers.skills)}
    wanted = (known.keys() & names).difference(state.manifest.packages, state.lock.packages)
    adoptions = _examine(session, {name: known[name] for name in sorted(wanted)}, keep_edits)
    if not adoptions:
        diagnostics.warn(*peers.left)
        return
    diagnostics.warn(*(f"not carried over from {text}" for text in peers.left))
    diagnostics.hint(*(hint for adoption in adoptions.values() for hint in adoption.hints))
    diagnostics.hint("the other installer's own files are as they were; delete them once you no longer use it")

    places = {path: agent for adoption in adoptions.values() for path, agent in adoption.places.items()}
    draft.agents.extend(places.values())
    additions = [Addition(each.requirement, each.goal) for each in adoptions.values()]
    draft.goals |= add_entries(session, draft.edits, additions)
    draft.patches = {PinKey(name): adoption.patch.encode() for name, adoption in adoptions.items() if adoption.patch}
    if draft.patches:
        draft.edits.extend("patches", map(str, draft.patches))
    committed = sorted(tracked_paths(state.scope, places))
    if committed and not state.manifest.vendor:
        draft.edits.put("vendor", True)
        diagnostics.hint(_how_to_stop_committing(state.scope, committed))


def _how_to_stop_committing(scope: Scope, copies: Sequence[Path]) -> str:
    untrack = scope.git_command("rm -rq --cached", copies)
    return (
        f"git tracks these skills, so {fs.pretty(scope.manifest)} now has vendor = true; "
        f"to stop committing them, delete that line, then run {untrack} and {scope.command('sync')}"
    )


def _examine(session: ScopeSession, peers: Mapping[str, PeerSkill], keep_edits: bool) -> dict[str, _Adoption]:
    adoptions: dict[str, _Adoption] = {}
    errors: dict[str, Diagnostic] = {}
    specs: dict[str, Spec] = {}
    for name, peer in peers.items():
        try:
            spec = _spec(session.scope, peer)
            session.store.admit(name, spec.source)
            specs[name] = spec
        except (SkillpmError, OSError) as error:
            errors[name] = failure(error, name)

    def examine(names: list[str]) -> None:
        for name in names:
            try:
                adoptions[name] = _adoption(session, name, peers[name], specs[name], keep_edits)
            except (SkillpmError, OSError) as error:
                errors[name] = failure(error, name)

    for_each_source([(spec.source, name) for name, spec in specs.items()], examine)
    session.diagnostics.extend(errors[name] for name in sorted(errors))
    return dict(sorted(adoptions.items()))


def _spec(scope: Scope, peer: PeerSkill) -> Spec:
    spec = parse_source(peer.source)
    path = own_work_path(spec.source, scope.base)
    if path:
        spec = parse_source(spell_path(scope, path))
    return narrow(spec, ref=peer.ref if spec.source.has_refs else None, path=peer.path)


def _adoption(session: ScopeSession, name: str, peer: PeerSkill, spec: Spec, keep_edits: bool) -> _Adoption:
    revision = recorded_revision(spec.source, peer.commit)
    snapshot = session.fetcher.open(spec.source, spec.select._replace(path=None), revision)
    skill = snapshot.finder.at(spec.select.path or ".") or snapshot.finder.find(spec.select.skill or name)
    current = Version(snapshot, skill, snapshot.content(skill.path))
    places = _places(session.scope, name)
    copies = _read_copies(session.scope, places)
    if session.run.force and _edited(copies.values(), peer, current.content):
        return _Adoption(_requirement(name, snapshot, skill), Install(skill.path, revision), places)

    ancestor = find_ancestor(session, peer, current, list(copies.values()), is_recorded=revision is not None)
    base = ancestor.version
    if base.snapshot is not snapshot:
        revision = base.snapshot.revision
    goal = Install(base.skill.path, revision, recorded={path: copy.hash for path, copy in copies.items()})
    hints = _other_differences(session.scope, name, current, base, copies.values())
    adoption = _Adoption(_requirement(name, base.snapshot, base.skill), goal, places, hints)

    edited = _edited(copies.values(), peer, base.content)
    if not edited:
        return adoption
    if ancestor.doubt or not keep_edits or len(edited) > 1 or skill.name != name:
        raise _differs(session.scope, name, edited, ancestor)
    for folder, copy in copies.items():
        added = (edited[0].files.keys() & copy.files.keys()) - base.content.files.keys()
        refuse_secrets_in_patch(name, folder, added)
    hints = [*hints, *new_files_hints(name, base.content, edited[0])]
    if ancestor.is_inferred:
        patch_file = fs.pretty(session.scope.patch_file(PinKey(name)))
        hints.append(f"{name} was compared with its closest version; check that {patch_file} has only your edits")
    return replace(adoption, hints=hints, patch=make_patch(base.content, edited[0]))


def _other_differences(
    scope: Scope, name: str, current: Version, base: Version, copies: Iterable[Content]
) -> list[str]:
    """Tell of each difference that is no edit."""
    hints = []
    if base.skill.path != current.skill.path:
        hints.append(f"{name} is pinned to {base.skill.path} in its source, which it was copied from")
    if base.snapshot is not current.snapshot:
        hints.append(f"{name} is pinned to the older version that you had; {scope.command('update')} moves it on")
    missing = sorted({path for copy in copies for path in base.content.files.keys() - copy.files.keys()})
    if missing:
        hints.append(f"{name} gets {some(missing)} from its source, which the other installer's copy lacked")
    return hints


def _requirement(name: str, snapshot: Snapshot, skill: Skill) -> Requirement:
    needs_path = skill.path != "." and snapshot.finder.likely(skill.name) != [skill.path]
    select = snapshot.select._replace(path=skill.path if needs_path else None, skill=skill.name)
    return Requirement(name, snapshot.source, select)


def _places(scope: Scope, name: str) -> dict[Path, str]:
    return {folder / name: agent for folder, agent in agent_folders(scope).items() if os.path.lexists(folder / name)}


def _read_copies(scope: Scope, places: Iterable[Path]) -> dict[Path, Content]:
    """Read the copies, by their places as the plan will see them. A place may itself be a link."""
    copies = {}
    for place in places:
        folder = scope.contain(place)
        if folder.is_dir():
            copies[fs.real(place.parent) / place.name] = read_folder(folder)
    return copies


def _edited(copies: Iterable[Content], peer: PeerSkill, upstream: Content) -> list[Content]:
    """Return the copies that differ from upstream, each different edit once."""
    cleaned = [as_upstream_had_it(copy, peer.tool, upstream) for copy in copies]
    return list({copy.hash: copy for copy in cleaned if copy.hash != upstream.hash}.values())


def _differs(scope: Scope, name: str, copies: Sequence[Content], ancestor: Ancestor) -> SkillpmError:
    base = ancestor.version
    files = sorted({row for copy in copies for row in differences(receipt_for(copy), receipt_for(base.content))})
    why = "so it was edited"
    hint = "--keep-edits records the difference as a patch; --force takes upstream's files and keeps a backup"
    if ancestor.doubt:
        why = f"and your edits cannot be told from upstream's changes, since {ancestor.doubt}"
        hint = (
            f"{scope.command('import', name, '--force')} takes upstream's files and keeps a backup; "
            f"copy your edits back from that, then run {scope.command('patch', name)}"
        )
    return SkillpmError(
        f"{name} was not imported: it differs from {base.snapshot.source.label} in {some(files)}, {why}",
        hint,
        kind=ErrorKind.EDITED,
        details=files if len(files) > 5 else (),
    )
