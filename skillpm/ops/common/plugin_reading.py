"""A package to be read and not installed: a plugin that a source offers, or the copies that a scope has."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.content.pinned import PinnedTree
from skillpm.installer.scan import open_disk
from skillpm.model.kinds import PLUGIN
from skillpm.model.names import PLUGIN_MANIFEST, PinKey
from skillpm.model.package import Artifact, Package, Pin
from skillpm.model.source import Spec
from skillpm.ops.select.arguments import EVERY, SourceArgument, open_argument
from skillpm.ops.session import Session
from skillpm.project.layers import State
from skillpm.resolver.marketplaces import find_plugin, layout_of, open_plugin
from skillpm.resolver.plugins import tree_layout, with_hashes

InPlace = dict[Path, tuple[Artifact, Content]]
"""A package's copies as they are on disk."""


def offered_names(session: Session, typed: SourceArgument, words: Sequence[str]) -> list[str]:
    offered = open_argument(session, typed).marketplace.offered if EVERY in words else {}
    return list(offered or dict.fromkeys(words))


def read_offered(session: Session, typed: SourceArgument, word: str) -> PinnedTree:
    """Return a plugin as an install would pin it."""
    marketplace = open_argument(session, replace(typed, select=typed.select._replace(skill=None)))
    listed = find_plugin(session.fetcher, marketplace.source, marketplace.select, word)
    snapshot = open_plugin(session.fetcher, listed)
    layout = tree_layout(layout_of(snapshot, listed))
    name, path = listed.entry.name, listed.location.path
    upstream = snapshot.plugin_content(path, layout.folders)
    tree = upstream.with_file(PLUGIN_MANIFEST, layout.manifest.encode()) if layout.manifest else upstream
    pin = Pin(
        source=snapshot.source,
        select=snapshot.select._replace(path=path),
        revision=snapshot.revision_of(path),
        hash=upstream.hash,
        executable=tree.executable,
        layout=layout,
        installed=tree.hash if layout.manifest else None,
    )
    package = Package(name, pin, kind=PLUGIN, marketplace=Spec(marketplace.source, marketplace.select))
    return PinnedTree(with_hashes(package, tree), PinKey(name), tree)


def copies_in_place(state: State, package: Package) -> InPlace:
    """Return the copies of a locked package that have files, a whole one first."""
    disk = open_disk(state)
    copies = {}
    for path, artifact in Placement(state).wanted([package]).items():
        content = disk.content(path)
        if content and content.files:
            copies[path] = (artifact, content)
    return dict(sorted(copies.items(), key=lambda item: item[1][0].is_part))
