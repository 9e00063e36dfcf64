"""Undoing the changes that another installer makes to every skill, so that its copy can be compared with upstream."""

import re

from skillpm.content.as_written import only_edits
from skillpm.content.files import Content, File, from_bytes
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.model.names import SKILL_FILE

_ADDED_FILE = {"agr": ".agr.json"}
_STAMPS_SKILL_FILE = ("gh skill",)
_STAMP = re.compile(rb"^[ \t]+(?:github-[\w-]+|local-path):.*\n", re.MULTILINE)
_EMPTY_METADATA = re.compile(rb"^metadata:[ \t]*\r?\n(?![ \t])", re.MULTILINE)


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
