"""What the resolver decides and the installer carries out."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content
from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Package, SetPin
from skillpm.project.request import Goal


class Merge(NamedTuple):
    """A conflict between a patch and upstream, for a person to finish."""

    folder: Path
    content: Content
    key: PinKey
    package: Package
    """The version that it leads to."""


class Resolution(NamedTuple):
    packages: Mapping[str, Package]
    """The new version of each package that is not held."""
    held: Collection[str]
    """The packages that stay as they were. One that is locked and is neither resolved nor held is going."""
    previous: Mapping[str, Package]
    """What each package stays as if it is held, by this stage or a later one."""
    goals: Mapping[str, Goal]
    """Each package's own goal, or that of its set, or of the package that it comes with."""
    required_by: Mapping[str, Collection[str]] = {}
    """For each package that only others ask for, held or not, those others."""
    sets: Mapping[str, Mapping[str, SetPin]] = {}
    """By layer."""
    shadowed: Sequence[Package] = ()
    """Packages whose names an earlier layer has taken. They stay in their lock, and are not installed."""
    patches: Mapping[PinKey, bytes] = {}
    """The text of each patch that the packages have."""
    merges: Sequence[Merge] = ()
    edits: Mapping[str, Edits] = {}
    """What each layer's manifest needs in order to follow a rename."""

    def holding(self, names: Collection[str]) -> "Resolution":
        """Return the resolution with these packages held too."""
        packages = {name: package for name, package in self.packages.items() if name not in names}
        return self._replace(packages=packages, held={*self.held, *names})

    def in_force(self) -> dict[str, Package]:
        """Return each package at its new version, and then each held one at its old version."""
        return {**self.packages, **{name: self.previous[name] for name in sorted(self.held) if name in self.previous}}

    def moved(self) -> list[str]:
        """Return the packages that would come, go or change their version, if no later stage held any."""
        going = self.previous.keys() - self.packages.keys() - set(self.held)
        moving = [name for name, package in self.packages.items() if package != self.previous.get(name)]
        return sorted([*going, *moving])
