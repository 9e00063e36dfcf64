"""Ctrl-C, and the signals that a closed terminal or a cancelled job sends."""

import signal
import threading

import pytest

from tests.support.needs import needs


@needs("signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "line",
    ["install acme/slow acme/slower", "show acme/slow", "install --all acme/slow", "add https://example.com/a.zip"],
)
@pytest.mark.slow
def test_a_signal_during_a_fetch_ends_skillpm_and_every_git(me, server, line, name):
    asked, hung_up = threading.Semaphore(0), threading.Semaphore(0)

    def never_answer(handler):
        asked.release()
        try:
            handler.rfile.read(1)
        finally:
            hung_up.release()

    for path in ("github.com/acme/slow.git/info/refs", "github.com/acme/slower.git/info/refs", "example.com/a.zip"):
        server.put(f"https://{path}", never_answer)
    requests = line.count("acme/") or 1
    # With so long a timeout, nothing but the signal can end a request.
    process = me.start(line, env={"SKILLPM_TIMEOUT": "9999"})
    assert all(asked.acquire(timeout=60) for _ in range(requests))
    process.send_signal(getattr(signal, name))
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 130)
    assert all(hung_up.acquire(timeout=60) for _ in range(requests))
    assert not me.snapshot()


LOSES_AN_INTERRUPT = """
import sys

class Finalized:
    def __del__(self):
        raise KeyboardInterrupt

sys.addaudithook(lambda event, args: event == "subprocess.Popen" and "fetch" in args[1] and Finalized())
"""


@needs("git")
def test_ctrl_c_during_a_finalizer_is_not_lost(me, server):
    server.put("https://github.com/acme/slow.git/info/refs", lambda handler: handler.rfile.read(1))
    assert me.spawn("install acme/slow", 130, prelude=LOSES_AN_INTERRUPT).text == ""


def test_ctrl_c_during_start_up_shows_no_traceback(me):
    hook = "import signal, sys; sys.addaudithook(lambda event, args: args[:1] == ('typer',) and signal.raise_signal(2))"
    assert me.spawn("list", 130, prelude=hook).text == ""


def test_ctrl_c_amid_the_writes_leaves_a_change_that_the_next_run_finishes(me, upstream):
    hook = (
        "import signal, sys; sys.addaudithook(lambda event, args: event == 'os.rename' "
        "and str(args[1]).endswith('.claude/skills/pdf') and signal.raise_signal(2))"
    )
    assert me.spawn("install acme/skills -s pdf notes", 130, prelude=hook).text == ""
    assert me.installed() == ["notes"]
    assert "finished an interrupted" in me("sync").err
    me("verify")
