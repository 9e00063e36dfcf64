"""The repositories that the installers are timed on: bare copies of real ones, or stand-ins of like size."""

import hashlib
import random
import re
from typing import NamedTuple

from tests.support.builders import git, skill
from tests.support.plugins import catalogue, plugin

LARGE, SMALL, WORDY = "github/awesome-copilot", "obra/superpowers", "NVIDIA/skills"
PLAIN_HOST = "git.example.com"
"""It serves the same repositories as github.com."""
# Skills, and megabytes of other files.
_SIZES = {
    "anthropics/skills": (17, 3),
    SMALL: (14, 0.4),
    "getsentry/skills": (27, 0.4),
    LARGE: (400, 68),
    WORDY: (340, 9),
}


class Pick(NamedTuple):
    name: str
    path: str
    blobs: dict[str, str]
    """Git's id for each of its files."""


def serve(server, folder, names=tuple(_SIZES)):
    """Eight skills of each repository, evenly spaced by name, with no name twice."""
    if folder:
        server.root.mkdir()
        (server.root / "github.com").symlink_to(folder.resolve())
    team, taken = {}, set()
    for repo in names:
        if not folder:
            _generate(server, repo, *_SIZES[repo])
        picks = [pick for pick in _skills(server.root / "github.com" / f"{repo}.git") if pick.name not in taken]
        team[repo] = [picks[index * len(picks) // 8] for index in range(8)]
        taken |= {pick.name for pick in team[repo]}
    (server.root / PLAIN_HOST).symlink_to("github.com")
    return team


def bare_copy(server, folder, repo):
    if folder:
        return folder.resolve() / f"{repo}.git"
    _generate(server, repo, *_SIZES[repo])
    return server.root / "github.com" / f"{repo}.git"


def faults(folder, picks):
    """The files that are not as git has them."""
    wrong = []
    for pick in picks:
        for path, blob in pick.blobs.items():
            data = file.read_bytes() if (file := folder / pick.name / path).is_file() else None
            if data is None or hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest() != blob:
                wrong.append(f"{pick.name}/{path}")
    return wrong


def _skills(repository):
    folders = {}
    for mode, blob, name, path in re.findall(
        r"(\d+) blob (\w+)\tskills/([^/\0]+)/([^\0]+)", git(repository, "ls-tree", "-rz", "HEAD")
    ):
        if mode != "120000":
            folders.setdefault(name, {})[path] = blob
    return [Pick(name, f"skills/{name}", blobs) for name, blobs in sorted(folders.items()) if "SKILL.md" in blobs]


def _generate(server, repo, skills, megabytes):
    noise = random.Random(repo)
    files = {f"assets/{index}.bin": noise.randbytes(100_000) for index in range(int(megabytes * 10))}
    for index in range(skills):
        body, *more = (noise.randbytes(2000).hex(" ", 4) for _ in range(4))
        name = f"{repo.partition('/')[0].lower()}-{index}"
        files |= skill(name, body=body, files={f"references/{number}.md": text for number, text in enumerate(more)})
    if repo == SMALL:
        files |= catalogue({"name": "superpowers", "source": "./"}) | plugin("superpowers", at="")
    server.repo(repo, files).git("repack", "-adq")
