"""Taking a recorded change again: forwards after a kill, or backwards for `undo`.

A project's records may have come with a clone, a pull or a ZIP. So none that git tracks is taken, and each move may do
only what an edit to the manifest could have asked for.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import install_folders
from skillpm.engine.approvals import approvals, approve
from skillpm.engine.check import require_allowed
from skillpm.engine.earlier import earlier_locks
from skillpm.engine.git_files import Team, git_files, vacate
from skillpm.engine.personal import joined_lock, joined_manifest
from skillpm.engine.run import Run
from skillpm.engine.running import Approval, running_in_copy
from skillpm.engine.state import known_folders, read_state, require_untracked_records
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers import cache
from skillpm.resolvers.kinds import read_lock
from skillpm.scope import journal
from skillpm.scope.copies import holds_git
from skillpm.scope.gitfiles import write_git_files
from skillpm.scope.manifest import Manifest, parse_manifest
from skillpm.scope.parts import content_for, part_pins
from skillpm.scope.pin import Lock, Pin
from skillpm.scope.receipts import RECEIPTS, Receipt, parse_receipts
from skillpm.scope.record import Move, read_record
from skillpm.scope.scope import PATCH_ATTRIBUTES, Scope
from skillpm.scope.swap import fingerprint_at
from skillpm.skill.content import PLUGIN_MANIFEST, SKILL_FILE, Content, litter_in, read_folder, walk
from skillpm.skill.extract import path_faults
from skillpm.skill.names import skill_name
from skillpm.syntax import parse_source


class Replay:
    """A record that was read from disk, and the check that each of its moves must pass."""

    def __init__(self, run: Run, file: Path, *, forward: bool, by_hand: bool) -> None:
        """`by_hand` is for the `undo` that a person typed, which alone may put back their own links and clones."""
        require_untracked_records(run.scope)
        self.file = file
        self._run = replace(run, scope=run.scope.team)
        self._by_hand = by_hand
        record = read_record(run.scope, file)
        self.moves = record.moves(run.scope, forward=forward)
        self.record = record._replace(
            old_receipts=self._in_reach(record.old_receipts), new_receipts=self._in_reach(record.new_receipts)
        )

    def check(self, move: Move) -> None:
        """Raises unless the move may be taken, as things are now."""
        self.check_place(move)
        if fingerprint_at(move.path) not in (move.before, None):
            return  # it was taken already, or will be passed over
        is_backed_up = move.forward and move.step.keep_backup
        if move.step.is_skill and not is_backed_up and not fs.is_link(move.path) and holds_git(move.path):
            message = f"{fs.pretty(move.path)} holds a git repository of yours, which this would lose"
            raise SkillpmError(message, "move it away first", kind=ErrorKind.EDITED)
        arrival = move.arrival()
        if arrival is None:
            return
        if not move.step.is_skill:
            self._check_file(move, arrival)
            return
        self._check_shape(move, arrival)
        if _is_loadable(arrival):
            self._check_skill(move, read_folder(arrival))

    def allows(self, move: Move) -> bool:
        try:
            self.check(move)
        except SkillpmError as error:
            self._run.ui.tell(f"{fs.pretty(move.path)} was left as it is: {error.message}")
            return False
        return True

    def revert(self) -> None:
        """Take a finished change backwards."""
        journal.revert(self._run.scope, self.file, self.record, self.allows, vacate)
        self.refresh_git_files()

    def refresh_git_files(self) -> None:
        """They are worked out afresh, and never taken from a record."""
        state = read_state(self._run.scope)
        touched = {path: state.receipts.get(path) for path in self.record.old_receipts if fs.is_real(path.parent)}
        with suppress(SkillpmError):  # a fault in the manifest is the next command's to report
            team = None
            if state.personal_data:
                is_changing = any(move.path == state.scope.lock for move in self.moves)
                team = Team(state.team.placement.places(state.team.lock.skills), is_changing)
            write_git_files(git_files(self._run, state, state.manifest, touched, team).stale)

    def check_place(self, move: Move) -> None:
        if not fs.is_real(move.path.parent):
            raise self._refusal(move, "lies behind a link")
        if move.step.is_skill and move.path.parent not in self._folders and not self._was_installed(move):
            raise self._refusal(move, "is not in an agent's folder")

    def _in_reach(self, receipts: Mapping[Path, Receipt | None]) -> dict[Path, Receipt | None]:
        """A record may drop any receipt, but gives one only where a skill may be."""
        moved = {move.path for move in self.moves}
        return {
            path: receipt
            for path, receipt in receipts.items()
            if receipt is None or path in moved or path.parent in self._folders
        }

    def _was_installed(self, move: Move) -> bool:
        """A folder that was taken out of `dirs` is emptied by the next change, which may be finished or undone."""
        scope = self._run.scope
        if scope.kind != "project" or move.step.after is not None or not self.record.old_receipts.get(move.path):
            return False
        if move.forward:
            return move.path in parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS))) or not move.path.exists()
        return self._by_hand

    def _check_file(self, move: Move, arrival: Path) -> None:
        scope = self._run.scope
        if fs.is_link(arrival) or not arrival.is_file():
            raise self._refusal(move, "would not be a plain file")
        data = arrival.read_bytes()
        if move.path == scope.contain(scope.manifest):
            parse_manifest(data, fs.pretty(arrival))
        elif move.path == scope.contain(scope.lock):
            read_lock(data, fs.pretty(arrival))
        elif move.path.name == ".gitattributes" and data != PATCH_ATTRIBUTES:
            raise self._refusal(move, "would get lines that are not skillpm's")

    def _check_shape(self, move: Move, arrival: Path) -> None:
        """skillpm writes plain skills. Anything else can only be the user's, on its way back."""
        may_have_changed = _is_users_own(move) and not fs.is_link(arrival)
        if not may_have_changed and fingerprint_at(arrival) != move.after:
            raise self._refusal(move, "would not get what the record says")
        if fs.is_link(arrival):
            self._check_link(move, arrival)
            return
        self._check_litter(move, litter_in(arrival))
        if not _is_users_own(move) and not _is_plain_skill(arrival):
            raise self._refusal(move, "would not be a plain skill")

    def _check_link(self, move: Move, link: Path) -> None:
        if move.forward:
            raise self._refusal(move, "would become a link")
        if not (_is_users_own(move) and self._by_hand):
            self._run.scope.contain(move.path.parent / fs.read_link(link))

    def _check_litter(self, move: Move, litter: list[str]) -> None:
        if litter and move.forward:
            raise self._refusal(move, f"would get {litter[0]}")
        if not self._by_hand and any(Path(path).name == ".git" for path in litter):
            raise self._refusal(move, "would get a .git")

    def _check_skill(self, move: Move, content: Content) -> None:
        name = move.path.name
        lock = self._lock_with(name, content)
        pins = {key: pin for key, pin in lock.skills.items() if skill_name(key) == name}
        key = next((key for key, pin in pins.items() if pin.result == content.hash), name)
        hash = content.hash
        plugin = _plugin_of(lock, name, content)
        if plugin:
            key, pins = plugin, {plugin: lock.skills[plugin]}
            self._require_checkable(key, pins[key], content)
            hash = pins[key].result if _has_confirmed_copies(key, pins[key]) else hash
        if self._run.denies:
            from skillpm.engine.recall import require_not_denied

            is_pinned = plugin is not None or (key in pins and pins[key].result == content.hash)
            require_not_denied(self._run, key, pins, content, is_accounted_for=is_pinned or _is_users_own(move))
        # The user's own folder has no source. One that no lock pins counts as coming from this machine.
        if not (_is_users_own(move) and self._by_hand):
            if key in pins:
                self._run.check_pin(pins[key])
            else:
                self._run.check_source(parse_source(f"./{name}").source)
        require_allowed(self._run, self._manifest, key, hash, content)
        self._require_agreed(move, content)

    def _require_agreed(self, move: Move, content: Content) -> None:
        """Apply the gate's rule: what starts by itself needs a yes, and so does a change to what runs on use."""
        run = self._run
        running = running_in_copy(content)
        is_a_change = fs.is_folder(move.path)
        present = running_in_copy(read_folder(move.path)).approval if is_a_change else frozenset()
        needed = running if is_a_change else running.self_starting
        if needed.is_covered_by([*self._approvals, present]):
            return
        message = f"{move.path.name} would run commands that you have not agreed to"
        lines = needed.changes_since(present)
        if not (self._by_hand and (run.yes or run.ui.confirm(f"{message}: {'; '.join(lines)}. Allow that?"))):
            hint = "to allow that, run this again with --yes"
            raise SkillpmError(message, hint, kind=ErrorKind.CAPABILITY, details=lines)
        self._approvals.append(running.approval)
        if not run.dry_run:
            approve(run.scope, [running.approval])

    @cached_property
    def _approvals(self) -> list[Approval]:
        return approvals(self._run.scope)

    def _require_checkable(self, name: str, pin: Pin, copy: Content) -> None:
        if self._run.approves_by_hash and copy.hash != pin.result and cache.recall(pin.result) is None:
            raise SkillpmError(
                f"could not check that the copies of {name} are those of the approved plugin, which is not cached",
                "install that version of it again",
                kind=ErrorKind.POLICY,
            )

    def _lock_with(self, name: str, content: Content) -> Lock:
        """The lock that a policy judges this copy by. Undoing a sync after a pull brings one that an earlier pinned."""
        if not (self._by_hand and self._run.policies) or _pins_copy(self._lock, name, content):
            return self._lock
        earlier = earlier_locks(self._run.scope, content.hash)
        return next((lock for lock in earlier if _pins_copy(lock, name, content)), self._lock)

    @cached_property
    def _folders(self) -> set[Path]:
        """Those of every known agent, and the `dirs` of the manifest on either side of the change."""
        scope = self._run.scope
        folders = known_folders(scope)
        for layer in (scope, scope.personal):
            for manifest in self._manifests(layer):
                folders.update(install_folders(scope, (), manifest.dirs))
        return folders

    @cached_property
    def _manifest(self) -> Manifest:
        scope = self._run.scope
        team, personal = next(self._manifests(scope)), next(self._manifests(scope.personal))
        return joined_manifest(team, personal, Lock({}, {}), without=())

    @cached_property
    def _lock(self) -> Lock:
        scope = self._run.scope
        files = [layer.contain(layer.lock) for layer in (scope, scope.personal)]
        team, personal = (read_lock(self._versions(file)[0], fs.pretty(file)) for file in files)
        return joined_lock(team, personal, without=())

    def _manifests(self, layer: Scope) -> Iterator[Manifest]:
        for data in self._versions(layer.contain(layer.manifest)):
            yield parse_manifest(data, fs.pretty(layer.manifest), is_personal=layer.is_personal)

    def _versions(self, file: Path) -> list[bytes | None]:
        """One of the scope's files: as it will be once the moves are taken, and then as it has been."""
        for move in self.moves:
            if move.path == file:
                slots = [move.incoming, move.outgoing, file]
                return [None if fs.is_link(slot) else fs.read_bytes(slot) for slot in slots]
        return [fs.read_bytes(file)]

    def _refusal(self, move: Move, cause: str) -> SkillpmError:
        hint = "if it did not come from a run of your own here, delete it"
        if self._run.scope.kind != "project":
            hint = "run this with the HOME and the agents' variables that it was made with, or delete it"
        return SkillpmError(
            f"{fs.pretty(self.file)} records a change that skillpm will not make here: {fs.pretty(move.path)} {cause}",
            hint,
            kind=ErrorKind.REFUSED,
        )


def recover(run: Run) -> str | None:
    """Finish the change that an earlier run left half made, and return its command."""
    file = journal.pending(run.scope)
    if file is None:
        return None
    forward = file.name == journal.FORWARD
    replay = Replay(run, file, forward=forward, by_hand=False)
    for move in replay.moves:
        replay.check_place(move)
    journal.finish(run.scope, replay.record, replay.allows, vacate, forward=forward)
    replay.refresh_git_files()
    return replay.record.command if forward else "undo"


def _pins_copy(lock: Lock, name: str, content: Content) -> bool:
    is_a_skill = any(skill_name(key) == name and pin.result == content.hash for key, pin in lock.skills.items())
    return is_a_skill or _plugin_of(lock, name, content) is not None


def _plugin_of(lock: Lock, folder_name: str, content: Content) -> str | None:
    """The one that the lock says has such a copy."""
    for name, pin in lock.skills.items():
        if any((folder, part.result) == (folder_name, content.hash) for folder, part in part_pins(name, pin)):
            return name
    return None


def _has_confirmed_copies(name: str, pin: Pin) -> bool:
    """Only then does a copy count under the plugin's hash, which a policy may approve."""
    tree = cache.recall(pin.result)
    return tree is not None and all(content_for(part, tree).hash == part.result for _, part in part_pins(name, pin))


def _is_users_own(move: Move) -> bool:
    """Whether the move puts back what --force displaced."""
    return not move.forward and move.step.keep_backup


def _is_loadable(folder: Path) -> bool:
    return (folder / SKILL_FILE).is_file() or (folder / PLUGIN_MANIFEST).is_file()


def _is_plain_skill(folder: Path) -> bool:
    if not _is_loadable(folder):
        return False
    entries = dict(walk(folder))
    return all(entry.is_file(follow_symlinks=False) for entry in entries.values()) and not path_faults(entries)
