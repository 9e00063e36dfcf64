"""The commands for the days after installing: `outdated`, `diff`, `patch`, `undo`, `export`, `import` and `hooks`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter

from skillpm import fs
from skillpm.cli.changes import print_changes
from skillpm.cli.options import DryRun, How, Offline, Output, Where, complete_skill, flag
from skillpm.cli.present import finish, start
from skillpm.cli.report import finish_report
from skillpm.cli.sync import Names
from skillpm.cli.text import print_diff, say, table
from skillpm.errors import count, size
from skillpm.ops import patch as patching
from skillpm.ops import preview
from skillpm.ops.undo import Undone


class HookAction(StrEnum):
    install = "install"
    remove = "remove"


def outdated(output: Output, where: Where, names: Names = None) -> int:
    """List what update would move, going by content. Exits 1 if anything would.

    Example: skillpm outdated
    """

    def body(found: preview.Outdated) -> None:
        print_changes(found.skills)
        for name, tag in found.newer.items():
            say(f" {name} has {tag}, outside its version range")

    def summary(found: preview.Outdated) -> str:
        if found.skills:
            return f"{count(len(found.skills), 'update')} available"
        return "not everything could be checked" if found.problems else "everything is up to date"

    return finish(preview.outdated(start(where, output), names or ()), output, body, summary)


def diff(
    output: Output,
    where: Where,
    names: Names = None,
    local: Annotated[bool, flag("--local", help="Show your edits that no patch records.")] = False,
    offline: Offline = False,
) -> int:
    """Show the text that update would change.

    Example: skillpm diff pdf
    """
    run = start(where, output, How(offline=offline))
    found = (preview.diff_local if local else preview.diff)(run, names or ())
    if not (found.skills or found.problems or output.json):
        run.person.tell("no edits" if local else "nothing would change")
    return finish(found, output, lambda _: print_diff("".join(one.text for one in found.skills)))


def patch(
    output: Output,
    where: Where,
    how: How,
    name: Annotated[str, Argument(metavar="NAME", help="An installed skill.", autocompletion=complete_skill)],
    drop: Annotated[bool, flag("--drop", help="Give up the patch, and go back to upstream's files.")] = False,
    resolved: Annotated[bool, flag("--resolved", help="Finish a merge whose conflicts you have resolved.")] = False,
) -> int:
    """Record your edits to a skill, so that teammates get them and updates merge with them.

    Example: skillpm patch pdf
    """
    if drop and resolved:
        raise BadParameter("give --drop or --resolved, not both")
    operation = patching.drop if drop else patching.resolved if resolved else patching.record
    return finish_report(operation(start(where, output, how), name), output)


def undo(output: Output, where: Where, dry_run: DryRun = False, offline: Offline = False) -> int:
    """Put back the manifest, the lock and the files as they were before the last change.

    Example: skillpm undo
    """
    from skillpm.ops.undo import undo

    def body(done: Undone) -> None:
        groups = (("restored", done.restored), ("deleted", done.deleted))
        table([[verb, fs.pretty(Path(path))] for verb, paths in groups for path in paths], indent=" ")
        say(f"{'would undo' if done.dry_run else 'undid'}: {done.command}")

    return finish(undo(start(where, output, How(dry_run=dry_run, offline=offline))), output, body)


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


def hooks(output: Output, where: Where, action: Annotated[HookAction, Argument(help="Turn them on or off.")]) -> int:
    """Sync quietly after git checkout, merge and rebase, in this clone.

    Example: skillpm hooks install
    """
    from skillpm.ops.hooks import set_hooks

    done = set_hooks(start(where, output), enable=action is HookAction.install)
    return finish(
        done, output, lambda _: say(f"git {'now syncs' if done.enabled else 'no longer syncs'} this project's skills")
    )
