"""`skillpm hooks`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

from skillpm.cli.options import Output, Where
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say
from skillpm.ops.hooks import set_hooks


class HookAction(StrEnum):
    install = "install"
    remove = "remove"


def hooks(
    output: Output, where: Where, action: Annotated[HookAction, Argument(metavar="ACTION", help="Turn them on or off.")]
) -> int:
    """Sync quietly after git checkout, merge and rebase, in this clone.

    Example: skillpm hooks install
    """

    done = set_hooks(start(where, output), enable=action is HookAction.install)
    return finish(
        done, output, lambda _: say(f"git {'now syncs' if done.enabled else 'no longer syncs'} this project's skills")
    )
