"""`skillpm init`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import ChangeFlags, Directory, DryRun, OutputFlags, ScopeFlags, agent_option
from skillpm.cli.present import finish, start
from skillpm.ops import init as ops
from skillpm.util import fs


def init(
    output: OutputFlags,
    agents: Annotated[list[str] | None, agent_option("The agents to install for; `skillpm agents` lists them.")] = None,
    dry_run: DryRun = False,
    directory: Directory = None,
) -> int:
    """Create a skillpm.toml in this folder.

    You need this only in a monorepo, since `skillpm install` creates the file by
    itself. If a folder above has a skillpm.toml, this folder is added to its
    `members`, so that commands run there cover this folder too.

    Example: skillpm init -C packages/web
    """
    run = start(ScopeFlags(directory=directory), output, ChangeFlags(dry_run=dry_run), announce_scope=False)
    started = ops.init(run, agents or [])
    return finish(started, output, summary=_summary(started))


def _summary(started: ops.Started) -> str:
    manifest = fs.pretty(Path(started.manifest))
    line = f"started {manifest}" if started.created else f"{manifest} was there already"
    if started.root:
        line += f"; it is now a member of {fs.pretty(Path(started.root))}"
    if started.dry_run:
        line += " (a dry run: nothing was changed)"
    return line
