"""The start hooks and their launcher, run as each agent runs them."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.builders import Exe, skill, write
from tests.support.plugins import catalogue, hooks, plugin

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh")

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "github-copilot": ".github/hooks/skillpm.json",
    "gemini-cli": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
EVERY_AGENT = " ".join(f"-a {agent}" for agent in FILES)
SKILLPM = f'exec "{sys.executable}" -P -m skillpm "$@"\n'
RELOAD = {"hookSpecificOutput": {"hookEventName": "SessionStart", "reloadSkills": True}}


@pytest.fixture
def team(me, upstream):
    me(f"install acme/skills -s pdf {EVERY_AGENT}")
    me.commit()
    me("init --team")
    me.commit()
    return me


@pytest.fixture
def mate(team, machine):
    mate = machine()
    mate.project = mate.root / "my project"
    mate.project.mkdir()
    return mate.clone(team)


def only_on_path(me, **programs):
    """Return an environment whose PATH has the shell's tools, git, and these scripts."""
    folder = me.root / "bin"
    shutil.rmtree(folder, ignore_errors=True)
    write(folder, {name: Exe(f"#!/bin/sh\n{text}") for name, text in programs.items()})
    folder.mkdir(exist_ok=True)
    for name in ("sh", "dirname", "sed", "sleep", "git"):
        (folder / name).symlink_to(shutil.which(name))
    return me.env | {"PATH": str(folder)}


def launch(me, agent="claude-code", *, env=None, project=None, cwd=None):
    project = project or me.project
    [[declared]] = json.loads((project / FILES[agent]).read_text())["hooks"].values()
    [hook] = declared.get("hooks", [declared])
    env = (env or only_on_path(me, skillpm=SKILLPM)) | {"CLAUDE_PROJECT_DIR": str(project)}
    command = hook.get("command") or hook["bash"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(["sh", "-c", command], cwd=cwd or project, env=env, **pipes)


def answer_of(process):
    out, err = process.communicate(timeout=100)
    assert (process.returncode, err) == (0, "")
    return json.loads(out) if out else None


def start(me, agent="claude-code", **options):
    return answer_of(launch(me, agent, **options))


def at_start(me, agent="claude-code"):
    """Skip the launcher, which is quicker."""
    result = me(f"sync --start {agent}")
    assert result.err == ""
    return result.json if result.out else None


def test_a_fresh_clone_gets_the_skills_and_then_the_hook_is_silent(mate):
    assert start(mate) == RELOAD
    assert mate.installed() == ["pdf"]
    assert mate.git("status", "--porcelain") == ""
    assert start(mate) is None


@pytest.mark.parametrize("agent", ["codex", "github-copilot", "gemini-cli", "cursor"])
def test_another_agents_model_is_given_names_and_paths_also_from_a_subfolder(mate, agent):
    (mate.project / "src").mkdir()
    answer = start(mate, agent, cwd=mate.project / "src")
    [note] = answer.values()
    note = note["additionalContext"] if isinstance(note, dict) else note
    assert f"- pdf ({mate.project}/.agents/skills/pdf/SKILL.md): " in note


def test_it_works_in_a_worktree_and_in_a_member(team):
    team.write({"apps/web site/.keep": ""})
    member = team.project / "apps/web site"
    team("init", cwd=member)
    team("install acme/skills -s notes", cwd=member)
    team("init --team", cwd=member)
    team.commit()
    for name, agent, folder in [("one", "claude-code", "."), ("two", "codex", "apps/web site")]:
        tree = team.root / name
        team.git("worktree", "add", "-q", str(tree))
        start(team, agent, project=tree / folder)
        assert (tree / "apps/web site/.agents/skills/notes/SKILL.md").exists()
        assert (tree / ".agents/skills/pdf").exists() is (folder == ".")


def test_two_agents_that_start_at_once_fetch_once_and_both_hear_of_it(mate, machine, team, server):
    server.reset()
    machine().clone(team)("sync")
    alone = len(server.seen)
    server.reset()
    env = only_on_path(mate, skillpm=SKILLPM)
    first, second = launch(mate, env=env), launch(mate, "codex", env=env)
    answers = [answer_of(first), answer_of(second)]
    assert any(answers)
    assert not any("systemMessage" in answer for answer in filter(None, answers))
    assert len(server.seen) == alone


def test_copilot_runs_only_its_own_of_two_hooks(mate):
    assert start(mate, env=only_on_path(mate, skillpm=SKILLPM) | {"COPILOT_CLI": "1"}) is None
    assert mate.installed() == []


@pytest.mark.parametrize("version", ["skillpm 0.2.0", "1.4.0", None])
def test_with_no_skillpm_that_will_do_it_says_what_to_install(mate, version):
    programs = {"skillpm": f'[ "$1" = --version ] && echo {version} || : > ran\n'} if version else {}
    message = "this project's skills were not synced: install skillpm 0.3 or later, and run skillpm sync"
    assert start(mate, env=only_on_path(mate, **programs)) == {"systemMessage": message}
    assert not (mate.project / "ran").exists()


@pytest.mark.parametrize(("runner", "words"), [("uvx", "--from"), ("pipx", "run --spec")])
def test_it_falls_back_on_a_runner_with_the_pinned_address(team, machine, server, runner, words):
    server.repo("acme/skillpm", {"README.md": "skillpm"})
    team("init --team --from https://github.com/acme/skillpm")
    team.commit()
    mate, prefix = machine().clone(team), f"{words} {team.manifest['team']['skillpm']} skillpm"
    script = f'case "$*" in "{prefix} "*) shift {len(prefix.split())} ;; *) exit 1 ;; esac\n{SKILLPM}'
    assert start(mate, env=only_on_path(mate, **{runner: script})) == RELOAD
    mate.write({"skillpm.toml": "agents = ["})
    message = start(mate, env=only_on_path(mate, **{runner: script}))["systemMessage"]
    assert message.endswith(f"; run `{runner} {prefix} sync`")
    assert "install uv or pipx" in start(mate, env=only_on_path(mate))["systemMessage"]
    assert f"run {runner} {prefix} sync" in start(mate, env=only_on_path(mate, **{runner: "exit 1"}))["systemMessage"]


def test_the_launcher_keeps_its_line_endings_in_a_windows_checkout(team, machine):
    mate = machine()
    mate.git("clone", "-q", "-c", "core.autocrlf=true", team.project, ".")
    assert b"\r\n" in (mate.project / "skillpm.toml").read_bytes()
    assert start(mate) == RELOAD
    assert mate("init --team").out == "no hook or workflow needed to change\n"


def test_after_a_pull_a_skill_from_a_new_source_arrives_and_a_hook_waits(team, mate, server):
    at_start(mate)
    server.repo("other/skills", skill("tides") | skill("tool", files={"scripts/run.py": "print()"}))
    server.repo("acme/market", catalogue("kit") | plugin("kit", "one", files=hooks("date")))
    team("install other/skills -s tides -s tool")
    team("install acme/market --plugin kit -y")
    team.commit()
    mate.git("pull", "-q")
    answer = at_start(mate)
    assert mate.installed() == ["pdf", "tides"]
    assert not list(mate.project.glob(".*/*/kit"))
    message = answer["systemMessage"]
    assert message.startswith("skillpm: kit would gain hooks")
    assert message.endswith("(and 1 other problem); run `skillpm sync`")
    assert mate.git("status", "--porcelain") == ""


def test_a_first_sync_shows_what_runs_and_asks_for_a_restart(team, machine, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", "one", files=hooks("date")))
    team("install acme/market --plugin kit -y")
    team.commit()
    message = at_start(machine().clone(team))["systemMessage"]
    assert message == "skillpm: kit runs when the agent starts: date; restart the agent to load all of kit"


def test_a_lock_that_is_out_of_date_is_installed_as_it_stands(mate):
    mate.edit("skillpm.toml", "[skills]\n", '[skills]\nnotes = "acme/skills"\n')
    lock = mate.lock
    assert at_start(mate)["systemMessage"] == "skillpm: notes is in the manifest but not the lock; run `skillpm sync`"
    assert (mate.installed(), mate.lock) == (["pdf"], lock)


@pytest.mark.parametrize("damage", ["conflict", "manifest"])
def test_a_damaged_project_is_said_in_one_line_and_left(mate, damage):
    at_start(mate)
    lock = (mate.project / "skillpm.lock").read_text()
    other = lock.replace(mate.pins["pdf"]["commit"], "b" * 40)
    conflict = f"<<<<<<< ours\n{lock}=======\n{other}>>>>>>> theirs\n"
    mate.write({"skillpm.lock": conflict} if damage == "conflict" else {"skillpm.toml": "agents = ["})
    before = mate.snapshot()
    message = at_start(mate)["systemMessage"]
    assert "\n" not in message
    assert message.endswith("; run `skillpm sync`")
    assert mate.snapshot() == before


def test_a_silent_network_is_given_up_on_and_the_rest_is_installed(team, machine, monkeypatch):
    team.write(skill("own"))
    team("install ./skills/own")
    team.commit()
    mate = machine().clone(team)
    monkeypatch.setattr("skillpm.ops.start._PATIENCE", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mate.env |= {"https_proxy": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        mate.env.pop("GIT_EXEC_PATH", None)
        assert at_start(mate) == RELOAD | {"systemMessage": "skillpm: pdf could not be fetched; run `skillpm sync`"}
    assert mate.installed() == ["own"]


def test_a_committed_copy_that_the_lock_has_left_behind_is_named_and_not_rewritten(team, machine, upstream):
    team.write({"skillpm.toml": "vendor = true\n" + (team.project / "skillpm.toml").read_text()})
    team("sync")
    team.commit()
    mate = machine().clone(team)
    mate("sync")
    upstream.commit(skill("pdf", body="two\n"))
    team("update")
    team.git("commit", "-qm", "Only the lock", "skillpm.lock")
    mate.git("pull", "-q")
    assert "so it was left as it is, though it is not as locked" in start(mate)["systemMessage"]
    assert not mate.git("status", "--porcelain")
    mate("sync")
    assert mate.body("pdf") == "two\n"
