"""What release 0.1.0 wrote, as tests/support/record_release.py stored it.

The archive has a folder for each state:

    git/NAME.bundle, web/HOST/PATH    the sources, as they were when the last state was stored
    project, vendored, merging, interrupted, interrupted-undo       projects
    home, home-interrupted            homes with a user scope
    before/STATE/N                    what the Nth change in that state's history began with
    finished/STATE                    what the release made of that state when it carried on
    consent, bundle, catalogue        a user's agreements; what `export` and `index build` wrote
"""

import os
import tarfile
from functools import cache
from pathlib import Path

from tests.support.builders import Repo
from tests.support.needs import need

DATA = Path(__file__).parents[1] / "data/format-1"
ARCHIVE = DATA / "released-state.tar.xz"
INTERFACE = DATA / "released-interface.json"
HOME = b"@HOME@"
"""Stands for the path of the home in every stored file."""


@cache
def _members():
    with tarfile.open(ARCHIVE) as archive:
        return [(member, archive.extractfile(member).read() if member.isfile() else b"") for member in archive]


def _below(state):
    prefix = f"{state}/"
    found = [(info.name.removeprefix(prefix), info, data) for info, data in _members() if info.name.startswith(prefix)]
    assert found, f"{state} is not stored"
    return found


def files(state):
    return {name: data for name, info, data in _below(state) if info.isfile()}


def folders(state):
    return sorted(name for name, info, _ in _below(state) if info.isdir() and "/" not in name)


def restore(state, folder, home=""):
    """Lay a state out in `folder`, with its modes, links and empty folders."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, info, data in _below(state):
        path = folder / name
        if info.isdir():
            path.mkdir(exist_ok=True)
        elif info.issym():
            need("links")
            path.symlink_to(info.linkname)
        else:
            path.write_bytes(data.replace(HOME, os.fsencode(home)))
            path.chmod(info.mode)
    return folder


def serve_sources(server, scratch):
    """Serve the stored downloads and repositories. Returns the repositories, by their names below acme/."""
    server.files.update(files("web"))
    repos = {}
    for bundle in restore("git", scratch).iterdir():
        repo = Repo(server.root / "github.com/acme" / f"{bundle.stem}.git")
        repo.git("pull", "-q", "--tags", bundle, "main")
        repos[bundle.stem] = repo
    return repos
