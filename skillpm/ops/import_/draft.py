"""The one request to which each kind of import adds."""

from dataclasses import dataclass, field

from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package
from skillpm.ops.select.targets import Targets, edit_targets
from skillpm.project.layers import State
from skillpm.project.request import Goal, Request, SourceWrite


@dataclass
class Draft:
    edits: Edits = field(default_factory=Edits)
    goals: dict[str, Goal] = field(default_factory=dict)
    agents: list[str] = field(default_factory=list)
    """Those that had what is imported, and so must go on getting it."""
    patches: dict[PinKey, bytes] = field(default_factory=dict)
    packages: dict[str, Package] = field(default_factory=dict)
    """Those whose sources are still to be written."""
    sources: list[SourceWrite] = field(default_factory=list)

    def request(self, state: State, *, tells_of_duplicates: bool) -> Request:
        agents = sorted(dict.fromkeys(self.agents), key=lambda agent: agent != "universal")
        return Request(
            "import",
            self.goals,
            edits=edit_targets(state, Targets(agents)) + self.edits if self.edits else self.edits,
            patches=self.patches,
            pins=Lock(self.packages),
            sources=self.sources,
            tells_of_duplicates=tells_of_duplicates,
        )
