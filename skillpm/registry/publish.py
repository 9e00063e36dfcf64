"""Writing a static site: a well-known index, archives named by their content, and a catalogue page."""

import json
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.registry import catalogue
from skillpm.resolvers import site
from skillpm.skill.content import from_stream
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.pack import zip_chunks


@dataclass(frozen=True)
class Published:
    name: str
    hash: str
    file: str
    digest: str


def require_own_page(folder: Path) -> None:
    page = fs.read_bytes(folder / "index.html")
    if page and catalogue.MARK.encode() not in page:
        message = f"{fs.pretty(folder / 'index.html')} is not a page that skillpm made"
        raise SkillpmError(message, "choose another folder, or --force to replace it", kind=ErrorKind.COLLISION)


def require_publishable(skill: LoadedSkill) -> None:
    if not site.NAME.fullmatch(skill.name):
        cause = "has a name that is not 1 to 64 ASCII letters, digits and hyphens"
    elif not skill.description:
        cause = "has no description"
    elif "hidden-text" in skill.can:
        cause = "has text that a model reads and a person cannot see"
    else:
        return
    raise SkillpmError(f"{skill.name} {cause}, so it cannot be published", kind=ErrorKind.FINDING)


def write_site(folder: Path, title: str, skills: Sequence[LoadedSkill]) -> list[Published]:
    """The index comes after the files that it names."""
    published = [_write_archive(skill, folder) for skill in skills]
    rows = [_index_row(skill, archive) for skill, archive in zip(skills, published, strict=True)]
    index = json.dumps({"$schema": site.SCHEMA, "skills": rows}, indent=2) + "\n"
    fs.write_atomic(folder / site.FOLDERS[0] / "index.json", index.encode())
    fs.write_atomic(folder / ".nojekyll", b"")  # without it, GitHub Pages drops dot-folders
    page = catalogue.render(title, skills, {archive.name: archive.file for archive in published})
    fs.write_atomic(folder / "index.html", page.encode(errors="replace"))
    return published


def _write_archive(skill: LoadedSkill, folder: Path) -> Published:
    digest = from_stream(lambda: zip_chunks(skill.content.files)).digest
    file = f"{site.FOLDERS[0]}/{skill.name}-{digest[:16]}.zip"
    fs.write_atomic(folder / file, zip_chunks(skill.content.files))
    return Published(skill.name, skill.content.hash, file, f"sha256:{digest}")


def _index_row(skill: LoadedSkill, archive: Published) -> dict[str, str]:
    return {
        "name": skill.name,
        "type": "archive",
        "description": " ".join(skill.description.split())[:1024],
        "url": posixpath.basename(archive.file),
        "digest": archive.digest,
    }
