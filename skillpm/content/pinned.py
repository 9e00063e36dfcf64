"""A pin's files together with what follows from them: its artifacts' files, and what those can do."""

from collections.abc import Collection, Mapping
from functools import cached_property

from skillpm.content.capabilities import capabilities, core_capabilities
from skillpm.content.files import Content
from skillpm.content.plugin.cut import artifact_content, shipped_files
from skillpm.model.names import PinKey
from skillpm.model.package import Artifact, Package, Pin
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq


@frozen_no_eq
class PinnedTree:
    package: Package
    key: PinKey
    content: Content
    """With the pin's alias and patches."""
    is_partial: bool = False
    """Whether it was put together from installed copies, which may lack some of its files."""

    @property
    def pin(self) -> Pin:
        return self.package.pins[self.key]

    @cached_property
    def artifacts(self) -> Mapping[Artifact, Content]:
        """Return the files of each artifact that is cut from this tree."""
        own = [artifact for artifact in self.package.artifacts if artifact.key == self.key]
        return {artifact: artifact_content(artifact, self.content) for artifact in own}

    def files_of(self, artifact: Artifact) -> Content:
        return self.artifacts.get(artifact) or artifact_content(artifact, self.content)

    @cached_property
    def shipped(self) -> Content:
        """Return the files that any artifact has, under their paths in the tree."""
        return shipped_files(self.artifacts, self.content)

    @cached_property
    def can(self) -> tuple[str, ...]:
        """Return the capabilities of any of its artifacts, whichever agents are in use."""
        return tuple(sorted({found for content in self.artifacts.values() for found in capabilities(content)}))

    def bears_out(self, claim: Collection[str]) -> bool:
        """Return whether a lock's `can` is what this release, or an earlier one, finds in these files."""
        if set(claim) == set(self.can):
            return True
        as_plugin = self.pin.layout is not None
        core = {found for files in self.artifacts.values() for found in core_capabilities(files, as_plugin=as_plugin)}
        return set(claim) == core

    def require_true_hashes(self) -> None:
        """Raise unless each artifact has the hash that the lock gives it. A policy approves only the tree's."""
        for artifact, content in self.artifacts.items():
            if artifact.cut and content.hash != artifact.hash:
                raise SkillpmError(
                    f"the lock's hash for {artifact.name} is not that of the {self.package.kind} {self.key}, "
                    "so it was not installed",
                    f"restore the lock, or remove the {self.package.kind} and install it again",
                    kind=ErrorKind.MISMATCH,
                    details=[f"expected {artifact.hash}", f"actual   {content.hash}"],
                )
