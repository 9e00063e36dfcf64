"""Version ranges over git tags. `packaging` is slow to import, so it is loaded when a version is first parsed."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from skillpm.content.ranges import from_npm, moved_up
from skillpm.model.source import Selection, Source
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.regex import regex

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

_TAG = regex(r"(?:(.*[^-])(?:--?v|_v|[@/]v?)|v?)(\d.*)")

_Tags: TypeAlias = "dict[Version, str]"
FindPlugins = Callable[[Selection, Sequence[str]], Sequence[str]]
"""The names of the plugins that a skill lies in. It is given tags to look in, if the default branch lacks the skill."""


def best_tag(source: Source, select: Selection, refs: Collection[str], find_plugins: FindPlugins) -> str:
    wanted = _parse_range(select.version or "")
    tags = _tags_by_version(source, select, refs, find_plugins)
    allowed = [version for version in tags if _meets(version, wanted)]
    if allowed:
        return tags[max(allowed)]
    if tags:
        hint = f"there are {some([tags[version] for version in sorted(tags, reverse=True)], 15)}"
    elif others := _tag_names(refs):
        hint = f"the only tags are {some(others[::-1], 15)}; --ref takes one by name"
    else:
        hint = "it has no tags such as v1.2.3; --ref takes a branch or a commit"
    message = f"no version of {select.skill or 'the skills'} in {source.label} meets {select.version}"
    raise SkillpmError(message, hint, kind=ErrorKind.NO_VERSION)


def newer_tag(source: Source, select: Selection, refs: Iterable[str], find_plugins: FindPlugins) -> str | None:
    """Return the newest release, if it lies above the range."""
    wanted = _parse_range(select.version or "")
    tags = _tags_by_version(source, select, refs, find_plugins)
    allowed = [version for version in tags if _meets(version, wanted)]
    releases = [version for version in tags if not version.is_prerelease]
    if allowed and releases and max(releases) > max(allowed):
        return tags[max(releases)]
    return None


def tag_meets(tag: str, text: str) -> bool:
    parsed = _parse_tag(tag)
    return parsed is not None and _meets(parsed[1], _parse_range(text))


def range_reaching(tag: str, text: str) -> str:
    """Return a range that this tag meets, in the style of the given range where that style can say it."""
    parsed = _parse_tag(tag)
    assert parsed
    moved = moved_up(text, parsed[1].release)
    return moved if tag_meets(tag, moved) else f"=={parsed[1]}"


def highest_in_range(numbers: Sequence[str], text: str) -> str | None:
    """Return the highest version number in the range. One that cannot be compared is met by its own text alone."""
    if text in numbers and _parse_tag(text) is None:
        return text
    wanted = _parse_range(text)
    allowed: _Tags = {}
    for number in numbers:
        parsed = _parse_tag(number)
        if parsed and _meets(parsed[1], wanted):
            allowed.setdefault(parsed[1], number)
    return allowed[max(allowed)] if allowed else None


def _parse_range(text: str) -> "SpecifierSet":
    """Parse a range in Python's syntax, or else in npm's. A bare `1.2.3` is that version, and `1.2` any 1.2.x."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    exact = re.fullmatch(r"v?(?!\d+(?:\.\d+)?$)(\d.*)", text.strip())
    for spelling in (f"=={exact[1]}" if exact else text, from_npm(text)):
        if spelling is not None:
            with suppress(InvalidSpecifier):
                return SpecifierSet("" if spelling == "*" else spelling)
    hint = "write it as in ^1.2, ~1.2 or >=1.2,<2"
    raise SkillpmError(f"{text!r} is not a version range", hint, kind=ErrorKind.INVALID)


def _tags_by_version(source: Source, select: Selection, refs: Iterable[str], find_plugins: FindPlugins) -> _Tags:
    """Return the tags for this skill's versions: its own if it has any, else its plugin's, else the repository's."""
    families: dict[str, _Tags] = {}
    for tag in _tag_names(refs):
        parsed = _parse_tag(tag)
        if parsed:
            family, version = parsed
            families.setdefault(family, {})[version] = tag
    folders = (select.path or ".").split("/")
    own = _first_family(families, [select.skill, *reversed(folders)])
    if own:
        return own
    whole = _first_family(families, ["", source.name])
    named = {name: tags for name, tags in families.items() if name and tags is not whole}
    if not named:
        return whole  # most repositories, and no tree need be read

    newest = [tags[max(tags)] for tags in named.values()]
    plugins = _first_family(families, find_plugins(select, newest))
    # A range that only the repository's tags meet was written for those.
    wanted = _parse_range(select.version or "")
    for tags in (plugins, whole):
        if any(_meets(version, wanted) for version in tags):
            return tags
    return plugins or whole


def _tag_names(refs: Iterable[str]) -> list[str]:
    return sorted(ref.removeprefix("refs/tags/") for ref in refs if ref.startswith("refs/tags/"))


def _first_family(families: Mapping[str, _Tags], names: Iterable[str | None]) -> _Tags:
    return next((families[name] for name in names if name is not None and name in families), {})


def _meets(version: "Version", wanted: "SpecifierSet") -> bool:
    return wanted.contains(version, prereleases=bool(wanted.prereleases))


def _parse_tag(tag: str) -> "tuple[str, Version] | None":
    """Return what the tag is a version of (empty for the whole repository), and that version."""
    from packaging.version import InvalidVersion, Version

    match = _TAG.fullmatch(tag)
    if match is None:
        return None
    try:
        return (match[1] or "").rpartition("/")[2], Version(match[2])
    except InvalidVersion:
        return None
