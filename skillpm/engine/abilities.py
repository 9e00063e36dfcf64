"""What a pinned skill or plugin is able to do, and the files that say so."""

from skillpm.scope.memo import Memo
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content

HIDDEN_TEXT = "hidden-text"


class KnownCapabilities:
    """Those that this machine worked out from a skill's files. A lock's `can` is only somebody's word."""

    def __init__(self, scope: Scope) -> None:
        self._memo = Memo(scope, "capabilities")

    def of(self, key: str, pin: Pin, content: Content) -> tuple[str, ...]:
        """`content` is what the pin installs."""
        match self._memo.get(key):
            case [files, list(can)] if files == _identity(pin):
                return tuple(map(str, can))
        found = capabilities(content)
        self.add(key, pin, found)
        return found

    def add(self, key: str, pin: Pin, can: tuple[str, ...]) -> None:
        self._memo.put(key, [_identity(pin), list(can)])

    def save(self) -> None:
        self._memo.save()


def _identity(pin: Pin) -> list[str]:
    return [pin.result, *pin.executable]


def capabilities_of(name: str, pin: Pin, content: Content) -> tuple[str, ...]:
    """Of a plugin, those of any copy that it can have, whichever agents are in use."""
    if pin.plugin is None:
        return capabilities(content)
    from skillpm.engine.plugins.copies import every_copy

    return tuple(sorted({found for copy in every_copy(name, pin, content) for found in capabilities(copy)}))


def installed_files(name: str, pin: Pin, content: Content) -> Content:
    """Of a plugin, less what no copy has."""
    if pin.plugin is None:
        return content
    from skillpm.engine.plugins.copies import shipped

    return shipped(name, pin, content)
