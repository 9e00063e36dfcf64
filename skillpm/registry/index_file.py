"""A file of an index: pointers to the skills of one source."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from skillpm.errors import SkillpmError
from skillpm.scope.manifest import read_source
from skillpm.scope.tables import quote, quote_key, read_table
from skillpm.skill.names import check_name
from skillpm.source import Source, clean_path

UNKNOWN_LICENSE = "NOASSERTION"


@dataclass(frozen=True)
class Pointer:
    name: str
    path: str
    keywords: str = ""
    license: str = UNKNOWN_LICENSE
    description: str = ""


@dataclass(frozen=True)
class IndexFile:
    source: Source
    seen: datetime.date
    skills: Sequence[Pointer]


def parse_index_file(data: bytes, file: str) -> IndexFile:
    top = read_table(data, file, f"mend {file}")
    top.only("source", "ref", "seen", "license", "skills")
    source = read_source(top, "source")
    if source.kind == "local" or source.location.startswith("file://") or source.private_url:
        raise top.fault("source must be an address that others can reach, with no credential in it")
    if source.path or source.skill or source.ref_and_path:
        raise top.fault("source must be a whole repository or site; each skill has its own path")
    if type(seen := top.values.get("seen")) is not datetime.date:
        raise top.fault("seen must be a date with no quotes, as in seen = 2026-01-31")
    skills, usual = [], top.text("license") or UNKNOWN_LICENSE
    for name, entry in top.table("skills").tables():
        entry.only("path", "keywords", "license", "description")
        path = entry.need("path")
        try:
            path = clean_path(path)
        except SkillpmError as error:
            raise top.fault(f"skills.{name}: {error.message}") from None
        keywords, description = entry.text("keywords") or "", entry.text("description") or ""
        skills.append(Pointer(check_name(name, file), path, keywords, entry.text("license") or usual, description))
    return IndexFile(source, seen, skills)


def render_index_file(index: IndexFile) -> bytes:
    licenses = sorted(one.license for one in index.skills)
    usual = max(dict.fromkeys(licenses), key=licenses.count, default=UNKNOWN_LICENSE)
    lines = [f"source = {quote(index.source.label)}", *([f"ref = {quote(ref)}"] if (ref := index.source.ref) else [])]
    lines += [f"seen = {index.seen}", f"license = {quote(usual)}", "", "[skills]"]
    for one in sorted(index.skills, key=lambda one: one.name):
        own = one.license if one.license != usual else ""
        keys = {"path": one.path, "keywords": one.keywords, "license": own, "description": one.description}
        pairs = ", ".join(f"{key} = {quote(value)}" for key, value in keys.items() if value)
        lines.append(f"{quote_key(one.name)} = {{ {pairs} }}")
    return "\n".join([*lines, ""]).encode(errors="replace")
