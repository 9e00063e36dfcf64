"""This checkout and the released commit, installed in the same way so that their times can be compared."""

import subprocess
import sys
from pathlib import Path

COMMIT = "38a9fd1"
_ROOT = Path(__file__).parents[2]


def install_both(folder):
    """Returns a folder with the programs `skillpm` and `released`. pip compiles both, and needs the network."""
    archive = folder / "released.tar"
    subprocess.run(["git", "-C", _ROOT, "archive", "--prefix=source/", "-o", archive, COMMIT], check=True)
    programs = folder / "bin"
    programs.mkdir()
    for name, source in (("skillpm", _ROOT), ("released", archive)):
        print(f"installing {name}", file=sys.stderr)
        venv = folder / name
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", "--disable-pip-version-check", source], check=True)
        (programs / name).symlink_to(venv / "bin/skillpm")
    return programs
