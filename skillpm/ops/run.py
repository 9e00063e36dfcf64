"""What every command is given: the scope, the common flags, and whoever can be asked."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path

from skillpm.model.ui import UI
from skillpm.policy.rules import Policies, Policy, parse_policy
from skillpm.project.request import Trigger
from skillpm.project.scope import MANIFEST, Scope, system_configs, user_config
from skillpm.project.workspace import roots_above
from skillpm.sources.fetcher import Fetcher
from skillpm.util import fs
from skillpm.util.frozen import frozen_no_eq
from skillpm.util.once import Once


@frozen_no_eq
class Run:
    scope: Scope
    ui: UI = field(default_factory=UI)
    yes: bool = False
    force: bool = False
    dry_run: bool = False
    offline: bool = False
    strict: bool = False
    trigger: Trigger = Trigger.PERSON
    batch: str | None = None
    """What marks the changes that one command makes in several projects."""
    root_was_synced: bool = False
    """Whether the project that such a command began in was synced before. No member's sync is then a first one."""
    pool: Fetcher | None = None
    """What fetches from other hosts for all of those."""
    refreshes_policies: bool = False
    """Whether a fetched policy is asked for again even within the hour."""
    fetched_policies: Once[Policy] = field(default_factory=Once)
    """Shared with the runs that are made from this one."""
    started_in: Scope | None = None
    """A project inside this scope, whose policies apply as well."""

    @property
    def automatic(self) -> bool:
        return self.trigger is not Trigger.PERSON

    @cached_property
    def policies(self) -> Policies:
        """The policies of the system, the user, the projects above and this one, as far as they reach this scope."""
        scope = self.started_in or self.scope
        scope.contain(scope.team.manifest)
        folders = system_configs()
        if scope.kind != "system":
            folders.append(user_config())
        folders += [*reversed(roots_above(scope)), scope.root]
        return self.policies_of([folder / MANIFEST for folder in dict.fromkeys(folders)])

    def with_fresh_policies(self) -> "Run":
        """Return the run for a command that may pin something new, and so asks for shared policies again."""
        return replace(self, refreshes_policies=True)

    def policies_of(self, manifests: Sequence[Path]) -> Policies:
        """Return the policies of these manifests, with those that their `from` leads to."""
        parsed = [(file, parse_policy(fs.read_bytes(file), fs.pretty(file))) for file in manifests]
        own = [(file, policy) for file, policy in parsed if policy]
        if not any(policy.parent for _, policy in own):
            return Policies(policy for _, policy in own)
        from skillpm.policy.chain import PolicyReader

        reader = PolicyReader(self.ui, self.offline, self.refreshes_policies, self.fetched_policies)
        return Policies(reader.with_chains(own))
