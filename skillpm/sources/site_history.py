"""The `history` of a site's index: every version that each skill has had. Other clients ignore that field."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillpm.model.source import CONTROL, HASH
from skillpm.sources.git.versions import highest_in_range
from skillpm.util.errors import ErrorKind, SkillpmError, some

FOLDERS = (".well-known/agent-skills", ".well-known/skills")
"""Where a site may have its index. skillpm writes to the first."""


class SkillVersion(NamedTuple):
    """Its fields are its keys in the index."""

    version: str | None
    """Its `metadata.version`."""
    hash: str
    url: str
    digest: str
    yanked: str | None = None
    """Why it was withdrawn."""

    @property
    def label(self) -> str:
        return self.version or self.hash.removeprefix("sha256:")[:7]


History = Mapping[str, Sequence[SkillVersion]]
"""By skill, the last to be published first."""


def read_history(document: Mapping[str, Any]) -> History:
    """Parse a site's history. Raise ValueError if any of it is malformed."""
    history = document.get("history", {})
    if not isinstance(history, dict) or not all(isinstance(rows, list) for rows in history.values()):
        raise ValueError("its history is not a list for each skill")
    return {name: [_read_version(name, row) for row in rows] for name, rows in history.items()}


def history_rows(history: History) -> dict[str, list[dict[str, str]]]:
    return {name: [_row(version) for version in history[name]] for name in sorted(history)}


def best_in_range(versions: Sequence[SkillVersion], wanted: str) -> SkillVersion | None:
    """Return the highest version in the range that is not yanked. Of several with one number, the last published."""
    offered = [version for version in versions if version.yanked is None]
    number = highest_in_range([version.version for version in offered if version.version], wanted)
    return next((version for version in offered if number and version.version == number), None)


def none_in_range(name: str, site: str, versions: Sequence[SkillVersion], wanted: str) -> SkillpmError:
    numbers = list(dict.fromkeys(version.version for version in versions if version.version and not version.yanked))
    hint = f"there are {some(numbers, 15)}" if numbers else "it has none with a metadata.version; drop the range"
    yanked = [version for version in versions if version.yanked]
    in_range = [version for version in yanked if best_in_range([version._replace(yanked=None)], wanted)]
    return SkillpmError(
        f"no version of {name} in {site} meets {wanted}",
        hint,
        kind=ErrorKind.NO_VERSION,
        details=[f"{version.label} was yanked: {version.yanked}" for version in in_range],
    )


def _row(version: SkillVersion) -> dict[str, str]:
    return {key: value for key, value in version._asdict().items() if value is not None}


def _read_version(name: str, row: object) -> SkillVersion:
    fault = ValueError(f"a version of {name[:80]} in its history is malformed")
    if not isinstance(row, dict):
        raise fault
    number, hash, url, digest, yanked = (row.get(key) for key in SkillVersion._fields)
    if not (isinstance(hash, str) and isinstance(url, str) and isinstance(digest, str)):
        raise fault
    if not (isinstance(number, str | None) and isinstance(yanked, str | None)):
        raise fault
    if not HASH.fullmatch(hash) or not HASH.fullmatch(digest) or CONTROL.search(url):
        raise fault
    return SkillVersion(number, hash, url, digest, "no reason was given" if yanked == "" else yanked)
