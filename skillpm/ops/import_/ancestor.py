"""Finding the version that another installer's copy was made from. Only a difference from that is an edit."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillpm.agents.peer_copies import TREE_ID, as_upstream_had_it, hashes_of, recorded_hashes
from skillpm.agents.peers import PeerSkill
from skillpm.content.discover import Skill
from skillpm.content.files import Content, File
from skillpm.model.names import SKILL_FILE
from skillpm.model.revisions import read_revision
from skillpm.model.source import Revision, Source
from skillpm.ops.session import ScopeSession
from skillpm.sources.base import Snapshot
from skillpm.sources.git.folder_history import folder_revisions
from skillpm.sources.kinds import is_fixed_ref
from skillpm.util.errors import SkillpmError
from skillpm.util.toml import Table


class Version(NamedTuple):
    snapshot: Snapshot
    skill: Skill
    content: Content


class Ancestor(NamedTuple):
    version: Version
    doubt: str = ""
    """Why a difference from that version cannot be taken for an edit."""
    is_inferred: bool = False
    """Whether it is only the closest version, which no record confirms."""


def recorded_revision(source: Source, commit: str | None) -> Revision | None:
    """Return the revision for a commit that another tool recorded, if that is one of this kind of source."""
    try:
        revision = read_revision(source, Table({"commit": commit}, source.label, hint=""))
    except SkillpmError:
        return None
    return revision if revision.id else None


def find_ancestor(
    session: ScopeSession, peer: PeerSkill, current: Version, copies: Sequence[Content], *, is_recorded: bool
) -> Ancestor:
    """Search the source's builds and history. `is_recorded` says that `current` is at the installer's own commit."""
    if all(_distance(copy, peer, current) == (0, 0) for copy in copies):
        return Ancestor(current)
    snapshot = current.snapshot
    versions = [current, *_versions_in(snapshot, current.skill)]
    ref = snapshot.select.ref
    if is_recorded or (ref and is_fixed_ref(snapshot.source, ref)):
        return _closest(copies, peer, versions)

    hashes = recorded_hashes(session.scope, peer, copies)
    confirmed = _confirmed(versions, hashes)
    if confirmed:
        return _closest(copies, peer, confirmed)
    try:
        earlier = _earlier_versions(session, current)
    except SkillpmError as error:
        return _closest(copies, peer, versions)._replace(doubt=f"its history could not be read ({error.message})")
    if earlier is None:
        return _closest(copies, peer, versions)._replace(doubt="its earlier versions cannot be listed")
    confirmed = _confirmed(earlier, hashes)
    if confirmed:
        return _closest(copies, peer, confirmed)

    ancestor = _closest(copies, peer, [*versions, *earlier])
    # Only git's own id is sure to be computed here as the installer did.
    if any(map(TREE_ID.fullmatch, hashes)):
        return ancestor._replace(doubt=f"it no longer has the version that {peer.tool} recorded")
    if not all(_resembles(copy, peer, ancestor.version) for copy in copies):
        return ancestor._replace(doubt="none of its versions is much like the copy")
    return ancestor._replace(is_inferred=True)


def _versions_in(snapshot: Snapshot, skill: Skill) -> Iterator[Version]:
    """Yield the skill from each folder of its name, since a source may keep a build for each agent, or move it."""
    name = posixpath.basename(skill.path)
    files = [path for path in snapshot.tree.entries if posixpath.basename(path) == SKILL_FILE]
    for folder in sorted(posixpath.dirname(path) or "." for path in files):
        if posixpath.basename(folder) != name:
            continue
        with suppress(SkillpmError):  # a version that cannot be installed cannot be pinned either
            found = snapshot.finder.at(folder)
            if found and found.name == skill.name:
                yield Version(snapshot, found, snapshot.content(folder))


def _earlier_versions(session: ScopeSession, current: Version) -> list[Version] | None:
    tip = current.snapshot
    revisions = folder_revisions(tip, posixpath.basename(current.skill.path))
    if revisions is None:
        return None
    snapshots = [session.fetcher.open(tip.source, tip.select, revision) for revision in revisions]
    return [version for snapshot in snapshots for version in _versions_in(snapshot, current.skill)]


def _confirmed(versions: Sequence[Version], hashes: Collection[str]) -> list[Version]:
    """Return every build of the newest revision that has a recorded hash."""
    for version in versions:
        if hashes and not hashes_of(version.content).isdisjoint(hashes):
            return [other for other in versions if other.snapshot is version.snapshot]
    return []


def _closest(copies: Sequence[Content], peer: PeerSkill, versions: Sequence[Version]) -> Ancestor:
    """Choose among versions that are listed newest first."""
    distinct: dict[str, Version] = {}
    for version in versions:
        distinct.setdefault(version.content.hash, version)
    # A tie goes to the oldest. An update then shows upstream's change as a conflict, and does not patch it away.
    usual_path = versions[0].skill.path
    oldest_first = list(reversed(distinct.values()))
    by_preference = sorted(oldest_first, key=lambda version: version.skill.path != usual_path)
    chosen = [min(by_preference, key=lambda version: _distance(copy, peer, version)) for copy in copies]
    if len({version.content.hash for version in chosen}) > 1:
        return Ancestor(chosen[0], "its copies here come from different versions or builds")
    return Ancestor(chosen[0])


def _distance(copy: Content, peer: PeerSkill, version: Version) -> tuple[int, int]:
    """Count the lines that would be called edits, and then the files that the copy lacks."""
    base = version.content
    changed = 0
    for path, file in as_upstream_had_it(copy, peer.tool, base).files.items():
        if file.digest != base.digests.get(path):
            ours, theirs = _lines(file), _lines(base.files.get(path))
            changed += 1 + (ours - theirs).total() + (theirs - ours).total()
    return changed, len(base.files.keys() - copy.files.keys())


def _resembles(copy: Content, peer: PeerSkill, version: Version) -> bool:
    """Return whether the copy still has half of the lines of that version's SKILL.md."""
    edited = as_upstream_had_it(copy, peer.tool, version.content)
    theirs = _lines(version.content.files[SKILL_FILE])
    return 2 * (theirs & _lines(edited.files[SKILL_FILE])).total() >= theirs.total()


def _lines(file: File | None) -> Counter[bytes]:
    return Counter(file.read().splitlines() if file else ())
