"""Which scope a command means, where its files are, and the line that a project's writes may not cross."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import platformdirs

from skillpm.model.names import PERSONAL, TEAM, PinKey
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, shell
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex

MANIFEST = "skillpm.toml"
LOCK = "skillpm.lock"
PATCHES = "skillpm-patches"
STATE = ".skillpm"
PATCH_ATTRIBUTES = b"# A patch is exact bytes, so git must not convert its line endings.\n*.patch -text\n"

_WORKTREE_LINK = regex(rb"gitdir: ([^\0\n]+)/worktrees/[^/]+")

ScopeKind = Literal["project", "user", "system"]


@frozen
class Scope:
    kind: ScopeKind
    root: Path
    """The folder of the manifest and the lock."""
    state: Path
    """The folder of receipts, staging and backups."""
    cwd: Path
    project: Path | None
    """The project around `cwd`, whatever the scope."""
    is_personal: bool = False
    """Whether the manifest, the lock and the patches are this person's own, and not those in `root`."""
    reached_by: str | None = None
    """The way to `cwd` from where the command was typed, if that was elsewhere: what -C must say in a hint."""
    is_visited: bool = False
    """Whether a command on another project has come to this one, as a root's does to its members."""

    @property
    def layer(self) -> str:
        """Return the name of the layer whose files it means."""
        return PERSONAL if self.is_personal else TEAM

    @property
    def manifest(self) -> Path:
        return self._files / MANIFEST

    @property
    def lock(self) -> Path:
        return self._files / LOCK

    @property
    def patches(self) -> Path:
        return (self._files if self.is_personal else self.base) / PATCHES

    @cached_property
    def personal(self) -> "Scope":
        return replace(self, is_personal=True)

    @cached_property
    def team(self) -> "Scope":
        return replace(self, is_personal=False)

    @cached_property
    def _files(self) -> Path:
        """Return the folder of the layer's files.

        Personal ones are kept by repository, where no clone can write them.
        """
        if not self.is_personal:
            return self.root
        return fs.real(user_state()) / "personal" / path_key(main_checkout(self.root))

    @property
    def own_project(self) -> Path | None:
        """Return the project, unless a wider scope was asked for."""
        return self.project if self.kind == "project" else None

    @cached_property
    def base(self) -> Path:
        """Return what relative paths start from. A user's manifest may be a link into a dotfiles repository."""
        return self.root if self.kind == "project" else fs.real(self.root / MANIFEST).parent

    @property
    def flag(self) -> str:
        """Return what a command in a hint needs, to mean this scope."""
        return self.directory_flag + {"project": "", "user": " -g", "system": " --system"}[self.kind]

    @property
    def directory_flag(self) -> str:
        return f" -C {shell(self.reached_by)}" if self.reached_by else ""

    def command(self, name: str, *words: str) -> str:
        """Format a command on this scope, in backticks, for a hint."""
        flags = self.flag
        if self.is_personal and name in ("install", "remove"):
            flags += " --personal"
        return f"`skillpm {name}{flags} {shell(*words)}`" if words else f"`skillpm {name}{flags}`"

    def git_command(self, words: str, paths: Iterable[Path]) -> str:
        """Format a git command on paths in this project, for a hint."""
        relative = [os.path.relpath(path, self.cwd) for path in paths]
        return f"`git{self.directory_flag} {words} {shell(*relative)}`"

    def add_scope_flags(self, hint: str, name: str) -> str:
        """Add this scope's flags to a command in a hint that was written without a scope."""
        return hint.replace(f"`skillpm {name}`", self.command(name))

    def require_rights(self) -> None:
        if self.kind != "system":
            return
        nearest = next(folder for folder in (self.root, *self.root.parents) if folder.exists())
        if (hasattr(os, "geteuid") and os.geteuid() != 0) or not os.access(nearest, os.W_OK):
            hint = "run it with sudo, or as an administrator; -g installs for you alone"
            raise SkillpmError(
                "--system needs root, since the system's skills belong to root", hint, kind=ErrorKind.RIGHTS
            )

    def contain(self, path: Path) -> Path:
        """Return the real path.

        Refuse it if a project's own files would lead a write out of it, or into git's folder.
        """
        real = fs.real(path)
        if self.is_personal and path in (self.manifest, self.lock, self.patches):
            return real
        if self.kind == "project":
            inside = fs.is_inside(real, self.root)
            parts = {part.lower().rstrip(". ") for part in real.parts[len(self.root.parts) :]}
            if not inside or not parts.isdisjoint({".git", "git~1", STATE}):
                raise SkillpmError(
                    f"{fs.pretty(path)} leads to {real}, where a project may not write",
                    "keep a project's folders and links inside it; with -g, --dir may be anywhere",
                    kind=ErrorKind.REFUSED,
                )
        return real

    def own(self, *parts: str) -> Path:
        """Return a path in the state folder. A project's may have come with a clone, so no link is followed there."""
        path = self.state.joinpath(*parts)
        if self.kind == "project" and fs.real(path) != path:
            raise SkillpmError(
                f"{fs.pretty(path)} is behind a link", f"delete {fs.pretty(self.state)}", kind=ErrorKind.REFUSED
            )
        return path

    def is_own_file(self, path: Path) -> bool:
        if path.parent == self.contain(self.patches) and (path.suffix == ".patch" or path.name == ".gitattributes"):
            return True
        return path in (self.contain(self.manifest), self.contain(self.lock))

    def patch_file(self, key: PinKey) -> Path:
        path = self.contain(self.patches) / f"{key}.patch"
        if fs.is_link(path):
            raise SkillpmError(f"{fs.pretty(path)} is a link", "put the patch itself there", kind=ErrorKind.REFUSED)
        return path

    def key(self, path: Path) -> str:
        """Return how a receipt names a path: relative in a project, so that the checkout can move."""
        if self.kind != "project":
            return str(path)
        depth = len(self.root.parts)
        is_plainly_below = len(path.parts) > depth and path.parts[:depth] == self.root.parts
        # `relative_to` takes ten times as long, and there may be thousands of receipts.
        return "/".join(path.parts[depth:]) if is_plainly_below else path.relative_to(self.root).as_posix()


def user_cache() -> Path:
    return platformdirs.user_cache_path("skillpm", appauthor=False)


def user_state() -> Path:
    return platformdirs.user_state_path("skillpm", appauthor=False)


def user_config() -> Path:
    return fs.real(platformdirs.user_config_path("skillpm", appauthor=False))


def system_configs() -> list[Path]:
    """Return the system's configuration paths. Those that a desktop session adds come before the one that sudo sees."""
    folders = platformdirs.site_config_dir("skillpm", appauthor=False, multipath=True)
    return [fs.real(Path(folder)) for folder in folders.split(os.pathsep)]


def find_scope(kind: ScopeKind = "project", cwd: Path | None = None) -> Scope:
    here = fs.real(cwd or Path.cwd())
    if not here.is_dir():
        raise SkillpmError(f"{cwd} is not a folder", "check the path after -C", kind=ErrorKind.INVALID)
    config, systems = user_config(), system_configs()
    project = _project_root(here)
    if kind == "system" or (kind == "project" and project in systems):
        root = next((folder for folder in systems if os.path.lexists(folder / MANIFEST)), systems[-1])
        return Scope("system", root, root / STATE, here, None)
    project = None if project == config else project
    if kind == "project" and project:
        return Scope("project", project, project / STATE, here, project)
    return Scope("user", config, user_state(), here, project)


def with_wider(scope: Scope) -> list[Scope]:
    """Return the scope, then the others whose skills an agent also sees."""
    wider: dict[ScopeKind, tuple[ScopeKind, ...]] = {"project": ("user", "system"), "user": ("system",), "system": ()}
    return [scope, *(find_scope(kind, scope.cwd) for kind in wider[scope.kind])]


def main_checkout(project: Path) -> Path:
    """Return the same project in its repository's first worktree, so that what is kept for it holds in all of them."""
    root = git_root(project)
    if root is None or not (root / ".git").is_file():
        return project
    link = _WORKTREE_LINK.fullmatch((root / ".git").read_bytes().strip())
    if link is None:
        return project
    first_worktree = os.fsdecode(link[1]).removesuffix("/.git")
    return fs.real(root / first_worktree) / project.relative_to(root)


def path_key(project: Path) -> str:
    """Return a name for what is kept about a project in the user's own folders."""
    return hashlib.sha256(bytes(project)).hexdigest()[:32]


def git_root(folder: Path) -> Path | None:
    return next((above for above in _upward(folder) if os.path.lexists(above / ".git")), None)


def folders_above(folder: Path) -> list[Path]:
    """Return the folders above, up to the outermost repository's root, so that a submodule is still in its project."""
    folders = _upward(folder)
    repositories = [index for index, above in enumerate(folders) if os.path.lexists(above / ".git")]
    return folders[1 : max(repositories, default=len(folders)) + 1]


def _project_root(here: Path) -> Path | None:
    for folder in _upward(here):
        if os.path.lexists(folder / MANIFEST) or os.path.lexists(folder / ".git"):
            return folder
    return None if here == fs.real(Path.home()) else here


def _upward(folder: Path) -> list[Path]:
    """Return the folder and those above it, stopping below home."""
    folders = [folder, *folder.parents]
    home = fs.real(Path.home())
    return folders[: folders.index(home)] if home in folders else folders
