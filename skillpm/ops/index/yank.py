"""`index yank`: withdraw one version from a catalogue. Its archive stays, so that the locks that pin it restore."""

from collections.abc import Sequence
from pathlib import Path

from skillpm.index.catalogue.folder import own_title
from skillpm.index.publish import INDEX, read_catalogue, write_site
from skillpm.ops.run import Run
from skillpm.sources.site_history import SkillVersion
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.frozen import frozen

_SHORTEST_HASH = 7


@frozen
class Yanked(Outcome):
    folder: str
    name: str
    version: str | None
    hash: str
    reason: str
    offered: str | None
    """The version that the catalogue offers from now on, or the start of its hash."""
    dry_run: bool


def yank(run: Run, site: Path, name: str, which: str, reason: str) -> Yanked:
    """Withdraw one version of a skill. `which` is a version's number or its hash."""
    folder = fs.real(run.scope.cwd / fs.expand_user(site))
    reason = " ".join(reason.split())
    if not reason:
        raise SkillpmError("--reason is empty", "say why, for those who have that version", kind=ErrorKind.USAGE)
    if not (folder / INDEX).is_file():
        hint = "give the folder that `skillpm index build` wrote"
        raise SkillpmError(f"{fs.pretty(folder)} has no {INDEX}", hint, kind=ErrorKind.NOT_FOUND)
    catalogue = read_catalogue(folder)
    names = sorted(catalogue.history)
    if name not in names:
        message = f"{fs.pretty(folder)} has no skill called {name}{suggest(name, names)}"
        raise SkillpmError(message, f"it has {some(names, 8) or 'none'}", kind=ErrorKind.NOT_FOUND)
    chosen = _find(name, catalogue.history[name], which)
    versions = [each._replace(yanked=reason) if each == chosen else each for each in catalogue.history[name]]
    catalogue = catalogue._replace(history={**catalogue.history, name: versions})
    hints = []
    if not run.dry_run:
        write_site(folder, own_title(folder), catalogue, only=name)
        hints = [f"publish that folder again. Locks still restore this version, unless a policy denies {chosen.hash}"]
    current = catalogue.current(name) if name in catalogue.listed else None
    offered = current.label if current else None
    return Yanked(
        str(folder),
        name,
        chosen.version,
        chosen.hash,
        reason,
        offered,
        run.dry_run,
        diagnostics=Diagnostics.of(hints=hints),
    )


def _find(name: str, versions: Sequence[SkillVersion], which: str) -> SkillVersion:
    found = [version for version in versions if version.version == which]
    digits = which.lower().removeprefix("sha256:")
    if not found and len(digits) >= _SHORTEST_HASH:
        found = [version for version in versions if version.hash.startswith(f"sha256:{digits}")]
    if len(found) == 1:
        return found[0]
    details = [f"{version.hash} {version.version or ''}" for version in found or versions]
    if found:
        message = f"{len(found)} versions of {name} are called {which}"
        raise SkillpmError(message, "give the hash of one of them instead", kind=ErrorKind.CHOICE, details=details)
    hint = "give the number or the hash of one of those"
    raise SkillpmError(f"{name} has no version {which}", hint, kind=ErrorKind.NOT_FOUND, details=details)
