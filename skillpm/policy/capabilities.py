"""Remembers what installed skills can do, so that `list` need not read them again."""

from skillpm.content.capabilities import capabilities
from skillpm.content.files import Content
from skillpm.model.package import Artifact
from skillpm.project.memo import Memo
from skillpm.project.scope import Scope


class KnownCapabilities:
    """Those that this machine worked out from a skill's files. A lock's `can` is only somebody's word."""

    def __init__(self, scope: Scope) -> None:
        self._memo = Memo(scope, "capabilities")

    def of(self, artifact: Artifact, content: Content) -> tuple[str, ...]:
        """Return the capabilities of an artifact, given its files."""
        match self._memo.get(_key(artifact)):
            case [files, list(can)] if files == _identity(artifact) and not artifact.pin.editable:
                return tuple(map(str, can))
        found = capabilities(content)
        self.add(artifact, found)
        return found

    def add(self, artifact: Artifact, can: tuple[str, ...]) -> None:
        self._memo.put(_key(artifact), [_identity(artifact), list(can)])

    def save(self) -> None:
        self._memo.save()


def _key(artifact: Artifact) -> str:
    return f"{artifact.name}@{artifact.audience}"


def _identity(artifact: Artifact) -> list[str]:
    return [artifact.hash, *artifact.executable]
