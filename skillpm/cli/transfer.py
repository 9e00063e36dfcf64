"""`skillpm export` and `import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm.cli.options import How, Offline, Output, Where, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.report import finish_report
from skillpm.cli.render.text import say
from skillpm.errors import count, size


def export(
    output: Output,
    where: Where,
    file: Annotated[Path, Argument(metavar="FILE", help="The ZIP to write.")],
    force: Annotated[bool, flag("--force", help="Replace a file that is not a ZIP.")] = False,
    offline: Offline = False,
) -> int:
    """Bundle a scope into one file, for a machine with no network.

    Example: skillpm export -g my-skills.zip
    """
    from skillpm.ops.bundle import export

    done = export(start(where, output, How(force=force, offline=offline)), file)
    return finish(done, output, lambda _: say(f"wrote {count(done.skills, 'skill')} to {file} ({size(done.bytes)})"))


def import_(
    output: Output,
    where: Where,
    how: How,
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="Only these.", show_default=False)] = None,
    keep_edits: Annotated[bool, flag("--keep-edits", help="Record differences from upstream as patches.")] = False,
) -> int:
    """Adopt the skills that npx skills, gh skill, apm, dotagents or agr installed.

    Example: skillpm import --dry-run
    """
    from skillpm.ops.import_ import import_

    return finish_report(import_(start(where, output, how), names or (), keep_edits=keep_edits), output)
