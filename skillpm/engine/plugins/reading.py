"""A plugin to be read and not installed: one that a source offers, or one that a scope has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.engine.plugins.copies import measured
from skillpm.engine.plugins.locate import find_plugin, layout_of, open_plugin
from skillpm.engine.session import Session
from skillpm.engine.state import State
from skillpm.engine.typed import EVERY, Typed, open_typed
from skillpm.scope.pin import Member, Pin, PluginPin
from skillpm.skill.content import PLUGIN_MANIFEST, Content
from skillpm.skill.tree import join
from skillpm.source import Spec


class Offered(NamedTuple):
    name: str
    pin: Pin
    """As an install would make it."""
    tree: Content


class InPlace(NamedTuple):
    """One of a plugin's copies, as it is on disk."""

    pin: Pin
    content: Content

    @property
    def member(self) -> Member | None:
        return self.pin.part.member if self.pin.part else None

    def in_plugin(self, path: str) -> str:
        """What the plugin calls one of this copy's files."""
        return join(self.member.path if self.member else ".", path)


def offered_names(session: Session, typed: Typed, words: Sequence[str]) -> list[str]:
    offered = open_typed(session, typed).marketplace.offered if EVERY in words else {}
    return list(offered or dict.fromkeys(words))


def read_offered(session: Session, typed: Typed, word: str) -> Offered:
    marketplace = open_typed(session, replace(typed, select=typed.select._replace(skill=None)))
    listed = find_plugin(session, marketplace.source, marketplace.select, word)
    snapshot = open_plugin(session, listed)
    layout = layout_of(snapshot, listed)
    path = listed.origin.path
    members = tuple(Member(name, folder) for name, folder in layout.skills.items())
    plugin = PluginPin(Spec(marketplace.source, marketplace.select), members, layout.manifest)
    upstream = snapshot.plugin_content(path, plugin.folders)
    tree = upstream.with_file(PLUGIN_MANIFEST, layout.manifest.encode()) if layout.manifest else upstream
    pin = Pin(
        source=snapshot.source,
        select=snapshot.select._replace(path=path),
        revision=snapshot.revision_of(path),
        hash=upstream.hash,
        executable=tree.executable,
        installed=tree.hash if layout.manifest else None,
        plugin=measured(plugin, tree),
    )
    return Offered(listed.entry.name, pin, tree)


def copies_in_place(state: State, name: str) -> dict[Path, InPlace]:
    """The whole one first."""
    pins = {name: state.lock.skills[name]}
    disk = state.disk(pins)
    copies = {}
    for path, pin in state.placement.wanted(pins).items():
        content = disk.content(path)
        if content and content.files:
            copies[path] = InPlace(pin, content)
    return dict(sorted(copies.items(), key=lambda item: item[1].member is not None))


def joined(copies: Mapping[Path, InPlace]) -> Content:
    """The files of them all, under their paths in the plugin. Of two with one path, the earlier copy's."""
    files = {}
    for copy in reversed(list(copies.values())):
        files.update({copy.in_plugin(path): file for path, file in copy.content.files.items()})
    return Content(files)
