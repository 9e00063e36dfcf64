"""The two paths of an idle `sync`, in this process."""

import os
import time
from contextlib import chdir
from unittest import mock

from skillpm.cli.main import execute
from skillpm.util import idle, idle_recorder


def record(me, code=None, *, settle=True):
    """Run a full sync, as the process does. Without `settle` it starts within one tick of the last change."""
    time.sleep(0.06 * settle)

    def recorded(argv):
        return idle_recorder.run_and_record(argv, lambda: execute(argv))

    with mock.patch("tests.support.machine.execute", recorded):
        return me("sync", code)


def recalled(me):
    """Return the standard output that the quick path would print, or None if it leaves the job to the full one."""
    with mock.patch.dict(os.environ, me.env, clear=True), chdir(me.project):
        output = idle.recall(["sync"])
    return output and "".join(text for is_error, text in output if not is_error)
