"""Paths inside a source or a skill, which have forward slashes on every system."""

from bisect import bisect_left
from collections.abc import Sequence


def join(folder: str, path: str) -> str:
    if folder == ".":
        return path
    if path == ".":
        return folder
    return f"{folder}/{path}"


def is_below(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")


def paths_below(paths: Sequence[str], folder: str) -> Sequence[str]:
    """Return the paths inside a folder. `paths` must be sorted."""
    if folder == ".":
        return paths
    # "0" is the character that follows "/".
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]
