"""Taking a recorded change again: forwards after a kill, or backwards for `undo`.

A project's records may have come with a clone, a pull or a ZIP. So none that git tracks is taken, and each move may do
only what an edit to the manifest could have asked for.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import install_folders, loaded_folders
from skillpm.agents.placement import Placement
from skillpm.content.as_written import without_packages
from skillpm.content.capabilities import capabilities
from skillpm.content.extract import path_faults
from skillpm.content.files import Content, litter_in, read_folder, walk
from skillpm.content.plugin.cut import artifact_content
from skillpm.installer import journal
from skillpm.installer.copies import holds_git
from skillpm.installer.entries import EntryPlan, plan_entries, write_entries
from skillpm.installer.git_files import git_files, team_of, vacate
from skillpm.installer.ignore_rules import write_git_files
from skillpm.installer.ownership import known_folders, require_untracked_records
from skillpm.installer.record import Move, read_record
from skillpm.installer.swap import fingerprint_at
from skillpm.installer.wanted_entries import wanted_by_copies
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, PinKey
from skillpm.model.package import Artifact, Lock, Package, Pin
from skillpm.model.syntax import parse_source
from skillpm.model.ui import UI
from skillpm.policy.approvals import approvals, approve
from skillpm.policy.autorun import Approval, autorun_of
from skillpm.policy.check import not_checkable, require_no_breach, require_visible_text
from skillpm.policy.denylist import denied_content, denied_package
from skillpm.policy.rules import Policies
from skillpm.policy.trust import agreed_paths
from skillpm.project.layers import Layer, State, read_state
from skillpm.project.lockfile import read_lock
from skillpm.project.manifest import Manifest, parse_manifest
from skillpm.project.receipts import RECEIPTS, Receipt, parse_receipts
from skillpm.project.request import Trigger
from skillpm.project.scope import PATCH_ATTRIBUTES, Scope
from skillpm.sources import cache
from skillpm.sources.git.committed import lock_history
from skillpm.sources.kinds import outside_path, own_work_path
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError


class Supervisor(NamedTuple):
    """Who has a say in a replay."""

    policies: Callable[[], Policies]
    ui: UI
    trigger: Trigger
    confirm: Callable[[str], bool] | None = None
    """Asks the person who typed `undo`. Only such a replay may put back their own links and clones."""
    dry_run: bool = False


class Replay:
    """A record that was read from disk, and the check that each of its moves must pass."""

    def __init__(self, scope: Scope, file: Path, supervisor: Supervisor, *, forward: bool) -> None:
        require_untracked_records(scope)
        self.file = file
        self._scope = scope.team
        self._supervisor = supervisor
        self._by_hand = supervisor.confirm is not None
        self._before = read_state(scope)
        self._has_refused = False
        record = read_record(scope, file)
        self.moves = record.moves(scope, forward=forward)
        self.record = record._replace(
            old_receipts=self._in_reach(record.old_receipts), new_receipts=self._in_reach(record.new_receipts)
        )

    def check(self, move: Move) -> None:
        """Raise unless the move may be taken, as things are now."""
        self.check_place(move)
        if fingerprint_at(move.path) not in (move.before, None):
            return  # it was taken already, or will be passed over
        is_backed_up = move.forward and move.step.keep_backup
        if move.step.is_skill and not is_backed_up and not fs.is_link(move.path) and holds_git(move.path):
            message = f"{fs.pretty(move.path)} holds a git repository of yours, which this would lose"
            raise SkillpmError(message, "move it away first", kind=ErrorKind.EDITED)
        arrival = move.arrival()
        if arrival is None or move.step.is_source or self._is_link_of_editable(move, arrival):
            return
        if not move.step.is_skill:
            self._check_file(move, arrival)
            return
        self._check_shape(move, arrival)
        if _is_loadable(arrival):
            self._check_skill(move, read_folder(arrival))

    def allows(self, move: Move) -> bool:
        if move.step.is_source and self._has_refused:
            return False  # it may be the only place that still has the user's files
        try:
            self.check(move)
        except SkillpmError as error:
            self._supervisor.ui.tell(f"{fs.pretty(move.path)} was left as it is: {error.message}")
            self._has_refused = True
            return False
        return True

    def revert(self) -> EntryPlan:
        """Take a finished change backwards, and return what that has meant for the entries."""
        journal.revert(self._scope, self.file, self.record, self.allows, vacate)
        return self.refresh_derived_files()

    def refresh_derived_files(self) -> EntryPlan:
        """Work out the ignore files and the entries afresh. They are never taken from a record."""
        state = read_state(self._scope)
        touched = {path: state.receipts.get(path) for path in self.record.old_receipts if fs.is_real(path.parent)}
        with suppress(SkillpmError):  # a fault in the manifest is the next command's to report
            is_changing = any(move.path == state.scope.lock for move in self.moves)
            team = team_of(state, state.layers[0].lock, is_changing=is_changing) if state.is_layered else None
            trigger = self._supervisor.trigger
            changes_team = is_changing or any(move.path == state.scope.manifest for move in self.moves)
            may_commit = changes_team and trigger is Trigger.PERSON
            is_allowed = partial(self._passes_policy, state.lock)
            entries = plan_entries(state, wanted_by_copies(self._before, state, is_allowed, may_commit=may_commit))
            write_git_files(git_files(state, Placement(state), touched, team, trigger, entries.generated).stale)
            _, errors = write_entries(self._scope, entries)
            return entries._replace(faults=[*entries.faults, *errors])
        return EntryPlan()

    def check_place(self, move: Move) -> None:
        if not fs.is_real(move.path.parent):
            raise self._refusal(move, "lies behind a link")
        is_a_copy = move.step.is_skill and not move.step.is_source
        if is_a_copy and move.path.parent not in self._folders and not self._was_installed(move):
            raise self._refusal(move, "is not in an agent's folder")

    def _in_reach(self, receipts: Mapping[Path, Receipt | None]) -> dict[Path, Receipt | None]:
        """Return the receipts that a record may write. It may drop any, but gives one only where a skill may be."""
        moved = {move.path for move in self.moves}
        return {
            path: receipt
            for path, receipt in receipts.items()
            if receipt is None or path in moved or path.parent in self._folders
        }

    def _was_installed(self, move: Move) -> bool:
        """Return whether the move removes a copy from a folder that was taken out of `dirs`, or undoes that."""
        scope = self._scope
        if scope.kind != "project" or move.step.after is not None or not self.record.old_receipts.get(move.path):
            return False
        if move.forward:
            return move.path in parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS))) or not move.path.exists()
        return self._by_hand

    def _check_file(self, move: Move, arrival: Path) -> None:
        scope = self._scope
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
        """Raise unless what arrives is a plain skill, or something of the user's on its way back."""
        may_have_changed = _is_users_own(move) and not fs.is_link(arrival)
        if not may_have_changed and fingerprint_at(arrival) != move.after:
            raise self._refusal(move, "would not get what the record says")
        if fs.is_link(arrival):
            self._check_link(move, arrival)
            return
        self._check_litter(move, litter_in(arrival))
        if not _is_users_own(move) and not _is_plain_skill(arrival, with_packages=self._by_hand and not move.forward):
            raise self._refusal(move, "would not be a plain skill")

    def _is_link_of_editable(self, move: Move, arrival: Path) -> bool:
        """Return whether a sync would make this very link. Raise if a policy forbids that."""
        package = self._state.lock.packages.get(move.path.name)
        if not (package and package.pin.editable and fs.is_link(arrival) and fingerprint_at(arrival) == move.after):
            return False
        scope, source = self._scope, package.pin.source
        root = own_work_path(source, scope.base)
        if root is None or fs.real(move.path.parent / fs.read_link(arrival)) != root / package.pin.path:
            return False
        self._policies.require_fixed_content(package)
        self._policies.check_sources_of(package)
        return not outside_path(scope, source) or str(root) in agreed_paths(scope)

    def _check_link(self, move: Move, link: Path) -> None:
        if move.forward:
            raise self._refusal(move, "would become a link")
        if not (_is_users_own(move) and self._by_hand):
            self._scope.contain(move.path.parent / fs.read_link(link))

    def _check_litter(self, move: Move, litter: list[str]) -> None:
        if litter and move.forward:
            raise self._refusal(move, f"would get {litter[0]}")
        if not self._by_hand and any(Path(path).name == ".git" for path in litter):
            raise self._refusal(move, "would get a .git")

    def _check_skill(self, move: Move, content: Content) -> None:
        """Apply the checks and the gate to the files that a move would bring."""
        lock = self._lock_with(move.path.name, content)
        name, hash = self._check_policy(lock, move.path.name, content, is_users_own=_is_users_own(move))
        require_visible_text(self._state, name, hash, content)
        self._require_agreed(move, content)

    def _passes_policy(self, lock: Lock, name: str, content: Content) -> bool:
        try:
            self._check_policy(lock, name, content, is_users_own=False)
        except SkillpmError:
            return False  # the next sync names the breach
        return True

    def _check_policy(self, lock: Lock, name: str, content: Content, *, is_users_own: bool) -> tuple[str, str]:
        """Raise if a policy forbids a folder's files. Return the name and the hash that they were judged by."""
        policies = self._policies
        artifact = _artifact_in(lock, name, content)
        package = lock.packages.get(artifact.package if artifact else name)
        name = package.name if package else name
        hash = self._pinned_hash(package, artifact) if package and artifact else content.hash

        if policies.denies:
            self._require_not_denied(name, package, content, is_accounted_for=bool(artifact) or is_users_own)
        # The user's own folder has no source. One that no lock pins counts as coming from this machine.
        if not (is_users_own and self._by_hand):
            for source in package.sources if package else [parse_source(f"./{name}").source]:
                policies.check_source(source)
        require_no_breach(policies, name, hash, capabilities(content))
        return name, hash

    def _pinned_hash(self, package: Package, artifact: Artifact) -> str:
        """Return the hash that a policy judges a copy by: its tree's, if the tree is at hand and gives that copy."""
        whole = artifact.pin.installed_hash
        if artifact.hash == whole:
            return whole
        tree = cache.recall(whole)
        if tree is None and self._policies.approves_by_hash:
            raise not_checkable(package.name, "install that version of it again", ErrorKind.POLICY)
        return whole if tree and artifact_content(artifact, tree).hash == artifact.hash else artifact.hash

    def _require_not_denied(
        self, name: str, package: Package | None, content: Content, *, is_accounted_for: bool
    ) -> None:
        denied = denied_package(self._policies, package, _cached_tree) if package else None
        denied = denied or denied_content(self._policies, content)
        if denied:
            raise denied.error(name, "ask the policy's owner for details")
        if not is_accounted_for:
            # With an alias or a patch, only its pin could tell which version it was made from.
            raise SkillpmError(
                f"could not check that copy of {name} against what the policy denies, since the lock does not pin it",
                f"restore the lock that pinned it, and run {self._scope.command('sync')}",
                kind=ErrorKind.POLICY,
            )

    def _require_agreed(self, move: Move, content: Content) -> None:
        """Apply the gate's rule: what starts by itself needs a yes, and so does a change to what runs on use."""
        confirm = self._supervisor.confirm
        running = autorun_of(content)
        is_a_change = fs.is_folder(move.path)
        present = autorun_of(read_folder(move.path)).approval if is_a_change else frozenset()
        needed = running if is_a_change else running.self_starting
        if needed.is_covered_by([*self._approvals, present]):
            return
        message = f"{move.path.name} would run commands that you have not agreed to"
        lines = needed.changes_since(present)
        if not (confirm and confirm(f"{message}: {'; '.join(lines)}. Allow that?")):
            hint = "to allow that, run this again with --yes"
            raise SkillpmError(message, hint, kind=ErrorKind.CAPABILITY, details=lines)
        self._approvals.append(running.approval)
        if not self._supervisor.dry_run:
            approve(self._scope, [running.approval])

    @cached_property
    def _approvals(self) -> list[Approval]:
        return approvals(self._scope)

    @cached_property
    def _policies(self) -> Policies:
        return self._supervisor.policies()

    def _lock_with(self, name: str, content: Content) -> Lock:
        """Return the lock that a policy judges this copy by. Undoing a sync after a pull brings an earlier lock's."""
        lock = self._state.lock
        if not (self._by_hand and self._policies) or _artifact_in(lock, name, content):
            return lock
        earlier = lock_history(self._scope, content.hash)
        return next((each for each in earlier if _artifact_in(each, name, content)), lock)

    @cached_property
    def _folders(self) -> set[Path]:
        """The folders of every known agent, and the `dirs` of the manifest on either side of the change."""
        scope = self._scope
        folders = {*known_folders(scope), *loaded_folders(scope)}
        for layer in (scope, scope.personal):
            for manifest in self._manifests(layer):
                folders.update(install_folders(scope, (), manifest.dirs))
        return folders

    @cached_property
    def _state(self) -> State:
        """The scope's manifests and locks as they will be once the moves are taken."""
        layers: list[Layer] = []
        for scope in (self._scope, self._scope.personal):
            manifest, lock = (self._versions(scope.contain(file))[0] for file in (scope.manifest, scope.lock))
            layers.append(Layer(scope, manifest or b"", lock, below=layers[-1] if layers else None))
        return State(tuple(layers), None)

    def _manifests(self, layer: Scope) -> Iterator[Manifest]:
        for data in self._versions(layer.contain(layer.manifest)):
            yield parse_manifest(data, fs.pretty(layer.manifest), is_personal=layer.is_personal)

    def _versions(self, file: Path) -> list[bytes | None]:
        """Read one of the scope's files: as it will be once the moves are taken, and then as it has been."""
        for move in self.moves:
            if move.path == file:
                slots = [move.incoming, move.outgoing, file]
                return [None if fs.is_link(slot) else fs.read_bytes(slot) for slot in slots]
        return [fs.read_bytes(file)]

    def _refusal(self, move: Move, cause: str) -> SkillpmError:
        hint = "if it did not come from a run of your own here, delete it"
        if self._scope.kind != "project":
            hint = "run this with the HOME and the agents' variables that it was made with, or delete it"
        return SkillpmError(
            f"{fs.pretty(self.file)} records a change that skillpm will not make here: {fs.pretty(move.path)} {cause}",
            hint,
            kind=ErrorKind.REFUSED,
        )


def recover(scope: Scope, supervisor: Supervisor) -> str | None:
    """Finish the change that an earlier run left half made, and return its command."""
    file = journal.pending(scope)
    if file is None:
        return None
    forward = file.name == journal.FORWARD
    replay = Replay(scope, file, supervisor, forward=forward)
    for move in replay.moves:
        replay.check_place(move)
    journal.finish(scope, replay.record, replay.allows, vacate, forward=forward)
    replay.refresh_derived_files()
    return replay.record.command if forward else "undo"


def _artifact_in(lock: Lock, name: str, content: Content) -> Artifact | None:
    """Return the locked artifact that a folder with this name and these files is a copy of."""
    own = [lock.packages[name]] if name in lock.packages else []
    artifacts = (artifact for package in chain(own, lock.packages.values()) for artifact in package.artifacts)
    return next((artifact for artifact in artifacts if artifact.name == name and artifact.hash == content.hash), None)


def _cached_tree(key: PinKey, pin: Pin) -> Content:
    tree = cache.recall(pin.hash)
    if tree is None:
        raise SkillpmError(
            f"could not check the skills of {key} against what the policy denies: it is patched, and not cached",
            "install that version of it again",
            kind=ErrorKind.POLICY,
        )
    return tree


def _is_users_own(move: Move) -> bool:
    """Return whether the move puts back what --force displaced."""
    return not move.forward and move.step.keep_backup


def _is_loadable(folder: Path) -> bool:
    return (folder / SKILL_FILE).is_file() or (folder / PLUGIN_MANIFEST).is_file()


def _is_plain_skill(folder: Path, *, with_packages: bool) -> bool:
    """Return whether a folder has only plain files. `with_packages` allows any that a package manager fetched."""
    if not _is_loadable(folder):
        return False
    entries = dict(walk(folder))
    paths = without_packages(entries) if with_packages else entries.keys()
    return all(entries[path].is_file(follow_symlinks=False) for path in paths) and not path_faults(paths)
