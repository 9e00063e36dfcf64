"""`cache`: where it is, how large, and emptying it."""

from skillpm.sources.cache import PARTS, cache_folder, entries_in, remove_entry
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.frozen import frozen


@frozen
class CacheSize(Outcome):
    path: str
    bytes: int
    parts: dict[str, int]
    cleaned: bool


def measure_cache(*, clean: bool = False) -> CacheSize:
    root = cache_folder()
    sizes = {part: fs.size_of(root / part) for part in PARTS}
    if clean:
        for part in PARTS:
            for path in entries_in(part):
                remove_entry(path)
    return CacheSize(str(root), sum(sizes.values()), sizes, clean)
