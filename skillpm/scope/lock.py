"""skillpm.lock: reading it, with or without git's conflict markers, and writing it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from skillpm.errors import SkillpmError
from skillpm.scope.pin import Lock, Member, Pin, PluginPin, SetPin
from skillpm.scope.requirement import read_agents, read_deps, read_plugin_options, read_spec, reads_a_lock, set_key
from skillpm.scope.tables import CONFLICT, Table, quote, quote_key, read_table
from skillpm.skill.content import HASH
from skillpm.skill.names import build_key, check_name, skill_name
from skillpm.source import Revision, Source, Spec, clean_path

NEWEST_VERSION = 2
_HEADER = "# Written by skillpm. Commit it, and leave the editing to skillpm.\n"
_FOOTER = "# End of lock.\n"
_MARKER = re.compile(rb"([<|=>])\1{6}( |\r?\n?$)")
_PIN_KEYS = (
    *("source", "version", "ref", "archive", "path", "asked", "skill", "set", "hash", "inherited", "patch"),
    *("installed", "executable", "source-executable", "can", "agents", "deps", "needed-by"),
)
_PLUGIN_KEYS = ("manifest", "exclude", "skills-only", "whole", "marketplace", "skills")
_SET_KEYS = ("source", "from", "version", "ref", "path", "asked", "skills", "via")

ReadRevision = Callable[[Source, Table], Revision]
"""Reads the keys of an entry that belong to its kind of source."""
_Rows = Mapping[str, str | tuple[str, ...] | bool | None]


def parse_lock(data: bytes | None, file: str, read_revision: ReadRevision) -> Lock:
    if data is None:
        return Lock()
    if not CONFLICT.search(data):
        return _parse(data, file, read_revision)
    ours = _parse(_side(data, b"<"), file, read_revision)
    theirs = _parse(_side(data, b"="), file, read_revision)
    return _merge(ours, theirs)


def version_of(lock: Lock) -> int:
    """A lock that uses nothing new stays readable by the first release, since teammates upgrade on different days."""
    uses_more = any(map(_is_newer_than_version_1, lock.skills.values()))
    pins: list[Pin | SetPin] = [*lock.skills.values(), *lock.sets.values()]
    has_catalogue_range = any(pin.select.version and not pin.source.has_refs for pin in pins)
    return max([2 if uses_more or has_catalogue_range else 1, *(pin.revision.lock_version for pin in pins)])


def _is_newer_than_version_1(pin: Pin) -> bool:
    return bool(pin.build or pin.plugin or pin.agents or pin.needed_by or not pin.deps)


def render_lock(lock: Lock) -> bytes:
    parts = [f"{_HEADER}version = {version_of(lock)}\n"]
    for name, set_pin in sorted(lock.sets.items()):
        parts.append(_section(f"sets.{quote_key(name)}", _set_rows(set_pin)))
    for key in sorted(lock.skills, key=lambda key: (bool(lock.skills[key].plugin), key.partition("@"))):
        pin = lock.skills[key]
        title = f"skills.{quote_key(skill_name(key))}"
        if pin.plugin:
            parts += _plugin_sections(f"plugins.{quote_key(key)}", pin, pin.plugin)
        elif pin.build:
            parts.append(_section(f"{title}.builds.{quote_key(pin.build)}", _pin_rows(pin)))
        else:
            parts.append(_section(title, {**_pin_rows(pin), **_option_rows(pin)}))
    return "\n".join([*parts, _FOOTER]).encode()


def _parse(data: bytes, file: str, read_revision: ReadRevision) -> Lock:
    top = read_table(
        data, file, f"restore it (`git checkout -- {file}`), or delete it, and skillpm will choose every version again"
    )
    version = top.values.get("version")
    if type(version) is not int or version < 1:
        raise top.fault("it is empty or cut short: it has no version")
    if version > NEWEST_VERSION:
        message = f"its version is {version}, and this skillpm reads {NEWEST_VERSION}"
        raise top._replace(hint="upgrade skillpm").fault(message)
    # A file that was cut between two entries is still valid TOML, so skillpm's own end with a line that says so.
    if _HEADER.encode().strip() in data and _FOOTER.encode().strip() not in data:
        raise top.fault("it is cut short: its last line is missing")
    top.only("version", "skills", "plugins", "sets")
    skills = {}
    for name, entry in top.table("skills").tables():
        pin = _read_pin(entry, read_revision)
        skills[check_name(name, file)] = pin
        for build, build_entry in entry.table("builds").tables():
            build_pin = replace(_read_pin(build_entry, read_revision), build=build, agents=pin.agents)
            skills[build_key(name, check_name(build, file))] = build_pin
    for name, entry in top.table("plugins").tables():
        if name in skills:
            raise top.fault(f"{name} is both a skill and a plugin")
        skills[check_name(name, file)] = _read_pin(entry, read_revision, _read_plugin(entry))
    sets = {name: _read_set_pin(entry, read_revision) for name, entry in top.table("sets").tables()}
    return Lock(skills, sets)


def _read_pin(entry: Table, read_revision: ReadRevision, plugin: PluginPin | None = None) -> Pin:
    spec = read_spec(entry, "source")
    revision = read_revision(spec.source, entry)
    own_keys = _PLUGIN_KEYS if plugin else ("builds",)
    entry.only(*_PIN_KEYS, *own_keys, *revision.lock_keys)
    source_modes = entry.texts("source-executable")
    pin = Pin(
        source=_public(spec.source),
        select=spec.select if spec.select.path else spec.select._replace(path="."),
        revision=revision,
        hash=entry.need("hash", HASH),
        executable=tuple(sorted(entry.texts("executable") or ())),
        installed=entry.text("installed", HASH),
        asked=entry.text("asked"),
        set=entry.text("set"),
        archive=entry.text("archive"),
        inherited=entry.texts("inherited") or (),
        patch=entry.text("patch", HASH),
        source_executable=None if source_modes is None else tuple(sorted(source_modes)),
        can=entry.texts("can"),
        plugin=plugin,
        agents=read_agents(entry),
        deps=read_deps(entry),
        needed_by=entry.texts("needed-by") or (),
    )
    if pin.installed and not (pin.select.skill or pin.patch or pin.inherited or pin.generated):
        raise entry.fault(f"{entry.prefix}installed is there, but the skill is neither an alias nor patched")
    return pin


def _read_plugin(entry: Table) -> PluginPin:
    marketplace = entry.table("marketplace")
    marketplace.only("source", "version", "ref", "path", "asked")
    source, select = read_spec(marketplace, "source")
    members = tuple(_read_member(name, row) for name, row in entry.table("skills").tables())
    return PluginPin(
        marketplace=Spec(_public(source), select._replace(ref_and_path=marketplace.text("asked"))),
        members=tuple(sorted(members)),
        manifest=entry.text("manifest"),
        options=read_plugin_options(entry),
        whole=entry.text("whole", HASH),
    )


def _read_member(name: str, row: Table) -> Member:
    row.only("path", "hash")
    path = row.need("path")
    try:
        path = clean_path(path)
    except SkillpmError:
        raise row.fault(f"{row.prefix}path leaves the plugin") from None
    return Member(check_name(name, row.file), path, row.text("hash", HASH))


def _read_set_pin(entry: Table, read_revision: ReadRevision) -> SetPin:
    inherits = reads_a_lock(entry)
    spec = read_spec(entry, set_key(inherits))
    revision = read_revision(spec.source, entry)
    entry.only(*_SET_KEYS, *revision.lock_keys)
    return SetPin(
        source=_public(spec.source),
        select=spec.select._replace(ref_and_path=entry.text("asked")),
        inherits=inherits,
        revision=revision,
        skills=tuple(check_name(name, entry.file) for name in entry.texts("skills") or ()),
        via=entry.texts("via") or (),
    )


def _public(source: Source) -> Source:
    return replace(source, private_url=None) if source.private_url else source


def _side(data: bytes, wanted: bytes) -> bytes:
    """The file with each conflict settled for the side that follows the marker `wanted`."""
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


def _merge(ours: Lock, theirs: Lock) -> Lock:
    sets = {**theirs.sets, **ours.sets}
    for name in ours.sets.keys() & theirs.sets.keys():
        our_set, their_set = ours.sets[name], theirs.sets[name]
        if our_set.satisfies(their_set) and set(their_set.skills) - set(our_set.skills):
            sets[name] = their_set._replace(skills=tuple(sorted({*our_set.skills, *their_set.skills})))
    skills = {**theirs.skills, **ours.skills}
    rivals = {}
    for name in sorted(ours.skills.keys() & theirs.skills.keys()):
        needed_by = tuple(sorted({*ours.skills[name].needed_by, *theirs.skills[name].needed_by}))
        our_pin, their_pin = (replace(side.skills[name], needed_by=needed_by) for side in (ours, theirs))
        skills[name] = our_pin
        if our_pin != their_pin:
            rivals[name] = (our_pin, their_pin)
    return Lock(skills, sets, rivals)


def _pin_rows(pin: Pin) -> _Rows:
    return {
        "source": _address(pin.source),
        "version": pin.select.version,
        "ref": pin.select.ref,
        **pin.revision.lock_keys,
        "archive": pin.archive,
        "path": pin.path,
        "asked": pin.asked,
        "skill": pin.select.skill,
        "set": pin.set,
        "hash": pin.hash,
        "inherited": pin.inherited or None,
        "patch": pin.patch,
        "installed": pin.installed,
        "executable": pin.executable or None,
        "source-executable": pin.source_executable,
        "can": pin.can,
    }


def _option_rows(pin: Pin) -> _Rows:
    return {"agents": pin.agents, "deps": None if pin.deps else False, "needed-by": pin.needed_by or None}


def _plugin_sections(title: str, pin: Pin, plugin: PluginPin) -> list[str]:
    own_rows: _Rows = {
        "manifest": plugin.manifest,
        "exclude": plugin.options.exclude or None,
        "skills-only": plugin.options.skills_only or None,
        "whole": plugin.whole,
    }
    source, select = plugin.marketplace
    marketplace_rows = {
        "source": _address(source),
        "version": select.version,
        "ref": select.ref,
        "path": select.path,
        "asked": select.ref_and_path,
    }
    return [
        _section(title, {**_pin_rows(pin), **_option_rows(pin), **own_rows}),
        _section(f"{title}.marketplace", marketplace_rows),
        f"[{title}.skills]\n" + "".join(map(_member_line, plugin.members)),
    ]


def _member_line(member: Member) -> str:
    hash = f", hash = {quote(member.hash)}" if member.hash else ""
    return f"{quote_key(member.name)} = {{ path = {quote(member.path)}{hash} }}\n"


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
