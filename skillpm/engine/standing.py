"""Whether a pin may stay as it is, now that its source has been asked."""

from skillpm.engine.session import Job
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content
from skillpm.skill.endings import restore_endings
from skillpm.skill.tree import join


def stands(job: Job, old: Pin, snapshot: Snapshot) -> bool:
    """Whether the source has the pinned bytes now, and a teammate could still restore them from the pin."""
    if not _has_pinned_bytes(job, old, snapshot):
        return False
    if old.revision == snapshot.revision_of(old.path):
        return True
    return snapshot.still_has(old.revision) and _restores(job, old)


def _has_pinned_bytes(job: Job, old: Pin, snapshot: Snapshot) -> bool:
    revision = snapshot.revision_of(old.path)
    if job.fetcher.sightings.confirms(old, revision):
        return True
    if not old.plugin and not snapshot.has_skill(old.path):
        return False
    content = snapshot.pinned_content(old)
    job.fetcher.sightings.add(old.source, revision, old.path, content)
    if is_followed(old.source):
        # A checkout's line endings and modes are git's doing, and the system's.
        content = restore_endings(content, old.hash) or content
        content = with_pinned_modes(snapshot, old.path, content, old)
    if content.hash != old.hash or content.executable != old.source_modes:
        return False
    job.store.add(old.source, content)
    return True


def with_pinned_modes(snapshot: Snapshot, path: str, content: Content, old: Pin | None) -> Content:
    """Where neither the disk nor git says whether a file on this machine is executable, it stays as it was pinned."""
    if old is None or not is_followed(old.source):
        return content
    kept = [file for file in old.source_modes if not snapshot.tree.knows_mode(join(path, file))]
    return content.with_modes([*content.executable, *kept])


def is_confirmed(job: Job, pin: Pin) -> bool:
    return pin.revision.id is None or job.fetcher.sightings.confirms(pin, pin.revision)


def _restores(job: Job, pin: Pin) -> bool:
    if is_confirmed(job, pin):
        return True
    content = job.fetcher.resolver(pin.source).restore(pin)
    job.fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
    return content.hash == pin.hash
