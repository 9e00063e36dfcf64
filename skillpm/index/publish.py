"""Writing a static site: a well-known index, archives named by their content, and the catalogue's pages."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.content.archive import zip_chunks
from skillpm.content.lint.audit import hidden_text
from skillpm.content.loaded import LoadedSkill
from skillpm.content.tree import Spool
from skillpm.index.catalogue.folder import PageWriter, has_skill_page, own_origin, require_room_for_pages
from skillpm.index.catalogue.front_page import Card, front_page
from skillpm.index.catalogue.skill_writer import load_archive, write_skill
from skillpm.model.names import SKILL_FILE
from skillpm.sources import site
from skillpm.sources.site_history import FOLDERS, History, SkillVersion, history_rows, read_history
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.workers import map_in_workers

INDEX = f"{FOLDERS[0]}/index.json"

_SKILLS_A_WORKER = 20
"""A worker takes about as long to start as this many skills take to render."""
_MOST_WORKERS = 16


@frozen
class Published:
    name: str
    hash: str
    file: str
    digest: str
    version: str | None = None


class Catalogue(NamedTuple):
    listed: Sequence[str]
    """The skills that it lists. One is offered only if it has a version that is not yanked."""
    history: History
    """Every skill's versions, including skills that are no longer listed."""

    def current(self, name: str) -> SkillVersion | None:
        return next((version for version in self.history.get(name, ()) if version.yanked is None), None)


def require_publishable(skill: LoadedSkill) -> None:
    if not site.NAME.fullmatch(skill.name):
        cause = "has a name that is not 1 to 64 ASCII letters, digits and hyphens"
    elif not skill.description:
        cause = "has no description"
    elif hidden_text(skill.content):
        cause = "has text that a model reads and a person cannot see"
    else:
        return
    raise SkillpmError(f"{skill.name} {cause}, so it cannot be published", kind=ErrorKind.FINDING)


def read_catalogue(folder: Path) -> Catalogue:
    """Read what earlier builds left in a folder. A skill with no history starts one from its listed version."""
    file = folder / INDEX
    data = fs.read_bytes(file)
    if data is None:
        return Catalogue((), {})
    try:
        document = json.loads(fs.decode(data, fs.pretty(file)))
        rows = {row["name"]: row for row in document["skills"]}
        history = dict(read_history(document))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise SkillpmError(
            f"{fs.pretty(file)} is damaged, so its versions cannot be kept: {error}",
            "restore it; or `skillpm index build` with --force starts again, and forgets what was yanked",
            kind=ErrorKind.INVALID,
        ) from None
    for name in rows.keys() - history.keys():
        with suppress(SkillpmError, OSError):  # it is another tool's entry
            history[name] = [_version_of_row(folder, name, rows[name])]
    listed = [name for name in rows if name in history and site.NAME.fullmatch(name)]
    return Catalogue(list(dict.fromkeys(listed + _withdrawn(folder, history))), history)


def _withdrawn(folder: Path, history: History) -> list[str]:
    """Return the skills that still have a page, though all of their versions are yanked."""
    all_yanked = [name for name, versions in history.items() if all(version.yanked for version in versions)]
    return [name for name in all_yanked if site.NAME.fullmatch(name) and has_skill_page(folder, name)]


def add_skills(folder: Path, earlier: Catalogue, skills: Sequence[LoadedSkill]) -> tuple[Catalogue, list[str]]:
    """Write the skills' archives. Returns a catalogue that lists only these skills, and any warnings."""
    history = dict(earlier.history)
    warnings = []
    for skill in skills:
        versions = history.get(skill.name, ())
        same = next((version for version in versions if version.hash == skill.content.hash), None)
        if same and same.yanked:
            warnings.append(f"{skill.name} {same.label} was yanked, so it is not offered again: {same.yanked}")
            continue
        new = _write_archive(skill, folder)
        is_number_taken = bool(new.version) and any(version.version == new.version for version in versions)
        if same is None and is_number_taken:
            warnings.append(f"{skill.name} {new.version} was published before with other files; raise metadata.version")
        history[skill.name] = [new, *(version for version in versions if version.hash != new.hash)]
    return Catalogue([skill.name for skill in skills], history), warnings


def write_site(
    folder: Path, title: str | None, state: Catalogue, *, origin: str = "", only: str | None = None
) -> list[Published]:
    """Write the index and, given a title, the pages. Both are made from the archives, which must be there.

    `origin` is where readers get skillpm. Without it, the earlier build's is kept.
    `only` names the one skill that has changed. The other skills' pages are then kept.
    So are pages that skillpm did not make.
    """
    offered = {name: state.current(name) for name in state.listed}
    versions = {name: version for name, version in offered.items() if version}
    rows = []
    for name, version in versions.items():
        with ExitStack() as stack:
            skill = load_archive(folder, name, version.url, version.digest, stack, keep=lambda path: path == SKILL_FILE)
            rows.append(_index_row(skill, version))
    if title is not None:
        descriptions = {row["name"]: row["description"] for row in rows}
        _write_pages(folder, title, origin or own_origin(folder), state, descriptions, only)
    index = {"$schema": site.SCHEMA, "skills": rows, "history": history_rows(state.history)}
    fs.write_atomic(folder / INDEX, (json.dumps(index, indent=2) + "\n").encode())
    fs.write_atomic(folder / ".nojekyll", b"")  # without it, GitHub Pages drops dot-folders
    files = {name: f"{FOLDERS[0]}/{version.url}" for name, version in versions.items()}
    return [Published(name, each.hash, files[name], each.digest, each.version) for name, each in versions.items()]


def _write_pages(
    folder: Path, title: str, origin: str, state: Catalogue, descriptions: Mapping[str, str], only: str | None
) -> None:
    require_room_for_pages(folder)
    kept = {name for name in descriptions if only not in (None, name) and has_skill_page(folder, name)}
    write = partial(write_skill, folder, title, frozenset(descriptions), replace=only is None)
    jobs = [(name, state.history[name], name in kept) for name in state.listed]
    results = map_in_workers(write, jobs, most=min(len(jobs) // _SKILLS_A_WORKER, _MOST_WORKERS))
    cards = []
    written: set[str] = set()
    for name, (capabilities, pages) in zip(state.listed, results, strict=True):
        written.update(pages)
        if current := state.current(name):
            cards.append(Card(name, descriptions[name], current.version, capabilities))
    PageWriter(folder, replace=only is None).finish(front_page(title, origin, cards), written, kept)


def _write_archive(skill: LoadedSkill, folder: Path) -> SkillVersion:
    archive = Spool().add(zip_chunks(skill.content.files))
    file = f"{skill.name}-{archive.digest[:16]}.zip"
    fs.write_atomic(folder / FOLDERS[0] / file, archive.stream())
    return SkillVersion(_declared_version(skill), skill.content.hash, file, f"sha256:{archive.digest}")


def _version_of_row(folder: Path, name: str, row: Mapping[str, Any]) -> SkillVersion:
    url, digest = str(row.get("url")), str(row.get("digest"))
    with ExitStack() as stack:
        skill = load_archive(folder, name, url, digest, stack)
        return SkillVersion(_declared_version(skill), skill.content.hash, url, digest)


def _declared_version(skill: LoadedSkill) -> str | None:
    metadata = skill.fields.get("metadata")
    version = metadata.get("version") if isinstance(metadata, Mapping) else None
    version = version or skill.fields.get("version")
    if not isinstance(version, str):
        return None
    return " ".join(version.split())[:100] or None


def _index_row(skill: LoadedSkill, version: SkillVersion) -> dict[str, str]:
    return {
        "name": skill.name,
        "type": "archive",
        "description": " ".join(skill.description.split())[:1024],
        "url": version.url,
        "digest": version.digest,
    }
