"""`skillpm index` and its subcommands."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import (
    ChangeFlags,
    Directory,
    DryRun,
    Offline,
    OutputFlags,
    ScopeFlags,
    Sources,
    argument,
    flag,
    require_utf8,
    value,
)
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import Cell, say, table
from skillpm.ops.index import maintain, subscribe
from skillpm.ops.index.build import build as build_site
from skillpm.ops.index.yank import yank as yank_version
from skillpm.util import fs
from skillpm.util.errors import count, some

HELP = """Publish a catalogue of skills, or choose where search looks.

An index is a list of skills and their sources, which `skillpm search` reads.
A catalogue is a static site that serves skills, and is an index too.

Example: skillpm index build ./skills -o site
"""

_Folder = Annotated[Path, argument("DIR")]
_Address = Annotated[str, argument("SOURCE")]
_REGISTRY = Path("registry-index")


def build(
    output: OutputFlags,
    source: Annotated[str, argument("SOURCE")],
    folder: Annotated[Path, value("-o", "--output", metavar="DIR", help="The folder to write the site to.")],
    title: Annotated[str, value("--title", metavar="TEXT", help="The page's heading; later builds keep it.")] = "",
    origin: Annotated[
        str, value("--from", metavar="URL", help="The git repository that readers get skillpm itself from.")
    ] = "",
    exclude: Annotated[
        list[str] | None, value("--exclude", metavar="PATTERN", help="Leave out skills whose names match.")
    ] = None,
    yes: Annotated[bool, flag("-y", "--yes", help="Allow a lock to name local folders outside this project.")] = False,
    force: Annotated[
        bool, flag("--force", help="Replace pages that skillpm did not write, or a damaged index.")
    ] = False,
    offline: Offline = False,
    directory: Directory = None,
) -> int:
    """Make a catalogue: a static site to browse and install skills from.

    SOURCE has the skills to publish: a folder, a repository or a skillpm.lock.
    Build into the same folder each time, so that earlier versions are kept.

    Example: skillpm index build ./skills -o site --title "Our skills"
    """
    require_utf8([title, origin])
    change = ChangeFlags(yes=yes, force=force, offline=offline)
    run = start(ScopeFlags(directory=directory), output, change, announce_scope=False)
    site = build_site(run, source, folder, title=title, origin=origin, exclude=exclude or ())
    summary = ""
    if site.skills:
        summary = f"wrote {count(len(site.skills), 'skill')} to {fs.pretty(Path(site.folder))}"
    return finish(site, output, summary=summary)


def yank(
    output: OutputFlags,
    folder: Annotated[Path, argument("DIR")],
    name: Annotated[str, argument("SKILL")],
    version: Annotated[str, argument("VERSION")],
    reason: Annotated[str, value("--reason", metavar="TEXT", help="Why; shown to people who have this version.")],
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Withdraw one version of a skill from a catalogue.

    New installs and updates no longer get it; a lock that has it still does. DIR
    is the folder that `skillpm index build` wrote, SKILL is the skill's name,
    and VERSION is its metadata.version or its hash.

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
    """Check an index's .toml files for mistakes, offline.

    DIR is the folder that has them; registry-index if not given.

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
    """Update an index's .toml files from the sources that they list.

    DIR is the folder that has them; registry-index if not given. Give a SOURCE,
    such as owner/repo, to add or update just that one.

    Example: skillpm index refresh registry-index anthropics/skills
    """
    require_utf8(sources)
    run = start(ScopeFlags(directory=directory), output, ChangeFlags(dry_run=dry_run), announce_scope=False)
    indexed = maintain.refresh(run, folder, sources or (), descriptions=descriptions)
    summary = _summary(indexed)
    if dry_run:
        summary += " (a dry run: nothing was changed)"
    return finish(indexed, output, body=_print_changes, summary=summary)


def add(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, source: _Address) -> int:
    """Add an index or a plugin marketplace to search.

    You can then also install its skills and plugins by name alone. SOURCE is a
    marketplace, a catalogue's URL, an index's .toml file, or a folder or
    repository of such files.

    Example: skillpm index add obra/superpowers -g
    """
    require_utf8(source)
    indexes = subscribe.add(start(scope, output, change), source)
    return finish(indexes, output, body=_print_indexes)


def remove(output: OutputFlags, scope: ScopeFlags, source: _Address) -> int:
    """Stop searching an index or a marketplace.

    SOURCE is as `skillpm index list` shows it. Skills that you installed through
    it stay.

    Example: skillpm index remove obra/superpowers -g
    """
    indexes = subscribe.remove(start(scope, output), source)
    return finish(indexes, output, body=_print_indexes)


def list_(output: OutputFlags, scope: ScopeFlags, offline: Offline = False) -> int:
    """List the indexes and marketplaces that you have added.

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
