"""Compares another installer's copy with upstream: undoes the changes that it makes, and computes its hashes."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from skillpm.agents.peers import PeerSkill
from skillpm.content.as_written import only_edits
from skillpm.content.files import Content, File, from_bytes
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.model.names import SKILL_FILE
from skillpm.project.scope import Scope
from skillpm.util.regex import regex

_ADDED_FILE = {"agr": ".agr.json"}
_STAMPS_SKILL_FILE = ("gh skill",)
_STAMP = regex(rb"^[ \t]+(?:github-[\w-]+|local-path):.*\n", re.MULTILINE)
_EMPTY_METADATA = regex(rb"^metadata:[ \t]*\r?\n(?![ \t])", re.MULTILINE)

TREE_ID = regex(r"[0-9a-f]{40}")

# JavaScript's locale order puts these first, and then digits and letters.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


def as_upstream_had_it(copy: Content, tool: str, upstream: Content) -> Content:
    """Return `upstream` with the edits in the copy. A missing file is none, since installers leave some out."""
    files = {**upstream.files, **only_edits(copy, upstream).files}
    added_file = _ADDED_FILE.get(tool)
    if added_file and added_file not in upstream.files:
        files.pop(added_file, None)
    if tool in _STAMPS_SKILL_FILE:
        files[SKILL_FILE] = _unstamped(files[SKILL_FILE], upstream.files[SKILL_FILE])
    return Content(files).with_modes(upstream.executable)


def _unstamped(copy: File, original: File) -> File:
    """Undo `gh skill`'s rewrite of a SKILL.md: it adds keys to the frontmatter, and lays the file out anew."""
    head, body = _split(copy.read())
    original_head, original_body = _split(original.read())
    if _own_fields(head) == _own_fields(original_head):
        head = original_head
    else:
        head = _EMPTY_METADATA.sub(b"", _STAMP.sub(b"", head))
    if body.strip() == original_body.strip():
        body = original_body
    return from_bytes(head + body)


def _split(data: bytes) -> tuple[bytes, bytes]:
    """Return the frontmatter with the blank lines after it, and the rest."""
    body = data.split(b"\n", parse_frontmatter(data).body_line - 1)[-1].lstrip(b"\r\n")
    return data.removesuffix(body), body


def _own_fields(head: bytes) -> tuple[object, ...]:
    fields = dict(parse_frontmatter(head).fields)
    metadata = fields.pop("metadata", None) or {}
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if not _is_stamp(key)}
    return fields, metadata


def _is_stamp(key: str) -> bool:
    return key.startswith("github-") or key == "local-path"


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
