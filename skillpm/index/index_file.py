"""A file of an index: pointers to the skills and plugins of one source."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from skillpm.model.names import check_name
from skillpm.model.requirement import read_spec
from skillpm.model.source import Spec, clean_path
from skillpm.util.errors import SkillpmError
from skillpm.util.toml import Table, quote, quote_key, read_table

UNKNOWN_LICENSE = "NOASSERTION"


class Pointer(NamedTuple):
    name: str
    path: str
    keywords: str = ""
    license: str = UNKNOWN_LICENSE
    description: str = ""
    """From the skill's own frontmatter."""
    summary: str = ""
    """One line, written for the index."""


class PluginPointer(NamedTuple):
    name: str
    description: str = ""
    summary: str = ""


class IndexFile(NamedTuple):
    spec: Spec
    seen: datetime.date
    skills: Sequence[Pointer]
    marketplace: str | None = None
    """The name of the source's marketplace, in a file that lists its plugins."""
    plugins: Sequence[PluginPointer] = ()
    official: bool = False
    """Whether the source is from the makers of the products that its skills are about."""
    popular: bool = False

    @property
    def without_summary(self) -> list[str]:
        entries: list[Pointer | PluginPointer] = [*self.skills, *self.plugins]
        return sorted(entry.name for entry in entries if not (entry.summary or entry.description))


def parse_index_file(data: bytes, file: str) -> IndexFile:
    top = read_table(data, file, f"correct {file}")
    top.only("source", "ref", "seen", "license", "official", "popular", "marketplace", "skills", "plugins")
    spec = _read_source(top)
    seen = top.values.get("seen")
    if type(seen) is not datetime.date:
        raise top.fault("seen must be a date with no quotes, as in seen = 2026-01-31")
    usual_license = top.text("license") or UNKNOWN_LICENSE
    skills = [_read_pointer(name, entry, usual_license) for name, entry in top.table("skills").tables()]
    plugins = [_read_plugin(name, entry) for name, entry in top.table("plugins").tables()]
    marketplace = top.need("marketplace") if plugins else top.text("marketplace")
    return IndexFile(spec, seen, skills, marketplace, plugins, top.flag("official"), top.flag("popular"))


def render_index_file(index: IndexFile) -> bytes:
    licenses = sorted(skill.license for skill in index.skills)
    usual_license = max(dict.fromkeys(licenses), key=licenses.count, default=UNKNOWN_LICENSE)
    lines = [f"source = {quote(index.spec.source.label)}"]
    if index.spec.select.ref:
        lines.append(f"ref = {quote(index.spec.select.ref)}")
    lines += [f"seen = {index.seen}", f"license = {quote(usual_license)}"]
    if index.official:
        lines.append("official = true")
    if index.popular:
        lines.append("popular = true")
    if index.marketplace is not None:
        lines.append(f"marketplace = {quote(index.marketplace)}")
    lines += ["", "[skills]", *(_render_pointer(skill, usual_license) for skill in sorted(index.skills))]
    if index.plugins:
        lines += ["", "[plugins]", *(_render_plugin(plugin) for plugin in sorted(index.plugins))]
    return "\n".join([*lines, ""]).encode(errors="replace")


def _read_source(top: Table) -> Spec:
    spec = read_spec(top, "source")
    if not spec.source.has_host or spec.source.private_url:
        raise top.fault("source must be an address that others can reach, with no credential in it")
    if spec.select.path or spec.select.skill or spec.select.ref_and_path:
        raise top.fault("source must be a whole repository or site; each skill has its own path")
    return spec


def _read_pointer(name: str, entry: Table, usual_license: str) -> Pointer:
    entry.only("path", "summary", "keywords", "license", "description")
    path = entry.need("path")
    try:
        path = clean_path(path)
    except SkillpmError as error:
        raise entry.fault(f"skills.{name}: {error.message}") from None
    return Pointer(
        name=check_name(name, entry.file),
        path=path,
        keywords=entry.text("keywords") or "",
        license=entry.text("license") or usual_license,
        description=entry.text("description") or "",
        summary=entry.text("summary") or "",
    )


def _read_plugin(name: str, entry: Table) -> PluginPointer:
    entry.only("summary", "description")
    return PluginPointer(check_name(name, entry.file), entry.text("description") or "", entry.text("summary") or "")


def _render_pointer(skill: Pointer, usual_license: str) -> str:
    return _render_entry(
        skill.name,
        path=skill.path,
        summary=skill.summary,
        keywords=skill.keywords,
        license=skill.license if skill.license != usual_license else "",
        description=skill.description,
    )


def _render_plugin(plugin: PluginPointer) -> str:
    return _render_entry(plugin.name, summary=plugin.summary, description=plugin.description)


def _render_entry(name: str, **keys: str) -> str:
    pairs = ", ".join(f"{key} = {quote(value)}" for key, value in keys.items() if value)
    inside = f" {pairs} " if pairs else ""
    return f"{quote_key(name)} = {{{inside}}}"
