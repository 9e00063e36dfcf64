"""Plugins that skillpm installed, against the agents themselves."""

import json
import re
from pathlib import Path

import pytest

from tests.agents.drivers import DRIVERS, ClaudeCode, Codex, Copilot, OpenCode
from tests.support import awkward_plugins, untidy
from tests.support.awkward_plugins import shop
from tests.support.builders import Exe, Link, skill, write

both_scopes = pytest.mark.parametrize("scope", ["", " -g"], ids=["project", "user"])
KIT = "install ../shop --plugin kit -y"
SERVER = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]}
WORKING = skill("one", body="Read ${CLAUDE_PLUGIN_ROOT}/server.py\n") | {
    "hooks/start.sh": Exe("#!/bin/sh\necho the tide is rising\n"),
    ".mcp.json": json.dumps({"mcpServers": {"db": SERVER}}),
    "server.py": Path(__file__).with_name("mcp_server.py").read_text(),
}


@pytest.fixture(autouse=True)
def trusted_repository(me):
    me.git("init", "-q")
    untidy.trust(me)
    shop(me, WORKING)


def top_of(me, scope):
    return me.home if scope else me.project


def skills_of_kit(top, agent):
    commands = {top / ".codex/skills/kit-go"} if agent == "codex" else set()
    return {top / ".agents/skills/one", top / ".agents/skills/two", *commands}


def findings(me, agent, rule, cwd=None):
    return [row for row in me(f"doctor -a {agent} --json", None, cwd=cwd).json["findings"] if row["rule"] == rule]


@both_scopes
def test_claude_code_loads_its_skill_command_subagent_hook_and_server(me, scope):
    me(f"{KIT} -a claude-code codex{scope}")
    copy = top_of(me, scope) / ".claude/skills/kit"
    claude, tool = ClaudeCode(me), "mcp__plugin_kit_db__depth"
    started, heard = claude.session(("Skill", {"skill": "kit:one"}), (tool, {}), tools=[tool])
    assert f"Read {copy}/server.py" in heard
    assert "- kit:go: Go." in heard
    assert "kit:helper" in started["agents"]
    assert "the tide is rising" in heard
    assert "nine fathoms" in heard
    assert "plugin_errors" not in started
    assert claude.loads() == untidy.listed_for(me, "claude-code") == {copy / "skills/one", copy / "skills/two"}
    me(f"doctor -a claude-code{scope}")
    me(f"verify{scope}")


@both_scopes
@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "pi"])
def test_an_agent_that_reads_one_folder_lists_each_skill_once(me, agent, scope):
    me(f"{KIT} -a claude-code codex{scope}")
    top = top_of(me, scope)
    assert DRIVERS[agent](me).loads() == untidy.listed_for(me, agent) == skills_of_kit(top, agent)


@pytest.mark.parametrize("agents", ["claude-code codex", "claude-code"])
@pytest.mark.parametrize(("agent", "driver"), [("github-copilot", Copilot), ("opencode", OpenCode)])
def test_an_agent_that_reads_both_folders_lists_each_skill_once_and_no_stray(me, agent, driver, agents):
    me(f"{KIT} -a {agents}")
    names = re.findall(r"<name>(.*?)</name>", driver(me).heard())
    assert [names.count(name) for name in ("one", "two", "mirror")] == [1, 1, 0]
    loaded = driver(me).loads()
    assert len(loaded) == 2 and loaded <= untidy.listed_for(me, agent)
    listing = me(f"list -a {agent} --json").json
    assert (listing["agents"][0]["skills"], listing["warnings"]) == (2, [])
    assert me(f"doctor -a {agent} --json", None).json["notes"] == []


def test_codex_lists_a_skill_twice_through_a_link_until_the_notes_command_is_run(me):
    (me.root / "shop/kit/commands/go.md").unlink()  # or .codex/skills would hold it
    me(f"{KIT} -a claude-code codex")
    me.write({".codex/skills": Link("../.claude/skills")})
    assert len(Codex(me).loads()) == 4
    [note] = me("doctor -a codex --json", None).json["notes"]
    me(note.split("`")[1].removeprefix("skillpm "))
    assert len(Codex(me).loads()) == 2


@pytest.mark.parametrize("agent", ["codex", "pi"])
def test_list_agrees_where_the_two_folders_are_one(me, agent):
    me.write({".claude/skills/keep": "", ".agents/skills": Link("../.claude/skills")})
    me(KIT)
    loaded = {path.resolve() for path in DRIVERS[agent](me).loads()}
    assert len(loaded) == 2 and loaded == untidy.listed_for(me, agent)


def test_claude_code_loads_every_awkward_plugin_with_no_error(me):
    awkward_plugins.install_all(me)
    started, _ = ClaudeCode(me).session()
    assert started.get("plugin_errors", []) == []
    assert {row["name"] for row in started["plugins"] if row["path"] != "builtin"} == awkward_plugins.WHOLE
    assert {name for name in started["skills"] if ":" in name or name in ("g", "rooted")} == awkward_plugins.SKILLS
    assert not (me.project / "ran").exists() and started["mcp_servers"] == []


@pytest.mark.parametrize(("layout", "trusted", "loads"), awkward_plugins.TRUST)
def test_doctor_agrees_on_whether_claude_code_trusts_the_project(me, layout, trusted, loads):
    claude = ClaudeCode(me)
    claude.project = awkward_plugins.install_trusting(me, layout, trusted)
    assert bool(claude.plugins()[0]) == loads
    assert len(findings(me, "claude-code", "unreadable", cwd=claude.project)) == (0 if loads else 1)


def test_claude_code_takes_no_plugin_from_a_folder_above_the_one_that_it_starts_in(me):
    me(KIT)
    claude = ClaudeCode(me)
    claude.project = write(me.project / "app", {"skillpm.toml": ""})
    assert claude.plugins() == ({}, [])
    assert len(findings(me, "claude-code", "unreadable", cwd=claude.project)) == 1


def test_list_agrees_on_a_plugin_that_is_switched_off_in_claude_code(me):
    me(KIT)
    claude = ClaudeCode(me)
    claude.run("plugin", "disable", "kit@skills-dir")
    assert claude.loads() == untidy.listed_for(me, "claude-code") == set()


def test_list_agrees_that_the_users_plugin_displaces_all_of_the_projects(me):
    me(KIT)
    me(f"{KIT} -g -a claude-code --exclude two")
    started, _ = ClaudeCode(me).session()
    assert [name for name in started["skills"] if name.startswith("kit:")] == ["kit:one"]
    assert untidy.listed_for(me, "claude-code") == {me.home / ".claude/skills/kit/skills/one"}


@pytest.mark.parametrize(("scope", "is_on"), [("user", True), ("user", False), ("project", True), ("local", True)])
def test_claude_codes_own_plugin_displaces_ours_until_doctors_command_is_run(me, scope, is_on):
    claude = ClaudeCode(me)
    claude.run("plugin", "marketplace", "add", me.root / "shop")
    claude.run("plugin", "install", "kit@shop", "--scope", scope)
    if not is_on:
        claude.disable_plugin()
    me(KIT)
    assert set(claude.plugins()[0]) == ({"kit@shop"} if is_on else set())
    [finding] = findings(me, "claude-code", "shadowed")
    claude.obey(finding["mend"])
    assert claude.plugins() == ({"kit@skills-dir": me.copy("kit")}, [])
    me("doctor -a claude-code")


@pytest.mark.parametrize("is_known", [True, False])
def test_an_entry_in_claude_codes_settings_displaces_ours_only_if_its_marketplace_is_known(me, is_known):
    claude = ClaudeCode(me)
    if is_known:
        claude.run("plugin", "marketplace", "add", me.root / "shop")
    me.write({".claude/settings.local.json": '{"enabledPlugins": {"kit@shop": false}}'})
    me(KIT)
    assert bool(claude.plugins()[0]) != is_known
    assert bool(findings(me, "claude-code", "shadowed")) == is_known


@pytest.mark.parametrize("scope", ["user", "project"])
def test_claude_code_loads_an_imported_plugin_once_the_printed_command_is_run(me, scope):
    claude = ClaudeCode(me)
    claude.run("plugin", "marketplace", "add", me.root / "shop")
    claude.run("plugin", "install", "kit@shop", "--scope", scope)
    [hint] = [hint for hint in me("import --plugins -y --json").json["hints"] if "`claude " in hint]
    claude.obey(hint)
    assert claude.plugins() == ({"kit@skills-dir": me.copy("kit")}, [])


@pytest.mark.parametrize("agent", ["codex", "github-copilot", "gemini-cli", "pi"])
def test_doctors_command_removes_another_agents_own_copy_of_the_plugin(me, agent):
    driver = DRIVERS[agent](me)
    driver.install_plugin(me.root / "shop")
    me(f"{KIT} -a {agent}")
    [finding] = findings(me, agent, "shadowed")
    driver.obey(finding["mend"])
    assert driver.loads() == skills_of_kit(me.project, agent)
    assert findings(me, agent, "shadowed") == []
