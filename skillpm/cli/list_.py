"""`skillpm list`."""

from functools import partial

from skillpm.cli.list_locks import LockFiles, list_lock_files
from skillpm.cli.options import Agents, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.listing import print_listing
from skillpm.ops.list_.listing import list_skills


def list_(output: OutputFlags, scope: ScopeFlags, agents: Agents = None, locks: LockFiles = None) -> int:
    """List the skills that your agents can see.

    That includes skills that skillpm did not install. With -v, no line is cut
    short, and each skill's folders are shown.

    Example: skillpm list -a claude-code
    """
    if locks:
        return list_lock_files(output, scope, agents, locks)
    run = start(scope, output)
    listing = list_skills(run, agents or ())
    if not listing.skills:
        return finish(listing, output, summary=f"no skills; {run.scope.command('install')} adds some")
    return finish(listing, output, body=partial(print_listing, verbose=output.verbose))
