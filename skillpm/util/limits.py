"""Limits on what a source may deliver. An environment variable adjusts each."""

import os
from typing import NamedTuple

from skillpm.util.errors import ErrorKind, SkillpmError


class Limit(NamedTuple):
    variable: str
    default: int
    unit: str
    scale: int = 1

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable, "").strip() or str(self.default)
        if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            raise SkillpmError(f"{self.variable} is {text!r}", f"set it to a whole number of {self.unit}")
        return int(text) * self.scale

    def exceeded(self, what: str) -> SkillpmError:
        return SkillpmError(
            f"{what} is over the limit of {self.value // self.scale:,} {self.unit}",
            f"if you expected that, raise {self.variable}",
            kind=ErrorKind.LIMIT,
        )


SKILL_BYTES = Limit("SKILLPM_MAX_SKILL_MB", 100, "MB", 10**6)
SKILL_FILES = Limit("SKILLPM_MAX_FILES", 10_000, "files")
DOWNLOAD_BYTES = Limit("SKILLPM_MAX_DOWNLOAD_MB", 1000, "MB", 10**6)
ARCHIVE_ENTRIES = Limit("SKILLPM_MAX_ENTRIES", 50_000, "entries")
INDEX_BYTES = Limit("SKILLPM_MAX_INDEX_MB", 50, "MB", 10**6)
MARKDOWN_BYTES = Limit("SKILLPM_MAX_MARKDOWN_KB", 1000, "kB", 10**3)
TIMEOUT = Limit("SKILLPM_TIMEOUT", 30, "seconds")
MIN_SPEED = 1000
"""Bytes a second. A transfer that stays below this for the length of the timeout has stalled."""
