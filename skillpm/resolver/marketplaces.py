"""From a plugin's name in a marketplace to the tree that has its files."""

from typing import NamedTuple

from skillpm.content.plugin.layout import PluginLayout, likely_paths, read_layout
from skillpm.content.plugin.marketplace import MarketplaceEntry, PluginLocation
from skillpm.model.source import Revision, Selection, Source
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import Fetcher
from skillpm.util.errors import ErrorKind, SkillpmError


class Listed(NamedTuple):
    """A plugin that a marketplace has. No other source has been contacted yet."""

    marketplace: Snapshot
    entry: MarketplaceEntry
    location: PluginLocation
    version: str | None

    @property
    def source(self) -> Source:
        """Where its bytes are."""
        return self.location.source or self.marketplace.source


def find_plugin(fetcher: Fetcher, source: Source, select: Selection, name: str) -> Listed:
    """Find a plugin in its marketplace.

    A ref is the marketplace's. A range is met by the plugin's own tags, in whichever repository has it.
    """
    snapshot = fetcher.open(source, select._replace(version=None, skill=None))
    entry = snapshot.marketplace.find(name)
    if select.version and entry.location and entry.location.source is None:
        snapshot = fetcher.open(source, select._replace(skill=entry.name))
        entry = snapshot.marketplace.find(entry.name)
    assert entry.location
    return Listed(snapshot, entry, entry.location, select.version)


def at_revision(fetcher: Fetcher, listed: Listed, revision: Revision) -> Listed:
    """Return the plugin as it was at a commit of the repository that has its files."""
    if listed.location.source:
        return listed._replace(location=listed.location._replace(ref=revision.id))
    snapshot = fetcher.open(listed.marketplace.source, listed.marketplace.select, revision)
    entry = snapshot.marketplace.find(listed.entry.name)
    assert entry.location
    return Listed(snapshot, entry, entry.location, listed.version)


def open_plugin(fetcher: Fetcher, listed: Listed) -> Snapshot:
    """Open the source that has a plugin's files. The policy has its say before another source is contacted."""
    location = listed.location
    if location.source is None:
        return listed.marketplace
    select = Selection(ref=location.ref)
    if listed.version and not location.source.has_refs:
        message = f"{listed.entry.name} is an archive, so it has no tags"
        raise SkillpmError(message, "drop the version range", kind=ErrorKind.INVALID)
    if listed.version:
        select = Selection(path=location.path, skill=listed.entry.name, version=listed.version)
    snapshot = fetcher.open(location.source, select)
    if location.sha256 not in (None, snapshot.tree.digest):
        raise SkillpmError(
            f"{location.source.label} is not the archive that {listed.marketplace.source.label} describes",
            "ask the marketplace's owner to fix its entry",
            kind=ErrorKind.MISMATCH,
            details=[f"expected {location.sha256}", f"actual   {snapshot.tree.digest}"],
        )
    return snapshot


def files_to_fetch(snapshot: Snapshot, listed: Listed) -> list[str]:
    return likely_paths(snapshot.tree, listed.location.path, listed.entry)


def layout_of(snapshot: Snapshot, listed: Listed, alias: str | None = None) -> PluginLayout:
    tree, path = snapshot.locate(listed.location.path)
    tree.prefetch(likely_paths(tree, path, listed.entry))
    return read_layout(tree, path, listed.entry, alias)
