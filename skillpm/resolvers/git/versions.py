"""Version ranges over git tags."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.source import Source

_TAG = re.compile(r"(?:(.+)(?:-v|@v?)|v?)(\d.*)")


def parse_range(text: str) -> SpecifierSet:
    """A bare `1.2.3` is that version, and a bare `1.2` any 1.2.x."""
    if bare := re.fullmatch(r"v?(\d.*)", text.strip()):
        text = f"=={bare[1]}" + (".*" if re.fullmatch(r"\d+(\.\d+)?", bare[1]) else "")
    try:
        return SpecifierSet("" if text == "*" else text)
    except InvalidSpecifier:
        hint = "write it as in >=1.2,<2 or ~=1.2"
        raise SkillpmError(f"{text!r} is not a version range", hint, kind=ErrorKind.INVALID) from None


def versions_of(source: Source, refs: Iterable[str]) -> dict[Version, str]:
    """The tags that give this skill's versions: its own if it has any, else its plugin's, else the repository's."""
    families: dict[str, dict[Version, str]] = {}
    for tag in sorted(ref.removeprefix("refs/tags/") for ref in refs if ref.startswith("refs/tags/")):
        if parsed := _parse_tag(tag):
            families.setdefault(parsed[0], {})[parsed[1]] = tag
    names = [source.skill, *reversed((source.path or ".").split("/")), "", source.name]
    return next((families[name] for name in names if name in families), {})


def best_tag(source: Source, refs: Iterable[str]) -> str:
    versions = versions_of(source, refs)
    if allowed := [version for version in versions if _meets(version, source.version or "")]:
        return versions[max(allowed)]
    tags: Sequence[str] = [versions[version] for version in sorted(versions, reverse=True)]
    raise SkillpmError(
        f"no version of {source.skill or 'the skills'} in {source.label} meets {source.version}",
        f"there are {some(tags, 15)}" if tags else "it has no tags such as v1.2.3; --ref takes a branch or a commit",
        kind=ErrorKind.NO_VERSION,
    )


def newer_tag(source: Source, refs: Iterable[str]) -> str | None:
    """The newest release, if it lies above the range."""
    versions = versions_of(source, refs)
    allowed = [version for version in versions if _meets(version, source.version or "")]
    newest = max((version for version in versions if not version.is_prerelease), default=None)
    return versions[newest] if newest and allowed and newest > max(allowed) else None


def tag_meets(tag: str, text: str) -> bool:
    parsed = _parse_tag(tag)
    return parsed is not None and _meets(parsed[1], text)


def _meets(version: Version, text: str) -> bool:
    wanted = parse_range(text)
    return wanted.contains(version, prereleases=bool(wanted.prereleases))


def _parse_tag(tag: str) -> tuple[str, Version] | None:
    if match := _TAG.fullmatch(tag):
        with suppress(InvalidVersion):
            return (match[1] or "").rpartition("/")[2], Version(match[2])
    return None
