import gc
import inspect
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
import trustme
from hypothesis import HealthCheck, settings

from tests.support import direct_git
from tests.support.browser import chromium, new_tab
from tests.support.builders import GIT, skill
from tests.support.machine import Machine, environment
from tests.support.memo import reuse_constant_results
from tests.support.needs import WINDOWS
from tests.support.plugins import catalogue, full_plugin, plugin
from tests.support.server import Server, tls_context

# Else each run compiles every test and all of skillpm again.
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
reuse_constant_results()

# `nohup` and `&` ignore these, and a child inherits that. It does not inherit a handler.
for name in ("SIGINT", "SIGHUP"):
    number = getattr(signal, name, None)
    if number and signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def use_memory_for_files(memory=Path("/dev/shm")):
    """The tests make and delete thousands of projects, which is much quicker in memory, where there is room."""
    if "TMPDIR" in os.environ or not os.access(memory, os.W_OK):
        return
    disk = os.statvfs(memory)
    if disk.f_bavail * disk.f_frsize > 2 * 10**9 and not disk.f_flag & os.ST_NOEXEC:
        tempfile.tempdir = str(memory)


if sys.platform == "linux":
    use_memory_for_files()


def pytest_addoption(parser):
    parser.addoption("--https", action="store_true", help="let git skip HTTPS in no test")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Start one worker more than there are cores, since some tests wait for a timeout, a retry or a browser."""
    return (yield) + 1


def pytest_collection_finish():
    """Spare the garbage collector from going through the modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def needs_https(request):
    """Return whether git must use HTTPS from the start: the test asks for that, or it reads the server's record."""
    if request.config.getoption("--https") or request.node.get_closest_marker("https"):
        return True
    names = names_in(request.function)
    helpers = [value for name in names if inspect.isfunction(value := getattr(request.module, name, None))]
    return "reset" not in names and not {"seen", "sent"}.isdisjoint(names.union(*map(names_in, helpers)))


def names_in(function):
    return set(inspect.unwrap(function).__code__.co_names)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    ca, path = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    ca.cert_pem.write_to_path(path)
    if GIT and not WINDOWS:
        direct_git.install(GIT, path)
    return path, tls_context(ca)


@pytest.fixture(scope="session")
def delete_later():
    """Delete folders in another process, since that is mostly a wait for the disk."""
    if WINDOWS:
        yield lambda folder: None
        return
    command = ["xargs", "-0", "-n", "10", "rm", "-rf"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0) as process:
        yield lambda folder: process.stdin.write(bytes(folder) + b"\0")


@pytest.fixture
def tmp_path(request, tmp_path_factory, delete_later):
    """Like pytest's own, but kept only if the test fails. A whole run's folders take a minute to delete at once.

    Its path is short, since skillpm looks at each folder on the way to a project, many times in one command.
    """
    folder = Path(tempfile.mkdtemp(prefix="test")).resolve()
    failures = request.session.testsfailed
    yield folder
    if request.session.testsfailed == failures:
        delete_later(folder)


@pytest.fixture(autouse=True)
def server(request, tmp_path, authority):
    """The server, and an environment in which neither the real home nor another host can be reached."""
    server = Server(tmp_path / "server", authority[1])
    routes = direct_git.routes_folder(authority[0])
    if routes.exists() and not needs_https(request):
        server.allow_direct_git(routes)
    with mock.patch.dict(os.environ, environment(tmp_path / "nobody", server.port, authority[0]), clear=True):
        os.environ["PYTEST_CURRENT_TEST"] = ""
        yield server
    server.stop()


@pytest.fixture
def machine(tmp_path, server, authority):
    """Makes another empty machine each time."""
    numbers = itertools.count()
    return lambda: Machine(tmp_path / f"machine{next(numbers)}", server.port, authority[0])


@pytest.fixture
def me(machine):
    return machine()


@pytest.fixture(scope="module")
def browser(tmp_path_factory, authority):
    """A browser for a whole file of tests, and the server that is its proxy."""
    folder = tmp_path_factory.mktemp("browser")
    proxy = Server(folder / "server", authority[1])
    try:
        with chromium(proxy, environment(folder / "home", proxy.port, authority[0])) as browser:
            yield browser, proxy
    finally:
        proxy.stop()


@pytest.fixture
def page(browser, server):
    driver, proxy = browser
    proxy.stand_in_for(server)
    with new_tab(driver) as page:
        yield page


@pytest.fixture
def upstream(server):
    return server.repo("acme/skills", skill("pdf", body="one\n") | skill("notes", body="one\n"))


@pytest.fixture
def market(server):
    """The marketplace acme/market: `kit` has every kind of part, and `plain` nothing but a skill."""
    files = catalogue("kit", "plain") | full_plugin("kit", "one", "two") | plugin("plain", "three")
    return server.repo("acme/market", files)
