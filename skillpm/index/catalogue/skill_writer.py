"""Writes one skill's pages from its archives. Each worker process loads this, so it imports no network code."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from skillpm.content.archive import open_file
from skillpm.content.extract import extract
from skillpm.content.files import from_stream, read_span
from skillpm.content.loaded import LoadedSkill
from skillpm.index.catalogue.folder import PageWriter
from skillpm.index.catalogue.skill_page import Offer, earlier_version_pages, skill_pages, withdrawn_page
from skillpm.index.catalogue.versions import ARCHIVE_NAME, version_list
from skillpm.sources.site_history import FOLDERS, SkillVersion
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError


def write_skill(
    folder: Path, title: str, offered: Collection[str], job: tuple[str, Sequence[SkillVersion], bool], *, replace: bool
) -> tuple[Sequence[str], set[str]]:
    """Write one skill's pages, unless they are kept. Return its capabilities and the names of the pages written."""
    name, versions, is_kept = job
    writer = PageWriter(folder, replace=replace)
    available = [version for version in versions if version.yanked is None]
    if not available:
        writer.write(withdrawn_page(title, name, versions))
        return (), writer.written
    current, *others = available
    with ExitStack() as stack:
        skill = load_archive(folder, name, current.url, current.digest, stack)
        offer = Offer(skill, skill.can, current)
        if not is_kept:
            earlier = _write_earlier_versions(folder, writer, title, name, others, offered)
            writer.write_all(skill_pages(title, offer, version_list(name, versions, current, earlier), offered))
    return offer.capabilities, writer.written


def _write_earlier_versions(
    folder: Path, writer: PageWriter, title: str, name: str, versions: Sequence[SkillVersion], offered: Collection[str]
) -> dict[str, Sequence[str]]:
    """Write the pages of each of these versions whose archive can be read, and return its capabilities by its hash."""
    written = {}
    for version in versions:
        with ExitStack() as stack:
            try:
                skill = load_archive(folder, name, version.url, version.digest, stack)
            except SkillpmError:
                continue  # the list of versions says that it was not checked
            offer = Offer(skill, skill.can, version)
            writer.write_all(earlier_version_pages(title, offer, offered))
        written[version.hash] = offer.capabilities
    return written


def load_archive(
    folder: Path, name: str, url: str, digest: str, stack: ExitStack, keep: Callable[[str], bool] | None = None
) -> LoadedSkill:
    file = folder / FOLDERS[0] / url
    is_there = ARCHIVE_NAME.fullmatch(url) and file.is_file()
    if not is_there or f"sha256:{from_stream(lambda: read_span(file)).digest}" != digest:
        message = f"{fs.pretty(file)}, which has the version of {name} to offer, is missing or has changed"
        raise SkillpmError(message, "put it back, or build a new version", kind=ErrorKind.MISSING)
    return LoadedSkill(name, extract(open_file(file, fs.pretty(file), "", stack), ".", keep))
