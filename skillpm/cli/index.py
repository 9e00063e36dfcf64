"""`skillpm index` and its subcommands."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm import fs
from skillpm.cli.options import Directory, DryRun, How, Offline, Output, Sources, Where, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import Cell, say, table
from skillpm.errors import count, some
from skillpm.ops import index, publish

HELP = """Publish a catalogue, keep an index, or choose the indexes that search uses.

Example: skillpm index build ./skills -o site
"""

_Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of an index.")]
_Address = Annotated[str, Argument(metavar="SOURCE", help="A site, a .toml file, or a folder or repository of them.")]
_REGISTRY = Path("registry-index")


def build(
    output: Output,
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, a repository or a skillpm.lock.")],
    folder: Annotated[Path, value("-o", "--output", metavar="DIR", help="Where the site goes.")],
    title: Annotated[str, value("--title", metavar="TEXT", help="The page's heading.")] = "",
    exclude: Annotated[list[str] | None, value("--exclude", metavar="PATTERN", help="Leave these out.")] = None,
    yes: Annotated[bool, flag("-y", "--yes", help="Read a lock's folders even outside this project.")] = False,
    force: Annotated[bool, flag("--force", help="Replace an index.html that skillpm did not make.")] = False,
    offline: Offline = False,
    directory: Directory = None,
) -> int:
    """Make a static site that people can browse and install from.

    Example: skillpm index build ./skills -o site --title "Our skills"
    """
    run = start(Where(directory=directory), output, How(yes, force, offline=offline), scoped=False)
    done = publish.build(run, source, folder, title=title, exclude=exclude or ())
    line = f"wrote {count(len(done.skills), 'skill')} to {fs.pretty(Path(done.folder))}" if done.skills else ""
    return finish(done, output, lambda _: None, lambda _: line)


def check(output: Output, folder: _Folder = _REGISTRY, directory: Directory = None) -> int:
    """Check the files of an index, offline.

    Example: skillpm index check registry-index
    """
    done = index.check(start(Where(directory=directory), output, scoped=False), folder)
    return finish(done, output, lambda _: None, _summary)


def refresh(
    output: Output,
    folder: _Folder = _REGISTRY,
    sources: Sources = None,
    descriptions: Annotated[bool, flag("--descriptions", help="Also copy each skill's description.")] = False,
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Rebuild an index from its sources. With SOURCE, add or rebuild just that one.

    Example: skillpm index refresh registry-index acme/skills
    """

    def body(done: index.Indexed) -> None:
        rows: list[list[Cell]] = []
        for one in done.changes:
            parts = (("added", one.added), ("removed", one.removed), ("changed", one.changed))
            rows.append(
                [
                    (one.source, "bold"),
                    "; ".join(f"{verb} {some(names)}" for verb, names in parts if names) or "unchanged",
                ]
            )
        table(rows, indent=" ")

    run = start(Where(directory=directory), output, How(dry_run=dry_run), scoped=False)
    done = index.refresh(run, folder, sources or (), descriptions=descriptions)
    return finish(done, output, body, lambda _: _summary(done) + " (a dry run: nothing was changed)" * dry_run)


def add(output: Output, where: Where, source: _Address) -> int:
    """Have search and bare names use another index too.

    Example: skillpm index add https://skills.example.com -g
    """
    return finish(index.subscribe(start(where, output), source, wanted=True), output, _print_indexes)


def remove(output: Output, where: Where, source: _Address) -> int:
    """Stop using an index. Skills that were found through it stay.

    Example: skillpm index remove https://skills.example.com -g
    """
    return finish(index.subscribe(start(where, output), source, wanted=False), output, _print_indexes)


def _print_indexes(done: index.Indexes) -> None:
    say(f"{fs.pretty(Path(done.manifest))} now has these indexes: {', '.join(done.indexes) or 'none'}")


def _summary(done: index.Indexed) -> str:
    problems = f"; {count(len(done.problems), 'problem')}" if done.problems else ""
    return f"{count(done.skills, 'skill')} from {count(done.sources, 'source')}{problems}"
