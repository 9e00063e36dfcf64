"""These tests run real agents, so only `.ci/agents` collects them."""

import os
import socket

import pytest

from tests.agents.drivers import INSTALLED

collect_ignore_glob = [] if INSTALLED else ["test_*.py"]


@pytest.fixture(autouse=True)
def no_network():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these with .ci/agents"
    assert not [name for name in os.environ if name.endswith(("_KEY", "_TOKEN"))]
