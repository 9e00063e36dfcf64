"""The process: `skillpm` and `python -m skillpm` both start here. Each import waits until it is known to be needed."""

import os
import sys

from skillpm import __version__
from skillpm.util import idle


def main() -> None:
    argv = sys.argv[1:]
    try:
        code = 0 if _answers_at_once(argv) else _run(argv)
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)


def _answers_at_once(argv: list[str]) -> bool:
    """Answer what a start hook asks, if that needs no more code."""
    output = idle.recall(argv) if idle.is_served(argv) else None
    if argv == ["--version"]:
        output = [(False, f"skillpm {__version__}\n")]
    if output is None:
        return False
    try:
        for is_error, text in output:
            os.write(2 if is_error else 1, text.encode())
    except OSError:
        return False  # the full path reports that
    return True


def _run(argv: list[str]) -> int:
    from skillpm.cli import process

    process.prepare()
    try:
        if argv[:1] not in (["install"], ["sync"], ["update"]):
            return _execute(argv, may_be_idle=False)
        from skillpm.cli.head_start import first_requests

        with first_requests(argv) as has_work:
            return _execute(argv, may_be_idle=idle.is_served(argv) and not has_work)
    finally:
        process.wind_up()


def _execute(argv: list[str], *, may_be_idle: bool) -> int:
    from skillpm.cli.main import execute
    from skillpm.util.idle_recorder import run_and_record

    return run_and_record(argv, lambda: execute(argv)) if may_be_idle else execute(argv)


if __name__ == "__main__":
    main()
