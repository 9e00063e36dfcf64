"""Regular expressions that are compiled when first used. A command imports many, and uses few."""

import re
from collections.abc import Callable
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._flags = flags
        _defined.append(self)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


_defined: list[_Lazy] = []


def compile_while(is_idle: Callable[[], bool]) -> None:
    """Compile the expressions that are defined so far, for as long as there is nothing else to do."""
    while _defined and is_idle():
        _defined.pop().search  # noqa: B018 - looking it up compiles it


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return what `re.compile` would, for a module's constant. Use its methods; `re`'s functions do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(source, flags))
