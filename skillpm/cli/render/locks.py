"""`list --lock`, as text: a row for each version, with the repositories that pin it."""

from skillpm.cli.render.text import heading_row, table
from skillpm.ops.list_.locks import Locks
from skillpm.util.errors import count


def print_versions(locks: Locks, *, verbose: bool) -> None:
    users: dict[tuple[str, str, str, bool], list[str]] = {}
    for pin in locks.pins:
        name = f"{pin.name} (for {pin.build})" if pin.build else pin.name
        source = pin.origin.source if pin.origin else ""
        user = f"{pin.repository} (patched)" if pin.origin and pin.origin.patched else pin.repository
        users.setdefault((name, source, pin.hash or "", pin.denied is not None), []).append(user)
    rows = [heading_row("skill", "source", "hash", "", "pinned by")]
    for (name, source, hash, is_denied), repositories in sorted(users.items()):
        shown = hash if verbose else hash.removeprefix("sha256:")[:7]
        mark = ("denied" if is_denied else "", "red")
        rows.append([(name, "bold"), source, shown or "editable", mark, ", ".join(repositories)])
    if users:
        table(rows)


def summary(locks: Locks) -> str:
    if not locks.locks:
        return ""
    line = f"{count(len(locks.pins), 'pin')} in {count(len(locks.locks), 'lock')}"
    denied = sum(pin.denied is not None for pin in locks.pins)
    return f"{line}; {denied:,} denied" if denied else line
