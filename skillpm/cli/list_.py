"""`skillpm list`."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Annotated

from typer import BadParameter

from skillpm.cli.list_locks import LockFiles, list_lock_files
from skillpm.cli.options import Agents, OutputFlags, ScopeFlags, flag, unused_option, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.listing import Order, print_listing
from skillpm.ops.list_.listing import list_skills


def list_(
    output: OutputFlags,
    scope: ScopeFlags,
    agents: Agents = None,
    usage: Annotated[bool, flag("--usage", help="Add how often and when each was used, from agents' records.")] = False,
    unused: Annotated[timedelta | None, unused_option("Only those with no use in this time, such as 30d.")] = None,
    order: Annotated[Order, value("--sort", metavar="KEY", help="name (the default), cost or use.")] = Order.by_name,
    locks: LockFiles = None,
) -> int:
    """List the skills that your agents can see.

    That includes skills that skillpm did not install. With -v, no line is cut
    short, and each skill's folders are shown.

    Examples:
      skillpm list -a claude-code
      skillpm list --unused 30d --sort cost
    """
    if locks:
        if usage or unused or order is not Order.by_name:
            raise BadParameter("--lock cannot be used with --usage, --unused or --sort")
        return list_lock_files(output, scope, agents, locks)
    run = start(scope, output)
    listing = list_skills(run, agents or ())
    if not listing.skills:
        return finish(listing, output, summary=f"no skills; {run.scope.command('install')} adds some")
    if usage or unused or order is Order.by_use:
        from skillpm.ops.list_.usage import with_usage

        listing = with_usage(listing, run.scope, unused)
    listing = replace(listing, skills=sorted(listing.skills, key=order.rank))
    body = partial(print_listing, order=order, verbose=output.verbose)
    return finish(listing, output, body=body, summary="" if listing.skills else "no skill is known to be unused")
