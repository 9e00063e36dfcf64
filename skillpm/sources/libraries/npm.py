"""`npm:NAME`: a package in the project's node_modules."""

import json
from pathlib import Path

from skillpm.model.names import SKILL_FILE
from skillpm.model.source import Source
from skillpm.model.syntax import prefixed_source
from skillpm.sources.libraries.resolver import Library, LibraryResolver, damaged, folders_to_search, read_text
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError

_SKILL_FOLDERS = ("skills", "dist/skills", ".agents/skills")
_NO_VERSION = "0.0.0"
"""For a workspace's private package, which needs none."""


class NpmResolver(LibraryResolver):
    @staticmethod
    def find(source: Source, base: Path) -> Library:
        modules = _node_modules(base, source.label)
        for folder in modules:
            # With pnpm, and in any workspace, this is a link.
            root = fs.real(folder / source.library)
            if (root / "package.json").is_file():
                return Library(_version(source, root), root, _skill_folders(root))
        raise SkillpmError(
            f"{source.label} is not installed in {fs.pretty(modules[0])}",
            "install the project's packages, and run this again; `skillpm install npm:` lists those that have skills",
            kind=ErrorKind.MISSING,
        )

    @staticmethod
    def installed(base: Path) -> list[Source]:
        names = set()
        for folder in _node_modules(base, "npm packages"):
            for package in [*folder.glob("[!@.]*"), *folder.glob("@*/*")]:
                if (package / "package.json").is_file() and _skill_folders(package):
                    names.add(package.relative_to(folder).as_posix())
        sources = [prefixed_source("npm", name) for name in sorted(names)]
        return [source for source in sources if source]


def _node_modules(base: Path, wanted: str) -> list[Path]:
    """Return the project's node_modules folders, the nearest first, as Node searches them."""
    folders = [folder / "node_modules" for folder in folders_to_search(base)]
    found = [folder for folder in folders if folder.is_dir()]
    if not found:
        message = f"this project has no node_modules to find {wanted} in"
        raise SkillpmError(message, "install the project's packages, and run this again", kind=ErrorKind.MISSING)
    return found


def _version(source: Source, root: Path) -> str:
    try:
        package = json.loads(read_text(root / "package.json"))
    except (ValueError, RecursionError):
        package = None
    if not isinstance(package, dict):
        raise damaged(source, "its package.json is not a JSON object")
    return str(package.get("version") or _NO_VERSION)


def _skill_folders(root: Path) -> list[str]:
    if (root / SKILL_FILE).is_file():
        return ["."]
    return [folder for folder in _SKILL_FOLDERS if (root / folder).is_dir()]
