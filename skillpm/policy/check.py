"""The checks that no answer can waive: the policies, and hidden text. They read the files, never a lock's claim."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.content.lint.audit import hidden_text, risks
from skillpm.content.pinned import PinnedTree
from skillpm.model.kinds import PLUGIN, SKILL
from skillpm.model.names import PinKey
from skillpm.model.package import Package
from skillpm.policy.denylist import denial_error, denied_content, denied_package
from skillpm.policy.rules import Policies
from skillpm.project.layers import State
from skillpm.project.request import Goal, Install, Update
from skillpm.project.resolution import Resolution
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq

HIDDEN_TEXT = "hidden-text"


@frozen_no_eq
class Checks:
    state: State
    """With the request's edits."""
    placement: Placement
    policies: Policies
    store: ContentStore
    diagnostics: Diagnostics
    is_locked: bool = False
    """Whether a false `can` in the lock is an error, and not something to correct."""

    def passed(
        self, resolution: Resolution, trees: Mapping[PinKey, PinnedTree], arriving: Collection[PinKey]
    ) -> dict[str, Package]:
        """Return the packages that pass, as the lock is to have them. Each of the others gets an error."""
        passed = {}
        for name, package in resolution.packages.items():
            own_trees = [trees[key] for key in package.pins if key in trees]
            try:
                passed[name] = self._check(package, own_trees, arriving, resolution.goals.get(name))
            except (SkillpmError, OSError) as error:
                self.diagnostics.error(error, name)
        return passed

    def explain_denials(self, held: Iterable[Package], goals: Mapping[str, Goal]) -> None:
        """Report the denial of each of these held packages that has one, since that names the way out."""
        for package in held:
            try:
                self._require_not_denied(package, (), goals.get(package.name))
            except SkillpmError as error:
                self.diagnostics.error(error, package.name)

    def _check(
        self, package: Package, trees: Sequence[PinnedTree], arriving: Collection[PinKey], goal: Goal | None
    ) -> Package:
        old = self.state.lock.packages.get(package.name)
        moved = package.pins_moved_since(old)
        if old and package is not old:
            # A pin that has not moved keeps the lock's `can`, whatever a bundle says of it.
            package = _with_claims(package, {key: old.pins[key].can for key in package.pins if key not in moved})
        if not self._is_allowed_in(package, trees, goal, has_moved=bool(moved)) or not trees:
            return package

        in_use = self.placement.pins_in_use(package)
        claims = {}
        for tree in trees:
            arrives = tree.key in arriving
            if tree.key in in_use:
                self._check_tree(tree, arrives=arrives, has_moved=tree.key in moved)
            if tree.is_partial:
                continue
            claim = package.pins[tree.key].can
            is_false = claim is not None and (arrives or self.is_locked) and not tree.bears_out(claim)
            if is_false and self.is_locked:
                raise self._false_claim(tree, claim or ())
            # A plain sync leaves alone a lock with no `can`, or an earlier release's, so that --locked still holds.
            if is_false or tree.key in moved or isinstance(goal, Update | Install):
                claims[tree.key] = tree.can
        return _with_claims(package, claims)

    def _is_allowed_in(
        self, package: Package, trees: Sequence[PinnedTree], goal: Goal | None, *, has_moved: bool
    ) -> bool:
        """Apply the rules on sources and denials. A disabled package that breaks one may stay pinned."""
        try:
            self.policies.require_fixed_content(package)
            self._require_not_denied(package, trees, goal)
            self.policies.check_sources_of(package)
        except SkillpmError as error:
            # Holding it would keep its copies, which `disable` is to delete.
            if has_moved or error.kind is not ErrorKind.POLICY or not self.placement.is_disabled(package):
                raise
            self.diagnostics.warn(
                f"{error.message}; {package.name} is disabled, so it stays in the lock", package=package.name
            )
            return False
        return True

    def _check_tree(self, tree: PinnedTree, *, arrives: bool, has_moved: bool) -> None:
        name, hash = tree.package.name, tree.pin.installed_hash or tree.content.hash
        require_no_breach(self.policies, name, hash, tree.can, kind=tree.package.kind)
        if tree.is_partial and self.policies.approves_by_hash:
            hint = f"{self.state.scope.command('sync', '--locked')} fetches it"
            raise not_checkable(name, hint, ErrorKind.UNREACHABLE)
        if arrives and HIDDEN_TEXT in tree.can:
            require_visible_text(self.state, name, hash, tree.shipped)
        if not has_moved:
            return
        for risk in risks(tree.shipped):
            self.diagnostics.warn(f"{tree.key}/{risk.file}:{risk.line} {risk.message} ({risk.rule})", package=name)

    def _require_not_denied(self, package: Package, trees: Sequence[PinnedTree], goal: Goal | None) -> None:
        if not self.policies.denies:
            return
        name = package.name
        try:
            denied = denied_package(self.policies, package, self.store.source)
            denied = denied or next(filter(None, (denied_content(self.policies, tree.shipped) for tree in trees)), None)
        except (SkillpmError, OSError) as error:
            cause = failure(error)
            message = f"could not check {name} against what the policy denies: {cause.message}"
            raise SkillpmError(message, cause.hint, kind=cause.code) from None
        if denied:
            raise denial_error(self.state, package, denied, was_updated=isinstance(goal, Update))

    def _false_claim(self, tree: PinnedTree, claim: Sequence[str]) -> SkillpmError:
        return SkillpmError(
            f"the lock gives {tree.key} the capabilities [{', '.join(claim)}], "
            f"but its files have [{', '.join(tree.can)}]",
            f"restore the lock, or let {self.state.scope.command('update', tree.key.name)} work them out again",
            kind=ErrorKind.DRIFT,
        )


def require_no_breach(policies: Policies, name: str, hash: str, can: Sequence[str], kind: str = SKILL) -> None:
    """Raise if a policy forbids one of these capabilities, or has not approved this hash."""
    breaches = [breach for policy in policies for breach in policy.breaches(hash, can)]
    if not breaches:
        return
    hint = f"the policy's owner can review the {kind} (`skillpm audit SOURCE`) and allow it"
    if kind == PLUGIN:
        hint = "the policy's owner can review the plugin and allow it; --skills-only takes less of it"
    raise SkillpmError(f"{name} {breaches[0]}", hint, kind=ErrorKind.POLICY, details=breaches[1:])


def require_visible_text(state: State, name: str, hash: str, content: Content) -> None:
    """Raise if the files have hidden text that the manifest does not allow. `hash` is their pin's."""
    hidden = [] if (name, hash) in state.manifest.allow_hidden else hidden_text(content)
    if hidden:
        scope = state.layer_of(name).scope
        raise SkillpmError(
            f"{name} has text that a model reads and a person cannot see, so it was not installed",
            f"if you have read it and want it, add to {scope.command('install')}: --allow-hidden {name}={hash}",
            kind=ErrorKind.FINDING,
            details=[f"{finding.file}:{finding.line} {finding.message}" for finding in hidden[:20]],
        )


def not_checkable(name: str, hint: str, kind: ErrorKind) -> SkillpmError:
    message = f"could not check that the copies of {name} are those of the approved plugin, which is not cached"
    return SkillpmError(message, hint, kind=kind)


def _with_claims(package: Package, claims: Mapping[PinKey, tuple[str, ...] | None]) -> Package:
    changed = {key: replace(package.pins[key], can=can) for key, can in claims.items() if package.pins[key].can != can}
    return package.with_pins(changed) if changed else package
