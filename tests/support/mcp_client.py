"""The `mcp` package's own client, talking to a real `skillpm mcp` over its standard input and output."""

import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client


class Connection:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def __call__(self, tool, **arguments):
        return self._text(tool, arguments, is_error=False)

    def refusal(self, tool, **arguments):
        return self._text(tool, arguments, is_error=True)

    def _text(self, tool, arguments, is_error):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        [block] = result.content
        assert result.is_error == is_error, block.text
        return block.text


@contextmanager
def connect(machine, *args, cwd=None, prelude=""):
    """`prelude` is Python that runs in the server's process first. The server must print no error."""
    program = f"{prelude}\nfrom skillpm.__main__ import main\nmain()"
    command = StdioServerParameters(
        command=sys.executable, args=["-P", "-c", program, "mcp", *args], env=machine.env, cwd=cwd or machine.project
    )
    log = machine.root / "mcp.log"
    with (
        log.open("w") as errors,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(stdio_client(command, errors))) as client,
    ):
        yield Connection(portal, client)
    assert log.read_text() == ""
