"""`skillpm sync`, `update` and `remove`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import How, Output, Where, complete_skill, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.report import finish_report
from skillpm.cli.render.terminal import Terminal
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.ops import sync as ops
from skillpm.outcome import Outcome, problem

Names = Annotated[
    list[str] | None,
    Argument(
        metavar="NAME...",
        help="Installed skills or sets; all, if none.",
        autocompletion=complete_skill,
        show_default=False,
    ),
]


def sync(
    output: Output,
    where: Where,
    how: How,
    locked: Annotated[bool, flag("--locked", help="Fail rather than change the lock; for CI.")] = False,
    update: Annotated[bool, flag("-U", "--update", help="First move pins to what upstream has now.")] = False,
    watch: Annotated[bool, flag("--watch", help="Go on syncing as the manifest and local sources change.")] = False,
    hook: Annotated[
        bool, flag("--hook", help="Run as a git hook does: never ask, and take no new source or capability.")
    ] = False,
) -> int:
    """Make the installed skills match the manifest and the lock, and report collisions.

    Example: skillpm sync --locked
    """
    if locked and update:
        raise BadParameter("--update changes the lock, which --locked forbids")
    if watch and (locked or update or hook or how.force or output.json):
        raise BadParameter("--watch cannot go with --locked, --update, --hook, --force or --json")
    run = start(where, output, how)
    if watch:
        return _watch(run, output)
    if hook:
        run = replace(run, automatic="hook", ui=Terminal(quiet=output.quiet, verbose=False, may_ask=False))
    report = ops.update(run) if update else ops.sync(run, locked=locked)
    return finish_report(report, output, mention_upstream=True)


def _watch(run: Run, output: Output) -> int:
    from skillpm.ops.watch import watch

    for index, result in enumerate(watch(run)):
        if not isinstance(result, Report):
            finish(Outcome(problems=[problem(result)]), output, lambda _: None)
        elif not index or result.problems or any(change.action != "unchanged" for change in result.skills):
            finish_report(result, output)
        if not index:
            run.ui.tell("watching for changes; Ctrl-C stops")
    return 0


def update(output: Output, where: Where, how: How, names: Names = None) -> int:
    """Move pins to what upstream has now, and sync.

    Example: skillpm update pdf
    """
    return finish_report(ops.update(start(where, output, how), names or ()), output)


def remove(
    output: Output,
    where: Where,
    how: How,
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Installed skills or sets.", autocompletion=complete_skill)
    ],
) -> int:
    """Take skills out of the manifest, the lock and every agent's folder.

    Example: skillpm remove pdf
    """
    from skillpm.ops.remove import remove

    return finish_report(remove(start(where, output, how), names), output)
