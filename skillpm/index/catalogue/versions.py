"""The versions on a skill's page."""

import re
from collections.abc import Mapping, Sequence

from skillpm.index.catalogue import layout
from skillpm.index.catalogue.capabilities import capability_tags
from skillpm.index.catalogue.text import visible
from skillpm.sources.site_history import FOLDERS, SkillVersion

ARCHIVE_NAME = re.compile(r"[a-z0-9-]+\.zip")

_CHECKSUMS = """<dl>
<dt>{download}</dt><dd><small>SHA-256 of the ZIP</small><code class="checksum">{checksum}</code></dd>
<dd><small>Content hash, for <code>--hash</code> and in a lock</small><code class="hash">{hash}</code></dd>
</dl>"""
_UNREAD = "<p>Its files could not be read when this page was built. Nothing else here describes this version.</p>"


def version_list(
    name: str, versions: Sequence[SkillVersion], current: SkillVersion | None, earlier: Mapping[str, Sequence[str]]
) -> str:
    """Return the list of a skill's versions. `earlier` has the capabilities of each that has its own page, by hash."""
    items = [f"<li>{_version(name, version, version == current, earlier)}</li>" for version in versions]
    return f'<ul class="versions">{"".join(items)}</ul>'


def install_command(name: str, version: SkillVersion) -> str:
    return layout.command("skillpm install", f"-s {name} --hash {version.hash}")


def _version(name: str, version: SkillVersion, is_current: bool, earlier: Mapping[str, Sequence[str]]) -> str:
    label = f"<strong>{visible(version.label)}</strong>"
    if version.yanked:
        reason = f'<p dir="auto">{visible(version.yanked)}</p>'
        hash = f'<small>Content hash</small><code class="hash">{version.hash}</code>'
        return f'{label} <span class="tag yanked">yanked</span>{reason}{hash}'
    if is_current:
        return f'{label} <span class="tag">current</span>{checksums(version)}'
    if version.hash in earlier:
        page = layout.version_page_name(name, version.hash)
        return f'<a href="{page}">{label}</a> {capability_tags(earlier[version.hash])}'
    details = _UNREAD + install_command(name, version) + checksums(version)
    return f'<details><summary>{label} <span class="tag can">not checked</span></summary>{details}</details>'


def checksums(version: SkillVersion) -> str:
    download = "The ZIP is elsewhere"
    if ARCHIVE_NAME.fullmatch(version.url):
        download = f'<a href="../{FOLDERS[0]}/{version.url}" download>Download the ZIP</a>'
    return _CHECKSUMS.format(download=download, checksum=version.digest.removeprefix("sha256:"), hash=version.hash)
