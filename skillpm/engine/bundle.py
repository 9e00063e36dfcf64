"""The layout of a bundle, which `export` writes and `install --from` reads."""

from skillpm.scope.manifest import Manifest
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.scope import PATCHES

MARKER = "skillpm.bundle"
FORMAT = b"version = 1\n"


def skill_folder(hash: str) -> str:
    return f"skills/{hash.removeprefix('sha256:')}"


def patch_path(name: str) -> str:
    return f"{PATCHES}/{name}.patch"


def copy_entries(editor: ManifestEditor, manifest: Manifest) -> None:
    """The part of a manifest that travels. Its policy, indexes and allowances do not."""
    if manifest.patches:
        editor.extend("patches", manifest.patches)
    editor.put_skills(manifest.skills.values())
    for entry in manifest.sets.values():
        editor.put_set(entry)
