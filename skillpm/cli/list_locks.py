"""`skillpm list --lock`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import BadParameter

from skillpm.cli.options import Agents, OutputFlags, ScopeFlags, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.locks import print_versions, summary
from skillpm.ops.list_.locks import list_locks

LockFiles = Annotated[
    list[Path] | None,
    value(
        "--lock",
        metavar="FILE...",
        help="List the versions in these lock files instead, and mark those that a policy denies.",
    ),
]


def list_lock_files(output: OutputFlags, scope: ScopeFlags, agents: Agents, files: list[Path]) -> int:

    if agents:
        raise BadParameter("--lock cannot be used with -a")
    locks = list_locks(start(scope, output, announce_scope=False), files)
    return finish(locks, output, body=partial(print_versions, verbose=output.verbose), summary=summary(locks))
