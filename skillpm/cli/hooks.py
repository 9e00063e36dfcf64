"""`skillpm hooks`."""

from enum import StrEnum
from typing import Annotated

from skillpm.cli.options import OutputFlags, ScopeFlags, argument
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say
from skillpm.ops.hooks import set_hooks


class HookAction(StrEnum):
    install = "install"
    remove = "remove"


def hooks(
    output: OutputFlags,
    scope: ScopeFlags,
    action: Annotated[HookAction, argument("ACTION")],
) -> int:
    """Have git run `skillpm sync` after a checkout, merge or rebase.

    ACTION is install or remove. It applies to this clone only.

    Example: skillpm hooks install
    """
    result = set_hooks(start(scope, output), enable=action is HookAction.install)
    verb = "now syncs" if result.enabled else "no longer syncs"
    return finish(result, output, body=lambda _: say(f"git {verb} this project's skills"))
