"""`skillpm sync`, `update` and `remove`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import How, Output, Where, complete_skill, flag
from skillpm.cli.present import start
from skillpm.cli.report import finish_report
from skillpm.ops import sync as ops

Names = Annotated[
    list[str] | None,
    Argument(
        metavar="NAME...", help="Installed skills; all, if none.", autocompletion=complete_skill, show_default=False
    ),
]


def sync(
    output: Output,
    where: Where,
    how: How,
    locked: Annotated[bool, flag("--locked", help="Fail rather than change the lock; for CI.")] = False,
    update: Annotated[bool, flag("-U", "--update", help="First move pins to what upstream has now.")] = False,
) -> int:
    """Make the installed skills match the manifest and the lock, and report collisions.

    Example: skillpm sync --locked
    """
    if locked and update:
        raise BadParameter("--update changes the lock, which --locked forbids")
    run = start(where, output, how)
    return finish_report(ops.update(run) if update else ops.sync(run, locked=locked), output, mention_upstream=True)


def update(output: Output, where: Where, how: How, names: Names = None) -> int:
    """Move pins to what upstream has now, and sync.

    Example: skillpm update pdf
    """
    return finish_report(ops.update(start(where, output, how), names or ()), output)


def remove(
    output: Output,
    where: Where,
    how: How,
    names: Annotated[list[str], Argument(metavar="NAME...", help="Installed skills.", autocompletion=complete_skill)],
) -> int:
    """Take skills out of the manifest, the lock and every agent's folder.

    Example: skillpm remove pdf
    """
    from skillpm.ops.remove import remove

    return finish_report(remove(start(where, output, how), names), output)
