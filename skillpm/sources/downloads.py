"""Downloads in the cache. Beside each is a note of its digest, and of how to ask whether it has changed."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillpm.content.files import from_stream, read_span
from skillpm.sources import cache
from skillpm.util import fs
from skillpm.util.frozen import frozen


@frozen
class Download:
    path: Path
    digest: str
    url: str
    """Where it came from after redirects, less any query."""
    etag: str | None = None
    last_modified: str | None = None


def recall(address: str) -> Download | None:
    """Return the last download from this address, unless it is damaged."""
    path = cache.place_for("downloads", address)
    cache.note_use(path)
    cache.note_use(_note_path(path))
    try:
        note = json.loads(_note_path(path).read_bytes())
        if from_stream(lambda: read_span(path)).digest != note["digest"]:
            return None
        validators = dict(note["validators"])
        etag = validators.get("If-None-Match")
        last_modified = validators.get("If-Modified-Since")
        return Download(path, note["digest"], note["url"], etag, last_modified)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def store(address: str, body: Iterable[bytes], *, url: str, etag: str | None, last_modified: str | None) -> Download:
    path = cache.place_for("downloads", address)
    digest = hashlib.sha256()

    def hashed() -> Iterator[bytes]:
        for chunk in body:
            digest.update(chunk)
            yield chunk

    cache.note_growth()
    fs.write_atomic(path, hashed(), shared=True)

    validators = {}
    if etag:
        validators["If-None-Match"] = etag
    if last_modified:
        validators["If-Modified-Since"] = last_modified
    note = {"digest": digest.hexdigest(), "url": url, "validators": validators}
    fs.write_atomic(_note_path(path), json.dumps(note).encode(), shared=True)
    return Download(path, digest.hexdigest(), url, etag, last_modified)


def _note_path(path: Path) -> Path:
    return path.with_suffix(".json")
