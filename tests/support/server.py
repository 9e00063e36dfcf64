"""The whole internet, on one loopback port: plain HTTP, TLS, and a proxy that stands in for every host name.

It serves `git http-backend`, files with ETags, and GitHub's archives, and counts what it sends.
"""

import base64
import hashlib
import os
import socket
import ssl
import subprocess
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support import direct_git
from tests.support.builders import GIT, as_bytes, read
from tests.support.hosted_repo import HostedRepo

HOSTS = (
    *("127.0.0.1", "localhost", "github.com", "*.github.com", "*.githubusercontent.com", "gitlab.com"),
    *("example.com", "*.example.com", "skills.sh"),
)


def tls_context(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(context)
    return context


@dataclass
class Seen:
    url: str
    headers: dict
    status: int = 0


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    _route = None

    def __init__(self, root, tls, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.root, self.tls, self.port = root, tls, self.server_address[1]
        self.files = {}
        """By `host/path`: bytes, or a function that takes the handler."""
        self._logins = {}
        self.up, self.git_v2 = True, True
        self.reset()
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def allow_direct_git(self, routes):
        """Let git skip HTTPS (see direct_git.py), until the test does anything that only HTTPS would show."""
        self._route = routes / str(self.port)
        self._route.symlink_to(self.root)

    def require_https(self):
        if self._route:
            self._route.unlink()
            self._route = None

    def __setattr__(self, name, value):
        if name in ("up", "git_v2", "tls", "files", "RequestHandlerClass"):
            self.require_https()
        super().__setattr__(name, value)

    @property
    def logins(self):
        """The `user:password` or token that each `host/path` prefix demands."""
        self.require_https()
        return self._logins

    @logins.setter
    def logins(self, logins):
        self.require_https()
        self._logins = logins

    @property
    def seen(self):
        self._require_full_record()
        return self._seen

    @property
    def sent(self):
        self._require_full_record()
        return self._sent

    @property
    def addresses(self):
        """Count how often each address was asked for, whether over HTTPS or directly."""
        return Counter([seen.url for seen in self._seen] + self._reached_directly())

    def _reached_directly(self):
        log = self.root / direct_git.LOG
        return log.read_text().splitlines() if log.exists() else []

    def _require_full_record(self):
        assert not self._reached_directly(), "git has skipped HTTPS: mark this test with @pytest.mark.https"
        self.require_https()

    def reset(self):
        self.require_https()
        (self.root / direct_git.LOG).unlink(missing_ok=True)
        self._seen, self._sent = [], 0

    def stand_in_for(self, other):
        """Serve another server's files, and add to its record of requests."""
        self.files, self._seen = other.files, other.seen

    def repo(self, name, files, host="github.com", filters=True):
        repo = HostedRepo(self.root / host / f"{name}.git", f"https://{host}/{name}.git", filters)
        repo.commit(files)
        return repo

    def put(self, url, data):
        if url.endswith(("/info/refs", "/git-upload-pack")):
            self.require_https()
        self.files[url.partition("://")[2]] = data if callable(data) else as_bytes(data)
        return url

    def _serve(self):
        while not self._stopping:
            self.handle_request()

    def stop(self):
        self.require_https()
        self._stopping = True
        with suppress(OSError):
            socket.create_connection(self.server_address[:2]).close()  # wakes the thread
        self._thread.join()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of many tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def finish(self):
        with suppress(OSError):
            super().finish()
        self.request.close()

    def log_message(self, *args):
        pass

    def do_CONNECT(self):
        self.send_response(200 if self.server.up else 502)
        self.end_headers()
        self.close_connection = not self.server.up
        if self.server.up:
            self.setup()

    def do_GET(self):
        path, _, query = self.path.partition("?")
        host = self.headers["Host"].partition(":")[0]
        path = path.removeprefix(f"http://{self.headers['Host']}")  # as a proxy is asked for plain HTTP
        self.server._seen.append(seen := Seen(host + self.path, dict(self.headers)))
        self.seen, address, body = seen, host + unquote(path), self._body()
        given = self.headers.get("Authorization", "").partition(" ")
        login = base64.b64decode(given[2]).decode() if given[0] == "Basic" else given[2]
        if any(address.startswith(prefix) and login != wanted for prefix, wanted in self.server._logins.items()):
            return self.reply(401, headers={"WWW-Authenticate": 'Basic realm="test"'})
        if callable(found := self.server.files.get(address)):
            return found(self)
        if found is not None:
            tag = f'"{hashlib.sha256(found).hexdigest()}"'
            same = self.headers.get("If-None-Match") == tag
            return self.reply(304 if same else 200, b"" if same else found, {"ETag": tag})
        if host == "codeload.github.com":
            return self.archive(*path.strip("/").split("/"))
        for end in ("/info/refs", "/git-upload-pack"):
            if path.endswith(end):
                repository = self.server.root / (address.removesuffix(end).removesuffix(".git") + ".git")
                return self._git(repository, end, query, body)
        return self.reply(404)

    do_POST = do_GET

    def reply(self, status, body=b"", headers=None):
        self.seen.status = status
        self.server._sent += len(body)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def archive(self, owner, name, _, commit):
        folder = self.server.root / "github.com" / owner / f"{name}.git"
        command = [GIT, "-C", folder, "archive", "--format=tar.gz", f"--prefix={name}-{commit}/", commit]
        done = subprocess.run(command, capture_output=True, env={"PATH": os.defpath})
        self.reply(404 if done.returncode else 200, done.stdout)

    def _body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _git(self, repository, end, query, body):
        env = {
            "PATH": os.defpath,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROJECT_ROOT": str(repository.parent),
            "PATH_INFO": f"/{repository.name}{end}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if self.server.git_v2 else "",
        }
        self.backend(env, body)

    def backend(self, env, body):
        output = subprocess.run([GIT, "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), content, headers)


def serve_folder(server, url, folder):
    """As a file host would, with the files as they are now."""
    for name, data in read(folder).items():
        server.put(f"{url}/{name}", _as_page(data) if name.endswith(".html") else data)
    for address in (url, f"{url}/"):
        server.put(address, server.files[f"{url}/index.html".partition("://")[2]])
    return url


def _as_page(data):
    return lambda handler: handler.reply(200, data, {"Content-Type": "text/html"})
