"""`skillpm sync`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from typer import BadParameter

from skillpm.agents.table import AGENTS
from skillpm.agents.team.start_hooks import START_HOOKS
from skillpm.cli.members import with_members
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, flag, value
from skillpm.cli.present import fail, start
from skillpm.cli.render.report import finish_report
from skillpm.cli.render.terminal import Terminal
from skillpm.cli.render.text import clean, write
from skillpm.model.report import Report
from skillpm.ops import sync as ops
from skillpm.ops.run import Run
from skillpm.ops.start import sync_at_start
from skillpm.ops.update import update as update_all
from skillpm.project.request import Mode, Trigger
from skillpm.util.idle_recorder import doubt


def sync(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    locked: Annotated[
        bool, flag("--locked", help="Fail if skillpm.lock would have to change. Use this in CI.")
    ] = False,
    update: Annotated[bool, flag("-U", "--update", help="Also take newer versions, as `skillpm update` does.")] = False,
    watch: Annotated[
        bool, flag("--watch", help="Keep running, and sync when skillpm.toml or a local skill changes.")
    ] = False,
    hook: Annotated[
        bool,
        flag(
            "--hook",
            help="For git hooks: never ask, and skip a skill that has a new source or can do more than before.",
        ),
    ] = False,
    starting: Annotated[
        str | None,
        value("--start", metavar="AGENT", help="For the start hooks of `init --team`: answer in that agent's format."),
    ] = None,
) -> int:
    """Install the versions that skillpm.lock records.

    Run it after a clone or a pull, or after you edit skillpm.toml. It adds what
    is missing, removes what is no longer listed, and copies skills from local
    folders again. It does not look for newer versions, and it skips a skill
    whose installed copy you have edited.

    Examples:
      skillpm sync
      skillpm sync --locked
    """
    if locked and update:
        raise BadParameter("--update changes the lock, which --locked forbids")
    if watch and (locked or update or hook or change.force or output.json):
        raise BadParameter("--watch cannot go with --locked, --update, --hook, --force or --json")
    if starting and (locked or update or hook or watch or change != ChangeFlags() or output.json):
        raise BadParameter("--start goes with no other flag but -C")
    run = start(scope, output, change)
    if starting:
        return _at_start(run, starting)
    if watch:
        return _watch(run, output)
    if hook:
        unattended = Terminal(quiet=output.quiet, verbose=False, may_ask=False)
        run = replace(run, trigger=Trigger.HOOK, ui=unattended)

    def sync_one(run: Run, _: Sequence[str]) -> Report:
        return update_all(run) if update else ops.sync(run, Mode.LOCKED if locked else Mode.EACH)

    return with_members(run, output, sync_one, lambda report: finish_report(report, output))


def _at_start(run: Run, agent: str) -> int:
    if agent not in START_HOOKS:
        raise BadParameter(f"--start takes one of {', '.join(START_HOOKS)}")
    news = sync_at_start(run, AGENTS[agent])
    answer = START_HOOKS[agent].answer(news._replace(for_user=clean(news.for_user)))
    if any(answer.values()):
        doubt()
        write(json.dumps({key: value for key, value in answer.items() if value}) + "\n")
    return 0


def _watch(run: Run, output: OutputFlags) -> int:
    is_first = True
    for result in ops.watch(run):
        if not isinstance(result, Report):
            fail(result, output)
        elif is_first or _has_news(result):
            finish_report(result, output)
        if is_first:
            run.ui.tell("watching for changes; Ctrl-C stops")
        is_first = False
    return 0


def _has_news(report: Report) -> bool:
    return bool(report.problems) or any(change.action != "unchanged" for change in report.skills)
