"""The versions on a skill's page."""

import re
from collections.abc import Sequence

from skillpm.registry.catalogue import layout
from skillpm.registry.catalogue.text import visible
from skillpm.resolvers.site import FOLDERS
from skillpm.resolvers.site_history import SkillVersion

ARCHIVE_NAME = re.compile(r"[a-z0-9-]+\.zip")

_CHECKSUMS = """<dl>
<dt>{download}</dt><dd><small>SHA-256 of the ZIP</small><code class="checksum">{checksum}</code></dd>
<dd><small>Content hash, for <code>--hash</code> and in a lock</small><code class="hash">{hash}</code></dd>
</dl>"""


def version_list(name: str, versions: Sequence[SkillVersion], current: SkillVersion | None) -> str:
    items = [f"<li>{_version(name, version, version == current)}</li>" for version in versions]
    return f'<ul class="versions">{"".join(items)}</ul>'


def _version(name: str, version: SkillVersion, is_current: bool) -> str:
    label = f"<strong>{visible(version.label)}</strong>"
    if version.yanked:
        reason = f'<p dir="auto">{visible(version.yanked)}</p>'
        hash = f'<small>Content hash</small><code class="hash">{version.hash}</code>'
        return f'{label} <span class="tag yanked">yanked</span>{reason}{hash}'
    if is_current:
        return f'{label} <span class="tag">current</span>{_checksums(version)}'
    install = layout.command("skillpm install", f"-s {name} --hash {version.hash}")
    return f"<details><summary>{label}</summary>{install}{_checksums(version)}</details>"


def _checksums(version: SkillVersion) -> str:
    download = "The ZIP is elsewhere"
    if ARCHIVE_NAME.fullmatch(version.url):
        download = f'<a href="../{FOLDERS[0]}/{version.url}" download>Download the ZIP</a>'
    return _CHECKSUMS.format(download=download, checksum=version.digest.removeprefix("sha256:"), hash=version.hash)
