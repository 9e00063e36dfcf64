"""Moves the edits and the patch of a skill that becomes editable to its source."""

import os
from collections.abc import Collection
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.content.files import Content, from_bytes
from skillpm.installer.edits import edits_of
from skillpm.model.kinds import SKILL
from skillpm.model.names import PinKey
from skillpm.ops.install.add import Addition
from skillpm.ops.patch import only_edit, require_plain
from skillpm.ops.select.skills import Choice
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import read_state
from skillpm.project.request import SourceWrite
from skillpm.sources.git.merge import Sides, merge
from skillpm.sources.secrets import untracked_secrets
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some

_SIDES = Sides("yours", "source", "by you", "in the source")


def with_edits_moved(session: ScopeSession, addition: Addition, choice: Choice) -> Addition:
    """Return the addition with the writes that give the source all that was changed in its copies. Ask first."""
    name, store = addition.entry.name, session.store
    key, locked = PinKey(name), session.state.lock.packages.get(name)
    if locked is None or locked.kind != SKILL or locked.pin.select.skill or locked.pin.source != choice.source:
        return addition
    if choice.snapshot.folder is None or session.run.force:
        return addition
    # A copy may lie in the folder of an agent that only another layer names.
    placement = Placement(read_state(session.scope))
    edits = [edit for edit in edits_of(session.state, placement, store, locked) if edit.key == key]
    changes = [(store.source(key, locked.pin), store.installed(key, locked.pin))] if locked.pin.is_patched else []
    if edits:
        edit = only_edit(session.scope, edits)
        for copy in edit.copies:
            require_plain(copy, edit.before.files)
            _refuse_secrets(copy, edit.after.files.keys() - edit.before.files.keys())
        changes.append((edit.before, edit.after))
        addition = addition._replace(goal=addition.goal._replace(recorded=edit.copies))

    folder = choice.snapshot.folder / choice.skill.path
    merged = source = choice.snapshot.content(choice.skill.path)
    for before, after in changes:
        merged, conflicts, _ = merge(before, after, merged, _SIDES)
        if conflicts:
            raise _conflict(session, name, folder, conflicts)
    writes = _writes(session, name, folder, source, merged)
    if writes:
        _ask(session, name, folder, [write.path.relative_to(folder).as_posix() for write in writes])
    return addition._replace(sources=writes, drops_patch=key in session.state.manifest.patches)


def _refuse_secrets(copy: Path, added: Collection[str]) -> None:
    secrets = untracked_secrets(copy, added)
    if secrets:
        message = f"{some(secrets)} in {fs.pretty(copy)} is named like a secret, so no edit was moved to the source"
        raise SkillpmError(message, "move it yourself, and run this again", kind=ErrorKind.FINDING)


def _writes(session: ScopeSession, name: str, folder: Path, source: Content, merged: Content) -> list[SourceWrite]:
    writes = []
    for path in sorted({*source.files, *merged.files}):
        old, new, place = source.files.get(path), merged.files.get(path), folder / path
        if old and new and (old.digest, old.executable) == (new.digest, new.executable):
            continue
        is_taken = os.path.lexists(place) or any(map(os.path.isfile, place.parents))
        if not fs.is_real(place) or (old is None and is_taken):
            raise _conflict(session, name, folder, [f"{path} (a link or another file is in its way)"])
        # It is read now, since the copy that holds it is about to go.
        file = from_bytes(new.read())._replace(executable=new.executable) if new else None
        writes.append(SourceWrite(name, place, old.read() if old else None, file))
    return writes


def _ask(session: ScopeSession, name: str, folder: Path, paths: list[str]) -> None:
    edits = f"your edits to {name} ({some(paths)})"
    question = f"Move {edits} to {fs.pretty(folder)}?"
    if not (session.run.dry_run or session.trust.ask(question, question)):
        message = f"{name} cannot be editable until {fs.pretty(folder)} has your edits ({some(paths)})"
        raise SkillpmError(message, "--yes moves them there", kind=ErrorKind.CONSENT)
    session.diagnostics.hint(f"{edits} go to {fs.pretty(folder)}")


def _conflict(session: ScopeSession, name: str, folder: Path, conflicts: Collection[str]) -> SkillpmError:
    command = session.scope.command
    where = f"in {fs.pretty(session.scope.patch_file(PinKey(name)))}"
    if PinKey(name) not in session.state.manifest.patches:
        where = f"that {command('diff', '--local', name)} shows"
    return SkillpmError(
        f"your edits to {name} conflict with {fs.pretty(folder)} in {some(list(conflicts))}, so nothing was changed",
        f"make the edits {where} in that folder too, and run this again",
        kind=ErrorKind.CONFLICT,
    )
