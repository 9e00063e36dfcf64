"""What one run worked out about a scope's copies, kept for the next in the cache, where no clone can plant it."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Any

from skillpm import __version__
from skillpm.project.scope import Scope, path_key, user_cache
from skillpm.util import fs

MEMOS = "memos"


class Memo:
    """To lose one costs only the work of making it again."""

    def __init__(self, scope: Scope, topic: str) -> None:
        self._file = user_cache() / MEMOS / f"{path_key(scope.root)}-{topic}-{__version__}"
        self._has_news = False

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def put(self, key: str, value: object) -> None:
        self._values[key] = value
        self._has_news = True

    def save(self) -> None:
        if self._has_news:
            with suppress(OSError):
                fs.write_atomic(self._file, json.dumps(self._values).encode(), shared=True)
        self._has_news = False

    @cached_property
    def _values(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
