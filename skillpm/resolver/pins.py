"""What every kind of package does with a tree: judging whether its old pin may stay, and reading it for a new one."""

from skillpm.content.as_written import restore_endings
from skillpm.content.files import Content
from skillpm.model.package import Package, Pin
from skillpm.resolver.inputs import Inputs, Pinned
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.kinds import is_followed
from skillpm.sources.store import ContentStore
from skillpm.util.paths import join


def pin_is_current(store: ContentStore, old: Pin, snapshot: Snapshot) -> bool:
    """Return whether the source has the pinned bytes now, and a teammate could still restore them from the pin."""
    if not _has_pinned_bytes(store, old, snapshot):
        return False
    if old.revision == snapshot.revision_of(old.path):
        return True
    return snapshot.still_has(old.revision) and _restores(store.fetcher, old)


def as_pinned(snapshot: Snapshot, path: str, content: Content, old: Pin | None) -> Content:
    """Return a tree as a new pin must name it: with the line ends and the modes that teammates will get."""
    return _with_pinned_modes(snapshot, path, snapshot.as_shared(path, content), old)


def stay_at_moved_tag(inputs: Inputs, old: Package) -> Pinned:
    warning = f"{old.name}: the tag {old.pin.select.ref} was moved upstream; the pin stays until you install it again"
    inputs.diagnostics.warn(warning, package=old.name)
    return Pinned(old, stays_behind=True)


def is_confirmed(fetcher: Fetcher, pin: Pin) -> bool:
    """Return whether this machine has seen the pin's bytes at its revision."""
    return pin.revision.id is None or fetcher.verified_revisions.confirms(pin, pin.revision)


def _has_pinned_bytes(store: ContentStore, old: Pin, snapshot: Snapshot) -> bool:
    revision = snapshot.revision_of(old.path)
    if store.fetcher.verified_revisions.confirms(old, revision):
        return True
    if not old.layout and not snapshot.has_skill(old.path):
        return False
    content = snapshot.pinned_content(old)
    store.fetcher.verified_revisions.add(old.source, revision, old.path, content)
    if is_followed(old.source):
        # A checkout's line endings and modes are git's doing, and the system's.
        content = restore_endings(content, old.hash) or content
        content = _with_pinned_modes(snapshot, old.path, content, old)
    if content.hash != old.hash or content.executable != old.source_modes:
        return False
    store.add(old.source, content)
    return True


def _with_pinned_modes(snapshot: Snapshot, path: str, content: Content, old: Pin | None) -> Content:
    """Keep a file executable as it was pinned, where neither the disk nor git says whether it is."""
    if old is None or not is_followed(old.source):
        return content
    kept = [file for file in old.source_modes if not snapshot.tree.knows_mode(join(path, file))]
    return content.with_modes([*content.executable, *kept])


def _restores(fetcher: Fetcher, pin: Pin) -> bool:
    if is_confirmed(fetcher, pin):
        return True
    content = fetcher.resolver(pin.source).restore(pin)
    fetcher.verified_revisions.add(pin.source, pin.revision, pin.path, content)
    return content.hash == pin.hash
