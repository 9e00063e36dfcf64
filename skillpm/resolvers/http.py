"""Downloads over HTTPS: bounded in size, time, retries and redirects, and conditional where a copy is cached."""

import base64
import email.utils
import hashlib
import json
import netrc
import os
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import truststore

from skillpm import __version__, fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.cache import place_for
from skillpm.resolvers.credentials import Login, github_token, login_for, origin_of
from skillpm.resolvers.progress import Progress
from skillpm.skill.content import from_stream, read_span
from skillpm.skill.limits import DOWNLOAD_BYTES, MIN_SPEED, TIMEOUT, Limit
from skillpm.source import Source, is_loopback, redact

_TRIES = 3
_MAX_REDIRECTS = 10
_MAX_WAIT = 60
_PASSING = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Download:
    path: Path
    digest: str
    url: str
    """Where it came from after redirects, less any query."""


class HttpError(SkillpmError):
    def __init__(self, url: str, status: int) -> None:
        self.status = status
        private = "if it is private, put a login for the host in ~/.netrc (for GitHub, set GH_TOKEN)"
        super().__init__(
            f"{url} answered {status} {httpx.codes.get_reason_phrase(status)}",
            "try again later" if status in _PASSING else f"check the address; {private}",
            kind=ErrorKind.UNREACHABLE,
        )


class NotCached(SkillpmError):
    """Offline, a file that is not cached cannot be told from one that is not there."""


class _Passing(Exception):
    def __init__(self, error: SkillpmError, wait: float | None = None) -> None:
        self.error, self.wait = error, wait


class Web:
    def __init__(self, progress: Progress, offline: bool, transport: httpx.BaseTransport | None = None) -> None:
        self._progress, self._offline, self._transport = progress, offline, transport

    def get(self, source: Source, *, accept: str = "*/*", limit: Limit = DOWNLOAD_BYTES, digest: str = "") -> Download:
        """If a cached copy has `digest`, the server is not asked."""
        place = place_for("downloads", source.location)
        cached, validators = _recall(place)
        if cached and (self._offline or cached.digest == digest):
            return cached
        if self._offline:
            raise NotCached(f"{source.location} is not cached", "run without --offline", kind=ErrorKind.UNREACHABLE)
        validators = {} if digest else validators
        with self._progress.activity(source.location) as report:
            for attempt in range(1, _TRIES + 1):
                try:
                    return self._follow(source, {"Accept": accept, **validators}, cached, place, limit, report)
                except _Passing as failure:
                    wait = 0.2 * attempt**2 if failure.wait is None else failure.wait
                    if wait > _MAX_WAIT:
                        failure.error.hint = f"the server asks for a wait of {wait:,.0f} seconds; try again then"
                    if attempt == _TRIES or wait > _MAX_WAIT:
                        raise failure.error from None
                    time.sleep(wait)
        raise AssertionError("the last attempt returns or raises")

    def close(self) -> None:
        if "_client" in self.__dict__:
            self._client.close()

    @cached_property
    def _client(self) -> httpx.Client:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # httpx reads this only for a context of its own, and truststore only on Linux.
        with suppress(KeyError, OSError):
            context.load_verify_locations(os.environ["SSL_CERT_FILE"])
        try:
            return httpx.Client(
                verify=context,
                timeout=TIMEOUT.value,
                transport=self._transport,
                # An encoded body would be unpacked with no bound, and a .tar.gz might be unpacked twice.
                headers={"User-Agent": f"skillpm/{__version__}", "Accept-Encoding": "identity"},
            )
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise SkillpmError(f"the proxy cannot be used: {redact(str(error))}", "check HTTPS_PROXY") from None

    def _follow(
        self,
        source: Source,
        headers: Mapping[str, str],
        cached: Download | None,
        place: Path,
        limit: Limit,
        report: Callable[[int], None],
    ) -> Download:
        label = source.location
        try:
            query = httpx.URL(source.private_url or label).query
            url = httpx.URL(label).copy_with(query=query or None)
            signed = False
            for _ in range(_MAX_REDIRECTS + 2):
                sign_in = _authorization(source, str(url), signed)
                with self._client.stream("GET", url, headers={**headers, **sign_in}) as response:
                    status = response.status_code
                    if status == 304 and cached:
                        return cached
                    if status == 200:
                        return _store(response, label, place, limit, report)
                    if response.has_redirect_location:
                        url = _redirect(url, response.headers["Location"], label)
                    elif status in (401, 404) and not signed and _authorization(source, str(url), True) != sign_in:
                        signed = True
                    elif status in _PASSING or (status == 403 and _retry_after(response) is not None):
                        raise _Passing(HttpError(label, status), _retry_after(response))
                    else:
                        raise HttpError(label, status)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = "it timed out" if isinstance(error, httpx.TimeoutException) else redact(str(error))
            untrusted = "CERTIFICATE" in cause.upper()
            hint = "add its authority to the system's store, or name it in SSL_CERT_FILE" if untrusted else ""
            failure = SkillpmError(
                f"could not download {label}: {cause}",
                hint or "check the address and the network",
                kind=ErrorKind.UNREACHABLE,
            )
            if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError) and not untrusted:
                raise _Passing(failure) from None
            raise failure from None
        raise SkillpmError(
            f"{label} redirects over {_MAX_REDIRECTS} times", "check the address", kind=ErrorKind.UNREACHABLE
        )


def _authorization(source: Source, url: str, with_token: bool) -> dict[str, str]:
    """Worked out anew for every hop. The token waits until GitHub wants one, so a stale one does no harm."""
    login = login_for(source) if source.private_url and origin_of(url) == origin_of(source.location) else None
    if login is None and with_token and (token := github_token(url)):
        if not url.startswith("https://github.com/"):
            return {"Authorization": f"Bearer {token}"}
        login = Login("x-access-token", token)
    if login is None:
        with suppress(OSError, netrc.NetrcParseError):
            # hosts, not authenticators(): a `default` entry would go to whatever host a manifest names.
            entry = netrc.netrc().hosts.get(httpx.URL(url).host)
            login = Login(entry[0], entry[2] or "") if entry else None
    pair = f"{login.user}:{login.password}" if login else ""
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()} if pair else {}


def _redirect(url: httpx.URL, location: str, label: str) -> httpx.URL:
    target = url.join(location)
    if target.scheme != "https" and not (target.scheme == url.scheme and is_loopback(target.host)):
        raise SkillpmError(
            f"{label} redirects to an address that is not HTTPS", "ask its owner", kind=ErrorKind.REFUSED
        )
    return target


def _retry_after(response: httpx.Response) -> float | None:
    value, reset = (response.headers.get(name, "").strip() for name in ("Retry-After", "X-RateLimit-Reset"))
    if value.isdecimal():
        return float(value)
    # GitHub answers a spent allowance with 403 and the time at which it is renewed.
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0.0, float(reset) - time.time())
    date = email.utils.parsedate_tz(value)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


def _store(response: httpx.Response, label: str, place: Path, limit: Limit, report: Callable[[int], None]) -> Download:
    most, window = limit.value, TIMEOUT.value
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > most:
        raise limit.exceeded(label)
    digest = hashlib.sha256()

    def chunks() -> Iterator[bytes]:
        moved, mark, since = 0, 0, time.monotonic()
        for chunk in response.iter_bytes():
            report(moved := moved + len(chunk))
            if moved > most:
                raise limit.exceeded(label)
            if moved - mark >= MIN_SPEED * window:
                mark, since = moved, time.monotonic()
            elif time.monotonic() - since > window:
                raise httpx.ReadTimeout("stalled")
            digest.update(chunk)
            yield chunk

    fs.write_atomic(place, chunks(), shared=True)
    pairs = (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified"))
    validators = {ask: response.headers[told] for ask, told in pairs if response.headers.get(told, "\xff").isascii()}
    # A date has whole seconds, so it cannot vouch for a file that changed in the second in which it was served.
    if validators.get("If-Modified-Since") == response.headers.get("Date"):
        validators.pop("If-Modified-Since", None)
    url = origin_of(str(response.url)) + response.url.raw_path.decode().partition("?")[0]
    note = {"digest": digest.hexdigest(), "url": url, "validators": validators}
    fs.write_atomic(place.with_suffix(".json"), json.dumps(note).encode(), shared=True)
    return Download(place, digest.hexdigest(), url)


def _recall(place: Path) -> tuple[Download | None, dict[str, str]]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        note = json.loads(place.with_suffix(".json").read_bytes())
        if from_stream(lambda: read_span(place)).digest == note["digest"]:
            return Download(place, note["digest"], note["url"]), dict(note["validators"])
    return None, {}
