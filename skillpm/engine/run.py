"""What every operation is given: the scope, the common flags, and whoever can be asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from skillpm import fs
from skillpm.engine.report import Report
from skillpm.resolvers.progress import Progress
from skillpm.scope.manifest import parse_policy
from skillpm.scope.policy import Policy
from skillpm.scope.scope import MANIFEST, Scope, system_configs, user_config
from skillpm.source import Source


class UI(Progress):
    """Questions and notices. The default never prompts."""

    def confirm(self, question: str) -> bool:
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


@dataclass(frozen=True)
class Run:
    scope: Scope
    ui: UI = field(default_factory=UI)
    yes: bool = False
    force: bool = False
    dry_run: bool = False
    offline: bool = False
    strict: bool = False
    automatic: Literal["hook", "watch"] | None = None
    """What started the run, if it was not a person."""

    @cached_property
    def policies(self) -> list[Policy]:
        """The system's, the user's and the project's, as far as they reach this scope."""
        folders = [*system_configs(), *([] if self.scope.kind == "system" else [user_config()]), self.scope.root]
        files = [folder / MANIFEST for folder in dict.fromkeys(folders)]
        self.scope.contain(self.scope.manifest)
        return list(filter(None, (parse_policy(fs.read_bytes(file), fs.pretty(file)) for file in files)))

    def check_source(self, source: Source) -> None:
        for policy in self.policies:
            policy.check_source(source)
