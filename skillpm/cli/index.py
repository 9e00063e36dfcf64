"""`skillpm index` and its subcommands."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm import fs
from skillpm.cli.options import (
    ChangeFlags,
    Directory,
    DryRun,
    Offline,
    OutputFlags,
    ScopeFlags,
    Sources,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import Cell, say, table
from skillpm.errors import count, some
from skillpm.ops.index import maintain, subscribe
from skillpm.ops.index.build import build as build_site
from skillpm.ops.index.yank import yank as yank_version

HELP = """Publish a catalogue, keep an index, or choose the indexes that search uses.

Example: skillpm index build ./skills -o site
"""

_Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of an index.")]
_Address = Annotated[
    str, Argument(metavar="SOURCE", help="A marketplace, a site, a .toml file, or a folder or repository of them.")
]
_REGISTRY = Path("registry-index")


def build(
    output: OutputFlags,
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, a repository or a skillpm.lock.")],
    folder: Annotated[Path, value("-o", "--output", metavar="DIR", help="Where the site goes.")],
    title: Annotated[str, value("--title", metavar="TEXT", help="The page's heading.")] = "",
    exclude: Annotated[list[str] | None, value("--exclude", metavar="PATTERN", help="Leave these out.")] = None,
    yes: Annotated[bool, flag("-y", "--yes", help="Read a lock's folders even outside this project.")] = False,
    force: Annotated[bool, flag("--force", help="Replace another's pages, or a damaged index.")] = False,
    offline: Offline = False,
    directory: Directory = None,
) -> int:
    """Make a static site that people can browse and install from.

    Example: skillpm index build ./skills -o site --title "Our skills"
    """
    require_utf8(title)
    change = ChangeFlags(yes=yes, force=force, offline=offline)
    run = start(ScopeFlags(directory=directory), output, change, announce_scope=False)
    site = build_site(run, source, folder, title=title, exclude=exclude or ())
    summary = ""
    if site.skills:
        summary = f"wrote {count(len(site.skills), 'skill')} to {fs.pretty(Path(site.folder))}"
    return finish(site, output, summary=summary)


def yank(
    output: OutputFlags,
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `index build` wrote.")],
    name: Annotated[str, Argument(metavar="SKILL", help="The skill's name.")],
    version: Annotated[str, Argument(metavar="VERSION", help="Its metadata.version, or its hash.")],
    reason: Annotated[str, value("--reason", metavar="TEXT", help="What those who have it are told.")],
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Withdraw one version from a catalogue, so that it is never chosen again.

    Example: skillpm index yank site deploy 1.1.0 --reason "leaks a token"
    """
    require_utf8(reason)
    run = start(ScopeFlags(directory=directory), output, ChangeFlags(dry_run=dry_run), announce_scope=False)
    yanked = yank_version(run, folder, name, version, reason)
    summary = f"yanked {name} {version}; the catalogue offers {yanked.offered or 'no other version'}"
    if dry_run:
        summary += " (a dry run: nothing was changed)"
    return finish(yanked, output, summary=summary)


def check(output: OutputFlags, folder: _Folder = _REGISTRY, directory: Directory = None) -> int:
    """Check the files of an index, offline.

    Example: skillpm index check registry-index
    """
    run = start(ScopeFlags(directory=directory), output, announce_scope=False)
    indexed = maintain.check(run, folder)
    return finish(indexed, output, summary=_summary(indexed))


def refresh(
    output: OutputFlags,
    folder: _Folder = _REGISTRY,
    sources: Sources = None,
    descriptions: Annotated[bool, flag("--descriptions", help="Also copy each skill's description.")] = False,
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Rebuild an index from its sources. With SOURCE, add or rebuild just that one.

    Example: skillpm index refresh registry-index acme/skills
    """
    require_utf8(sources)
    run = start(ScopeFlags(directory=directory), output, ChangeFlags(dry_run=dry_run), announce_scope=False)
    indexed = maintain.refresh(run, folder, sources or (), descriptions=descriptions)
    summary = _summary(indexed)
    if dry_run:
        summary += " (a dry run: nothing was changed)"
    return finish(indexed, output, body=_print_changes, summary=summary)


def add(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, source: _Address) -> int:
    """Have search and bare names use another index, or a plugin marketplace, too.

    Example: skillpm index add https://skills.example.com -g
    """
    require_utf8(source)
    indexes = subscribe.add(start(scope, output, change), source)
    return finish(indexes, output, body=_print_indexes)


def remove(output: OutputFlags, scope: ScopeFlags, source: _Address) -> int:
    """Stop using an index. Skills that were found through it stay.

    Example: skillpm index remove https://skills.example.com -g
    """
    indexes = subscribe.remove(start(scope, output), source)
    return finish(indexes, output, body=_print_indexes)


def list_(output: OutputFlags, scope: ScopeFlags, offline: Offline = False) -> int:
    """Show the indexes and marketplaces that were added.

    Example: skillpm index list
    """
    in_use = subscribe.list_(start(scope, output, ChangeFlags(offline=offline), announce_scope=False))
    summary = "" if in_use.indexes else "no index has been added; the registry index is always searched"
    return finish(in_use, output, body=_print_in_use, summary=summary)


def _print_in_use(in_use: subscribe.IndexesInUse) -> None:
    rows: list[list[Cell]] = []
    for index in in_use.indexes:
        numbers = {"skill": index.skills, "plugin": index.plugins}
        holds = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
        rows.append([(index.source, "bold"), index.scope, holds, f"@{index.marketplace}" if index.marketplace else ""])
    table(rows)


def _print_changes(indexed: maintain.Indexed) -> None:
    rows: list[list[Cell]] = []
    for change in indexed.changes:
        names_by_verb = {"added": change.added, "removed": change.removed, "changed": change.changed}
        parts = [f"{verb} {some(names)}" for verb, names in names_by_verb.items() if names]
        rows.append([(change.source, "bold"), "; ".join(parts) or "unchanged"])
    lacking = [_lacking_lines(change) for change in indexed.changes]
    table(rows, indent=" ", below=lacking)


def _lacking_lines(change: maintain.IndexChange) -> list[str]:
    if not change.without_summary:
        return []
    return [f"  no summary yet: {', '.join(change.without_summary)}"]


def _print_indexes(result: subscribe.Indexes) -> None:
    addresses = ", ".join(result.indexes) or "none"
    has = "would have" if result.dry_run else "now has"
    say(f"{fs.pretty(Path(result.manifest))} {has} these indexes: {addresses}")


def _summary(indexed: maintain.Indexed) -> str:
    line = count(indexed.skills, "skill")
    if indexed.plugins:
        line += f" and {count(indexed.plugins, 'plugin')}"
    line += f" from {count(indexed.sources, 'source')}"
    if indexed.problems:
        line += f"; {count(len(indexed.problems), 'problem')}"
    return line
