"""The proxy variables, as curl reads them. Every proxy here leads to the test's own server and nowhere else."""

import socket

import pytest

from tests.support.builders import skill, zip_of
from tests.support.needs import need
from tests.support.server import Handler, Server

URL = "https://example.com/tide.zip"
ZIP = zip_of(skill("tide", ""))


class Socks(Handler):
    """Speaks SOCKS5, and then answers as the host that was asked for."""

    def setup(self):
        connection = self.request
        connection.recv(257)
        connection.sendall(b"\x05\x00")
        self.server.asked_for = connection.recv(262)[5:-2].decode()
        connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
        super().setup()


@pytest.fixture
def socks(server):
    proxy = Server(server.root, server.tls, Socks)
    proxy.files = server.files
    yield proxy
    proxy.stop()


@pytest.mark.parametrize("scheme", ["socks5", "socks", "socks4"])
def test_https_proxy_comes_before_all_proxy(me, server, upstream, socks, scheme):
    me.env["all_proxy"] = f"{scheme}://127.0.0.1:{socks.port}"
    me(f"install {server.put(URL, ZIP)} acme/skills@pdf")
    assert me.installed() == ["pdf", "tide"]
    assert not socks.seen


@pytest.mark.parametrize(
    ("variable", "scheme"), [("all_proxy", "socks5"), ("ALL_PROXY", "socks"), ("HTTPS_PROXY", "socks5h")]
)
def test_a_socks_proxy_alone_is_used(me, server, socks, variable, scheme):
    del me.env["https_proxy"]
    me.env[variable] = f"{scheme}://127.0.0.1:{socks.port}/"
    me(f"install {server.put('https://localhost/tide.zip', ZIP)}", env={"no_proxy": ""})
    assert me.installed() == ["tide"]
    assert socks.asked_for == "localhost"


def test_a_socks_proxy_that_never_answers_is_given_up(me):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"https_proxy": f"socks5://127.0.0.1:{silent.getsockname()[1]}", "SKILLPM_TIMEOUT": "1"}
        assert me(f"install {URL}", 2, env=env).err == (
            f"error: could not download {URL}: the proxy did not answer as a SOCKS5 proxy\n"
            "hint: check the address, and the proxy in HTTPS_PROXY or ALL_PROXY\n"
        )


@pytest.mark.parametrize("proxy", ["socks4://me:s3cret@127.0.0.1:1", "http://me:s3cret", "http://"])
def test_a_proxy_that_cannot_be_used_is_named_and_not_quoted(me, proxy):
    assert me(f"install {URL}", 2, env={"https_proxy": proxy}).err == (
        "error: the proxy in HTTPS_PROXY cannot be used\n"
        "hint: give it as SCHEME://HOST:PORT, with one of http, https, socks5, socks5h\n"
    )


@pytest.mark.parametrize(
    "entries", ["::1/128", "[::1]", "fd00::/8", "[::1]:8080,10.0.0.0/8", "<local>;,.,[,é..x,xn--,:", "ample.com"]
)
def test_no_proxy_leaves_other_hosts_to_the_proxy(me, server, entries):
    me(f"install {server.put(URL, ZIP)}", env={"no_proxy": entries})
    assert me.installed() == ["tide"]


@pytest.mark.parametrize(
    ("host", "entries", "is_direct"),
    [
        ("127.0.0.1", "fd00::/8, 127.0.0.0/8", True),
        ("127.0.0.1", "127.0.0.1:PORT", True),
        ("127.0.0.1", "*", True),
        ("localhost", "[::1] .LOCALHOST", True),
        ("localhost", "https://localhost", True),
        ("127.0.0.1", "::1/128,10.0.0.0/8,127.0.0.1:1", False),
        ("localhost", "host,http://localhost", False),
    ],
)
def test_no_proxy_exempts_what_it_covers(me, server, host, entries, is_direct):
    if is_direct and host == "127.0.0.1":
        need("the system's check of certificates")
    server.put(f"https://{host}/tide.zip", ZIP)
    server.up = False  # as a proxy
    env = {"no_proxy": entries.replace("PORT", str(server.port))}
    result = me(f"install https://{host}:{server.port}/tide.zip", None, env=env)
    assert me.installed() == (["tide"] if is_direct else [])
    assert ("502" in result.err) is not is_direct


class Ipv6Server(Server):
    address_family = socket.AF_INET6

    def server_bind(self):
        self.socket.bind(("::1", 0))
        self.server_address = self.socket.getsockname()


@pytest.mark.parametrize("entry", ["::1", "::1/128", "[::1]", "::/8"])
def test_no_proxy_exempts_an_ipv6_address(me, server, entry):
    try:
        direct = Ipv6Server(server.root, server.tls)
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    direct.files["[/tide.zip"] = ZIP  # the server cuts a host at its first colon
    env = {"http_proxy": me.env["https_proxy"], "no_proxy": entry}
    try:
        me(f"install 'http://[::1]:{direct.port}/tide.zip'", env=env)
    finally:
        direct.stop()
    assert me.installed() == ["tide"]
    assert not server.seen
