"""`python:NAME`: a distribution in the project's virtual environment, known by its .dist-info folder."""

import csv
import json
import os
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from skillpm.model.names import SKILL_FILE
from skillpm.model.source import CONTROL, Source
from skillpm.model.syntax import prefixed_source
from skillpm.sources.libraries.resolver import Library, LibraryResolver, damaged, folders_to_search, read_text
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some

_SITE_PACKAGES = ("lib/*/site-packages", "lib64/*/site-packages", "Lib/site-packages")


class PythonResolver(LibraryResolver):
    @staticmethod
    def find(source: Source, base: Path) -> Library:
        environment = _environment(base, source.label)
        found = [info for info in _distributions(environment) if _source_of(info) == source]
        if not found:
            raise SkillpmError(
                f"{source.label} is not installed in {fs.pretty(environment)}",
                "install it there, and run this again; `skillpm install python:` lists the libraries that have skills",
                kind=ErrorKind.MISSING,
            )
        if len(found) > 1:
            raise damaged(source, f"it is there as {some([info.name for info in found])}")
        return _read(source, found[0])

    @staticmethod
    def installed(base: Path) -> list[Source]:
        sources = []
        for info in _distributions(_environment(base, "Python libraries")):
            source = _source_of(info)
            if source and (_recorded(info, f"/{SKILL_FILE}") or _editable_project(info)):
                sources.append(source)
        return sorted(set(sources), key=lambda source: source.location)

    @classmethod
    def trusted_folders(cls, base: Path) -> list[Path]:
        return [*super().trusted_folders(base), *_active_environment()]


def _environment(base: Path, wanted: str) -> Path:
    """Return the virtual environment to read.

    The project's .venv comes first, since pre-commit and others set VIRTUAL_ENV to the one that skillpm runs in.
    """
    candidates = [*(folder / ".venv" for folder in folders_to_search(base)), *_active_environment()]
    for folder in candidates:
        if folder.is_dir():
            return folder
    raise SkillpmError(
        f"this project has no .venv to find {wanted} in, and VIRTUAL_ENV names no other",
        "create or activate the project's environment, and run this again",
        kind=ErrorKind.MISSING,
    )


def _active_environment() -> list[Path]:
    folder = os.environ.get("VIRTUAL_ENV")
    return [fs.real(Path(folder))] if folder else []


def _distributions(environment: Path) -> list[Path]:
    """Return the .dist-info folder of each installed distribution."""
    folders = [info for site in _site_packages(environment) for info in site.glob("*.dist-info")]
    return sorted(info for info in folders if (info / "METADATA").is_file())


def _site_packages(environment: Path) -> set[Path]:
    sites = {fs.real(site) for pattern in _SITE_PACKAGES for site in environment.glob(pattern)}
    # An environment that was made again with another Python keeps the old one's folder.
    python = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", read_text(environment / "pyvenv.cfg"), re.MULTILINE)
    if python is None:
        return sites
    current = {site for site in sites if site.parent.name.removesuffix("t").endswith(python[1])}
    return current or sites


def _source_of(info: Path) -> Source | None:
    """Return the source for a folder that is called NAME-VERSION.dist-info."""
    return prefixed_source("python", info.stem.rpartition("-")[0])


def _read(source: Source, info: Path) -> Library:
    version = re.search(r"^Version:(.*)", read_text(info / "METADATA"), re.MULTILINE)
    if version is None:
        raise damaged(source, f"{info.name}/METADATA gives no version")
    if not (info / "RECORD").is_file():
        raise damaged(source, f"{info.name} has no RECORD of its files")
    project = _editable_project(info)
    if project is None:
        folders = [posixpath.dirname(path) for path in _recorded(info, f"/{SKILL_FILE}")]
        return Library(version[1].strip(), info.parent, folders)
    if not project.is_dir():
        raise damaged(source, f"it is an editable install of {project}, which is gone")
    root = _import_root(info, project)
    return Library(version[1].strip(), root, _packages(source, root, is_flat=root == project))


def _recorded(info: Path, ending: str) -> list[str]:
    """Return the paths in the distribution's RECORD that have this ending and are inside site-packages."""
    paths = []
    for line in read_text(info / "RECORD").splitlines():
        if ending in line and len(line) < csv.field_size_limit() and not CONTROL.search(line):
            row = next(csv.reader([line]))
            paths.append(posixpath.normpath(row[0].replace("\\", "/")))
    return [path for path in paths if path.endswith(ending) and not path.startswith(("/", "../"))]


def _editable_project(info: Path) -> Path | None:
    try:
        origin = json.loads(read_text(info / "direct_url.json"))
        if not origin["dir_info"]["editable"]:
            return None
        path = unquote(urlsplit(origin["url"]).path)
        return fs.real(Path(re.sub(r"^/(?=[A-Za-z]:)", "", path)))  # file:///C:/x
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _import_root(info: Path, project: Path) -> Path:
    """Return the folder that stands for site-packages, so that a skill has the path that it has in the wheel."""
    for file in _recorded(info, ".pth"):
        for line in read_text(info.parent / file).splitlines():
            if os.path.isdir(line) and fs.is_inside(fs.real(Path(line)), project):
                return fs.real(Path(line))
    return project


def _packages(source: Source, root: Path, *, is_flat: bool) -> list[str]:
    """Return the folders that a wheel would hold.

    In a flat layout the others may hold skills that the project only uses.
    """
    namespace = source.library.partition("-")[0]
    packages = []
    for folder in sorted(root.iterdir()):
        is_package = not is_flat or folder.name == namespace or (folder / "__init__.py").is_file()
        if is_package and folder.name.isidentifier() and folder.is_dir():
            packages.append(folder.name)
    return packages
