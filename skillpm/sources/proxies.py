"""Which proxy serves an address, chosen as curl chooses, so that downloads go the way that git goes.

httpx would set up every proxy in the environment at once, and fail on one that no request needs.
"""

import ipaddress
import ssl
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.request import getproxies

import httpx
from socksio import SOCKSError

from skillpm.util.errors import SkillpmError
from skillpm.util.limits import TIMEOUT

_SCHEMES = ("http", "https", "socks5", "socks5h")


class ProxyRouter(httpx.BaseTransport):
    """Sends each request through its proxy, or directly."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        self._settings = getproxies()
        self._transports: dict[str | None, httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        setting = _setting_for(request.url, self._settings)
        with self._lock:
            if setting not in self._transports:
                proxy = _read_proxy(setting, self._settings[setting]) if setting else None
                self._transports[setting] = httpx.HTTPTransport(verify=self._context, proxy=proxy)
        request.extensions["trace"] = _watch_socks
        return self._transports[setting].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def _setting_for(url: httpx.URL, settings: Mapping[str, str]) -> str | None:
    """Return `https` for https_proxy, `all` for all_proxy, or None to go directly."""
    exemptions = settings.get("no", "").lower().replace(",", " ").split()
    if any(_exempts(entry, url) for entry in exemptions):
        return None
    for setting in (url.scheme, "all"):
        if settings.get(setting):
            return setting
    return None


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Return whether an entry of no_proxy covers the address. One that cannot be read covers nothing."""
    if entry == "*":
        return True
    with suppress(ValueError):
        network = ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
        return ipaddress.ip_address(url.host) in network

    scheme, _, host_and_port = entry.rpartition("://")
    try:
        exempt = httpx.URL(f"{scheme or url.scheme}://{host_and_port.lstrip('*.')}")
        domain = exempt.host.rstrip(".")
    except (httpx.InvalidURL, UnicodeError):
        return False
    if exempt.scheme not in (url.scheme, "all") or exempt.port not in (None, url.port):
        return False
    return f".{url.host.rstrip('.')}".endswith(f".{domain}")


def _read_proxy(setting: str, address: str) -> httpx.Proxy:
    scheme, _, rest = address.strip().rpartition("://")
    scheme = scheme.lower() or "http"
    if scheme == "socks":
        scheme = "socks5"  # as GNOME writes it
    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(f"{scheme}://{rest}")
        if proxy.url.host:
            return proxy
    # The address is not quoted, since a malformed one could hold a password anywhere.
    raise SkillpmError(
        f"the proxy in {setting.upper()}_PROXY cannot be used",
        f"give it as SCHEME://HOST:PORT, with one of {', '.join(_SCHEMES)}",
    )


def _watch_socks(event: str, details: Mapping[str, Any]) -> None:
    """Follow a request's SOCKS handshake, for which httpcore has no time limit and translates no error."""
    if event == "socks.setup_socks5_connection.started":
        stream = details["stream"]
        stream.read = partial(stream.read, timeout=TIMEOUT.value)
    elif event == "socks.setup_socks5_connection.failed":
        error = details["exception"]
        if isinstance(error, SOCKSError) or isinstance(error.__cause__, TimeoutError):
            raise httpx.ProxyError("the proxy did not answer as a SOCKS5 proxy")
