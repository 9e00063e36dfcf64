"""What Python's libraries and npm's have in common as sources."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.model.revisions import RELEASE, Release
from skillpm.model.source import Revision, Selection, Source
from skillpm.project.scope import git_root
from skillpm.sources.base import Context, Resolver, Snapshot
from skillpm.sources.folder import FolderTree
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once


class Library(NamedTuple):
    version: str
    root: Path
    """A real path."""
    folders: Sequence[str]
    """The folders that may hold skills, relative to the root."""


class LibrarySnapshot(Snapshot):
    def still_has(self, revision: Revision) -> bool:
        return revision == self.revision


class LibraryResolver(Resolver):
    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._installed: Once[tuple[Release, FolderTree]] = Once()

    @staticmethod
    @abstractmethod
    def find(source: Source, base: Path) -> Library:
        """Find the library, or raise if it is not installed for the project at `base`."""

    @classmethod
    def trusted_folders(cls, base: Path) -> list[Path]:
        """Return the folders in which a library is read without asking the user."""
        return folders_to_search(base)

    @classmethod
    def local_path(cls, source: Source, base: Path) -> Path | None:
        """Return the library's path if it is outside the trusted folders, where a link from a clone could have led."""
        try:
            root = cls.find(source, base).root
        except (SkillpmError, OSError):
            return None  # opening it says why
        if any(fs.is_inside(root, place) for place in cls.trusted_folders(base)):
            return None
        return root

    def open(self, select: Selection, revision: Revision | None) -> Snapshot:
        installed, tree = self._installed.get(None, self._read)
        if isinstance(revision, Release) and revision != installed:
            raise SkillpmError(
                f"{self.source.label} is locked at {revision.release}, but {installed.release} is installed",
                f"install {revision.release} of that library, and run this again",
                kind=ErrorKind.MISMATCH,
            )
        return LibrarySnapshot(self.source, select, tree, installed)

    def _read(self) -> tuple[Release, FolderTree]:
        label = self.source.label
        if not self.context.in_project:
            message = f"{label} means a library of a project, so only a project can have its skills"
            raise SkillpmError(message, "run this in the project, without -g or --system", kind=ErrorKind.INVALID)
        library = self.find(self.source, self.context.base)
        if not RELEASE.fullmatch(library.version):
            raise damaged(self.source, f"{library.version[:40]!r} is not a version")

        folders = []
        skipped = []
        for folder in library.folders:
            place = fs.real(library.root / folder)
            if not fs.is_inside(place, library.root):
                skipped.append(f"skipped: {folder} in {label} is a link that leaves the library")
            elif place.is_dir():
                folders.append(place.relative_to(library.root).as_posix())
        left_out = [str(library.root / "node_modules")]
        if fs.is_inside(fs.real(self.context.base), library.root):
            left_out += self.context.own_files()
        tree = FolderTree(library.root, f"{label} {library.version}", left_out, folders)
        tree.skipped = skipped
        return Release(library.version), tree


def folders_to_search(base: Path) -> list[Path]:
    """Return the project's folder, then those above it in its repository, where a workspace keeps its libraries."""
    project = fs.real(base)
    top = git_root(project) or project
    return [folder for folder in (project, *project.parents) if fs.is_inside(folder, top)]


def read_text(file: Path) -> str:
    """Return the file's text, or an empty string if it is missing or not a regular file."""
    return file.read_bytes().decode("utf-8-sig", errors="replace") if file.is_file() else ""


def damaged(source: Source, cause: str) -> SkillpmError:
    message = f"{source.label} is not properly installed: {cause}"
    return SkillpmError(message, "install that library afresh, and run this again", kind=ErrorKind.INVALID)
