"""GitHub over plain HTTPS: repositories on a machine with no git, and private release assets."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from urllib.parse import unquote

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.credentials import github_token
from skillpm.resolvers.git.refs import is_short_id, look_up, no_such_ref, parse_refs
from skillpm.resolvers.http import Download, HttpError, Web
from skillpm.skill.archive import open_file
from skillpm.skill.tree import Tree, is_below, join
from skillpm.source import COMMIT, Source

_API = "https://api.github.com/repos"
_ASSET = re.compile(r"https://github\.com/([^/]+/[^/]+)/releases/(?:download/(.+)|latest/download)/([^/?]+)")


class ArchivedRepository:
    """Does the job of git.Repository with a ref listing and an archive for each commit."""

    def __init__(self, source: Source, web: Web) -> None:
        self.source, self._web = source, web
        self._stack = ExitStack()
        self._trees: dict[str, Tree] = {}

    @cached_property
    def refs(self) -> dict[str, str]:
        address = replace(self.source, location=f"{self.source.location}/info/refs?service=git-upload-pack")
        listing = self._web.get(replace(address, private_url=None)).path.read_bytes()
        if listing[4:30] != b"# service=git-upload-pack\n":
            raise SkillpmError(f"{self.source.label} did not answer as a git server", "is a proxy in the way?")
        return parse_refs(listing)

    def resolve(self, ref: str | None) -> str:
        if commit := ref if ref and COMMIT.fullmatch(ref) else look_up(self.refs, ref or "HEAD"):
            return commit
        if ref and is_short_id(ref):
            raise SkillpmError(f"without git, the short id {ref} cannot be looked up", "give all 40 digits")
        raise no_such_ref(self.source, ref, self.refs)

    def trees(self, commits: Collection[str]) -> dict[str, Tree]:
        for commit in set(commits) - set(self._trees):
            public = f"https://codeload.github.com/{self.source.github}/tar.gz/{commit}"
            try:
                download = self._web.get(Source("url", public))
            except HttpError as error:
                if error.status != 404 or not github_token(public):
                    raise
                download = self._web.get(Source("url", f"{_API}/{self.source.github}/tarball/{commit}"))
            tree = self._trees[commit] = open_file(download.path, self.source.label, "", self._stack)
            tree.name = self.source.name
        return {commit: self._trees[commit] for commit in commits}

    def prefetch(self, wanted: Iterable[tuple[Tree, Iterable[str]]]) -> None:
        for tree, paths in wanted:
            tree.prefetch(paths)

    def close(self) -> None:
        self._stack.close()


def check_faithful(tree: Tree, folder: str) -> None:
    """Refuse a skill that `git archive` may have altered. Its hash would differ from a teammate's who has git."""
    for path in tree.entries:
        base = posixpath.dirname(path) or "."
        if posixpath.basename(path) != ".gitattributes" or not (is_below(folder, base) or is_below(base, folder)):
            continue
        for line in tree.file(path).read().decode(errors="replace").splitlines():
            pattern, *attributes = line.split() or ["#"]
            for attribute in () if pattern.startswith("#") else attributes:
                if _could_alter(tree, folder, base, pattern, attribute):
                    raise SkillpmError(
                        f"{folder} in {tree.label} needs git: `{pattern} {attribute}` in {path} may alter its archive",
                        "install git and run the command again",
                        kind=ErrorKind.REFUSED,
                    )


def _could_alter(tree: Tree, folder: str, base: str, pattern: str, attribute: str) -> bool:
    if attribute not in ("export-ignore", "export-subst", "eol=crlf", "ident") and "encoding=" not in attribute:
        return False
    anywhere = "/" not in pattern.rstrip("/") or "**" in pattern
    if anywhere:
        # What was left out cannot be seen, so any pattern that could match in the skill counts.
        name = pattern.rpartition("/")[2]
        return attribute == "export-ignore" or any(fnmatchcase(posixpath.basename(p), name) for p in tree.below(folder))
    steps = zip(folder.split("/"), join(base, pattern.strip("/")).split("/"), strict=False)
    return folder == "." or all(fnmatchcase(part, glob) for part, glob in steps)


def download(web: Web, source: Source) -> Download:
    """Any URL. A private release asset is served by GitHub's API alone."""
    try:
        return web.get(source)
    except HttpError as error:
        asset = _ASSET.fullmatch(source.location)
        if error.status != 404 or not asset or not github_token(source.location):
            raise
        release = web.get(Source("url", f"{_API}/{asset[1]}/releases/{f'tags/{asset[2]}' if asset[2] else 'latest'}"))
        try:
            ids = {one["name"]: int(one["id"]) for one in json.loads(release.path.read_bytes())["assets"]}
            address = f"{_API}/{asset[1]}/releases/assets/{ids[unquote(asset[3])]}"
        except (ValueError, KeyError, TypeError):
            raise error from None
        return web.get(Source("url", address), accept="application/octet-stream")
