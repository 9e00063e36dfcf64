"""A simulated network link in front of the test server: a fixed round trip, and one bandwidth that all share."""

import asyncio
import subprocess
import threading
import time
from contextlib import suppress

from tests.support.builders import GIT
from tests.support.server import Handler

ROUND_TRIP = 0.040
BYTES_A_SECOND = 50e6 / 8


class StreamingHandler(Handler):
    """Sends a pack while git is still making it, as a real host does."""

    def backend(self, env, body):
        # As on GitHub, whatever a copy's own config says.
        env = env | {"GIT_CONFIG_PARAMETERS": "'uploadpack.allowFilter=true' 'uploadpack.allowAnySHA1InWant=true'"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([GIT, "http-backend"], env=env, **pipes) as process:
            process.stdin.write(body)
            process.stdin.close()
            headers = dict(line.decode().strip().split(": ", 1) for line in iter(process.stdout.readline, b"\r\n"))
            self.send_response(int(headers.pop("Status", "200")[:3]))
            headers.pop("Content-Length", None)
            for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
                self.send_header(name, value)
            self.end_headers()
            while chunk := process.stdout.read1(1 << 16):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")


class Link:
    """Clients take it for their proxy. Its CONNECT costs the round trip that a TCP handshake would."""

    def __init__(self, target):
        self.target, self.received, self._free = target, 0, [0.0, 0.0]
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.port = server.sockets[0].getsockname()[1]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
        await asyncio.gather(self._carry(reader, far_writer, 0), self._carry(far_reader, writer, 1))

    async def _carry(self, reader, writer, downward):
        queue = asyncio.Queue(32)

        async def deliver():
            while item := await queue.get():
                await asyncio.sleep(item[0] - time.monotonic())
                if not writer.is_closing():
                    writer.write(item[1])

        delivery = asyncio.create_task(deliver())
        with suppress(OSError):
            while not writer.is_closing() and (data := await reader.read(1 << 15)):
                self.received += len(data) * downward
                self._free[downward] = max(self._free[downward], time.monotonic()) + len(data) / BYTES_A_SECOND
                await queue.put((self._free[downward] + ROUND_TRIP / 2, data))
        await queue.put(None)
        await delivery
        writer.close()
