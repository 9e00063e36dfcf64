"""`skillpm init`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import ChangeFlags, Directory, DryRun, OutputFlags, ScopeFlags, agent_option, flag, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import print_changes, print_settings
from skillpm.model.report import Report
from skillpm.ops import init as ops
from skillpm.ops.team import Choices, set_up
from skillpm.util import fs
from skillpm.util.errors import count


def init(
    output: OutputFlags,
    agents: Annotated[list[str] | None, agent_option("The agents to install for; `skillpm agents` lists them.")] = None,
    team: Annotated[
        bool | None, flag("--team/--no-team", help="Have each teammate's agent install the skills when it starts.")
    ] = None,
    github: Annotated[
        bool | None, flag("--github/--no-github", help="Add workflows that check, update and install the skills.")
    ] = None,
    address: Annotated[
        str | None, value("--from", metavar="URL[@REF]", help="The git repository that those get skillpm from.")
    ] = None,
    force: Annotated[bool, flag("--force", help="Replace one of those files that was edited. Keeps a backup.")] = False,
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Set a project up for a team, or start one in this folder.

    With --team, a teammate who clones the repository and starts an agent gets
    the skills with no further step. --no-team and --no-github take those files
    out again.

    With neither, it creates a skillpm.toml in this folder. You need that only in
    a monorepo, since `skillpm install` creates the file by itself. If a folder
    above has a skillpm.toml, this folder is added to its `members`.

    Examples:
      skillpm init --team -a claude-code -a codex
      skillpm init -C packages/web
    """
    change = ChangeFlags(force=force, dry_run=dry_run)
    run = start(ScopeFlags(directory=directory), output, change, announce_scope=False)
    if team is not None or github is not None:
        return _finish_setup(set_up(run, Choices(team, github, address, agents or [])), output)
    if address or force:
        raise BadParameter("--from and --force go with --team or --github")
    started = ops.init(run, agents or [])
    return finish(started, output, summary=_summary(started))


def _finish_setup(report: Report, output: OutputFlags) -> int:
    summary = "no hook or workflow needed to change"
    if report.settings:
        summary = f"{count(len(report.settings), 'file')} changed"
    if report.dry_run:
        summary += " (a dry run: nothing was changed)"
    return finish(report, output, body=_print_setup, summary=summary)


def _print_setup(report: Report) -> None:
    print_changes(report.skills)
    print_settings(report.settings)


def _summary(started: ops.Started) -> str:
    manifest = fs.pretty(Path(started.manifest))
    line = f"started {manifest}" if started.created else f"{manifest} was there already"
    if started.root:
        line += f"; it is now a member of {fs.pretty(Path(started.root))}"
    if started.dry_run:
        line += " (a dry run: nothing was changed)"
    return line
