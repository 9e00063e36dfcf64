"""skillpm.lock: what was chosen."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from skillpm.scope.manifest import SetWant, read_set, read_source
from skillpm.scope.tables import CONFLICT, Table, quote, quote_key, read_table
from skillpm.skill.content import HASH
from skillpm.skill.names import check_name
from skillpm.skill.tree import is_below
from skillpm.source import COMMIT, Source

VERSION = 1
_HEADER = "# Written by skillpm. Commit it, and leave the editing to skillpm.\n"
_FOOTER = "# End of lock.\n"
_MARKER = re.compile(rb"([<|=>])\1{6}( |\r?\n?$)")


@dataclass(frozen=True)
class Pin:
    source: Source
    """With the ref that was used, the path that was found, and `skill` for an alias."""
    hash: str
    commit: str | None = None
    executable: tuple[str, ...] = ()
    installed: str | None = None
    asked: str | None = None
    """The manifest's own path or pasted `ref/path`, where the pin does not show it."""
    set: str | None = None
    archive: str | None = None
    """An archive inside the source, which `path` is then relative to."""
    inherited: tuple[str, ...] = ()
    """The text of patches that came with another lock."""
    patch: str | None = None
    """The hash of this scope's own patch file."""
    source_executable: tuple[str, ...] | None = None
    """Where a patch makes them differ from `executable`."""
    can: tuple[str, ...] | None = field(default=None, compare=False)
    """None where it has not been assessed. It follows from the bytes, so it is no part of a pin's identity."""
    digest: str | None = None
    """Of the file that a site's index listed."""
    file: str | None = None
    """That file, from the site's address. It may outlast its place in the index."""

    @property
    def path(self) -> str:
        return self.source.path or "."

    @property
    def result(self) -> str:
        """The hash of what belongs on disk."""
        return self.installed or self.hash

    @property
    def source_modes(self) -> tuple[str, ...]:
        return self.executable if self.source_executable is None else self.source_executable

    @property
    def upstream(self) -> tuple[object, ...]:
        """What decides the files that this scope's own patch applies to."""
        return self.hash, self.source_modes, self.source.skill, self.inherited

    def satisfies(self, name: str, want: Source) -> bool:
        """Whether the manifest still asks for what this pin answered."""
        have = self.source
        if (have.skill or name) != (want.skill or name) or self.archive or self.inherited:
            return False
        if want.ref_and_path:
            return have.location == want.location and self.asked == want.ref_and_path and want.ref in (None, have.ref)
        same = (have.kind, have.location, have.version) == (want.kind, want.location, want.version)
        in_place = is_below(self.path, want.path or ".") or self.asked == want.path
        return same and in_place and (have.ref == want.ref or bool(want.version))


@dataclass(frozen=True)
class SetPin:
    want: SetWant
    """With no `exclude`, which changes nothing here."""
    commit: str | None
    skills: tuple[str, ...]
    """Every name that it offered, excluded or not."""
    via: tuple[str, ...] = ()
    """The sources of all the locks that its own lock draws on."""


@dataclass(frozen=True)
class Lock:
    skills: Mapping[str, Pin] = field(default_factory=dict)
    sets: Mapping[str, SetPin] = field(default_factory=dict)
    rivals: Mapping[str, tuple[Pin, Pin]] | None = None
    """For a file with conflict markers: the skills that its two sides pin differently."""


def parse_lock(data: bytes | None, file: str) -> Lock:
    if data is None:
        return Lock()
    if CONFLICT.search(data):
        return _merge(*(_parse(_side(data, marker), file) for marker in (b"<", b"=")))
    return _parse(data, file)


def _parse(data: bytes, file: str) -> Lock:
    top = read_table(data, file, f"restore it (`git checkout -- {file}`), or delete it to choose every pin anew")
    version = top.values.get("version")
    if type(version) is not int or version < 1:
        raise top.fault("it is empty or cut short: it has no version")
    if version > VERSION:
        raise replace(top, hint="upgrade skillpm").fault(f"its version is {version}, and this skillpm reads {VERSION}")
    # A file that was cut between two entries is still valid TOML, so skillpm's own end with a line that says so.
    if _HEADER.encode().strip() in data and _FOOTER.encode().strip() not in data:
        raise top.fault("it is cut short: its last line is missing")
    top.only("version", "skills", "sets")
    return Lock(
        {check_name(name, file): _pin(entry) for name, entry in top.table("skills").tables()},
        {name: _set_pin(entry) for name, entry in top.table("sets").tables()},
    )


def _pin(entry: Table) -> Pin:
    entry.only(*_rows(Pin(Source("local", "."), "")))
    source = replace(read_source(entry, "source"), private_url=None)
    modes = entry.texts("source-executable")
    pin = Pin(
        replace(source, path=source.path or "."),
        entry.need("hash", HASH),
        entry.need("commit", COMMIT) if source.kind == "git" else None,
        tuple(sorted(entry.texts("executable") or ())),
        entry.text("installed", HASH),
        entry.text("asked"),
        entry.text("set"),
        entry.text("archive"),
        entry.texts("inherited") or (),
        entry.text("patch", HASH),
        None if modes is None else tuple(sorted(modes)),
        entry.texts("can"),
        entry.text("digest", HASH),
        entry.text("file"),
    )
    if pin.installed and not (source.skill or pin.patch or pin.inherited):
        raise entry.fault(f"{entry.prefix}installed is there, but the skill is neither an alias nor patched")
    return pin


def _set_pin(entry: Table) -> SetPin:
    want = read_set(entry, "commit", "skills", "via", "asked")
    want = replace(want, source=replace(want.source, private_url=None, ref_and_path=entry.text("asked")))
    skills = tuple(check_name(name, entry.file) for name in entry.texts("skills") or ())
    return SetPin(want, entry.text("commit", COMMIT), skills, entry.texts("via") or ())


def _side(data: bytes, wanted: bytes) -> bytes:
    lines, inside = [], b">"
    for line in data.splitlines(keepends=True):
        if marker := _MARKER.match(line):
            inside = marker[1]
        elif inside in (b">", wanted):
            lines.append(line)
    return b"".join(lines)


def _merge(ours: Lock, theirs: Lock) -> Lock:
    sets = {**theirs.sets, **ours.sets}
    for name in ours.sets.keys() & theirs.sets.keys():
        if (one := ours.sets[name]).want == (other := theirs.sets[name]).want and set(other.skills) - set(one.skills):
            sets[name] = replace(other, skills=tuple(sorted({*one.skills, *other.skills})))
    both = sorted(ours.skills.keys() & theirs.skills.keys())
    rivals = {
        name: (ours.skills[name], theirs.skills[name]) for name in both if ours.skills[name] != theirs.skills[name]
    }
    return Lock({**theirs.skills, **ours.skills}, sets, rivals)


_Rows = Mapping[str, str | tuple[str, ...] | None]


def render_lock(lock: Lock) -> bytes:
    parts = [f"{_HEADER}version = {VERSION}\n"]
    for name, one in sorted(lock.sets.items()):
        source = one.want.source
        rows: _Rows = {
            one.want.key: _address(source),
            "version": source.version,
            "ref": source.ref,
            "commit": one.commit,
            "path": source.path,
            "asked": source.ref_and_path,
            "skills": one.skills,
            "via": one.via or None,
        }
        parts.append(_section(f"sets.{quote_key(name)}", rows))
    parts += [_section(f"skills.{quote_key(name)}", _rows(pin)) for name, pin in sorted(lock.skills.items())]
    return "\n".join([*parts, _FOOTER]).encode()


def _rows(pin: Pin) -> _Rows:
    return {
        "source": _address(pin.source),
        "version": pin.source.version,
        "ref": pin.source.ref,
        "commit": pin.commit,
        "archive": pin.archive,
        "file": pin.file,
        "digest": pin.digest,
        "path": pin.path,
        "asked": pin.asked,
        "skill": pin.source.skill,
        "set": pin.set,
        "hash": pin.hash,
        "inherited": pin.inherited or None,
        "patch": pin.patch,
        "installed": pin.installed,
        "executable": pin.executable or None,
        "source-executable": pin.source_executable,
        "can": pin.can,
    }


def _address(source: Source) -> str:
    return source.location if source.github else source.label


def _section(title: str, rows: _Rows) -> str:
    return f"[{title}]\n" + "".join(f"{key} = {_value(value)}\n" for key, value in rows.items() if value is not None)


def _value(value: str | Iterable[str]) -> str:
    if isinstance(value, str):
        return (
            quote(value)
            if "\n" not in value
            else '"""\n' + "\n".join(quote(line)[1:-1] for line in value.split("\n")) + '"""'
        )
    items = list(map(_value, value))
    line = ", ".join(items)
    return f"[{line}]" if len(line) < 90 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
