"""What a skill or a plugin says of itself: its descriptions and its versions."""

from collections.abc import Iterator
from contextlib import suppress

from skillpm.content.files import Content
from skillpm.content.frontmatter import parse_frontmatter
from skillpm.content.pinned import PinnedTree
from skillpm.content.plugin.formats import FORMATS, parse_document, text_in
from skillpm.model.names import SKILL_FILE
from skillpm.model.package import Pin
from skillpm.util.errors import SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.paths import join

Declared = dict[tuple[str | None, str], str]
"""Each value, by the plugin's skill that has it (None for the package itself) and by its key."""


@frozen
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


def read_declared(tree: PinnedTree) -> Declared:
    content = tree.content
    if tree.pin.layout is None:
        return _of_skill(None, content, SKILL_FILE)
    declared: Declared = {(None, "version"): "", (None, "description"): ""}
    for manifest in _manifests(tree.pin, content):
        with suppress(SkillpmError):
            document = parse_document(manifest, "a manifest")
            declared = {(skill, key): value or text_in(document, key) for (skill, key), value in declared.items()}
    for name, skill in tree.package.skills.items():
        declared |= _of_skill(name, content, join(skill.folder, SKILL_FILE))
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
