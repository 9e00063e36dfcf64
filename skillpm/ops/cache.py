"""`cache`: where it is, how large, and emptying it."""

from dataclasses import dataclass

from skillpm import fs
from skillpm.outcome import Outcome
from skillpm.resolvers.cache import PARTS, cache_folder


@dataclass(frozen=True)
class CacheSize(Outcome):
    path: str
    bytes: int
    parts: dict[str, int]
    cleaned: bool


def measure_cache(*, clean: bool = False) -> CacheSize:
    root = cache_folder()
    parts = {part: fs.size_of(root / part) for part in PARTS}
    for part in PARTS if clean else ():
        for path in sorted((root / part).glob("*")):
            if part != "git":
                fs.remove(path)
            elif path.suffix != ".lock":
                with fs.locked(path.with_suffix(".lock")):
                    fs.remove(path)
    return CacheSize(str(root), sum(parts.values()), parts, clean)
