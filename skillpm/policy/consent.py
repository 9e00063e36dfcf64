"""The one gate for whatever needs a yes: commands that would run, and capabilities that grow.

It judges the files of each copy that is about to be written, and never what the pin calls them. Its questions come back
as data.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content
from skillpm.content.pinned import PinnedTree
from skillpm.model.names import PinKey
from skillpm.model.package import Artifact, Package
from skillpm.policy.approvals import approvals
from skillpm.policy.autorun import Approval, Autorun, autorun_of, autoruns_of, without_repeats
from skillpm.policy.check import HIDDEN_TEXT
from skillpm.policy.trust import Trust
from skillpm.project.layers import State
from skillpm.project.manifest import Manifest
from skillpm.project.request import Goal, Install, Request, Trigger, Update
from skillpm.project.scope import git_root
from skillpm.sources.kinds import is_own_work, moves_unasked, own_work_path
from skillpm.sources.store import ContentStore
from skillpm.util import fs
from skillpm.util.errors import listed, some
from skillpm.util.frozen import frozen_no_eq

MAY_RUN = frozenset({"hooks", "lsp", "mcp", "plugin", "shell"})
"""Files with none of these capabilities run nothing."""
_IN_WORDS = {
    "lsp": "language servers",
    "mcp": "MCP servers",
    "plugin": "a plugin manifest",
    "shell": "commands that run on load",
}
_MOST_GAINS = 20


class Arrival(NamedTuple):
    """A package that is newly pinned, or of which a copy is about to be written."""

    package: Package
    goal: Goal | None
    trees: Mapping[PinKey, PinnedTree]
    """Those that arrive, and that some folder gets files from."""
    new: Sequence[Artifact]
    """What is written, and what another installer wrote that is taken over as it lies."""
    installed: Sequence[Content]
    """The copies that skillpm wrote before, as they are now."""
    replaces: bool
    """Whether one of those copies is not as it is now wanted."""


class Question(NamedTuple):
    key: str
    """The same whenever this version of this package is asked about."""
    text: str
    details: Sequence[str]


class Clearance(NamedTuple):
    """What the gate makes of an arrival."""

    runs: Sequence[str] = ()
    """What would run that the user has not had before, a line each."""
    approvals: Sequence[Approval] = ()
    """What to remember once the copies are written."""
    needs_yes: bool = False


@frozen_no_eq
class Gate:
    state: State
    """As it was before the request."""
    manifest: Manifest
    """As it will be."""
    request: Request
    store: ContentStore
    trust: Trust
    trigger: Trigger
    is_first_sync: bool
    """Whether this is a fresh clone in CI or a container, where nobody can be asked."""

    def examine(self, arrival: Arrival) -> tuple[Clearance, Question | None]:
        """Return what is new in an arrival, and the question that it must wait for, if any."""
        package = arrival.package
        name = package.name
        self.trust.require_known(name, package.pin.source, is_locked=name in self.state.lock.packages)
        clearance = self._clear(arrival)
        gains = {gain for tree in arrival.trees.values() for gain in self._gains(arrival, tree)}
        if gains:
            words = [_IN_WORDS.get(gain, gain.replace("tools:", "the tool ", 1)) for gain in sorted(gains)]
            text = f"{name} would gain {listed(words) if len(words) <= _MOST_GAINS else some(words, _MOST_GAINS)}"
        elif not clearance.needs_yes:
            return clearance, None
        elif name in self.state.written or self._was_here(arrival):
            text = f"{name} would change what it runs"
        else:
            text = f"{name} has hooks or servers that start by themselves"
        hashes = [pin.installed_hash for pin in package.pins.values()]
        return clearance, Question(" ".join([name, *hashes]), text, clearance.runs)

    def _clear(self, arrival: Arrival) -> Clearance:
        """Compare what each new copy runs with what is installed, and with each yes that the user gave before."""
        if all(MAY_RUN.isdisjoint(tree.can) for tree in arrival.trees.values()):
            return Clearance()
        package = arrival.package
        new = autoruns_of(arrival.new, arrival.trees)
        installed = [autorun_of(content).approval for content in arrival.installed]
        seen = [*installed, *self._approvals]
        given = [autorun.approval for _, autorun in new]
        unseen = [(label, autorun) for label, autorun in new if not autorun.is_covered_by(seen)]
        if not unseen:
            return Clearance(approvals=given)

        lines = _described(unseen, installed)
        locked = self._in_locked_version(package.name)
        if self._is_projects_own(package) or (self._is_own_edit(package) and _all_covered(locked, seen)):
            return Clearance(lines, given)

        as_locked = [autorun.approval for autorun in locked]
        may_start = [*seen, *as_locked] if self.is_first_sync else seen
        starts_unasked = not _all_covered([autorun.self_starting for _, autorun in unseen], may_start)
        is_a_change = arrival.replaces
        if not installed and package.name in self.state.lock.packages:
            # After a pull the lock has moved already, so it speaks only for a package that is new to this user.
            is_a_change = self._was_here(arrival) or not _all_covered([autorun for _, autorun in unseen], as_locked)
        return Clearance(lines, given, starts_unasked or is_a_change)

    def _was_here(self, arrival: Arrival) -> bool:
        """Return whether this user has had an earlier version of a locked package, though no copy may be left."""
        name = arrival.package.name
        return name in self.state.lock.packages and self.trust.has_installed(name)

    def _in_locked_version(self, name: str) -> list[Autorun]:
        """Return what the lock's version runs. One that cannot be had counts as one in which nothing does."""
        locked = self.state.lock.packages.get(name)
        if locked is None:
            return []
        artifacts = list(self._placement.places([locked]).values())
        trees = (self._locked_tree(locked, key) for key in dict.fromkeys(artifact.key for artifact in artifacts))
        return [autorun for _, autorun in autoruns_of(artifacts, {tree.key: tree for tree in trees if tree})]

    def _locked_tree(self, locked: Package, key: PinKey) -> PinnedTree | None:
        content = self.store.if_available(key, locked.pins[key])
        return PinnedTree(locked, key, content) if content else None

    def _is_projects_own(self, package: Package) -> bool:
        """Return whether the source is a folder of the project, which is trusted as its code is."""
        base = self.state.scope.base
        folder = own_work_path(package.pin.source, base)
        if folder is None or self.trigger is Trigger.HOOK:
            return False
        return folder.is_dir() and fs.is_inside(folder, base) and git_root(folder) == git_root(base)

    def _is_own_edit(self, package: Package) -> bool:
        """Return whether this command only records the user's edits to the locked version."""
        old = self.state.lock.packages.get(package.name)
        if old is None or package.name in self.request.pins.packages:
            return False
        is_recording = not self.request.patches.keys().isdisjoint(package.pins)
        return is_recording and all(
            key in old.pins and old.pins[key].upstream == pin.upstream for key, pin in package.pins.items()
        )

    def _gains(self, arrival: Arrival, tree: PinnedTree) -> set[str]:
        """Return what a tree can do that nobody has agreed to."""
        package, goal = arrival.package, arrival.goal
        if self.trigger is not Trigger.PERSON and not self.is_first_sync:
            return self._unseen(tree)
        abilities = set(tree.can) - {HIDDEN_TEXT}  # which has an allowance of its own
        old = self.state.lock.packages.get(package.name)
        if not abilities or self._is_the_users_doing(arrival, old):
            return set()
        if old is None:
            comes_unasked = package.set in self.state.lock.sets or package.required_by
            follows_a_library = moves_unasked(package.pin.source) and not isinstance(goal, Install)
            is_update = isinstance(goal, Update) or follows_a_library
            return abilities if is_update and comes_unasked else set()

        old_key = tree.key if tree.key in old.pins else PinKey(old.name)
        had = old.pins[old_key].can
        if tree.key in package.pins_moved_since(old):
            # The old files are a better witness than the lock, which may have been edited to claim more.
            old_tree = self._locked_tree(old, old_key)
            had = old_tree.can if old_tree else had
        elif had is not None and tree.bears_out(had):
            return set()
        return set() if had is None else abilities - set(had)

    def _unseen(self, tree: PinnedTree) -> set[str]:
        """Return the capabilities that are new to this user. A run that nobody started may not take those."""
        name = tree.package.name
        unseen = self.trust.unseen(name, tree.pin.source, tree.can)
        for hash in self.state.written.get(name, ()) if unseen else ():
            copy = self.store.on_disk(name, hash)
            if copy:
                unseen -= set(capabilities(copy))
        return unseen

    def _is_the_users_doing(self, arrival: Arrival, old: Package | None) -> bool:
        """Return whether the user wrote these bytes, or asked for exactly them."""
        package, goal = arrival.package, arrival.goal
        if isinstance(goal, Install) and goal.hash:
            return True
        if old is None or old == package or package.name in self.request.pins.packages:
            return False
        if not self.request.patches.keys().isdisjoint(package.pins):
            return self._is_own_edit(package)
        if isinstance(goal, Install) and goal.path and old.asked_source != package.asked_source:
            return True  # another skill, which was asked for by name
        is_inherited = self.manifest.inherits(package.set)
        return is_own_work(package.pin.source) and not is_inherited and not isinstance(goal, Update)

    @cached_property
    def _approvals(self) -> list[Approval]:
        return approvals(self.state.scope)

    @cached_property
    def _placement(self) -> Placement:
        return Placement(self.state)


def _all_covered(autoruns: Iterable[Autorun], given: Sequence[Approval]) -> bool:
    return all(autorun.is_covered_by(given) for autorun in autoruns)


def _described(unseen: Sequence[tuple[str, Autorun]], installed: Sequence[Approval]) -> list[str]:
    """Describe what is new in each copy, against the installed copy that is most like it."""
    lines = []
    for label, autorun in without_repeats(unseen):
        before = max(installed, key=lambda old: len(old & autorun.approval), default=frozenset())
        lines += [label + line for line in autorun.changes_since(before)]
    return list(dict.fromkeys(lines))
