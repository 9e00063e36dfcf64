"""Which files a command could be changed through. This lists what is inert, and counts every other file."""

import json
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from skillpm.content.files import Content, File, from_bytes
from skillpm.content.programs import is_compiled

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico", ".svg")
_FONTS = (".ttf", ".otf", ".woff", ".woff2", ".eot")
_PROSE_NAME = re.compile(r"(licen[cs]e|notice|copying|readme|changelog|authors|ofl)(\.txt)?")
_VERSION_NUMBER = re.compile(rb"\s*v?\d+(\.\d+)*\s*")
_PACKAGE_FILES = ("plugin.json", "package.json", "gemini-extension.json")
_INERT_KEYS = (
    *("version", "description", "displayName", "author", "keywords"),
    *("license", "homepage", "repository", "skills"),
)


def program_digests(content: Content, commands: Iterable[str]) -> dict[str, str]:
    """Return a digest for each file that could change what these commands do, by path."""
    text = " ".join(commands).lower()
    patterns = [posixpath.basename(word) for word in re.findall(r"[\w./*?-]+", text) if "*" in word]
    digests = {}
    for path, file in content.files.items():
        name = posixpath.basename(path).lower()
        is_named = name in text or any(fnmatchcase(name, pattern) for pattern in patterns)
        if file.executable:
            digests[path] = f"{file.digest} executable"
        elif is_named:
            digests[path] = file.digest
        elif name in _PACKAGE_FILES:
            digests[path] = _digest_without_inert_keys(file)
        elif not _is_inert(name, file):
            digests[path] = file.digest
    return digests


def _is_inert(name: str, file: File) -> bool:
    if name == "version":
        return bool(_VERSION_NUMBER.fullmatch(file.head))
    if not name.endswith((*_PROSE, *_PICTURES, *_FONTS)) and not _PROSE_NAME.fullmatch(name):
        return False
    return not file.head.startswith(b"#!") and not is_compiled(file.head)


def _digest_without_inert_keys(file: File) -> str:
    """Hash a package's JSON file without its version and its prose, so that a release alone changes nothing."""
    try:
        document = json.loads(file.read())
    except (ValueError, RecursionError):
        return file.digest
    if not isinstance(document, dict):
        return file.digest
    kept = {key: value for key, value in document.items() if key not in _INERT_KEYS}
    return from_bytes(json.dumps(kept).encode()).digest
