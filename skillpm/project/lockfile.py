"""skillpm.lock: reading it, with or without git's conflict markers, and writing it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from skillpm.model.kinds import PACKAGE_KINDS, package_tables
from skillpm.model.names import TEAM, check_name
from skillpm.model.package import EditablePin, Lock, Package, Pin, SetPin, TreeLayout
from skillpm.model.requirement import (
    read_agents,
    read_deps,
    read_spec,
    reads_a_lock,
    set_key,
)
from skillpm.model.revisions import read_revision
from skillpm.model.source import HASH, Revision, Source, Spec, clean_path
from skillpm.util.errors import SkillpmError
from skillpm.util.regex import regex
from skillpm.util.toml import CONFLICT, Table, quote, quote_key, read_table

VERSION = 2
_HEADER = "# Written by skillpm. Commit it, and leave the editing to skillpm.\n"
_FOOTER = "# End of lock.\n"
_MARKER = regex(rb"([<|=>])\1{6}( |\r?\n?$)")
_PIN_KEYS = (
    *("source", "version", "ref", "archive", "path", "asked", "skill", "set", "hash", "inherited", "patch"),
    *("installed", "executable", "source-executable", "can", "agents", "deps", "needed-by"),
)
_LAYOUT_KEYS = ("manifest", "exclude", "skills-only", "whole", "skills")
"""Those of a package that holds skills."""
_SET_KEYS = ("source", "from", "version", "ref", "path", "asked", "skills", "via")

_Rows = Mapping[str, str | tuple[str, ...] | bool | None]


def read_lock(data: bytes | None, file: str, layer: str = TEAM) -> Lock:
    """Parse a lock of any released version. With conflict markers, it has the packages of both sides."""
    if data is None:
        return Lock()
    if not CONFLICT.search(data):
        return _parse(data, file, layer)
    return join_sides(_parse(_side(data, b"<"), file, layer), _parse(_side(data, b"="), file, layer))


def render_lock(lock: Lock) -> bytes:
    parts = [f"{_HEADER}version = {VERSION}\n"]
    for name, set_pin in sorted(lock.sets.items()):
        parts.append(_section(f"sets.{quote_key(name)}", _set_rows(set_pin)))
    kinds = list(PACKAGE_KINDS)
    for package in sorted(lock.packages.values(), key=lambda package: (kinds.index(package.kind), package.name)):
        parts += _package_sections(package)
    return "\n".join([*parts, _FOOTER]).encode()


def _parse(data: bytes, file: str, layer: str) -> Lock:
    top = read_table(
        data, file, f"restore it (`git checkout -- {file}`), or delete it, and skillpm will choose every version again"
    )
    version = top.values.get("version")
    if type(version) is not int or version < 1:
        raise top.fault("it is empty or cut short: it has no version")
    if version > VERSION:
        message = f"its version is {version}, and this skillpm reads {VERSION}"
        raise top._replace(hint="upgrade skillpm").fault(message)
    # A file that was cut between two entries is still valid TOML, so skillpm ends its own with a footer.
    if _HEADER.encode().strip() in data and _FOOTER.encode().strip() not in data:
        raise top.fault("it is cut short: its last line is missing")
    top.only("version", *package_tables(), "sets")
    packages: dict[str, Package] = {}
    for kind, row in PACKAGE_KINDS.items():
        for name, entry in top.table(row.table).tables():
            if name in packages:
                raise top.fault(f"{name} is both a {packages[name].kind} and a {kind}")
            packages[name] = _read_package(kind, name, entry, layer)
    return Lock(packages, {name: _read_set_pin(entry) for name, entry in top.table("sets").tables()})


def _read_package(kind: str, name: str, entry: Table, layer: str) -> Package:
    row = PACKAGE_KINDS[kind]
    skills = sorted(entry.table("skills").tables(), key=lambda item: item[0])
    listing = ["marketplace"] if row.via_marketplace else []
    if row.holds_skills:
        folders = tuple((check_name(skill, entry.file), _read_folder(keys)) for skill, keys in skills)
        layout = TreeLayout(folders, entry.text("manifest"), row.defining_file)
        pin = _read_pin(entry, layout, [*_LAYOUT_KEYS, *listing])
    elif entry.flag("editable"):
        pin = _read_editable_pin(entry)
    else:
        pin = _read_pin(entry, None, ["builds", *listing])
    return Package(
        check_name(name, entry.file),
        pin,
        builds={check_name(build, entry.file): _read_pin(keys) for build, keys in entry.table("builds").tables()},
        kind=kind,
        marketplace=_read_marketplace(entry.table("marketplace")) if row.via_marketplace else None,
        exclude=entry.texts("exclude") or (),
        skills_only=entry.flag("skills-only"),
        skill_hashes=tuple((skill, keys.need("hash", HASH)) for skill, keys in skills if "hash" in keys.values),
        whole=entry.text("whole", HASH),
        set=entry.text("set"),
        agents=read_agents(entry),
        deps=read_deps(entry),
        required_by=entry.texts("needed-by") or (),
        layer=layer,
    )


def _read_marketplace(entry: Table) -> Spec:
    entry.only("source", "version", "ref", "path", "asked")
    source, select = read_spec(entry, "source")
    return Spec(source.public, select._replace(ref_and_path=entry.text("asked")))


def _read_folder(row: Table) -> str:
    row.only("path", "hash")
    path = row.need("path")
    try:
        return clean_path(path)
    except SkillpmError:
        raise row.fault(f"{row.prefix}path leaves the plugin") from None


def _read_pin(entry: Table, layout: TreeLayout | None = None, more_keys: Iterable[str] = ()) -> Pin:
    spec = read_spec(entry, "source")
    revision = read_revision(spec.source, entry)
    entry.only(*_PIN_KEYS, *more_keys, *revision.lock_keys)
    source_modes = entry.texts("source-executable")
    pin = Pin(
        source=spec.source.public,
        select=spec.select if spec.select.path else spec.select._replace(path="."),
        revision=revision,
        hash=entry.need("hash", HASH),
        executable=tuple(sorted(entry.texts("executable") or ())),
        asked=entry.text("asked"),
        archive=entry.text("archive"),
        layout=layout,
        inherited=entry.texts("inherited") or (),
        patch=entry.text("patch", HASH),
        installed=entry.text("installed", HASH),
        source_executable=None if source_modes is None else tuple(sorted(source_modes)),
        can=entry.texts("can"),
    )
    if pin.installed and not (pin.select.skill or pin.is_patched or pin.generated):
        raise entry.fault(f"{entry.prefix}installed is there, but the skill is neither an alias nor patched")
    return pin


def _read_editable_pin(entry: Table) -> Pin:
    entry.only("source", "path", "asked", "editable", "agents", "deps")
    source, select = read_spec(entry, "source")
    if source.kind != "local":
        raise entry.fault(f"{entry.prefix}editable is only for a folder")
    return EditablePin(source, select._replace(path=select.path or "."), Revision(), asked=entry.text("asked"))


def _read_set_pin(entry: Table) -> SetPin:
    inherits = reads_a_lock(entry)
    spec = read_spec(entry, set_key(inherits))
    revision = read_revision(spec.source, entry)
    entry.only(*_SET_KEYS, *revision.lock_keys)
    return SetPin(
        source=spec.source.public,
        select=spec.select._replace(ref_and_path=entry.text("asked")),
        inherits=inherits,
        revision=revision,
        skills=tuple(check_name(name, entry.file) for name in entry.texts("skills") or ()),
        via=entry.texts("via") or (),
    )


def _side(data: bytes, wanted: bytes) -> bytes:
    """Return the file with each conflict settled for the side that follows the marker `wanted`."""
    outside = b">"
    lines = []
    section = outside
    for line in data.splitlines(keepends=True):
        marker = _MARKER.match(line)
        if marker:
            section = marker[1]
        elif section in (outside, wanted):
            lines.append(line)
    return b"".join(lines)


def join_sides(ours: Lock, theirs: Lock) -> Lock:
    """Return a lock with all that either side of a merge has. Where both have a package, it is ours."""
    sets = {**theirs.sets, **ours.sets}
    for name in ours.sets.keys() & theirs.sets.keys():
        our_set, their_set = ours.sets[name], theirs.sets[name]
        if our_set.satisfies(their_set) and set(their_set.skills) - set(our_set.skills):
            sets[name] = their_set._replace(skills=tuple(sorted({*our_set.skills, *their_set.skills})))
    packages = {**theirs.packages, **ours.packages}
    conflicts = {}
    for name in sorted(ours.packages.keys() & theirs.packages.keys()):
        required_by = tuple(sorted({*ours.packages[name].required_by, *theirs.packages[name].required_by}))
        our_side, their_side = (replace(side.packages[name], required_by=required_by) for side in (ours, theirs))
        packages[name] = our_side
        if our_side != their_side:
            conflicts[name] = (our_side, their_side)
    return Lock(packages, sets, conflicts)


def _package_sections(package: Package) -> Iterator[str]:
    title = f"{PACKAGE_KINDS[package.kind].table}.{quote_key(package.name)}"
    rows: _Rows = {
        **_pin_rows(package.pin, package.set),
        "agents": package.agents,
        "deps": None if package.deps else False,
        "needed-by": package.required_by or None,
        "manifest": package.pin.generated,
        "exclude": package.exclude or None,
        "skills-only": package.skills_only or None,
        "whole": package.whole,
    }
    yield _section(title, rows)
    for build, pin in sorted(package.builds.items()):
        yield _section(f"{title}.builds.{quote_key(build)}", _pin_rows(pin, package.set))
    if package.marketplace:
        yield _section(f"{title}.marketplace", _marketplace_rows(package.marketplace))
    if package.pin.layout:
        hashes = dict(package.skill_hashes)
        lines = [_skill_line(name, folder, hashes.get(name)) for name, folder in package.pin.layout.skills]
        yield f"[{title}.skills]\n" + "".join(lines)


def _marketplace_rows(marketplace: Spec) -> _Rows:
    source, select = marketplace
    return {
        "source": _address(source),
        "version": select.version,
        "ref": select.ref,
        "path": select.path,
        "asked": select.ref_and_path,
    }


def _skill_line(name: str, folder: str, hash: str | None) -> str:
    rest = f", hash = {quote(hash)}" if hash else ""
    return f"{quote_key(name)} = {{ path = {quote(folder)}{rest} }}\n"


def _pin_rows(pin: Pin, set_name: str | None) -> _Rows:
    if pin.editable:
        return {"source": _address(pin.source), "path": pin.path, "asked": pin.asked, "editable": True}
    return {
        "source": _address(pin.source),
        "version": pin.select.version,
        "ref": pin.select.ref,
        **pin.revision.lock_keys,
        "archive": pin.archive,
        "path": pin.path,
        "asked": pin.asked,
        "skill": pin.select.skill,
        "set": set_name,
        "hash": pin.hash,
        "inherited": pin.inherited or None,
        "patch": pin.patch,
        "installed": pin.installed,
        "executable": pin.executable or None,
        "source-executable": pin.source_executable,
        "can": pin.can,
    }


def _set_rows(pin: SetPin) -> _Rows:
    return {
        set_key(pin.inherits): _address(pin.source),
        "version": pin.select.version,
        "ref": pin.select.ref,
        **pin.revision.lock_keys,
        "path": pin.select.path,
        "asked": pin.select.ref_and_path,
        "skills": pin.skills,
        "via": pin.via or None,
    }


def _address(source: Source) -> str:
    return source.location if source.github else source.label


def _section(title: str, rows: _Rows) -> str:
    lines = [f"{key} = {_value(value)}\n" for key, value in rows.items() if value is not None]
    return f"[{title}]\n" + "".join(lines)


def _value(value: str | Iterable[str] | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return _text(value)
    items = [_text(item) for item in value]
    line = ", ".join(items)
    if len(line) < 90:
        return f"[{line}]"
    return "[\n" + "".join(f"    {item},\n" for item in items) + "]"


def _text(text: str) -> str:
    if "\n" not in text:
        return quote(text)
    escaped_lines = [quote(line)[1:-1] for line in text.split("\n")]
    return '"""\n' + "\n".join(escaped_lines) + '"""'
