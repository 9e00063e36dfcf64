"""Undoing the changes that another installer makes to every skill, so that its copy can be compared with upstream."""

import posixpath

from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.endings import match_endings
from skillpm.skill.frontmatter import parse_frontmatter

# The file that an installer leaves out of a skill, or adds to it.
_OWN_FILE = {"npx skills": "metadata.json", "agr": ".agr.json"}
_STAMPS_SKILL_FILE = ("gh skill",)


def as_upstream_had_it(copy: Content, tool: str, upstream: Content) -> Content:
    files = dict(match_endings(copy, upstream.digests).files)
    own_file = _OWN_FILE.get(tool)
    if own_file and own_file not in upstream.files:
        files.pop(own_file, None)
    for path, file in upstream.files.items():
        if posixpath.basename(path) == own_file:
            files.setdefault(path, file)
    if tool in _STAMPS_SKILL_FILE and SKILL_FILE in files:
        original = upstream.files[SKILL_FILE]
        if _unstamped(files[SKILL_FILE].read()) == _unstamped(original.read()):
            files[SKILL_FILE] = original
    return Content(files).with_modes(upstream.executable)


def _unstamped(data: bytes) -> tuple[object, ...]:
    """A SKILL.md's fields and body, without the keys in which `gh skill` records its source."""
    head = parse_frontmatter(data)
    fields = dict(head.fields)
    metadata = fields.pop("metadata", None) or {}
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if not _is_stamp(key)}
    return fields, metadata, head.body.strip()


def _is_stamp(key: str) -> bool:
    return key.startswith("github-") or key == "local-path"
