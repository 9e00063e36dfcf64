"""A git repository as a source.

The code for submodules, plugins and fetching over HTTP is loaded on demand, since most repositories need none of it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from skillpm.content.extract import within_limits
from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.package import Pin
from skillpm.model.revisions import Commit
from skillpm.model.source import COMMIT, Revision, Selection, Source
from skillpm.sources.base import Context, Resolver, Snapshot
from skillpm.sources.git.head_start import take_over
from skillpm.sources.git.known import is_branch_or_tag
from skillpm.sources.git.process import git_fault
from skillpm.sources.git.refs import look_up, split_pasted
from skillpm.sources.git.repository import Repository
from skillpm.sources.git.snapshot import AnyRepository, GitSnapshot
from skillpm.sources.git.versions import best_tag, newer_tag
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once

if TYPE_CHECKING:
    from skillpm.sources.git.submodules import Submodules

_TAGS_TO_SEARCH = 10
_COMPARE_PAGES = {"github.com": "compare", "gitlab.com": "-/compare", "codeberg.org": "compare"}
_HOST_AND_PATH = r"(?:https://|ssh://git@|git@)([\w.-]+)[:/]([\w./-]+?)(?:\.git)?"


class GitResolver(Resolver):
    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        is_plain = not (context.offline or context.git_permit)
        begun = take_over(source, context.project, context.progress) if is_plain else None
        has_working_git = begun is not None and begun.has_read_a_tree
        self._exported = bool(source.github) and not has_working_git and git_fault() is not None
        self._repository = begun if begun and not self._exported else self._connect()
        self._tips: Once[str] = Once()
        self._resolved_refs: set[str | None] = set()
        context.stack.callback(self._repository.close)

    def open(self, select: Selection, revision: Revision | None) -> Snapshot:
        commit = revision.id if revision else None
        if commit is None:
            select, commit = self._tip(select)
        tree = self._repository.trees([commit])[commit]
        snapshot = GitSnapshot(
            self.source, select, tree, Commit(commit), repository=self._repository, exported=self._exported
        )
        if ".gitmodules" in tree.entries:
            return self._submodules.added_to(snapshot)
        return snapshot

    def prefetch(self, pins: Sequence[Pin]) -> None:
        """Fetch the folders of several commits, with two requests in all."""
        by_commit: dict[str, list[Pin]] = {}
        for pin in pins:
            of_commit = by_commit.setdefault(str(pin.revision.id), [])
            if not pin.archive:
                of_commit.append(pin)
        with suppress(SkillpmError):  # restore() reports it, for just the skills that it concerns
            trees = self._repository.trees(list(by_commit))
            self._repository.prefetch([(tree, _files_of(tree, by_commit[commit])) for commit, tree in trees.items()])
            if any(pin.revision.draws_on for pin in pins):
                for commit, of_commit in by_commit.items():
                    self._submodules.prefetch(trees[commit], [pin.path for pin in of_commit])

    def restore_afresh(self, pin: Pin) -> Content:
        snapshot = self.open(Selection(), pin.revision)
        content = self.restore(pin)
        if pin.revision.draws_on and snapshot.revision_of(pin.path) != pin.revision:
            message = f"{pin.path} in {self.source.label} is not in the submodule that the lock names"
            raise SkillpmError(message, "restore the lock", kind=ErrorKind.MISMATCH)
        return content

    def owns(self, revision: Revision, ref: str | None) -> bool:
        commit = str(revision.id)
        if self._is_known_tip(commit, ref):
            return True
        refs = self._repository.refs
        if commit in refs.values():
            return True
        likely = [look_up(refs, name) for name in (ref or "HEAD", "main", "master")]
        tip = next(filter(None, likely), None)
        if tip and self._repository.history.has(commit, tip):
            return True
        found = self._repository.any_ref_reaches(commit)
        if found is None:
            message = f"the history of {self.source.label} could not be read in full"
            raise SkillpmError(message, "try again, on a machine that has git", kind=ErrorKind.UNREACHABLE)
        return found

    @staticmethod
    def comparison(source: Source, old: Revision, new: Revision) -> str | None:
        address = re.fullmatch(_HOST_AND_PATH, source.location, re.ASCII)
        if address is None or address[1] not in _COMPARE_PAGES:
            return None
        host, path = address.groups()
        return f"https://{host}/{path}/{_COMPARE_PAGES[host]}/{old.id}...{new.id}"

    def newer_version(self, select: Selection) -> str | None:
        return newer_tag(self.source, select, self._repository.refs, self._find_plugins)

    def _is_known_tip(self, commit: str, ref: str | None) -> bool:
        """Return whether `ref` is a branch or a tag at this commit, as far as that is known without a request."""
        if ref and (COMMIT.fullmatch(ref) or not is_branch_or_tag(self.source.location, ref)):
            return False
        if ref in self._resolved_refs or self.context.offline:
            with suppress(SkillpmError):
                return self._tip(Selection(ref=ref))[1] == commit
        return False

    def _tip(self, select: Selection) -> tuple[Selection, str]:
        """Return the commit that a selection means now, and the selection with its ref filled in."""
        if select.ref_and_path:
            select = split_pasted(self.source, select, self._repository.refs)
        if select.version:
            tag = best_tag(self.source, select, self._repository.refs, self._find_plugins)
            return select._replace(ref=tag), self._repository.refs[f"refs/tags/{tag}"]
        self._resolved_refs.add(select.ref)
        return select, self._tips.get(select.ref, lambda: self._repository.resolve(select.ref))

    def _find_plugins(self, select: Selection, tags: Sequence[str]) -> Sequence[str]:
        from skillpm.sources.git.plugin_names import plugin_names

        for commit in self._tip_then_tags(tags[:_TAGS_TO_SEARCH]):
            names = plugin_names(self.source, self._repository.trees([commit])[commit], select)
            if names is not None:
                return names
        return []

    def _tip_then_tags(self, tags: Sequence[str]) -> Iterator[str]:
        try:
            yield self._tip(Selection())[1]
        except SkillpmError as error:
            if error.kind is not ErrorKind.NOT_FOUND:  # as where there is no default branch
                raise
        commits = [self._repository.refs[f"refs/tags/{tag}"] for tag in tags]
        yield from self._repository.trees(commits)

    @cached_property
    def _submodules(self) -> "Submodules":
        from skillpm.sources.git.submodules import Submodules

        return Submodules(self.source, self.context)

    def _check_gist_owner(self) -> None:
        """Let the policy judge a gist's owner. Its git address names none, but its page redirects to one."""
        from skillpm.sources.http import HttpError

        try:
            self.context.web.get(Source("url", self.source.location.removesuffix(".git")))
        except HttpError as error:
            if error.status != 404:  # git then reports that there is no such gist
                raise

    def _connect(self) -> AnyRepository:
        is_gist = self.source.location.startswith("https://gist.github.com/")
        if is_gist and not self.context.offline and any(policy.denied for policy in self.context.source_policies()):
            self._check_gist_owner()
        if self._exported:
            from skillpm.sources.git.github import ArchivedRepository

            return ArchivedRepository(self.source, self.context.repository_web)
        context = self.context
        return Repository(self.source, context.progress, context.offline, context.project, context.git_permit)


def _files_of(tree: Tree, pins: Sequence[Pin]) -> list[str]:
    paths = within_limits(tree, [pin.path for pin in pins if not pin.layout])
    for pin in pins:
        if pin.layout:
            from skillpm.content.plugin.files import own_paths

            paths += own_paths(tree, pin.path, pin.layout.folders)
    return paths
