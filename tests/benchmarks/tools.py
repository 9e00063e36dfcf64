"""How each installer is asked for the same jobs. A pick is a repository, a skill's name and its path."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from tests.benchmarks.released import COMMITS
from tests.benchmarks.repos import PLAIN_HOST


class Tool(NamedTuple):
    add: Callable[[str, list], str]
    """The command that adds these picks of the repository at an address."""
    restore: str
    sync: str
    update: str
    files: tuple[str, ...]
    """What a team commits."""
    start: dict[str, str] | None = None
    """Files that it needs before its first command."""
    restored: tuple[str, ...] = (".agents/skills", ".claude/skills")
    add_plugin: Callable[[str], str] | None = None
    """The command that adds a repository as a whole plugin."""


def shorthand(repo):
    return repo


def git_url(repo):
    """Not at github.com, since `skills` would take that for the shorthand."""
    return f"https://{PLAIN_HOST}/{repo}.git"


def github_url(repo):
    return f"https://github.com/{repo}.git"


def _names(picks):
    return " ".join(pick.name for pick in picks)


def _dotagents_add(address, picks):
    prefix = "git:" if "://" in address else ""
    return f"dotagents add {prefix}{address} {_names(picks)}"


def _apm_add(address, picks):
    if "://" in address:
        return _apm_install([f"{{git: {address}, path: {pick.path}}}" for pick in picks])
    return _apm_install([f"{address}/{pick.path}" for pick in picks])


def _apm_install(entries):
    """Through its manifest: given a package as an argument, it first asks GitHub's REST API, which is not served."""
    script = f'printf "  - %s\\n" {shlex.join(entries)} >> apm.yml && exec apm install'
    return shlex.join(["sh", "-c", script])


def _aru_add(address, picks):
    return f"aru skill add {address} --branch main " + " ".join(f"--skill {pick.name}" for pick in picks)


def _skillpm(program):
    return Tool(
        lambda repo, picks: f"{program} install {repo} -s {_names(picks)} -a claude-code codex",
        f"{program} sync",
        f"{program} sync",
        f"{program} update",
        ("skillpm.toml", "skillpm.lock"),
    )


OTHER_INSTALLERS = {
    "skills": Tool(
        lambda repo, picks: f"skills add {repo} -s {_names(picks)} -a claude-code codex -y",
        "skills experimental_install",
        "skills experimental_install",
        "skills update -p -y",
        ("skills-lock.json",),
        restored=(".agents/skills",),  # its restore serves no other folder
    ),
    "dotagents": Tool(
        _dotagents_add,
        "dotagents install",
        "dotagents install",
        "dotagents install",
        ("agents.toml", "agents.lock"),
        {"agents.toml": 'version = 1\nagents = ["claude", "codex"]\n'},
    ),
    "apm": Tool(
        _apm_add,
        "apm install",
        "apm install",
        "apm update --yes",
        ("apm.yml", "apm.lock.yaml"),
        {"apm.yml": "name: team\nversion: 1.0.0\ntargets: [claude, codex]\ndependencies:\n  apm:\n"},
        add_plugin=lambda address: _apm_install([address]),
    ),
}
TOOLS = {
    "skillpm": _skillpm("skillpm")._replace(
        add_plugin=lambda address: f"skillpm install {address} --plugin superpowers -a claude-code codex -y"
    ),
    **{release: _skillpm(release) for release in COMMITS},
    "aru": Tool(
        _aru_add,
        "aru sync --locked",
        "aru sync --locked",
        "aru skill update",
        ("aru.toml", "aru.lock"),
        {"aru.toml": '[project]\ntargets = ["codex", "claude"]\n'},
    ),
    **OTHER_INSTALLERS,
}
