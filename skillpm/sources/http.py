"""Downloads over HTTPS: bounded in size, time, retries and redirects, and not repeated where a copy is cached."""

import base64
import email.utils
import netrc
import os
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import httpx
import truststore

from skillpm import __version__
from skillpm.model.source import Source, is_loopback, redact
from skillpm.sources import downloads
from skillpm.sources.credentials import Login, github_token, login_for, origin_of
from skillpm.sources.downloads import Download
from skillpm.sources.proxies import ProxyRouter
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import DOWNLOAD_BYTES, MIN_SPEED, TIMEOUT, Limit
from skillpm.util.progress import Progress

T = TypeVar("T")
_TRIES = 3
_MAX_REDIRECTS = 10
_MAX_WAIT = 60
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_WANTS_TOKEN = (401, 403, 404, 429)
"""How GitHub answers for what is private, and once the allowance for anonymous requests is spent."""
_GITHUB_HOSTS = ("github.com", "api.github.com")
_GITHUB_STORAGE_HOSTS = (
    "objects.githubusercontent.com",
    "release-assets.githubusercontent.com",
    "github-releases.githubusercontent.com",
)
"""Their paths name no owner, so they count as the repository that sent us there."""

__all__ = ["Download", "HttpError", "NotCached", "Web"]


class HttpError(SkillpmError):
    def __init__(self, url: str, status: int) -> None:
        self.status = status
        if status in _TRANSIENT_STATUSES:
            hint = "try again later"
        else:
            hint = (
                "check the address; if it is private, put a login for the host in ~/.netrc (for GitHub, set GH_TOKEN)"
            )
        message = f"{url} answered {status} {httpx.codes.get_reason_phrase(status)}"
        super().__init__(message, hint, kind=ErrorKind.UNREACHABLE)


class NotCached(SkillpmError):
    """Offline, a file that is not cached cannot be told from one that is not there."""


class _TransientFailure(Exception):
    """Worth another try. `wait` is the number of seconds that the server asked for."""

    def __init__(self, error: SkillpmError, wait: float | None = None) -> None:
        self.error = error
        self.wait = wait


class Web:
    def __init__(
        self,
        progress: Progress,
        offline: bool,
        transport: httpx.BaseTransport | None = None,
        *,
        permit: Callable[[Source], None] = lambda source: None,
    ) -> None:
        """Create a client. `permit` is asked about every address before it is contacted, and raises to forbid that."""
        self._permit = permit
        self.offline = offline
        self._progress = progress
        self._transport = transport

    def get(self, source: Source, *, accept: str = "*/*", limit: Limit = DOWNLOAD_BYTES, digest: str = "") -> Download:
        """Download an address. If a cached copy has `digest`, the server is not asked."""
        cached = downloads.recall(source.location)
        if cached and (self.offline or cached.digest == digest) and self._may_reuse(source, cached):
            return cached
        if self.offline:
            raise NotCached(f"{source.location} is not cached", "run without --offline", kind=ErrorKind.UNREACHABLE)
        if digest:
            cached = None  # it is not the file that is wanted, whatever the server says of it
        with self._progress.activity(source.location) as report:
            return _with_retries(source.location, lambda: self._download(source, accept, cached, limit, report))

    def ask_once(self, source: Source, limit: Limit) -> bytes:
        """Request an address once, with no retry and no cache."""
        label = source.location

        def fetch() -> bytes:
            with closing(self._request("GET", source, {"Accept": "application/json"})) as response:
                if response.status_code != 200:
                    raise HttpError(label, response.status_code)
                return b"".join(_bounded_body(response, label, limit, report))

        try:
            with self._progress.activity(label) as report:
                return _with_network_errors(label, fetch)
        except _TransientFailure as failure:
            raise failure.error from None

    def close(self) -> None:
        if "_client" in self.__dict__:
            self._client.close()

    @cached_property
    def _client(self) -> httpx.Client:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # httpx reads this only for a context of its own, and truststore only on Linux.
        with suppress(KeyError, OSError):
            context.load_verify_locations(os.environ["SSL_CERT_FILE"])
        return httpx.Client(
            timeout=TIMEOUT.value,
            transport=self._transport or ProxyRouter(context),
            # An encoded body would be unpacked with no bound, and a .tar.gz might be unpacked twice.
            headers={"User-Agent": f"skillpm/{__version__}", "Accept-Encoding": "identity"},
        )

    def _check_address(self, url: httpx.URL, redirected_from: httpx.URL | None = None) -> None:
        if redirected_from and redirected_from.host in _GITHUB_HOSTS and url.host in _GITHUB_STORAGE_HOSTS:
            return
        self._permit(Source("url", _public_url(url)))

    def _may_reuse(self, source: Source, cached: Download) -> bool:
        """Return whether a cached copy was asked for at, and came from, addresses that are permitted now."""
        asked = httpx.URL(source.location)
        try:
            self._check_address(asked)
            self._check_address(httpx.URL(cached.url), asked)
        except SkillpmError:
            return False
        return True

    def _download(
        self, source: Source, accept: str, cached: Download | None, limit: Limit, report: Callable[[int], None]
    ) -> Download:
        headers = {"Accept": accept}
        if cached and cached.etag:
            headers["If-None-Match"] = cached.etag
        elif cached and cached.last_modified and self._has_same_date(source, headers, cached):
            return cached

        with closing(self._request("GET", source, headers)) as response:
            if response.status_code == 304 and cached:
                return cached
            if response.status_code != 200:
                raise _refusal(response, source.location)
            return _store(response, source.location, limit, report)

    def _has_same_date(self, source: Source, headers: Mapping[str, str], cached: Download) -> bool:
        """Return whether the file's date is unchanged. If-Modified-Since also gives 304 for an older file put back."""
        try:
            response = self._request("HEAD", source, headers)
        except httpx.RemoteProtocolError:
            return False  # some servers hang up on anything but GET
        response.close()
        if response.status_code != 200 or _public_url(response.url) != cached.url:
            return False
        length = response.headers.get("Content-Length")
        if length is not None and length != str(cached.path.stat().st_size):
            return False
        return bool(response.headers.get("Last-Modified") == cached.last_modified)

    def _request(self, method: str, source: Source, headers: Mapping[str, str]) -> httpx.Response:
        """Return the answer after any redirects and sign-in, with its body unread. The caller closes it."""
        typed = httpx.URL(source.private_url or source.location)
        url = httpx.URL(source.location).copy_with(query=typed.query or None)
        if re.search(rb"[;&][^/]*=", typed.raw_path.partition(b"?")[0]):
            url = url.copy_with(raw_path=typed.raw_path)  # a parameter in the path is as private as one in the query
        self._check_address(url)
        with_token = False
        for _ in range(_MAX_REDIRECTS + 2):
            authorization = _authorization(source, url, with_token)
            request = self._client.build_request(method, url, headers={**headers, **authorization})
            response = self._client.send(request, stream=True)
            if response.has_redirect_location:
                response.close()
                url = _redirect(url, response.headers["Location"], source.location)
                self._check_address(url, redirected_from=request.url)
            elif response.status_code in _WANTS_TOKEN and _authorization(source, url, True) != authorization:
                response.close()
                with_token = True
            else:
                return response
        message = f"{source.location} redirects over {_MAX_REDIRECTS} times"
        raise SkillpmError(message, "check the address", kind=ErrorKind.UNREACHABLE)


def _with_retries(label: str, download: Callable[[], Download]) -> Download:
    tries = 0
    while True:
        tries += 1
        try:
            return _with_network_errors(label, download)
        except _TransientFailure as failure:
            wait = 0.2 * tries**2 if failure.wait is None else failure.wait
            if wait > _MAX_WAIT:
                failure.error.hint = f"the server asks for a wait of {wait:,.0f} seconds; try again then"
            if tries == _TRIES or wait > _MAX_WAIT:
                raise failure.error from None
            time.sleep(wait)


def _with_network_errors(label: str, download: Callable[[], T]) -> T:
    try:
        return download()
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = "it timed out" if isinstance(error, httpx.TimeoutException) else redact(str(error))
        message = f"could not download {label}: {cause}"
        if _is_about_a_certificate(error):
            hint = "add its authority to the system's store, or name it in SSL_CERT_FILE"
            raise SkillpmError(message, hint, kind=ErrorKind.UNREACHABLE) from None
        if isinstance(error, httpx.ProxyError):
            hint = "check the address, and the proxy in HTTPS_PROXY or ALL_PROXY"
            raise SkillpmError(message, hint, kind=ErrorKind.UNREACHABLE) from None
        failure = SkillpmError(message, "check the address and the network", kind=ErrorKind.UNREACHABLE)
        if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError):
            raise _TransientFailure(failure) from None
        raise failure from None


def _is_about_a_certificate(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return True
        error = error.__cause__ or error.__context__
    return False


def _refusal(response: httpx.Response, label: str) -> Exception:
    status = response.status_code
    error = HttpError(label, status)
    wait = _retry_after(response)
    if status in _TRANSIENT_STATUSES or (status == 403 and wait is not None):
        return _TransientFailure(error, wait)
    return error


def _retry_after(response: httpx.Response) -> float | None:
    retry_after = response.headers.get("Retry-After", "").strip()
    if retry_after.isdecimal():
        return float(retry_after)

    # GitHub answers a spent allowance with 403 and the time at which it is renewed.
    renewal = response.headers.get("X-RateLimit-Reset", "").strip()
    if response.headers.get("X-RateLimit-Remaining") == "0" and renewal.isdecimal():
        return max(0.0, float(renewal) - time.time())

    date = email.utils.parsedate_tz(retry_after)
    if date is None:
        return None
    try:
        return max(0.0, email.utils.mktime_tz(date) - time.time())
    except (ValueError, OverflowError):
        return None


def _authorization(source: Source, url: httpx.URL, with_token: bool) -> dict[str, str]:
    """Return the authorization for one hop. The token waits until GitHub wants one, so a stale one does no harm."""
    if source.private_url and origin_of(str(url)) == origin_of(source.location):
        login = login_for(source)
        stored = _netrc_login(url.host)
        if login and stored and login.is_name_only and stored.user == login.user:
            return _basic(stored)
        if login:
            return _basic(login)

    token = github_token(str(url)) if with_token else None
    if token and url.host == "github.com":
        return _basic(Login("x-access-token", token))
    if token:
        return {"Authorization": f"Bearer {token}"}

    login = _netrc_login(url.host)
    return _basic(login) if login else {}


def _basic(login: Login) -> dict[str, str]:
    pair = f"{login.user}:{login.password}"
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}


def _netrc_login(host: str) -> Login | None:
    try:
        # Unless the file is named, one that others can read is refused, though git and curl use it.
        logins = netrc.netrc(Path.home() / ".netrc")
    except (OSError, netrc.NetrcParseError):
        return None
    # hosts, not authenticators(): a `default` entry would go to whatever host a manifest names.
    entry = logins.hosts.get(host)
    if entry is None:
        return None
    user, _, password = entry
    return Login(user, password or "")


def _redirect(url: httpx.URL, location: str, label: str) -> httpx.URL:
    target = url.join(location)
    stays_on_this_machine = target.scheme == url.scheme and is_loopback(target.host)
    if target.scheme != "https" and not stays_on_this_machine:
        message = f"{label} redirects to an address that is not HTTPS"
        raise SkillpmError(message, "ask its owner", kind=ErrorKind.REFUSED)
    return target


def _store(response: httpx.Response, address: str, limit: Limit, report: Callable[[int], None]) -> Download:
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limit.value:
        raise limit.exceeded(address)

    etag = _ascii_header(response, "ETag")
    last_modified = _ascii_header(response, "Last-Modified")
    # A date has whole seconds, so it cannot vouch for a file that changed in the second in which it was served.
    if last_modified == response.headers.get("Date"):
        last_modified = None
    body = _bounded_body(response, address, limit, report)
    return downloads.store(address, body, url=_public_url(response.url), etag=etag, last_modified=last_modified)


def _bounded_body(response: httpx.Response, label: str, limit: Limit, report: Callable[[int], None]) -> Iterator[bytes]:
    most_bytes = limit.value
    window = TIMEOUT.value
    moved = 0
    moved_at_mark = 0
    time_of_mark = time.monotonic()
    for chunk in response.iter_bytes():
        moved += len(chunk)
        report(moved)
        if moved > most_bytes:
            raise limit.exceeded(label)
        if moved - moved_at_mark >= MIN_SPEED * window:
            moved_at_mark = moved
            time_of_mark = time.monotonic()
        elif time.monotonic() - time_of_mark > window:
            raise httpx.ReadTimeout("stalled")
        yield chunk


def _ascii_header(response: httpx.Response, name: str) -> str | None:
    """Return a header's value if it is ASCII, since nothing else could be sent back in a request."""
    value: str = response.headers.get(name, "")
    return value if value and value.isascii() else None


def _public_url(url: httpx.URL) -> str:
    """Return the address without its login and query, either of which may be a secret."""
    path = url.raw_path.decode().partition("?")[0]
    return origin_of(str(url)) + path
