"""A large catalogue, whose pages are written by several processes."""

import os
import signal

import pytest

from tests.support.builders import read, skill

BUILD = "index build ./skills -o site"
CORES = "import os; os.sched_getaffinity = lambda _: range({})"


@pytest.fixture(autouse=True)
def skills(me):
    for number in range(40):
        me.write(skill(f"s-{number}", body=f"# Use\n\nSee *s-{number + 1}*.", files={"b.md": "text"}))


def test_workers_write_the_same_bytes_as_one_process(me):
    me.spawn(BUILD, prelude=CORES.format(2))
    me.spawn("index build ./skills -o alone", prelude=CORES.format(1))
    assert read(me.project / "site") == read(me.project / "alone")


def test_a_workers_error_is_reported_as_any_other(me):
    me.write({"site/skill/s-7.html/x": "mine"})
    result = me.spawn(f"{BUILD} --force", 2, prelude=CORES.format(2))
    assert "s-7.html" in result.err and "Traceback" not in result.err
    assert not (me.project / "site/index.html").exists()


@pytest.mark.skipif(os.name == "nt", reason="it needs process groups")
@pytest.mark.parametrize("way", ["Ctrl-C", "kill"])
def test_no_worker_outlives_the_command(me, way):
    # The command stops itself once it has started its workers.
    stop = "os.killpg(0, signal.SIGINT)" if way == "Ctrl-C" else "os.kill(os.getpid(), signal.SIGKILL)"
    prelude = f"""{CORES.format(2)}
import signal
from concurrent.futures.process import ProcessPoolExecutor as Pool
start = Pool.map
Pool.map = lambda *args: (start(*args), {stop})[0]
"""
    process = me.start(BUILD, prelude=prelude, start_new_session=True)
    _, err = process.communicate(timeout=120)  # each worker holds the pipes open
    assert process.returncode == (130 if way == "Ctrl-C" else -signal.SIGKILL)
    assert "Traceback" not in err
    assert not (me.project / "site/index.html").exists()
