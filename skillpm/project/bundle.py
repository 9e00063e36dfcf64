"""The layout of a bundle, which `export` writes and `install --from` reads."""

from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.project.manifest import Manifest
from skillpm.project.scope import PATCHES

MARKER = "skillpm.bundle"
FORMAT = b"version = 1\n"


def skill_folder(hash: str) -> str:
    return f"skills/{hash.removeprefix('sha256:')}"


def patch_path(key: PinKey) -> str:
    return f"{PATCHES}/{key}.patch"


def copy_entries(edits: Edits, manifest: Manifest) -> None:
    """Add the part of a manifest that travels. Its policy, indexes and allowances do not."""
    if manifest.patches:
        edits.extend("patches", map(str, manifest.patches))
    for entry in manifest.entries:
        edits.add(entry)
