"""Whether a pin may stay as it is, now that its source has been asked."""

from skillpm.engine.session import Job
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.kinds import is_followed
from skillpm.scope.pin import Pin
from skillpm.skill.content import HAS_MODES
from skillpm.skill.endings import restore_endings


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
        content = content if HAS_MODES else content.with_modes(old.source_modes)
    if content.hash != old.hash or content.executable != old.source_modes:
        return False
    job.store.add(old.source, content)
    return True


def is_confirmed(job: Job, pin: Pin) -> bool:
    return pin.revision.id is None or job.fetcher.sightings.confirms(pin, pin.revision)


def _restores(job: Job, pin: Pin) -> bool:
    if is_confirmed(job, pin):
        return True
    content = job.fetcher.resolver(pin.source).restore(pin)
    job.fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
    return content.hash == pin.hash
