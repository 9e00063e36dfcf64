"""Pairs the old and the new files of each pin that comes, goes or moves, for a person to compare."""

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.placement import Placement
from skillpm.content.files import Content
from skillpm.content.patch_writer import make_patch
from skillpm.content.pinned import PinnedTree
from skillpm.installer.plan import Plan
from skillpm.model.names import PinKey
from skillpm.model.package import Package, Pin
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import failure
from skillpm.util.errors import SkillpmError

_NOTHING = Content({})


class Comparison(NamedTuple):
    key: PinKey
    old: Package | None
    new: Package | None
    before: PinnedTree | None
    """None where there is no old version, or it cannot be had."""
    after: PinnedTree | None
    unavailable: str | None = None
    """Why the old version cannot be had."""

    @property
    def contents(self) -> tuple[Content, Content]:
        before, after = (tree.content if tree else _NOTHING for tree in (self.before, self.after))
        return before, after

    def text(self, label: str | None = None) -> str:
        return make_patch(*self.contents, readable=f"{label or self.key}/")


Load = Callable[[PinKey, Pin], Content]


def compare(
    old: Package | None, new: Package | None, keys: Iterable[PinKey], load_old: Load, load_new: Load
) -> Iterator[Comparison]:
    """Compare these pins of two versions of a package.

    A build that one of them lacks is there the package's own tree.
    """
    for key in keys:
        before, unavailable = None, None
        try:
            before = _tree(old, key, load_old)
        except (SkillpmError, OSError) as error:
            # The store words its failures for an install.
            unavailable = failure(error).message.removesuffix(", so it was not installed")
        yield Comparison(key, old, new, before, _tree(new, key, load_new), unavailable)


def keys_to_compare(placement: Placement, old: Package | None, new: Package | None) -> list[PinKey]:
    """Return the pins that differ. Builds that no agent here gets are left out, unless they are all that differs."""
    if old and new:
        differing = {*new.pins_moved_since(old), *(old.pins.keys() - new.pins.keys())} or {PinKey(new.name)}
    else:
        differing = {key for package in (old, new) if package for key in package.pins}
    in_use = {key for package in (old, new) if package for key in placement.pins_in_use(package)}
    return sorted(differing & in_use or differing)


def compare_update(store: ContentStore, plan: Plan, names: Iterable[str]) -> Iterator[Comparison]:
    """Compare packages that a plan would move.

    One whose new version could not be loaded has an error, and is left out.
    """

    def load_old(key: PinKey, pin: Pin) -> Content:
        return store.if_available(key, pin) or store.installed(key, pin)

    def load_new(key: PinKey, pin: Pin) -> Content:
        return plan.trees[key].content if key in plan.trees else store.installed(key, pin)

    pairs = [(plan.locked.get(name), plan.resolution.packages.get(name)) for name in names]
    store.fetch({key: old.pins[key] for old, _ in pairs if old for key in plan.placement.pins_in_use(old)})
    for old, new in pairs:
        if new is None or all(key in plan.trees for key in new.pins_moved_since(old)):
            yield from compare(old, new, keys_to_compare(plan.placement, old, new), load_old, load_new)


def compare_conflicts(store: ContentStore, plan: Plan) -> Iterator[Comparison]:
    """Compare upstream's own versions, for each patch that conflicts with the new one."""
    for merge in plan.resolution.merges:
        old = plan.locked.get(merge.key.name)
        if old:
            yield from compare(old, merge.package, [merge.key], store.base, store.base)


def compare_copies(plan: Plan, names: Collection[str]) -> Iterator[tuple[Path, Content, Content]]:
    """Yield each copy that would be rewritten though its pin stays, as after a pull, with its old and its new files."""
    staying = set(names).difference(plan.resolution.moved())
    shown = set()
    for action in plan.scan.actions:
        path, artifact = action.copy.path, action.copy.artifact
        is_rewritten = action.writes and action.name in staying
        if is_rewritten and artifact and artifact.key in plan.trees and artifact not in shown:
            shown.add(artifact)
            yield path, plan.scan.disk.content(path) or _NOTHING, plan.files_for(action)


def _tree(package: Package | None, key: PinKey, load: Load) -> PinnedTree | None:
    if package is None:
        return None
    key = key if key in package.pins else PinKey(package.name)
    return PinnedTree(package, key, load(key, package.pins[key]))
