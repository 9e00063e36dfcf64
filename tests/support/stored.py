"""What releases 0.1.0 and 0.2.0 wrote, as record_release.py and record_release_02.py stored it.

The archive of 0.1 has a folder for each state:

    git/NAME.bundle, web/HOST/PATH    the sources, as they were when the last state was stored
    project, vendored, merging, interrupted, interrupted-undo       projects
    home, home-interrupted            homes with a user scope
    before/STATE/N                    what the Nth change in that state's history began with
    finished/STATE                    what the release made of that state when it carried on
    consent, bundle, catalogue        a user's agreements; what `export` and `index build` wrote

The states of 0.2 are below `0.2/`. A machine has the folders `project`, `home` and perhaps `git-info` (.git/info).

    git, web, bundle, catalogue       as above
    team                              a machine with a monorepo and personal choices
    interrupted, finished, merging    that machine, later
    user                              a machine with a user scope
    vendored                          a project
    steps/STATE                       for each step in the history, the line that undoes it, or null for an edit
    before/STATE/N                    the machine as the Nth step found it
"""

import hashlib
import json
import os
import tarfile
from functools import cache
from pathlib import Path

from tests.support.builders import Repo
from tests.support.needs import need

DATA = {"0.1": Path(__file__).parents[1] / "data/format-1", "0.2": Path(__file__).parents[1] / "data/format-2"}
ARCHIVE = "released-state.tar.xz"
INTERFACE = "released-interface.json"
HOME = b"@HOME@"
"""Stands for the path of the home in every stored file."""


def interface(release):
    return json.loads((DATA[release] / INTERFACE).read_bytes())


def path_keys(machine):
    """Return, by placeholder, the key under which the user's state has each scope. A key is a hash of a path."""
    paths = {b"@USER@": machine.config, b"@PROJECT@": machine.project, b"@MEMBER@": machine.project / "api"}
    return {name: hashlib.sha256(bytes(path)).hexdigest()[:32].encode() for name, path in paths.items()}


def substitute(data, replacements):
    for old, new in replacements.items():
        data = data.replace(old, new)
    return data


@cache
def _members(release):
    with tarfile.open(DATA[release] / ARCHIVE) as archive:
        return [(member, archive.extractfile(member).read() if member.isfile() else b"") for member in archive]


def _below(state):
    prefix = f"{state}/"
    members = _members("0.2" if state.startswith("0.2/") else "0.1")
    found = [(info.name.removeprefix(prefix), info, data) for info, data in members if info.name.startswith(prefix)]
    assert found or state in (info.name for info, _ in members), f"{state} is not stored"
    return found


def files(state):
    return {name: data for name, info, data in _below(state) if info.isfile()}


def folders(state):
    return sorted(name for name, info, _ in _below(state) if info.isdir() and "/" not in name)


def restore(state, folder, home="", machine=None):
    """Lay a state out in `folder`, with its modes, links and empty folders."""
    replacements = {HOME: os.fsencode(home)} | (path_keys(machine) if machine else {})
    folder.mkdir(parents=True, exist_ok=True)
    for name, info, data in _below(state):
        path = folder / substitute(name.encode(), replacements).decode()
        if info.isdir():
            path.mkdir(exist_ok=True)
        elif info.issym():
            need("links")
            path.symlink_to(info.linkname)
        else:
            path.write_bytes(substitute(data, replacements))
            path.chmod(info.mode)
            # In a monorepo, `undo` tells by these times which project changed last. 0.1's states have none.
            if info.mtime:
                os.utime(path, (info.mtime, info.mtime))
    return folder


def serve_sources(server, scratch, prefix=""):
    """Serve the stored downloads and repositories. Returns the repositories, by their names below acme/."""
    server.files.update(files(f"{prefix}web"))
    repos = {}
    for bundle in restore(f"{prefix}git", scratch).iterdir():
        repo = Repo(server.root / "github.com/acme" / f"{bundle.stem}.git")
        repo.git("pull", "-q", "--tags", bundle, "main")
        repos[bundle.stem] = repo
    return repos
