"""skillpm.lock: what was chosen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from skillpm.scope.manifest import read_source
from skillpm.scope.tables import Table, quote, quote_key, read_table
from skillpm.skill.content import HASH
from skillpm.skill.names import check_name
from skillpm.skill.tree import is_below
from skillpm.source import COMMIT, Source

VERSION = 1
_HEADER = "# Written by skillpm. Commit it, and leave the editing to skillpm.\n"
_FOOTER = "# End of lock.\n"


@dataclass(frozen=True)
class Pin:
    source: Source
    """With the ref that was asked for, the path that was found, and `skill` for an alias."""
    hash: str
    commit: str | None = None
    executable: tuple[str, ...] = ()
    installed: str | None = None
    asked: str | None = None
    """The manifest's own path or pasted `ref/path`, where the pin does not show it."""

    @property
    def path(self) -> str:
        return self.source.path or "."

    @property
    def result(self) -> str:
        """The hash of what belongs on disk."""
        return self.installed or self.hash

    @property
    def revision(self) -> str:
        return (self.commit or self.hash.removeprefix("sha256:"))[:7]

    def satisfies(self, name: str, want: Source) -> bool:
        """Whether the manifest still asks for what this pin answered."""
        have = self.source
        if (have.kind, have.location, have.skill or name) != (want.kind, want.location, want.skill or name):
            return False
        if want.ref_and_path:
            return self.asked == want.ref_and_path and want.ref in (None, have.ref)
        return have.ref == want.ref and (is_below(self.path, want.path or ".") or self.asked == want.path)


@dataclass(frozen=True)
class Lock:
    skills: Mapping[str, Pin] = field(default_factory=dict)


def parse_lock(data: bytes | None, file: str) -> Lock:
    if data is None:
        return Lock()
    top = read_table(data, file, f"restore it (`git checkout -- {file}`), or delete it to choose every pin anew")
    version = top.values.get("version")
    if type(version) is not int or version < 1:
        raise top.fault("it is empty or cut short: it has no version")
    if version > VERSION:
        raise replace(top, hint="upgrade skillpm").fault(f"its version is {version}, and this skillpm reads {VERSION}")
    top.only("version", "skills")
    lock = Lock({check_name(name, file): _pin(entry) for name, entry in top.table("skills").tables()})
    # A file that was cut between two entries is still valid TOML, so skillpm's own end with a line that says so.
    if _HEADER.encode().strip() in data and _FOOTER.encode().strip() not in data:
        raise top.fault("it is cut short: its last line is missing")
    return lock


def _pin(entry: Table) -> Pin:
    entry.only("source", "ref", "commit", "path", "asked", "skill", "hash", "installed", "executable")
    source = replace(read_source(entry, "source"), private_url=None)
    pin = Pin(
        replace(source, path=source.path or "."),
        entry.need("hash", HASH),
        entry.need("commit", COMMIT) if source.kind == "git" else None,
        tuple(sorted(entry.texts("executable") or ())),
        entry.text("installed", HASH),
        entry.text("asked"),
    )
    if pin.installed and not source.skill:
        raise entry.fault(f"{entry.prefix}installed is there, but the skill is not altered")
    return pin


def render_lock(lock: Lock) -> bytes:
    parts = [f"{_HEADER}version = {VERSION}\n"]
    for name, pin in sorted(lock.skills.items()):
        rows = (
            ("source", pin.source.location if pin.source.github else pin.source.label),
            ("ref", pin.source.ref),
            ("commit", pin.commit),
            ("path", pin.path),
            ("asked", pin.asked),
            ("skill", pin.source.skill),
            ("hash", pin.hash),
            ("installed", pin.installed),
            ("executable", pin.executable or None),
        )
        parts.append(_section(f"skills.{quote_key(name)}", rows))
    return "\n".join([*parts, _FOOTER]).encode()


def _section(title: str, rows: Iterable[tuple[str, str | tuple[str, ...] | None]]) -> str:
    return f"[{title}]\n" + "".join(f"{key} = {_value(value)}\n" for key, value in rows if value is not None)


def _value(value: str | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return quote(value)
    line = ", ".join(map(quote, value))
    return f"[{line}]" if len(line) < 90 else "[\n" + "".join(f"    {quote(item)},\n" for item in value) + "]"
