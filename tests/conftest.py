import itertools
import os
import signal
from unittest import mock

import pytest
import trustme
from hypothesis import HealthCheck, settings

from tests.support.builders import skill
from tests.support.machine import Machine, environment
from tests.support.plugins import catalogue, full_plugin, plugin
from tests.support.server import Server, tls_context

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# `nohup` and `&` ignore these, and a child inherits that. It does not inherit a handler.
for name in ("SIGINT", "SIGHUP"):
    number = getattr(signal, name, None)
    if number and signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    ca, path = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    ca.cert_pem.write_to_path(path)
    return path, tls_context(ca)


@pytest.fixture(autouse=True)
def server(tmp_path, authority):
    """The server, and an environment in which neither the real home nor another host can be reached."""
    server = Server(tmp_path / "server", authority[1])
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


@pytest.fixture
def upstream(server):
    return server.repo("acme/skills", skill("pdf", body="one\n") | skill("notes", body="one\n"))


@pytest.fixture
def market(server):
    """The marketplace acme/market: `kit` has every kind of part, and `plain` nothing but a skill."""
    files = catalogue("kit", "plain") | full_plugin("kit", "one", "two") | plugin("plain", "three")
    return server.repo("acme/market", files)
