"""What every command is given: the scope, the common flags, and whoever can be asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.resolvers.fetcher import Fetcher
from skillpm.resolvers.once import Once
from skillpm.resolvers.progress import Progress
from skillpm.scope.manifest import parse_policy
from skillpm.scope.members import roots_above
from skillpm.scope.pin import Pin
from skillpm.scope.policy import Policy
from skillpm.scope.scope import MANIFEST, Scope, system_configs, user_config
from skillpm.source import Source


class UI(Progress):
    """Questions and notices. The default never prompts."""

    def confirm(self, question: str) -> bool:
        return False

    def confirm_change(self, question: str, details: Sequence[str], diff: Callable[[], str]) -> bool:
        """A question about one skill's change, after its details. Its whole text may be read first."""
        return False

    def pick(self, question: str, choices: Mapping[str, str]) -> Sequence[str]:
        """Some of `choices`, each of which has a description."""
        return ()

    def pick_one(self, question: str, choices: Mapping[str, str]) -> str | None:
        return None

    def review(self, report: Report, diff: Callable[[], str]) -> bool:
        """Whether to go ahead with an update."""
        return True

    def tell(self, message: str) -> None:
        """News that cannot wait for the result."""


class Trigger(Enum):
    PERSON = auto()
    HOOK = auto()
    WATCH = auto()


@dataclass(frozen=True, eq=False, repr=False)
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
    def policies(self) -> list[Policy]:
        """The system's, the user's, those of the projects above and its own, as far as they reach this scope."""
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

    def policies_of(self, manifests: Sequence[Path]) -> list[Policy]:
        """With those that their `from` leads to."""
        parsed = [(file, parse_policy(fs.read_bytes(file), fs.pretty(file))) for file in manifests]
        own = [(file, policy) for file, policy in parsed if policy]
        if not any(policy.parent for _, policy in own):
            return [policy for _, policy in own]
        from skillpm.engine.policy_chain import PolicyReader

        return PolicyReader(self.ui, self.offline, self.refreshes_policies, self.fetched_policies).with_chains(own)

    @cached_property
    def source_policies(self) -> tuple[Policy, ...]:
        return tuple(policy for policy in self.policies if policy.judges_sources)

    @property
    def policy_warnings(self) -> list[str]:
        return [policy.warning for policy in self.policies if policy.warning]

    @cached_property
    def denies(self) -> bool:
        return any(policy.deny for policy in self.policies)

    @property
    def approves_by_hash(self) -> bool:
        return any(policy.approved is not None for policy in self.policies)

    def check_pin(self, pin: Pin) -> None:
        for source in pin.sources:
            self.check_source(source)

    def check_source(self, source: Source) -> None:
        for policy in self.policies:
            policy.check_source(source)
