"""`skillpm init`."""

from pathlib import Path

from skillpm import fs
from skillpm.cli.options import Agents, ChangeFlags, Directory, DryRun, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.ops import init as ops


def init(output: OutputFlags, agents: Agents = None, dry_run: DryRun = False, directory: Directory = None) -> int:
    """Start a manifest in this very folder. Below another project, it becomes one of that project's members.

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
