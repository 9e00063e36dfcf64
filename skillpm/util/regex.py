"""Regular expressions that are compiled when first used. A command imports many, and uses few."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return what `re.compile` would, for a module's constant. Use its methods; `re`'s functions do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(source, flags))
