"""Finds a skill's builds: the trees that a source made of it for different agents, each in that agent's folder.

Every build is pinned, whichever agents are in use. So an agent that is added later, by anybody, gets its own.
"""

import posixpath

from skillpm.agents.builds import build_folders
from skillpm.content.discover import Finder, Skill
from skillpm.content.extract import prefetch
from skillpm.sources.base import Snapshot
from skillpm.util.paths import join


def find_builds(snapshot: Snapshot, under: str, name: str, path: str) -> dict[str, str]:
    """Return the path of each build of the skill at `path`, by the build's name. Mere mirrors are not builds."""
    offered = _offered(snapshot, under, path)
    if len(offered) < 2:
        return {}
    prefetch(snapshot.tree, list(offered.values()))
    finder = Finder(snapshot.tree, under)
    builds = {build: other for build, other in offered.items() if finder.at(other) == Skill(name, other)}
    hashes = {snapshot.content(other).hash for other in builds.values()}
    return builds if len(hashes) > 1 else {}


def other_builds(snapshot: Snapshot, under: str, path: str) -> list[str]:
    """Return the further trees that an install of the skill at `path` could bring."""
    others = [other for other in _offered(snapshot, under, path).values() if other != path]
    prefetch(snapshot.tree, others)
    return others


def may_have_builds(path: str, under: str) -> bool:
    """Return False for a skill at the top or in `skills/`. That is the skill itself, and any other is a mirror."""
    inner = path.removeprefix(f"{under}/")
    return path != under and "/" in inner and not inner.startswith("skills/")


def _offered(snapshot: Snapshot, under: str, like: str) -> dict[str, str]:
    if not may_have_builds(like, under):
        return {}
    name = posixpath.basename(like)
    paths = {build: join(under, f"{folder}/{name}") for build, folder in build_folders().items()}
    return {build: path for build, path in paths.items() if snapshot.has_skill(path)}
