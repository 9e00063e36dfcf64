"""This checkout and earlier releases, installed in the same way so that their times can be compared."""

import subprocess
import sys
from pathlib import Path

COMMITS = {"skillpm-0.1": "38a9fd1", "skillpm-0.2": "43bd96c"}
_ROOT = Path(__file__).parents[2]


def gather(folder, releases, ready):
    """Return a folder with the `ready` programs, and with each release and the checkout beside it if they are not."""
    programs = folder / "bin"
    programs.mkdir()
    wanted = ["skillpm", *releases] if releases else []
    installed = {name: _install(folder, name) for name in wanted if name not in ready}
    for name, path in (installed | ready).items():
        (programs / name).symlink_to(Path(path).absolute())
    return programs


def _install(folder, name):
    """Return the program. pip compiles it, and needs the network."""
    print(f"installing {name}", file=sys.stderr)
    source, venv = _ROOT, folder / name
    if name in COMMITS:
        source = folder / f"{name}.tar"
        subprocess.run(["git", "-C", _ROOT, "archive", "--prefix=source/", "-o", source, COMMITS[name]], check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "-q", "--disable-pip-version-check", source], check=True)
    return venv / "bin/skillpm"
