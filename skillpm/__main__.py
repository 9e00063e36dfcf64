"""The process: `skillpm` and `python -m skillpm` both start here."""

import gc
import io
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Nearly every object lives until the end, so looking for garbage often, or on the way out, only costs time.
    gc.set_threshold(100_000)
    # Each git runs in a session of its own, and would outlive a skillpm that died of these.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(number := getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from skillpm.cli.main import execute

        code = execute(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
