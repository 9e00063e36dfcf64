"""The git commands that reach a server: credentials, prompts, and limits on time and size."""

import base64
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from skillpm.model.source import Source, redact
from skillpm.sources import cache
from skillpm.sources.credentials import Login, github_token, login_for, origin_of
from skillpm.sources.git import process as git_process
from skillpm.sources.git import user_config
from skillpm.sources.git.errors import NO_ACCESS, Cause, GitError, not_fetched, not_let_in
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.limits import DOWNLOAD_BYTES, MIN_SPEED, TIMEOUT
from skillpm.util.progress import Progress

WHOLE_HISTORY = 2**31 - 1
"""The depth that git takes for no limit."""

_RETRY_WAITS = (0.2, 0.8)
_MAX_REDIRECTS = 10
_REDIRECTS = "redirects"
"""A file in the cached repository, with each address that the server last sent us on to."""
_UNSEEN = "unseen"
"""Stands in that file for the redirects that git followed by itself."""
_TRACE_HEADERS = {"GIT_TRACE_CURL": "1", "GIT_TRACE_CURL_NO_DATA": "1"}
_NO_PROMPTS = {"GIT_ASKPASS": "", "GIT_TERMINAL_PROMPT": "0"}
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$SKILLPM_GIT_USER" "$SKILLPM_GIT_PASSWORD"; }; f'


@frozen
class _SignIn:
    """A way of signing in. With no login, git's own helpers are asked, and then the person if it is attended."""

    login: Login | None = None
    attended: bool = False
    user: str | None = field(default=None, repr=False)
    """Whose stored login the helpers are asked for."""
    asks_helpers: bool = True
    header: str | None = field(default=None, repr=False)
    """A login for the very first request. Git sends no other kind to a server that answers without a 401."""
    ssh_url: str | None = None
    """The same repository's address over SSH, to use instead."""
    answers: tuple[Cause, ...] = NO_ACCESS
    """The failures after which it is worth trying."""


class Remote:
    """Its commands raise GitError only for what is not a matter of access or of the network."""

    def __init__(
        self,
        source: Source,
        progress: Progress,
        offline: bool,
        project: Path | None,
        permit: Callable[[Source], None] | None,
    ) -> None:
        """Prepare to reach a server.

        `permit` is asked about this address and each redirect, or else git follows one.
        """
        if permit:
            permit(source)
        self._permit = permit
        self._source = source
        self._url = source.location
        """Where the redirects so far have led."""
        self._redirects: list[str] = []
        self._progress = progress
        self._offline = offline
        self._project = project
        self._refusals: list[GitError] = []
        self._sign_in, *self._untried = _sign_ins_to_try(source, progress)
        # A server that failed once is not asked again for each of its skills.
        self._failure: SkillpmError | None = None

    def hand_over(self, progress: Progress) -> bool:
        """Report to `progress` from now on. Return False if its person should have been asked to sign in."""
        self._progress = progress
        self._untried += [sign_in for sign_in in _sign_ins_to_try(self._source, progress) if sign_in.attended]
        return not (self._failure and self._refusals and progress.interactive)

    def list_refs(self, repository: Path) -> bytes:
        return self._run(repository, ["ls-remote", "--heads", "--tags", "skillpm"])

    def fetch(self, repository: Path, wants: Iterable[str], *, depth: int | None, filter: str | None) -> None:
        """Fetch into a bare repository. With a filter and no depth, `wants` are the ids of blobs."""
        args = ["fetch", "--quiet", "--no-tags", "--recurse-submodules=no", "--stdin"]
        settings = []
        if depth:
            args.append(f"--depth={depth}")
        if filter:
            args.append(f"--filter={filter}")
            # Only a fetch is told of the promisor, so no other command can start fetching blob by blob.
            settings += ["remote.skillpm.promisor=true", f"remote.skillpm.partialclonefilter={filter}"]
        if filter and not depth:
            settings.append("fetch.negotiationAlgorithm=noop")
        stdin = "".join(f"{want}\n" for want in wants).encode()

        size_before = _size(repository)
        try:
            self._run(repository, [*args, "skillpm"], stdin, settings)
        finally:
            if _size(repository) > size_before:
                cache.note_growth()

    def permit_cached(self, repository: Path) -> None:
        """Judge the redirects that filled a cached repository, for a run that cannot ask the server."""
        if self._permit is None:
            return
        for address in (fs.read_bytes(repository / _REDIRECTS) or b"").decode(errors="replace").splitlines():
            if address == _UNSEEN:
                message = f"{self._source.label} was cached through a redirect that no policy has checked"
                raise SkillpmError(message, "run without --offline", kind=ErrorKind.UNREACHABLE)
            self._permit(Source("git", address))

    def explain(self, error: GitError) -> SkillpmError:
        fault = git_process.git_fault()
        if fault:
            message = f"could not fetch {self._source.label}: {fault}"
            return SkillpmError(message, git_process.INSTALL_GIT, kind=ErrorKind.UNREACHABLE)
        return not_fetched(self._source, self._source.location, error)

    @cached_property
    def _project_settings(self) -> dict[str, str]:
        return user_config.environment_for(self._project, self._source.location) if self._project else {}

    def _run(self, repository: Path, args: Sequence[str], stdin: bytes = b"", settings: Sequence[str] = ()) -> bytes:
        if self._offline:
            message = f"what is needed from {self._source.label} is not cached"
            raise SkillpmError(message, "run without --offline", kind=ErrorKind.UNREACHABLE)
        waits = list(_RETRY_WAITS)
        while self._failure is None:
            try:
                return self._follow_redirects(repository, args, stdin, settings)
            except GitError as error:
                if error.is_about(repository) or error.cause not in (*NO_ACCESS, Cause.THROTTLED, Cause.UNREACHABLE):
                    raise
                if error.cause in NO_ACCESS:
                    self._refusals.append(error)
                if self._take_next_sign_in(repository, error.cause):
                    continue
                if error.cause in NO_ACCESS:
                    self._failure = not_let_in(self._source, self._real_url(repository), self._refusals)
                elif error.is_transient and waits:
                    time.sleep(waits.pop(0))
                else:
                    self._failure = not_fetched(self._source, self._real_url(repository), error)
            except SkillpmError as error:
                self._failure = error
        raise self._failure

    def _take_next_sign_in(self, repository: Path, cause: Cause) -> bool:
        """Move on to the next way of signing in that may help, and return whether there is one."""
        for sign_in in [each for each in self._untried if cause in each.answers]:
            self._untried.remove(sign_in)
            if sign_in.ssh_url is None or self._ssh_works(repository, sign_in.ssh_url):
                self._sign_in = sign_in
                self._url = sign_in.ssh_url or self._source.location
                self._redirects.clear()
                return True
        return False

    def _ssh_works(self, repository: Path, url: str) -> bool:
        """Return whether SSH gets in soon, with no prompt. Nobody asked for it, so its errors are not shown."""
        if self._real_url(repository) != self._url:
            return False  # the user's `insteadOf` has chosen the way
        deadline = time.monotonic() + TIMEOUT.value / 3

        def tick() -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        try:
            if self._permit:
                self._permit(Source("git", url))
            command = [f"--git-dir={repository}", "ls-remote", url, "HEAD"]
            git_process.run(command, env=self._project_settings, tick=tick)
        except (SkillpmError, TimeoutError):
            return False
        return True

    def _follow_redirects(self, repository: Path, args: Sequence[str], stdin: bytes, settings: Sequence[str]) -> bytes:
        """Run a command, and run it again at each permitted address that the server redirects to."""
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                output = self._attempt(repository, args, stdin, settings)
            except GitError as error:
                if _UNSEEN in self._redirects or not error.is_redirect:
                    raise
                # Git would take a header with it to any host.
                if self._permit is None and self._sign_in.header is None:
                    self._redirects.append(_UNSEEN)
                    continue
                target = self._redirect_target(repository)
                if target is None:
                    raise
                if self._permit:
                    self._permit(Source("git", target))
                self._url = target
                self._redirects.append(target)
            else:
                self._note_redirects(repository)
                return output
        message = f"{self._source.label} redirects over {_MAX_REDIRECTS} times"
        raise SkillpmError(message, "check the address", kind=ErrorKind.UNREACHABLE)

    def _note_redirects(self, repository: Path) -> None:
        if self._redirects:
            fs.write_atomic(repository / _REDIRECTS, "\n".join(self._redirects).encode(), shared=True)
        else:
            (repository / _REDIRECTS).unlink(missing_ok=True)

    def _redirect_target(self, repository: Path) -> str | None:
        """Return the repository that the server redirects to. Git names it only in its trace, which is never shown."""
        location = None
        try:
            self._attempt(repository, ["ls-remote", "skillpm", "HEAD"], b"", (), _TRACE_HEADERS)
        except GitError as error:
            location = error.traced_location
        if location is None:
            return None
        asked = redact(self._real_url(repository)).rstrip("/") + "/info/refs"
        try:
            target = urlsplit(urljoin(asked, location))
        except ValueError:
            return None
        if target.scheme not in ("https", urlsplit(asked).scheme) or not target.path.endswith("/info/refs"):
            return None
        return origin_of(target.geturl()) + target.path.removesuffix("/info/refs")

    def _attempt(
        self,
        repository: Path,
        args: Sequence[str],
        stdin: bytes,
        settings: Sequence[str],
        variables: Mapping[str, str] = {},
    ) -> bytes:
        sign_in = self._sign_in
        command = [f"--git-dir={repository}"]
        for setting in (*settings, *self._settings(sign_in)):
            command += ["-c", setting]

        # A fetch that misses an object would start another fetch for it, which may miss it too, without end.
        env = {"GIT_NO_LAZY_FETCH": "1", **self._project_settings, **variables}
        if sign_in.login:
            env["SKILLPM_GIT_USER"] = sign_in.login.user
            env["SKILLPM_GIT_PASSWORD"] = sign_in.login.password
        if sign_in.user:
            # The name may be a token, so it is kept out of git's arguments and of prompts, which would quote it.
            command.append(f"--config-env=credential.{origin_of(self._source.location)}.username=SKILLPM_GIT_USER")
            env |= {"SKILLPM_GIT_USER": sign_in.user, **_NO_PROMPTS}
        if sign_in.header:
            command.append(f"--config-env=http.{origin_of(self._source.location)}.extraHeader=SKILLPM_GIT_HEADER")
            env["SKILLPM_GIT_HEADER"] = sign_in.header
        command += args

        label = self._source.label
        if sign_in.attended:
            with self._progress.terminal():
                watchdog = _Watchdog(repository, label, lambda moved: None, attended=True)
                return git_process.run(command, stdin, env, attended=True, tick=watchdog.tick)
        with self._progress.activity(label) as report:
            watchdog = _Watchdog(repository, label, report, attended=False)
            return git_process.run(command, stdin, env, tick=watchdog.tick)

    def _settings(self, sign_in: _SignIn) -> list[str]:
        settings = [
            f"remote.skillpm.url={self._url}",
            f"core.hooksPath={os.devnull}",
            "protocol.ext.allow=never",
            "maintenance.auto=false",
            "gc.auto=0",
            "core.fsync=none",  # the cache is checked when it is read
            "fetch.unpackLimit=1",
            f"http.lowSpeedLimit={MIN_SPEED}",
            f"http.lowSpeedTime={TIMEOUT.value}",
        ]
        if _UNSEEN not in self._redirects:
            settings.append("http.followRedirects=false")
        if sign_in.header:
            # The user's setting for this very address would outrank the general one.
            settings.append(f"http.{self._source.location}.followRedirects=false")
        helper = f"credential.{origin_of(self._source.location)}.helper"
        if not sign_in.asks_helpers:
            settings.append(f"{helper}=")  # so that they neither store the secret nor erase a login
        if sign_in.login:
            # A helper is asked only when this origin demands a login; a header would follow git through a redirect.
            settings.append(f"{helper}={_HELPER}")
        return settings

    def _real_url(self, repository: Path) -> str:
        """Return the address after the user's `insteadOf` rules. Nothing is contacted."""
        command = [f"--git-dir={repository}", "-c", f"remote.skillpm.url={self._url}"]
        url = git_process.run([*command, "ls-remote", "--get-url", "skillpm"], env=self._project_settings)
        return url.decode(errors="replace").strip()


class _Watchdog:
    """Follows a fetch by the growth of its repository, and stops one that is too large or has stalled."""

    def __init__(self, repository: Path, label: str, report: Callable[[int], None], *, attended: bool) -> None:
        self._repository = repository
        self._label = label
        self._report = report
        self._attended = attended
        self._size_at_start = _size(repository)
        self._moved_at_mark = 0
        self._time_of_mark = time.monotonic()

    def tick(self) -> None:
        moved = _size(self._repository) - self._size_at_start
        self._report(moved)
        if moved > DOWNLOAD_BYTES.value:
            raise DOWNLOAD_BYTES.exceeded(f"the download from {self._label}")
        if moved - self._moved_at_mark >= MIN_SPEED * TIMEOUT.value:
            self._moved_at_mark = moved
            self._time_of_mark = time.monotonic()
        # Git has no time limit of its own for SSH or for a handshake. A person may take their time to answer.
        elif not self._attended and time.monotonic() - self._time_of_mark > 2 * TIMEOUT.value:
            hint = f"try again, or raise {TIMEOUT.variable}"
            raise SkillpmError(f"could not fetch {self._label}: it stalled", hint, kind=ErrorKind.UNREACHABLE)


def _sign_ins_to_try(source: Source, progress: Progress) -> list[_SignIn]:
    login = login_for(source)
    typed = [_SignIn(login, asks_helpers=False)] if login else []
    if login and login.is_name_only:
        # A helper that is asked with no name may give another account's login, which git erases when it is refused.
        sign_ins = [_SignIn(user=login.user), *typed, _SignIn(asks_helpers=False)]
        attended = [_SignIn(user=login.user, attended=True), _SignIn(asks_helpers=False, attended=True)]
    else:
        sign_ins = [*typed, _SignIn()]
        attended = [_SignIn(attended=True)]
    sign_ins += _github_fallbacks(source)
    return sign_ins + attended if progress.interactive else sign_ins


def _github_fallbacks(source: Source) -> Iterator[_SignIn]:
    """Yield the ways into GitHub that git would not try by itself: the token unasked, and then SSH."""
    token = github_token(source.location)
    if token:
        login = base64.b64encode(os.fsencode(f"x-access-token:{token}")).decode()
        header = f"Authorization: Basic {login}"
        yield _SignIn(header=header, asks_helpers=False, answers=(Cause.THROTTLED, Cause.FORBIDDEN))
    if source.github:
        yield _SignIn(ssh_url=f"git@github.com:{source.github}.git", answers=(*NO_ACCESS, Cause.THROTTLED))


def _size(repository: Path) -> int:
    return fs.size_of(repository / "objects")
