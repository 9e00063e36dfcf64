"""What a skill's frontmatter says that it needs: other skills, programs and variables."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skillpm.content.frontmatter import Frontmatter, parse_frontmatter
from skillpm.model.names import install_name
from skillpm.util.regex import regex

_OPENCLAW_KEYS = ("openclaw", "clawdbot", "clawdis")
_SKILL = regex(r"\w[\w-]*(/\w[\w-]*)*")
REPOSITORY = r"[A-Za-z0-9][\w-]*/\.*[\w-][\w.-]*"  # not all dots: `a/..` would be a folder of this machine
_SKILL_ELSEWHERE = regex(rf"(?P<source>{REPOSITORY})@(?P<name>\w[\w-]*)")
_MOST = 200


class Needs(NamedTuple):
    skills: tuple[str, ...] = ()
    """Names in the skill's own source."""
    elsewhere: tuple[tuple[str, str], ...] = ()
    """Each a repository, and the name of a skill there."""
    commands: tuple[str, ...] = ()
    any_command: tuple[str, ...] = ()
    """One of these will do."""
    variables: tuple[str, ...] = ()


def declared_needs(head: Frontmatter) -> Needs:
    """Return the skills, programs and variables that the frontmatter requires.

    A top-level `dependencies` is never read: published skills list Python packages there.
    """
    metadata = _table(head.fields.get("metadata"))
    openclaw = _openclaw_requires(metadata)
    top_level = [head.fields.get("requires"), head.fields.get("depends")]
    skills = _words(metadata.get("requires-skills"), openclaw.get("skills"), *map(_only_names, top_level))
    elsewhere = [match for match in map(_SKILL_ELSEWHERE.fullmatch, skills) if match]
    # A name with a slash is a path, whose last part names the skill.
    names = [install_name(word.rpartition("/")[2]) for word in skills if _SKILL.fullmatch(word)]
    return Needs(
        skills=tuple(dict.fromkeys(filter(None, names))),
        elsewhere=tuple((match["source"], install_name(match["name"])) for match in elsewhere),
        commands=_words(metadata.get("requires-commands"), openclaw.get("bins")),
        any_command=_words(openclaw.get("anyBins")),
        variables=_words(metadata.get("requires-env"), openclaw.get("env")),
    )


def _openclaw_requires(metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    for key in _OPENCLAW_KEYS:
        if key in metadata:
            return _table(_table(metadata[key]).get("requires"))
    return {}


def _only_names(value: object) -> list[str]:
    """Return the values that are one word. These keys also hold prose, whose words are not names of skills."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and len(item.split()) == 1]


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _words(*values: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for value in values for word in _words_of(value)))[:_MOST]


def _words_of(value: object) -> Iterator[str]:
    """Yield the words of a list, or of text with spaces or commas between them."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            yield from item.replace(",", " ").split()


def skill_needs(skill_file: bytes) -> Needs:
    """Return what a SKILL.md says that it needs."""
    if b"requires" not in skill_file and b"depends" not in skill_file:
        return Needs()  # most skills, and their YAML need not be parsed
    return declared_needs(parse_frontmatter(skill_file))
