"""These tests run real agents, so only `.ci/agents` collects them."""

import socket

import pytest

from tests.agents.drivers import INSTALLED

collect_ignore_glob = [] if INSTALLED else ["test_*.py"]


@pytest.fixture(autouse=True)
def no_network():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert INSTALLED and interfaces == ["lo"], "run these with .ci/agents"
