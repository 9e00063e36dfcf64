"""What every command is given: the scope, the common flags, and whoever can be asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.resolvers.fetcher import Fetcher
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


@dataclass(frozen=True)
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
    pool: Fetcher | None = None
    """What fetches from other hosts for all of those."""

    @property
    def automatic(self) -> bool:
        return self.trigger is not Trigger.PERSON

    @cached_property
    def policies(self) -> list[Policy]:
        """The system's, the user's, those of the projects above and its own, as far as they reach this scope."""
        self.scope.contain(self.scope.team.manifest)
        folders = system_configs()
        if self.scope.kind != "system":
            folders.append(user_config())
        folders += [*reversed(roots_above(self.scope)), self.scope.root]
        files = [folder / MANIFEST for folder in dict.fromkeys(folders)]
        policies = [parse_policy(fs.read_bytes(file), fs.pretty(file)) for file in files]
        return [policy for policy in policies if policy]

    @property
    def approves_by_hash(self) -> bool:
        return any(policy.approved is not None for policy in self.policies)

    def check_pin(self, pin: Pin) -> None:
        self.check_source(pin.source)
        if pin.plugin:
            self.check_source(pin.asked_source)
        if pin.revision.draws_on:
            self.check_source(pin.revision.draws_on)

    def check_source(self, source: Source) -> None:
        for policy in self.policies:
            policy.check_source(source)
