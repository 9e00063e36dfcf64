"""The git commands that reach a server: credentials, prompts, time and size limits, and what failures mean."""

import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.credentials import Login, login_for, origin_of
from skillpm.resolvers.git import process as git_process
from skillpm.resolvers.git.process import GitError
from skillpm.resolvers.progress import Progress
from skillpm.skill.limits import DOWNLOAD_BYTES, MIN_SPEED, TIMEOUT
from skillpm.source import Source

_DENIED = re.compile(
    r"could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification|"
    r"[Rr]epository .*not found|returned error: 40[134]"
)
_UNREACHABLE = re.compile(
    r"unable to access|Could not read from remote|Could not resolve|RPC failed|early EOF|hung up|not valid: is this"
)
NOT_BY_ID = re.compile(r"not our ref|unadvertised object|couldn't find remote ref|does not support shallow")
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$SKILLPM_GIT_USER" "$SKILLPM_GIT_PASSWORD"; }; f'


class Remote:
    def __init__(self, source: Source, repository: Path, progress: Progress, offline: bool) -> None:
        self._source, self._repository, self._progress, self._offline = source, repository, progress, offline
        # A server that failed once is not asked again for each of its skills.
        self._failure: SkillpmError | None = None
        login = login_for(source)
        # Each way of signing in, tried in turn: a given login, git's own helpers, then asking the person.
        self._ways: list[tuple[Login | None, bool]] = [(login, False)] if login else []
        self._ways += [(None, False), (None, True)] if progress.interactive else [(None, False)]

    def run(self, args: Sequence[str], stdin: bytes = b"", settings: Sequence[str] = ()) -> bytes:
        """Raises GitError only for what is not a matter of access or of the network."""
        label = self._source.label
        if self._offline:
            raise SkillpmError(
                f"what is needed from {label} is not cached", "run without --offline", kind=ErrorKind.UNREACHABLE
            )
        while self._failure is None:
            try:
                return self._attempt(args, stdin, settings, *self._ways[0])
            except GitError as error:
                if self._repository.name in error.text:
                    raise  # it is about a file in the cache, whatever went wrong after that
                if _DENIED.search(error.text):
                    del self._ways[0]
                    self._failure = None if self._ways else self._denied(error)
                elif _UNREACHABLE.search(error.text) and not NOT_BY_ID.search(error.text):
                    self._failure = self.explain(error)
                else:
                    raise
            except SkillpmError as error:
                self._failure = error
        raise self._failure

    def explain(self, error: GitError) -> SkillpmError:
        hint = "check the address and the network; a skill that is cached restores without either"
        return SkillpmError(f"could not fetch {self._source.label}: {error.message}", hint, kind=ErrorKind.UNREACHABLE)

    def _attempt(
        self, args: Sequence[str], stdin: bytes, settings: Sequence[str], login: Login | None, attended: bool
    ) -> bytes:
        settings = [
            *settings,
            f"remote.skillpm.url={self._source.location}",
            f"core.hooksPath={os.devnull}",
            "protocol.ext.allow=never",
            "maintenance.auto=false",
            "gc.auto=0",
            "core.fsync=none",  # the cache is checked when it is read
            "fetch.unpackLimit=1",
            f"http.lowSpeedLimit={MIN_SPEED}",
            f"http.lowSpeedTime={TIMEOUT.value}",
        ]
        env = {}
        if login:
            # A helper is asked only when this origin demands a login; a header would follow git through a redirect.
            # The empty value keeps the user's own helpers from storing the secret.
            key = f"credential.{origin_of(self._source.location)}.helper"
            settings += [f"{key}=", f"{key}={_HELPER}"]
            env = {"SKILLPM_GIT_USER": login.user, "SKILLPM_GIT_PASSWORD": login.password}
        command = [f"--git-dir={self._repository}", *(word for one in settings for word in ("-c", one)), *args]
        if attended:
            with self._progress.terminal():
                return git_process.run(command, stdin, attended=True, tick=self._watchdog(lambda moved: None, True))
        with self._progress.activity(self._source.label) as report:
            return git_process.run(command, stdin, env, tick=self._watchdog(report, False))

    def _watchdog(self, report: Callable[[int], None], attended: bool) -> Callable[[], None]:
        packs = self._repository / "objects" / "pack"
        start = fs.size_of(packs)
        mark, since = 0, time.monotonic()

        def tick() -> None:
            nonlocal mark, since
            report(moved := fs.size_of(packs) - start)
            if moved > DOWNLOAD_BYTES.value:
                raise DOWNLOAD_BYTES.exceeded(f"the download from {self._source.label}")
            if moved - mark >= MIN_SPEED * TIMEOUT.value:
                mark, since = moved, time.monotonic()
            # Git has no time limit of its own for SSH or for a handshake.
            elif not attended and time.monotonic() - since > 2 * TIMEOUT.value:
                hint = f"try again, or raise {TIMEOUT.variable}"
                raise SkillpmError(
                    f"could not fetch {self._source.label}: it stalled", hint, kind=ErrorKind.UNREACHABLE
                )

        return tick

    def _denied(self, error: GitError) -> SkillpmError:
        if not self._source.location.startswith("http"):
            hint = "check that ssh reaches the host without a question; `ssh-add` unlocks a key with a passphrase"
            return SkillpmError(
                f"could not sign in to {self._source.label}: {error.message}", hint, kind=ErrorKind.UNREACHABLE
            )
        way = "set GH_TOKEN or give git a credential helper" if self._source.github else "give git a credential helper"
        return SkillpmError(
            f"{self._source.label} does not exist, or needs a sign-in that it did not get",
            f"check the spelling; if it is private, {way}",
            kind=ErrorKind.UNREACHABLE,
        )
