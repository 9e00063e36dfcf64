import json
import time
from importlib.metadata import requires

import httpx
import pytest
import requests
import responses
from packaging.requirements import Requirement

from skillpm.model.syntax import parse_source
from skillpm.sources.http import Web
from skillpm.util.errors import SkillpmError
from skillpm.util.progress import Progress
from tests.support.builders import read, skill, skill_md, tar_of, write, zip_of
from tests.support.needs import needs

URL = "https://example.com/download"
ZIP = zip_of(skill("tide", "", body="one\n"))


def redirect(to):
    return lambda handler: handler.reply(302, headers={"Location": to})


@pytest.mark.parametrize(
    "data", [ZIP, tar_of(skill("tide", "x")), "\ufeff" + skill_md("tide")], ids=["zip", "tar", "md"]
)
def test_known_by_content(me, server, data):
    me(f"install {server.put(URL, data)}")
    assert me.installed() == ["tide"]


@pytest.mark.parametrize(
    ("data", "message"), [("<!DOCTYPE html><html>", "is a web page"), ("", "is empty"), (None, "answered 404")]
)
def test_not_a_skill(me, server, data, message):
    if data is not None:
        server.put(URL, data)
    error = me(f"install {URL}", 2).err
    assert f"{URL} {message}" in error and "hint:" in error


def test_changed_file_is_refused_on_a_cold_restore(me, machine, server, upstream):
    me(f"install {server.put(URL, ZIP)}")
    me("install acme/skills -s pdf")
    me.commit()
    server.put(URL, zip_of(skill("tide", "", body="two\n")))
    mate = machine().clone(me)
    error = mate("sync", 2).err
    assert mate.installed() == ["pdf"]
    mate("update tide")
    assert f"expected {me.pins['tide']['hash']}" in error and f"actual   {mate.pins['tide']['hash']}" in error


def test_update_is_a_conditional_request(me, server):
    me(f"install {server.put(URL, ZIP)}")
    server.reset()
    me("update")
    assert [seen.status for seen in server.seen] == [304]


@needs("the system's check of certificates")
def test_direct_tls_plain_loopback_and_an_unknown_authority(me, server):
    server.put("https://127.0.0.1/x", ZIP)
    me(f"install https://127.0.0.1:{server.port}/x")
    me(f"install http://127.0.0.1:{server.port}/x --force")
    assert "plain HTTP" in me("install http://example.com/x", 2).err
    del me.env["SSL_CERT_FILE"]
    assert "SSL_CERT_FILE" in me(f"install https://127.0.0.1:{server.port}/x --force", 2).err


def test_credentials_stay_with_their_host_and_are_not_saved(me, server):
    server.logins = {"example.com": "me:s3cret"}
    server.put(URL, redirect(server.put("https://cdn.example.com/x", ZIP)))
    result = me("install 'https://me:s3cret@example.com/download?v=1&token=s3cret' -v", env={"GH_TOKEN": "s3cret"})
    assert [(seen.url, "Authorization" in seen.headers) for seen in server.seen] == [
        ("example.com/download?v=1&token=s3cret", True),
        ("cdn.example.com/x", False),
    ]
    assert me.manifest["skills"]["tide"] == f"{URL}?v=1"
    assert "s3cret" not in f"{result.text}{read(me.project, ())}{read(me.cache)}"
    me("update", 2)
    (write(me.home, {".netrc": "machine example.com login me password s3cret\n"}) / ".netrc").chmod(0o600)
    me("update")


def test_a_netrc_that_others_can_read_is_used_as_git_uses_it(me, server):
    server.logins = {"example.com": "me:s3cret"}
    (write(me.home, {".netrc": "machine example.com login me password s3cret\n"}) / ".netrc").chmod(0o644)
    me(f"install {server.put(URL, ZIP)}")
    assert me.installed() == ["tide"]


@pytest.mark.parametrize("status", [403, 429])
def test_the_token_is_used_once_the_anonymous_allowance_is_spent(me, server, status):
    def limited(handler):
        if "Authorization" in handler.headers:
            return handler.reply(200, ZIP)
        return handler.reply(status, headers={"Retry-After": 3600})

    url = server.put("https://raw.githubusercontent.com/acme/x/main/t.zip", limited)
    me(f"install {url}", 2)
    me(f"install {url}", env={"GH_TOKEN": "s3cret"})
    assert me.installed() == ["tide"]


@pytest.mark.parametrize("status", [403, 429])
def test_the_token_is_used_at_githubs_api_when_its_allowance_is_spent(me, server, status):
    def limited(body):
        def answer(handler):
            if handler.headers.get("Authorization") == "Bearer s3cret":
                return handler.reply(200, body)
            return handler.reply(status, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**32})

        return answer

    api = "https://api.github.com/repos/acme/x/releases"
    server.put(f"{api}/latest", limited(b'{"assets": [{"name": "t.zip", "id": 7}]}'))
    server.put(f"{api}/assets/7", limited(ZIP))
    me("install https://github.com/acme/x/releases/latest/download/t.zip", env={"GH_TOKEN": "s3cret"})
    assert me.installed() == ["tide"]


def test_a_truststore_that_can_skip_verification_is_ruled_out():
    [truststore] = [Requirement(line) for line in requires("skillpm") if line.startswith("truststore")]
    assert list(truststore.specifier.filter(["0.9.2", "0.10.4", "0.10.5"])) == ["0.10.5"]


def test_an_attachment_on_github_is_a_download(me, server):
    me(f"install {server.put('https://github.com/user-attachments/files/1/x.zip', ZIP)}")
    assert me.installed() == ["tide"]


def test_a_heading_of_a_readme_on_github_is_no_ref(me, upstream):
    me("install 'github.com/acme/skills?tab=readme-ov-file#installation' -s pdf")
    assert me.installed() == ["pdf"]
    assert "ref" not in me.pins["pdf"]


def test_private_release_asset(me, server):
    api = "https://api.github.com/repos/acme/x/releases"
    server.logins = {"api.github.com": "s3cret"}
    server.put(f"{api}/tags/v1", json.dumps({"assets": [{"name": "t.zip", "id": 7}]}))
    server.put(f"{api}/assets/7", redirect(server.put("https://objects.githubusercontent.com/7", ZIP)))
    me("install https://github.com/acme/x/releases/download/v1/t.zip", env={"GH_TOKEN": "s3cret"})
    assert me.installed() == ["tide"] and "Authorization" not in server.seen[-1].headers


def stall(handler):
    time.sleep(4)


def drip(handler):
    handler.reply(200, b"P", {"Content-Length": 1000})
    for _ in range(40):
        time.sleep(0.1)
        handler.wfile.write(b"K")


def truncate(handler):
    handler.reply(200, ZIP[:20], {"Content-Length": len(ZIP)})
    handler.close_connection = True


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        (stall, "timed out"),
        (drip, "timed out"),
        (truncate, "could not download"),
        (redirect(URL), "redirects over 10 times"),
        (redirect("http://127.0.0.1/x"), "not HTTPS"),
        (lambda handler: handler.reply(200, b"", {"Content-Length": 2 * 10**9}), "over the limit of 1,000 MB"),
    ],
)
def test_misbehaving_servers(me, server, behaviour, message):
    assert message in me(f"install {server.put(URL, behaviour)}", 2, env={"SKILLPM_TIMEOUT": "1"}).err


@pytest.mark.parametrize("behaviour", [stall, drip, truncate, redirect("https://github.com/a/b.git/info/refs")])
@needs("git")
def test_misbehaving_git_servers(me, server, behaviour):
    server.put("https://github.com/a/b.git/info/refs", behaviour)
    assert "could not fetch a/b" in me("install a/b", 2, env={"SKILLPM_TIMEOUT": "1"}).err


@pytest.fixture
def scripted(monkeypatch):
    def forward(request):
        reply = requests.get(str(request.url), headers=dict(request.headers), allow_redirects=False)
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)

    monkeypatch.setattr(time, "sleep", (waits := []).append)
    with responses.RequestsMock() as script:
        yield script, waits, lambda: Web(Progress(), False, httpx.MockTransport(forward)).get(parse_source(URL).source)


def test_retry_after_is_honoured(scripted):
    script, waits, get = scripted
    script.get(URL, status=429, headers={"Retry-After": "7"})
    script.get(URL, status=503, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})
    script.get(URL, body=ZIP)
    assert get().path.read_bytes() == ZIP
    assert waits == [7, 0]


@pytest.mark.parametrize(
    ("status", "headers", "calls"), [(500, {}, 3), (429, {"Retry-After": "3600"}, 1), (410, {}, 1)]
)
def test_retries_are_bounded(scripted, status, headers, calls):
    script, _, get = scripted
    script.get(URL, status=status, headers=headers)
    with pytest.raises(SkillpmError, match=str(status)):
        get()
    assert len(script.calls) == calls


def test_githubs_spent_allowance_is_a_wait_and_not_a_refusal(me, server):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 1800}
    url = server.put("https://example.com/a.zip", lambda handler: handler.reply(403, b"", headers))
    assert "asks for a wait of 1," in me(f"install {url}", 2).err
