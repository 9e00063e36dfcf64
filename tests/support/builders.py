"""Skills, archives and repositories for tests."""

import io
import os
import re
import shutil
import stat
import subprocess
import tarfile
import warnings
import zipfile
from pathlib import Path

from tests.support.needs import need

_NOT_ON_WINDOWS = re.compile(
    r'[\0-\x1f<>:"|?*]|(\w\.| )(/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)', re.IGNORECASE
)


class Exe(str):
    """The text of an executable file."""


class Link(str):
    """The target of a symbolic link."""


def skill_md(name, body="Do the thing.\n", extra=""):
    return f"---\nname: {name}\ndescription: What {name} does.\n{extra}---\n{body}"


def skill(name, at=None, body="Do the thing.\n", extra="", files=None):
    """A skill's files, below the folder `at` (skills/NAME by default, "" for the root)."""
    prefix = f"skills/{name}/" if at is None else at and f"{at}/"
    return {prefix + path: data for path, data in {"SKILL.md": skill_md(name, body, extra), **(files or {})}.items()}


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def write(folder, files):
    """None deletes."""
    for name, data in files.items():
        if _NOT_ON_WINDOWS.search(str(name)):
            need("names that Windows forbids")
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if data is None:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif isinstance(data, Link):
            need("links")
            path.symlink_to(data)
        else:
            path.write_bytes(as_bytes(data))
            path.chmod(0o755 if isinstance(data, Exe) else 0o644)
    return Path(folder)


def read(folder, without=(".git", ".skillpm")):
    files = {}
    for entry in list(os.scandir(folder)) if os.path.isdir(folder) else ():
        if entry.name in without:
            continue
        if entry.is_dir(follow_symlinks=False):
            files |= {f"{entry.name}/{name}": data for name, data in read(entry.path, without).items()}
        elif os.path.isfile(entry):
            with open(entry, "rb") as file:
                files[entry.name] = file.read()
    return files


def _entries(files):
    for name, data in files.items() if isinstance(files, dict) else files:
        yield name, as_bytes(data), 0o755 if isinstance(data, Exe) else 0o644, isinstance(data, Link)


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for name, data, mode, link in _entries(files):
            info = zipfile.ZipInfo(name)
            info.external_attr = (mode | (stat.S_IFLNK if link else stat.S_IFREG)) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data, mode, link in _entries(files):
            info = tarfile.TarInfo(name)
            info.mode = mode
            if link:
                info.type, info.linkname = tarfile.SYMTYPE, data.decode()
            else:
                info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


GIT = shutil.which("git")


def git(folder, *args, check=True, env=None):
    need("git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    command = [GIT, *identity, "-c", "maintenance.auto=false", "-C", str(folder), *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, stdin=subprocess.DEVNULL)
    assert not (check and done.returncode), done.stderr + done.stdout
    return done.stdout.strip() if check else done


class Repo:
    def __init__(self, path, url=None, filters=True):
        self.path, self.url = path, url or path.as_uri()
        path.mkdir(parents=True, exist_ok=True)
        self._init()
        if filters:
            with (path / ".git/config").open("a") as config:
                config.write("[uploadpack]\nallowFilter = true\nallowReachableSHA1InWant = true\n")

    def _init(self):
        git(self.path, "init", "-q", "--template=")

    def commit(self, files):
        write(self.path, files)
        self.git("add", "-Af")
        self.git("-c", "core.autocrlf=false", "commit", "-qm", "change", "--allow-empty")
        self.head = self._read_head()
        return self.head

    def _read_head(self):
        """A commit leaves its branch in a file of its own, which spares a process."""
        folder = self.path / ".git"
        branch = folder / (folder / "HEAD").read_text("utf-8").removeprefix("ref: ").strip()
        return branch.read_text().strip() if branch.is_file() else self.git("rev-parse", "HEAD")

    def git(self, *args):
        return git(self.path, *args)
