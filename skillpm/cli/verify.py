"""`skillpm verify`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.members import with_members
from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import count_kinds
from skillpm.ops import verify as ops
from skillpm.util.errors import count


def verify(
    output: OutputFlags,
    scope: ScopeFlags,
    upstream: Annotated[
        bool, flag("--upstream", help="Also check that each source really has the locked version.")
    ] = False,
    offline: Offline = False,
) -> int:
    """Check that the installed skills match skillpm.lock.

    It reads every installed file, checks that skillpm.toml and the lock agree,
    and applies any policy. It changes nothing, and contacts no skill's source
    unless you add --upstream. The exit code is 1 if something differs.

    Example: skillpm verify
    """
    if upstream and offline:
        raise BadParameter("--upstream needs the network, so it cannot be used with --offline")
    check = ops.verify_upstream if upstream else ops.verify

    def tell(verified: ops.Verified) -> int:
        return finish(verified, output, summary=_summary(verified))

    run = start(scope, output, ChangeFlags(offline=offline))
    return with_members(run, output, lambda each, _: check(each), tell, is_a_check=True)


def _summary(verified: ops.Verified) -> str:
    files = f"{count(verified.files, 'file')} in {count(verified.copies, 'folder')}"
    checked = f"{count_kinds(verified.kinds)} ({files})"
    if verified.problems:
        return f"{count(len(verified.problems), 'problem')} in {checked}"
    if verified.checked_upstream:
        return f"verified {checked}, here and upstream"
    return f"verified {checked}"
