"""A file of an index: pointers to the skills of one source."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from skillpm.errors import SkillpmError
from skillpm.scope.requirement import read_spec
from skillpm.scope.tables import Table, quote, quote_key, read_table
from skillpm.skill.names import check_name
from skillpm.source import Spec, clean_path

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
    spec: Spec
    seen: datetime.date
    skills: Sequence[Pointer]


def parse_index_file(data: bytes, file: str) -> IndexFile:
    top = read_table(data, file, f"mend {file}")
    top.only("source", "ref", "seen", "license", "skills")
    spec = read_spec(top, "source")
    if not spec.source.has_host or spec.source.private_url:
        raise top.fault("source must be an address that others can reach, with no credential in it")
    if spec.select.path or spec.select.skill or spec.select.ref_and_path:
        raise top.fault("source must be a whole repository or site; each skill has its own path")
    seen = top.values.get("seen")
    if type(seen) is not datetime.date:
        raise top.fault("seen must be a date with no quotes, as in seen = 2026-01-31")
    usual_license = top.text("license") or UNKNOWN_LICENSE
    skills = [_read_pointer(name, entry, usual_license) for name, entry in top.table("skills").tables()]
    return IndexFile(spec, seen, skills)


def render_index_file(index: IndexFile) -> bytes:
    licenses = sorted(skill.license for skill in index.skills)
    usual_license = max(dict.fromkeys(licenses), key=licenses.count, default=UNKNOWN_LICENSE)
    lines = [f"source = {quote(index.spec.source.label)}"]
    if index.spec.select.ref:
        lines.append(f"ref = {quote(index.spec.select.ref)}")
    lines += [f"seen = {index.seen}", f"license = {quote(usual_license)}", "", "[skills]"]
    lines += [_render_pointer(skill, usual_license) for skill in sorted(index.skills, key=lambda skill: skill.name)]
    return "\n".join([*lines, ""]).encode(errors="replace")


def _read_pointer(name: str, entry: Table, usual_license: str) -> Pointer:
    entry.only("path", "keywords", "license", "description")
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
    )


def _render_pointer(skill: Pointer, usual_license: str) -> str:
    own_license = skill.license if skill.license != usual_license else ""
    keys = {"path": skill.path, "keywords": skill.keywords, "license": own_license, "description": skill.description}
    pairs = ", ".join(f"{key} = {quote(value)}" for key, value in keys.items() if value)
    return f"{quote_key(skill.name)} = {{ {pairs} }}"
