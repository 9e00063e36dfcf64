"""The user's git settings for one project.

Git fetches into the cache, where an `includeIf "gitdir:…"` for the project does not match. So the settings that reach a
server are read in the project, and handed to those fetches.
"""

import os
from contextlib import suppress
from pathlib import Path

from skillpm.sources.git import process as git_process
from skillpm.util.regex import regex

_REACHES_A_SERVER = regex(r"(credential|http|ssh|url)\..*|core\.(askpass|sshcommand)")
_LISTS = (".helper", ".extraheader")
# Not the project's own settings: a `.git` may have come in a ZIP, and they could name a program to run.
_TRUSTED_SCOPES = ("system", "global", "command")


def environment_for(project: Path, url: str) -> dict[str, str]:
    """Return the variables that make git reach `url` as it would from inside the project."""
    if not _has_includes():
        return {}
    try:
        settings = _settings_in(project, url)
    except git_process.GitError:
        return {}  # if the fault is in the user's settings, the fetch reports it

    # Git has read most of them already, so each list is emptied before it is given again.
    resets = [(key, "") for key in dict(settings) if key.endswith(_LISTS)]
    # Unlike arguments, variables are hidden from other users.
    env = {}
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    for key, value in [*resets, *settings]:
        env[f"GIT_CONFIG_KEY_{count}"] = key
        env[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    env["GIT_CONFIG_COUNT"] = str(count)
    return env


def _has_includes() -> bool:
    """Return whether the user's git settings have includes. Most have none, which spares a process."""
    home = Path(os.environ.get("HOME") or Path.home())
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    files = [home / ".gitconfig", config_home / "git" / "config"]
    if "GIT_CONFIG_GLOBAL" in os.environ:
        files = [Path(os.environ["GIT_CONFIG_GLOBAL"])]
    for file in files:
        with suppress(OSError):
            if b"[include" in file.read_bytes().lower():
                return True
    return False


def _settings_in(project: Path, url: str) -> list[tuple[str, str]]:
    # With the address, an `includeIf "hasconfig:remote.*.url:…"` for it keeps its place in the order.
    command = ["-C", str(project), "-c", f"remote.skillpm.url={url}", "config", "--list", "--show-scope", "-z"]
    fields = os.fsdecode(git_process.run(command)).split("\0")[:-1]
    settings = []
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if scope in _TRUSTED_SCOPES and _REACHES_A_SERVER.fullmatch(key):
            settings.append((key, value if has_value else "true"))
    return settings
