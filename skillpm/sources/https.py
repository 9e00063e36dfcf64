"""An HTTPS address: one file, or a site with a well-known index. Only asking the server tells which."""

from collections.abc import Mapping
from dataclasses import replace

from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.package import Pin
from skillpm.model.revisions import SiteFile, site_revision
from skillpm.model.source import Revision, Selection, Source
from skillpm.model.syntax import as_repository
from skillpm.sources.base import Context, Resolver, Snapshot, Yank
from skillpm.sources.http import HttpError
from skillpm.sources.site import Site, earlier_skill, open_url
from skillpm.sources.site_history import best_in_range
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq
from skillpm.util.once import Once


@frozen_no_eq
class SiteSnapshot(Snapshot):
    tree: Site

    @property
    def descriptions(self) -> Mapping[str, str]:
        return {name: entry.description for name, entry in self.tree.skills.items()}

    def content(self, path: str, pinned: str | None = None) -> Content:
        return self.tree.content(path)

    def revision_of(self, path: str) -> Revision:
        return site_revision(*self.tree.listed(path))

    def with_hash(self, name: str, hash: str) -> Snapshot:
        return replace(self, tree=self.tree.with_hash(name, hash, self.select.version))


class HttpsResolver(Resolver):
    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._tree: Once[Tree] = Once()

    def open(self, select: Selection, revision: Revision | None) -> Snapshot:
        tree = self._tree.get(None, self._read)
        wanted = None if revision and revision.id else select.version
        if isinstance(tree, Site):
            return SiteSnapshot(self.source, select, tree.in_range(wanted, select.skill) if wanted else tree)
        if wanted:
            message = f"{self.source.label} is not a git source or a catalogue, so it has no versions"
            raise SkillpmError(message, "drop the version range", kind=ErrorKind.INVALID)
        return Snapshot(self.source, select, tree)

    def yank_of(self, pin: Pin) -> Yank | None:
        site = self._site()
        versions = site.history.get(pin.path, ()) if site else ()
        for version in versions:
            if site and version.yanked and version.hash == pin.hash:
                is_met = pin.select.version is None or best_in_range(versions, pin.select.version) is not None
                return Yank(version.label, version.yanked, has_replacement=is_met and pin.path in site.skills)
        return None

    def newer_version(self, select: Selection) -> str | None:
        site = self._site()
        versions = site.history.get(select.skill or "", ()) if site else ()
        newest, allowed = best_in_range(versions, "*"), best_in_range(versions, select.version or "*")
        if newest is None or allowed is None:
            return None
        is_above = best_in_range([allowed, newest], ">=0.dev0") != allowed  # that range has pre-releases too
        return newest.version if is_above else None

    def _site(self) -> Site | None:
        tree = self._tree.get(None, self._read)
        return tree if isinstance(tree, Site) else None

    def restore(self, pin: Pin) -> Content:
        revision = pin.revision
        if isinstance(revision, SiteFile) and revision.file and revision.digest:
            try:
                return earlier_skill(self.context, self.source, revision.file, revision.digest)
            except SkillpmError as error:
                # The index may have the same bytes elsewhere.
                if error.kind is ErrorKind.POLICY and not self._still_lists(pin):
                    raise
        return super().restore(pin)

    def restore_afresh(self, pin: Pin) -> Content:
        revision = pin.revision
        is_listed = self._still_lists(pin)
        if not is_listed and isinstance(revision, SiteFile) and revision.file and revision.digest:
            return earlier_skill(self.context, self.source, revision.file, revision.digest, ask=True)
        return self.restore(pin)

    def _read(self) -> Tree:
        try:
            return open_url(self.context.web, self.source, self.context.stack)
        except SkillpmError as error:
            repository = as_repository(self.source.location)
            if repository and (isinstance(error, HttpError) or error.kind is ErrorKind.NOT_A_SKILL):
                error.hint += f"; if it is a git repository, that is written {repository.source.label}"
            raise

    def _still_lists(self, pin: Pin) -> bool:
        return self.open(Selection(), None).revision_of(pin.path).id == pin.revision.id
