"""A teammate clones a repository that has start hooks, and starts a real agent."""

import shlex
import shutil
import sys
import threading
from pathlib import Path

import pytest

from tests.agents.drivers import DRIVERS, PYTHON_TOOLS
from tests.support.builders import Exe, skill, write
from tests.support.plugins import catalogue, hooks, plugin

CHECKOUT = Path(__file__).parents[2]
LATE_AGENTS = ["codex", "github-copilot", "gemini-cli"]
"""These list their skills before they run a start hook."""
AGENTS = ["claude-code", *LATE_AGENTS]
NOTE = "These skills were just installed."


def serve(server, name, files):
    """Return the address of a new repository, which needs neither a proxy nor a certificate."""
    server.repo(name, files, host="127.0.0.1")
    return f"http://127.0.0.1:{server.port}/{name}.git"


def this_checkout():
    paths = [CHECKOUT / name for name in ("pyproject.toml", "README.md")]
    paths += [path for name in ("skillpm", "registry-index") for path in (CHECKOUT / name).rglob("*")]
    files = [path for path in paths if path.is_file() and path.suffix != ".pyc"]
    return {file.relative_to(CHECKOUT).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def team(me, server):
    me.git("init", "-q")
    source = serve(server, "acme/skills", skill("tides") | skill("charts"))
    me(f"install {source} -s tides -s charts " + " ".join(f"-a {agent}" for agent in AGENTS))
    me("init --team")
    me.write({"src/main.py": ""})
    me.commit()
    return me


@pytest.fixture
def mate(machine):
    mate = machine()
    mate.project = mate.root / "my project"
    mate.project.mkdir()
    return mate


def join(mate, team, agent):
    """Clone the team's repository, and give the agent only the approvals that it asks for."""
    driver = DRIVERS[agent](mate.clone(team))
    driver.path = f"{mate.root / 'bin'}:{driver.path}"
    driver.trust()
    driver.approve_hooks()
    return driver


def put_skillpm_on_path(mate):
    """Return the file that gets a line of arguments for each run."""
    log = mate.root / "runs"
    script = f'#!/bin/sh\necho "$*" >> {shlex.quote(str(log))}\nexec "{sys.executable}" -P -m skillpm "$@"\n'
    write(mate.root, {"bin/skillpm": Exe(script)})
    return log


def put_uvx_on_path(mate):
    """Install uv, with a folder of wheels for its index."""
    (mate.root / "bin").symlink_to(Path(PYTHON_TOOLS, "uv/bin"))
    write(mate.home, {".config/uv/uv.toml": f'no-index = true\nfind-links = ["{PYTHON_TOOLS}/wheels"]\n'})
    return {"UV_PYTHON": sys.executable}


def test_claude_code_lists_the_skills_in_its_first_request(team, mate):
    put_skillpm_on_path(mate)
    request = join(mate, team, "claude-code").first_request()
    assert "- tides: What tides does." in request
    assert "- charts: What charts does." in request
    assert mate.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("agent", "folder"), [*((agent, ".") for agent in LATE_AGENTS), ("codex", "src"), ("github-copilot", "src")]
)
def test_another_agent_is_given_names_and_paths_and_has_the_skills_at_its_next_start(team, mate, agent, folder):
    log = put_skillpm_on_path(mate)
    driver = join(mate, team, agent)
    driver.project = mate.project / folder
    copies = [mate.copy(name, ".agents/skills") for name in ("tides", "charts")]

    request = driver.first_request()
    assert request.count(NOTE) == 1
    for copy in copies:
        assert f"- {copy.name} ({copy}/SKILL.md): What {copy.name} does." in request
    # Copilot runs Claude Code's hook as well as its own.
    assert log.read_text().splitlines() == ["--version", f"sync --start {agent}"]
    assert mate.git("status", "--porcelain") == ""

    request = driver.first_request()
    assert NOTE not in request
    assert "tides" in request
    assert {path.name for path in driver.loads()} == {"tides", "charts"}


def test_claude_code_needs_only_uvx_and_then_starts_without_a_network(team, mate, server):
    team(f"init --team --from {serve(server, 'acme/skillpm', this_checkout())}")
    team.commit()
    claude = join(mate, team, "claude-code")
    claude.env = put_uvx_on_path(mate)
    assert "- tides: What tides does." in claude.first_request()
    assert mate.git("status", "--porcelain") == ""

    server.root.rename(server.root.with_name("gone"))
    shutil.rmtree(mate.copy("tides"))
    assert "- tides: What tides does." in claude.first_request()


def test_a_silent_package_index_is_asked_once_and_claude_code_starts(team, mate, server):
    team(f"init --team --from {serve(server, 'acme/skillpm', this_checkout())}")
    team.commit()
    claude = join(mate, team, "claude-code")
    claude.env = put_uvx_on_path(mate)
    done = threading.Event()
    server.put("http://127.0.0.1/simple/hatchling/", lambda _: done.wait(60))
    write(mate.home, {".config/uv/uv.toml": f'index-url = "http://127.0.0.1:{server.port}/simple"\n'})
    claude.session()
    done.set()
    assert "skillpm could not be fetched" in claude.printed
    assert server.addresses["127.0.0.1/simple/hatchling/"] == 1


@pytest.mark.parametrize("agent", AGENTS)
def test_after_a_pull_a_skill_arrives_and_a_hook_waits(team, mate, server, agent):
    put_skillpm_on_path(mate)
    driver = join(mate, team, agent)
    mate("sync")
    ran = mate.root / "ran"
    market = catalogue("kit") | plugin("kit", "one", files=hooks(f"touch {shlex.quote(str(ran))}"))
    team(f"install {serve(server, 'other/skills', skill('knots'))}")
    team(f"install {serve(server, 'acme/market', market)} --plugin kit -y")
    team.commit()
    mate.git("pull", "-q")

    request = driver.first_request()
    assert "What knots does." in request
    if agent == "claude-code":
        driver.session()  # which prints what a hook says
    if agent == "codex":
        assert "hook: SessionStart Completed" in driver.printed  # `codex exec` shows no message of a hook's
    else:
        assert "skillpm: kit would gain hooks" in (request if agent == "github-copilot" else driver.printed)
    assert not list(mate.project.glob(".*/*/kit"))
    assert not ran.exists()
    assert mate.git("status", "--porcelain") == ""
