"""Hosts that only serve files: no git protocol, and a date in place of an ETag."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support.builders import Repo, skill, write, zip_of


@pytest.fixture
def host(tmp_path):
    host = SimpleNamespace(folder=tmp_path / "www", requests=[], answers_head=True)
    host.folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def do_HEAD(self):
            if host.answers_head:
                super().do_HEAD()
            else:
                self.send_error(405)

        def log_request(self, *args):
            host.requests.append(self.command)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=host.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host.url = f"http://127.0.0.1:{server.server_address[1]}"
        yield host
        server.shutdown()


def publish_zip(host, body, date):
    write(host.folder, {"a.zip": zip_of(skill("a", "", body=body))})
    os.utime(host.folder / "a.zip", (date, date))
    return f"{host.url}/a.zip"


@pytest.mark.parametrize("answers_head", [True, False])
@pytest.mark.parametrize(("body", "date"), [("old\n", 10**9), ("new\n", 10**9 + 200), ("another size\n", 10**9 + 100)])
def test_a_replaced_file_is_seen_whatever_its_date(me, host, body, date, answers_head):
    host.answers_head = answers_head
    me(f"install {publish_zip(host, 'one', 10**9 + 100)}")
    publish_zip(host, body, date)
    me("outdated", 1)
    me("update")
    assert me.body("a") == body


def test_an_unchanged_file_is_not_downloaded_again(me, host):
    me(f"install {publish_zip(host, 'one', 10**9)}")
    host.requests.clear()
    me("update")
    assert host.requests == ["HEAD"]


@pytest.fixture
def static_repo(host, me):
    repo = Repo(host.folder / "skills", f"{host.url}/skills/.git")
    publish_commit(repo, "one\n")
    me.env["SKILLPM_TIMEOUT"] = "5"
    return repo


def publish_commit(repo, body):
    repo.commit(skill("a", body=body))
    repo.git("update-server-info")


@pytest.mark.parametrize("packed", [False, True])
def test_a_repository_is_installed_restored_and_updated(me, machine, host, static_repo, packed):
    me(f"install {static_repo.url}")
    assert len(host.requests) < 20
    me.commit()
    publish_commit(static_repo, "two\n")
    if packed:
        static_repo.git("gc", "-q")
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.body("a") == "one\n"
    me("update")
    assert me.body("a") == "two\n"


def test_a_short_id_is_found(me, host, static_repo):
    first = static_repo.head
    publish_commit(static_repo, "two\n")
    me(f"install {static_repo.url} --ref {first[:8]}")
    assert me.body("a") == "one\n"
    assert len(host.requests) < 30


def test_a_commit_that_is_gone_is_named(me, machine, static_repo):
    me(f"install {static_repo.url}")
    me.commit()
    static_repo.git("commit", "-q", "--amend", "-m", "rewritten")
    static_repo.git("reflog", "expire", "--expire=now", "--all")
    static_repo.git("gc", "-q", "--prune=now")
    [problem] = machine().clone(me)("sync --json", 2).json["problems"]
    assert problem["kind"] == "not-found"
    assert f"does not have the commit {static_repo.head}" in problem["message"]
