"""The hashes that other installers record of the version that they copied."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from skillpm.agents.peers import PeerSkill
from skillpm.content.files import Content, File
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.model.names import SKILL_FILE
from skillpm.project.scope import Scope

TREE_ID = re.compile(r"[0-9a-f]{40}")

# JavaScript's locale order puts these first, and then digits and letters.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


def recorded_hashes(scope: Scope, peer: PeerSkill, copies: Iterable[Content]) -> set[str]:
    found: list[object] = []
    if peer.tool == "npx skills":
        found += _in_npx_locks(scope, peer.folder)
    if peer.tool == "gh skill":
        heads = [parse_frontmatter(copy.files[SKILL_FILE].read()) for copy in copies if SKILL_FILE in copy.files]
        stamps = [head.fields.get("metadata") for head in heads]
        found += [stamp.get("github-tree-sha") for stamp in stamps if isinstance(stamp, dict)]
    return {value for value in found if isinstance(value, str)}


def hashes_of(content: Content) -> set[str]:
    """Return each hash that an installer could have recorded for these files."""
    return {_npx_hash(content), _tree_id(content.files).hex()}


def _in_npx_locks(scope: Scope, name: str) -> Iterator[object]:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    of_user = ["~/.agents/.skill-lock.json", f"{state}/skills/.skill-lock.json"]
    for file in ["skills-lock.json"] if scope.kind == "project" else of_user:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # read_peers reports a bad lock
            entry = json.loads((scope.root / os.path.expanduser(file)).read_bytes())["skills"][name]
            yield entry.get("computedHash") or entry.get("skillFolderHash")


def _npx_hash(content: Content) -> str:
    digest = hashlib.sha256()
    for path in sorted(content.files, key=_locale_order):
        digest.update(os.fsencode(path))
        digest.update(content.files[path].read())
    return digest.hexdigest()


def _locale_order(path: str) -> tuple[list[int], str]:
    ranks = [_PUNCTUATION.index(char) if char in _PUNCTUATION else ord(char) for char in path.lower()]
    return ranks, path.swapcase()


def _tree_id(files: Mapping[str, File]) -> bytes:
    """Return the id that git gives a folder of these files."""
    folders: dict[str, dict[str, File]] = {}
    rows = {}
    for path, file in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = file
        else:
            mode = "100755" if file.executable else "100644"
            rows[name] = os.fsencode(f"{mode} {name}\0") + _object_id(b"blob", file.read())
    for name, inner in folders.items():
        rows[f"{name}/"] = os.fsencode(f"40000 {name}\0") + _tree_id(inner)
    return _object_id(b"tree", b"".join(rows[name] for name in sorted(rows)))


def _object_id(kind: bytes, data: bytes) -> bytes:
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(data), data), usedforsecurity=False).digest()
