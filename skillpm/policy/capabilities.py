"""Remembers what installed skills can do, so that `list` and `update` need not read them again."""

from skillpm.model.package import Artifact, Package
from skillpm.project.memo import Memo
from skillpm.project.scope import Scope


class KnownCapabilities:
    """Those that this machine worked out from a skill's files. A lock's `can` is only somebody's word."""

    def __init__(self, scope: Scope) -> None:
        self._memo = Memo(scope, "capabilities")

    def of(self, artifact: Artifact) -> tuple[str, ...] | None:
        """Return the capabilities of an artifact, if they are known."""
        match self._memo.get(_key(artifact)):
            case [files, list(can)] if files == _identity(artifact) and not artifact.pin.editable:
                return tuple(map(str, can))
        return None

    def confirm(self, package: Package) -> bool:
        """Return whether this machine has found in a plain skill's files just what its lock says."""
        if package.holds_skills or any(pin.can is None for pin in package.pins.values()):
            return False
        return all(self.of(artifact) == artifact.pin.can for artifact in package.artifacts)

    def add(self, artifact: Artifact, can: tuple[str, ...]) -> None:
        self._memo.put(_key(artifact), [_identity(artifact), list(can)])

    def save(self) -> None:
        self._memo.save()


def _key(artifact: Artifact) -> str:
    return f"{artifact.name}@{artifact.audience}"


def _identity(artifact: Artifact) -> list[str]:
    return [artifact.hash, *artifact.executable]
