"""A repository on the test server. Its plain commits are written here, in a tenth of the time that git takes."""

import hashlib
import os
import time
import zlib

from tests.support.builders import Link, Repo, write
from tests.support.needs import WINDOWS, need

_FORMAT = "[core]\nrepositoryformatversion = 0\nfilemode = true\nbare = false\n"
_BRANCH = "refs/heads/main"


class HostedRepo(Repo):
    """Git takes over for good as soon as a test runs it here, or commits a link or a file that git gives a meaning."""

    _is_ours = False

    def _init(self):
        if WINDOWS or (self.path / ".git").exists():
            super()._init()
            return
        need("git")
        write(self.path / ".git", {"HEAD": f"ref: {_BRANCH}\n", "config": _FORMAT})
        for folder in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
            (self.path / ".git" / folder).mkdir(parents=True)
        self._is_ours = True

    def commit(self, files):
        is_special = any(".git" in str(name).lower() or isinstance(data, Link) for name, data in files.items())
        if is_special or not self._is_ours:
            return super().commit(files)
        write(self.path, files)
        branch = self.path / ".git" / _BRANCH
        parent = f"parent {branch.read_text()}" if branch.exists() else ""
        who = f"Test <test@example.com> {int(time.time())} +0000"
        tree = self._store(b"tree", self._listing(self.path)).hex()
        text = f"tree {tree}\n{parent}author {who}\ncommitter {who}\n\nchange\n"
        self.head = self._store(b"commit", text.encode()).hex()
        branch.write_text(f"{self.head}\n")
        return self.head

    def git(self, *args):
        # Only these leave the branch where it is and need no index.
        if self._is_ours and args[0] not in ("tag", "rev-parse"):
            self._is_ours = False
            if (self.path / ".git" / _BRANCH).exists():
                super().git("reset", "-q")  # writes the index
        return super().git(*args)

    def _listing(self, folder):
        """Store what a folder holds, and return the content of its tree object."""
        rows = {}
        for entry in list(os.scandir(os.fsencode(folder))):
            if entry.name == b".git":
                continue
            if not entry.is_dir(follow_symlinks=False):
                assert not entry.is_symlink(), "commit a link as a Link"
                mode = b"100755" if entry.stat().st_mode & 0o100 else b"100644"
                with open(entry, "rb") as file:
                    rows[entry.name] = b"%s %s\0%s" % (mode, entry.name, self._store(b"blob", file.read()))
            elif listing := self._listing(entry.path):
                rows[entry.name + b"/"] = b"40000 %s\0%s" % (entry.name, self._store(b"tree", listing))
        return b"".join(rows[name] for name in sorted(rows))

    def _store(self, kind, content):
        data = b"%s %d\0%s" % (kind, len(content), content)
        digest = hashlib.sha1(data)
        name = digest.hexdigest()
        file = self.path / f".git/objects/{name[:2]}/{name[2:]}"
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(zlib.compress(data, 1))
        return digest.digest()
