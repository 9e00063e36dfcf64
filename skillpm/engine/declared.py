"""What a skill or a plugin says of itself: its descriptions and its versions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from skillpm.errors import SkillpmError
from skillpm.scope.pin import Pin
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.plugin.formats import FORMATS, parse_document, text_in
from skillpm.skill.tree import join

Declared = dict[tuple[str | None, str], str]
"""Each value, by the plugin's skill that has it (None for the package itself) and by its key."""


@dataclass(frozen=True)
class DeclaredChange:
    """These fields are JSON output."""

    skill: str | None
    """One of a plugin's. None for the skill or the plugin itself."""
    key: str
    before: str
    after: str


def declared_changes(old: Declared, new: Declared) -> list[DeclaredChange]:
    """Return the values that differ, among those of the skills that both versions have."""
    return [
        DeclaredChange(skill, key, old[skill, key], value)
        for (skill, key), value in new.items()
        if old.get((skill, key), value) != value
    ]


def read_declared(pin: Pin, content: Content) -> Declared:
    if pin.plugin is None:
        return _of_skill(None, content, SKILL_FILE)
    declared: Declared = {(None, "version"): "", (None, "description"): ""}
    for manifest in _manifests(pin, content):
        with suppress(SkillpmError):
            document = parse_document(manifest, "a manifest")
            declared = {(skill, key): value or text_in(document, key) for (skill, key), value in declared.items()}
    for member in pin.plugin.included:
        declared |= _of_skill(member.name, content, join(member.path, SKILL_FILE))
    return declared


def _manifests(pin: Pin, content: Content) -> Iterator[bytes]:
    if pin.generated:
        yield pin.generated.encode()
    yield from (content.files[row.manifest].read() for row in FORMATS if row.manifest in content.files)


def _of_skill(skill: str | None, content: Content, path: str) -> Declared:
    if path not in content.files:
        return {}
    frontmatter = parse_frontmatter(content.files[path].read())
    metadata = frontmatter.fields.get("metadata")
    version = text_in(metadata, "version") if isinstance(metadata, dict) else ""
    return {
        (skill, "version"): version or frontmatter.text("version"),
        (skill, "description"): frontmatter.text("description"),
    }
