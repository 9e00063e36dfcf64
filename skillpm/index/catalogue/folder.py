"""The pages in a site's folder: which of them skillpm made, and writing and removing those."""

import re
from collections.abc import Collection, Iterable
from html import unescape
from pathlib import Path

from skillpm.content.loaded import LoadedSkill
from skillpm.index.catalogue.layout import FRONT, MARK, PAGES, Page, file_page_name, signature, skill_page_name
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError

_HEAD_BYTES = 1000
_TITLE_OF_FRONT = re.compile(r"<title>(.*?)</title>", re.DOTALL)
_ORIGIN = re.compile(r'<span id="origin">(.*?)</span>')
_TITLE_OF_SKILL = re.compile(r"<title>[^ ]+ · (.*?)</title>", re.DOTALL)


class PageWriter:
    def __init__(self, folder: Path, *, replace: bool) -> None:
        self._folder = folder
        self._replace = replace
        self.written: set[str] = set()

    def write(self, page: Page) -> None:
        self._write(self._folder / PAGES / page.file_name, page.data)
        self.written.add(page.file_name)

    def write_all(self, pages: Iterable[Page]) -> None:
        for page in pages:
            self.write(page)

    def finish(self, front: Page, written: Collection[str], kept_skills: Collection[str]) -> None:
        """Write the front page, and remove skillpm's pages that were not written and are not of a kept skill."""
        if self._replace or _has_own_front_page(self._folder):
            self._write(self._folder / FRONT, front.data)
        for path in _pages_in(self._folder):
            if path.name not in written and path.stem.partition("_")[0] not in kept_skills and _is_signed(path):
                path.unlink()

    def _write(self, path: Path, data: bytes) -> None:
        """Write a page only if it has changed, so that an upload can skip the others by their dates."""
        if fs.read_bytes(path) == data:
            return
        if self._replace or not _is_somebody_elses(self._folder, path):
            fs.write_atomic(path, data)


def require_own_pages(folder: Path, skills: Iterable[LoadedSkill]) -> None:
    """Raise if a build would replace a page that skillpm did not make."""
    paths = [folder / FRONT]
    for skill in skills:
        paths += [folder / PAGES / name for name in _page_names(skill)]
    for path in paths:
        if _is_somebody_elses(folder, path):
            message = f"{fs.pretty(path)} is not a page that skillpm made"
            raise SkillpmError(message, "choose another folder, or --force to replace it", kind=ErrorKind.COLLISION)


def require_room_for_pages(folder: Path) -> None:
    place = folder / PAGES
    if fs.is_link(place) or place.is_file():
        message = f"{fs.pretty(place)} is not a plain folder, and the skills' pages go there"
        raise SkillpmError(message, "move it away, or choose another folder", kind=ErrorKind.COLLISION)


def own_title(folder: Path) -> str | None:
    """Return the catalogue's title, or None if the folder has no page that skillpm made."""
    if _has_own_front_page(folder):
        return _find(_TITLE_OF_FRONT, folder / FRONT)
    of_skills = sorted(path for path in _pages_in(folder) if "_" not in path.name)
    titles = (_find(_TITLE_OF_SKILL, path) for path in of_skills if _is_signed(path))
    return next(titles, None)


def own_origin(folder: Path) -> str:
    """Return the address that the front page gives for skillpm itself, if it gives one."""
    return (_find(_ORIGIN, folder / FRONT) or "") if _has_own_front_page(folder) else ""


def has_skill_page(folder: Path, name: str) -> bool:
    return _is_signed(folder / PAGES / skill_page_name(name))


def _page_names(skill: LoadedSkill) -> list[str]:
    return [skill_page_name(skill.name), *(file_page_name(skill.name, path) for path in skill.files)]


def _has_own_front_page(folder: Path) -> bool:
    return MARK.encode() in (fs.read_bytes(folder / FRONT) or b"")


def _pages_in(folder: Path) -> Iterable[Path]:
    return (folder / PAGES).glob("*.html")


def _is_somebody_elses(folder: Path, path: Path) -> bool:
    if not fs.read_bytes(path):
        return False
    if path == folder / FRONT:
        return not _has_own_front_page(folder)  # an earlier release's front page has no signature
    return not _is_signed(path)


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return signature(path.name).encode(errors="replace") in file.read(_HEAD_BYTES)


def _find(pattern: re.Pattern[str], path: Path) -> str | None:
    found = pattern.search(path.read_text("utf-8", errors="replace"))
    return unescape(found[1]) if found else None
