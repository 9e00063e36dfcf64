"""GitHub over plain HTTPS: repositories on a machine with no git, and private release assets."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from urllib.parse import unquote

from skillpm.content.archive import open_file
from skillpm.content.tree import Tree
from skillpm.model.source import COMMIT, Source
from skillpm.sources.credentials import github_token
from skillpm.sources.downloads import Download
from skillpm.sources.git import known
from skillpm.sources.git.known import KnownHistory
from skillpm.sources.git.refs import is_short_id, look_up, no_such_ref, parse_refs
from skillpm.sources.http import HttpError, NotCached, Web
from skillpm.util.errors import SkillpmError
from skillpm.util.regex import regex

_API = "https://api.github.com/repos"
_ASSET = regex(
    r"https://github\.com/(?P<repository>[^/]+/[^/]+)/releases/(?:download/(?P<tag>.+)|latest/download)/(?P<name>[^/?]+)"
)


class ArchivedRepository:
    """Does the job of git.Repository with a ref listing and an archive for each commit."""

    def __init__(self, source: Source, web: Web) -> None:
        self.source = source
        self._web = web
        self._stack = ExitStack()
        self.history = KnownHistory(source.location, self._search_history)
        self._trees: dict[str, Tree] = {}

    @cached_property
    def refs(self) -> dict[str, str]:
        address = f"{self.source.location}/info/refs?service=git-upload-pack"
        listing = self._web.get(Source("url", address)).path.read_bytes()
        if listing[4:30] != b"# service=git-upload-pack\n":
            raise SkillpmError(f"{self.source.label} did not answer as a git server", "is a proxy in the way?")
        refs = parse_refs(listing)
        known.remember_listing(self.source.location, refs)
        return refs

    def resolve(self, ref: str | None) -> str:
        if ref and COMMIT.fullmatch(ref):
            return ref
        commit = look_up(self.refs, ref or "HEAD")
        if commit:
            return commit
        if ref and is_short_id(ref):
            raise SkillpmError(f"without git, the short id {ref} cannot be looked up", "give all 40 digits")
        raise no_such_ref(self.source, ref, self.refs)

    def is_fixed(self, ref: str) -> bool:
        return known.is_fixed(self.source.location, ref)

    def has_in_history(self, commit: str, tip: str) -> bool:
        """Return whether `commit` is `tip` or an ancestor of it."""
        found = self.history.has(commit, tip)
        return self._web.offline if found is None else found

    def any_ref_reaches(self, commit: str) -> bool | None:
        """Return whether a branch or a tag has the commit.

        Each takes a request, so the first failure ends the search.
        """
        for tip in dict.fromkeys(self.refs.values()):
            found = self.history.has(commit, tip)
            if found is not False:
                return found
        return False

    def trees(self, commits: Collection[str]) -> dict[str, Tree]:
        for commit in commits:
            if commit not in self._trees:
                tree = open_file(self._archive(commit).path, self.source.label, "", self._stack)
                tree.name = self.source.name
                self._trees[commit] = tree
        return {commit: self._trees[commit] for commit in commits}

    def prefetch(self, wanted: Iterable[tuple[Tree, Iterable[str]]]) -> None:
        for tree, paths in wanted:
            tree.prefetch(paths)

    def close(self) -> None:
        self._stack.close()

    def _archive(self, commit: str) -> Download:
        public = f"https://codeload.github.com/{self.source.github}/tar.gz/{commit}"
        try:
            return self._web.get(Source("url", public))
        except HttpError as error:
            if error.status != 404 or not github_token(public):
                raise
        return self._web.get(Source("url", f"{_API}/{self.source.github}/tarball/{commit}"))

    def _search_history(self, wanted: Sequence[str], tip: str) -> bool | None:
        # Only the first page of a comparison carries the changed files.
        address = f"{_API}/{self.source.github}/compare/{wanted[0]}...{tip}?per_page=1&page=2"
        try:
            comparison = json.loads(self._web.get(Source("url", address)).path.read_bytes())
            return comparison["status"] in ("ahead", "identical")
        except (HttpError, NotCached, ValueError, KeyError, TypeError):
            # A 404 may be a commit that is gone or a missing sign-in, and a 403 is a spent allowance.
            return None


def download(web: Web, source: Source) -> Download:
    """Download any URL. A private release asset is served by GitHub's API alone."""
    try:
        return web.get(source)
    except HttpError as error:
        if error.status != 404 or not github_token(source.location):
            raise
        address = _asset_address(web, source.location)
        if address is None:
            raise
    return web.get(Source("url", address), accept="application/octet-stream")


def _asset_address(web: Web, url: str) -> str | None:
    """Return where the API serves the release asset at `url`, if that is one."""
    link = _ASSET.fullmatch(url)
    if link is None:
        return None
    releases = f"{_API}/{link['repository']}/releases"
    which = f"tags/{link['tag']}" if link["tag"] else "latest"
    release = web.get(Source("url", f"{releases}/{which}"))
    try:
        assets = json.loads(release.path.read_bytes())["assets"]
        ids = {asset["name"]: int(asset["id"]) for asset in assets}
        return f"{releases}/assets/{ids[unquote(link['name'])]}"
    except (ValueError, KeyError, TypeError):
        return None
