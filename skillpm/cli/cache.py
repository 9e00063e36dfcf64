"""`skillpm cache`."""

from enum import StrEnum
from functools import partial
from typing import Annotated

from skillpm.cli.options import OutputFlags, argument
from skillpm.cli.present import finish
from skillpm.cli.render.text import say, table
from skillpm.ops.cache import CacheSize, measure_cache
from skillpm.util.errors import size


class CacheAction(StrEnum):
    info = "info"
    dir = "dir"
    clean = "clean"


def cache(
    output: OutputFlags,
    action: Annotated[CacheAction, argument("ACTION")] = CacheAction.info,
) -> int:
    """Show or empty the cache of downloads.

    ACTION is info (its size; the default), dir (its folder) or clean (empty it).
    Installed skills keep working without the cache.

    Example: skillpm cache clean
    """
    measured = measure_cache(clean=action is CacheAction.clean)
    return finish(measured, output, body=partial(_print_cache, action=action))


def _print_cache(measured: CacheSize, *, action: CacheAction) -> None:
    if measured.cleaned:
        say(f"freed {size(measured.bytes)}")
        return
    say(measured.path)
    if action is CacheAction.info:
        rows = [[name, size(used)] for name, used in measured.parts.items()]
        rows.append(["total", size(measured.bytes)])
        table(rows, indent="  ")
