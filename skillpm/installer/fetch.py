"""Gets the files of the pins that are to be written or looked at. The others' bytes are never loaded."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from skillpm.content.files import Content
from skillpm.content.pinned import PinnedTree
from skillpm.installer.actions import Verb
from skillpm.installer.copies import Copy, Disk
from skillpm.installer.scan import Scan
from skillpm.model.names import PinKey
from skillpm.model.package import Artifact, Package
from skillpm.sources import cache
from skillpm.sources.store import ContentStore
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import SkillpmError
from skillpm.util.paths import join


def fetch(
    store: ContentStore,
    packages: Mapping[str, Package],
    scan: Scan,
    diagnostics: Diagnostics,
    *,
    arriving: Collection[PinKey],
    examined: Collection[PinKey],
    needs_whole: Callable[[PinKey], bool],
) -> dict[PinKey, PinnedTree]:
    """Load the trees that arrive, and those to be examined that have a copy. A package that fails gets an error.

    `needs_whole` says of a tree that its installed parts are not enough.
    """
    written = {action.copy.artifact.key for action in scan.actions if action.writes and action.copy.artifact}
    in_order = [action.copy for action in scan.actions if action.verb is Verb.KEEP]
    wanted = {*examined, *arriving} - written
    copies = [copy for copy in in_order if copy.artifact and copy.artifact.key in wanted]
    in_place = trees_in_place(packages, scan.disk, copies, diagnostics)
    trees = {key: tree for key, tree in in_place.items() if not (tree.is_partial and needs_whole(key))}

    failed = {error.package for error in diagnostics.errors}
    lacking = [key for key in sorted({*arriving, *in_place} - trees.keys()) if key.name not in failed]
    store.fetch({key: packages[key.name].pins[key] for key in lacking})
    for key in lacking:
        try:
            trees[key] = load_tree(store, packages[key.name], key)
        except (SkillpmError, OSError) as error:
            diagnostics.error(error, key.name)
    return trees


def load_tree(store: ContentStore, package: Package, key: PinKey) -> PinnedTree:
    """Return a pin's tree, made from its source's files."""
    tree = PinnedTree(package, key, store.installed(key, package.pins[key]))
    tree.require_true_hashes()
    return tree


def trees_in_place(
    packages: Mapping[str, Package], disk: Disk, copies: Iterable[Copy], diagnostics: Diagnostics
) -> dict[PinKey, PinnedTree]:
    """Return the tree behind each of these copies, with no network. A package whose lock is false gets an error."""
    by_key: dict[PinKey, list[tuple[Artifact, Content]]] = {}
    for copy in copies:
        content = disk.content(copy.path)
        if content and copy.artifact and copy.name in packages:
            by_key.setdefault(copy.artifact.key, []).append((copy.artifact, content))
    trees = {}
    for key, found in by_key.items():
        try:
            trees[key] = tree_from_copies(packages[key.name], key, found)
        except SkillpmError as error:
            diagnostics.error(error, key.name)
    return trees


def tree_from_copies(package: Package, key: PinKey, copies: Sequence[tuple[Artifact, Content]]) -> PinnedTree:
    """Return as much of a pin's tree as this machine has."""
    pin = package.pins[key]
    whole = [content for artifact, content in copies if artifact.cut is None or content.hash == pin.installed_hash]
    content = whole[0] if whole else cache.recall(pin.installed_hash)
    if content:
        tree = PinnedTree(package, key, content.with_modes(pin.executable))
        tree.require_true_hashes()
        return tree
    return PinnedTree(package, key, joined_copies(copies).with_modes(pin.executable), is_partial=True)


def joined_copies(copies: Sequence[tuple[Artifact, Content]]) -> Content:
    """Return the files of all the copies, under their paths in the tree. Of two with one path, the first counts."""
    files = {}
    for artifact, content in reversed(copies):
        files.update({join(artifact.folder, path): file for path, file in content.files.items()})
    return Content(files)
