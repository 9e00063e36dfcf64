"""What `show`, `doctor`, `list` and `audit` say of the parts that other agents than Claude Code get."""

import hashlib
import json

import pytest

from tests.cli.test_plugin_parts import install, kit
from tests.support.builders import write
from tests.support.plugins import catalogue, hooks, plugin
from tests.support.untidy import listed_for


@pytest.fixture
def market(server):
    return server.repo("acme/market", kit())


@pytest.fixture
def me(machine):
    me = machine()
    me.git("init", "-q")
    return me


def servers(name, **declared):
    return plugin(name, files={".mcp.json": json.dumps({"mcpServers": declared})})


def left_out(me, name):
    rows = me(f"show {name} --json").json["parts"]
    return {row["agent"]: [(part["name"], part["reason"]) for part in row["left_out"]] for row in rows}


def findings(me, line="doctor", code=1, **options):
    return [each["message"] for each in me(f"{line} --json", code, **options).json["findings"]]


def test_show_counts_each_agents_parts_and_groups_what_is_left_out(me, market):
    install(me, "-a claude-code -a opencode -a cursor -a vscode -a pi")
    assert (
        "parts by agent  skills  MCP servers  subagents  commands  hooks\n"
        "  Claude Code   1       2            1          1         1\n"
        "  OpenCode      1       2            1          1         0 of 1\n"
        "  Cursor        1       2            0 of 1     0 of 1    0 of 1\n"
        "  VS Code       1       2            0 of 1     0 of 1    0 of 1\n"
        "  Pi            1       0 of 2       0 of 1     0 of 1    0 of 1\n"
        "\n"
        "left out\n"
        "  for OpenCode, 1 hook (SessionStart): this agent runs no hooks\n"
        "  for Cursor and VS Code, 1 subagent (helper), 1 command (go) and 1 hook (SessionStart): "
        "this agent takes only servers\n"
    ) in me("show kit").out


def test_show_of_an_offered_plugin_has_every_agent_that_takes_parts(me, market):
    rows = {row["agent"]: row for row in me("show acme/market --plugin kit --json").json["parts"]}
    assert set(rows) == {"claude-code", "codex", "github-copilot", "gemini-cli", "opencode", "cursor", "vscode"}
    assert rows["opencode"] == {
        "agent": "opencode",
        "gets": {"skill": 1, "MCP server": 2, "subagent": 1, "command": 1, "hook": 0},
        "left_out": [{"kind": "hook", "name": "SessionStart", "reason": "this agent runs no hooks"}],
    }
    assert me.snapshot() == {}


def test_show_gives_no_agent_the_parts_of_a_plugin_taken_for_its_skills(me, market):
    install(me, "--skills-only -a claude-code -a codex")
    reasons = {reason for parts in left_out(me, "kit").values() for _, reason in parts}
    assert reasons == {"only the plugin's skills are installed"}


def test_show_leaves_out_a_server_that_the_user_has(me, market):
    me.write({".codex/config.toml": '[mcp_servers.charts]\ncommand = "mine"\n'})
    install(me, "-a codex -a gemini-cli")
    assert ("charts", "you have your own there") in left_out(me, "kit")["codex"]
    assert left_out(me, "kit")["gemini-cli"] == []


def test_show_leaves_out_a_subagent_and_a_command_whose_files_the_user_has(me, market):
    me.write({".gemini/agents/kit-helper.md": "Mine.\n", ".gemini/commands/kit/go.toml": 'prompt = "Mine."\n'})
    install(me, "-a gemini-cli")
    assert left_out(me, "kit")["gemini-cli"] == [(name, "you have your own there") for name in ("helper", "go")]


def test_list_names_only_the_folders_of_skills_that_the_agent_loads(me, market):
    install(me, "-a codex")
    assert listed_for(me, "codex") == {me.project / ".agents/skills/one", me.project / ".codex/skills/kit-go"}


def test_a_server_whose_name_another_plugin_has_is_named_once_whichever_comes_first(machine, server):
    same = {"url": "https://same.example"}
    both = servers("a", db={"url": "https://a.example"}, same=same) | servers(
        "b", db={"url": "https://b.example"}, same=same
    )
    server.repo("acme/market", catalogue("a", "b") | both)
    for first, second in ("ab", "ba"):
        me = machine()
        me(f"install acme/market --plugin {first} -y -a codex -a cursor")
        [warning] = me(f"install acme/market --plugin {second} -y --json").json["warnings"]
        assert warning.startswith("b does not set mcp_servers.db in ")
        assert warning.endswith("mcp.json, since a has that name, with other settings")
        assert me("sync").err.count("does not set") == 0
        assert left_out(me, "b")["codex"] == [("db", "a has that name, with other settings")]
        assert left_out(me, "a") == {"codex": [], "cursor": []}


def test_doctor_names_a_servers_missing_program_and_unset_variable(me, server):
    declared = {
        "far": {"url": "https://x.example/${REGION:-eu}", "headers": {"Key": "${FAR_KEY}"}},
        "gone": {"command": "no-such-program"},
        "lost": {"command": "${CLAUDE_PLUGIN_ROOT}/lost.sh"},
        "fine": {"command": "${CLAUDE_PLUGIN_ROOT}/serve.sh", "args": ["${OPTIONAL:-}"]},
        "blank": {"url": "", "headers": {"Key": "${UNUSED}"}},
    }
    server.repo("acme/market", kit(**declared))
    install(me, "-a claude-code -a opencode")
    expected = [
        "the MCP server far of kit needs FAR_KEY, not set in the environment",
        "the MCP server gone of kit needs no-such-program, not found on PATH",
        "the MCP server lost of kit needs ${CLAUDE_PLUGIN_ROOT}/lost.sh, which does not exist",
    ]
    for line in ("doctor", "doctor -a claude-code", "doctor -a opencode"):
        assert findings(me, line) == expected
    assert findings(me, env={"FAR_KEY": "k"}) == expected[1:]


def test_approvals_are_asked_for_once_and_named_until_they_are_given(me, server):
    server.repo("acme/market", kit(far={"url": "https://x.example"}))
    write(me.home, {".codex/config.toml": "", ".copilot/config.json": "{}", ".gemini/settings.json": "{}"})
    me.write({".codex/hooks.json": hooks("mine")["hooks/hooks.json"]})
    told = install(me, "-a codex -a github-copilot -a gemini-cli").err
    assert "trust this folder in Codex and GitHub Copilot; start Codex and approve each hook with /hooks" in told
    assert told.count("start Gemini CLI in the project and trust the folder") == 1
    assert "trust" not in me("sync").err
    assert (me.home / ".codex/config.toml").read_text() == ""
    hook = "Codex waits for your approval to run the hooks of kit"
    subagent = "Gemini CLI waits for your approval to run the subagents of kit"
    assert "start Gemini CLI and enable the new subagents when it asks" in told
    [gemini, *others] = findings(me)
    assert gemini.endswith("Gemini CLI has not been told to trust this project")
    assert others == [
        "Codex has not been told to trust this project, and so does not load the parts of kit",
        hook,
        "GitHub Copilot has not been told to trust this project, and so does not load the parts of kit",
        subagent,
    ]

    def approve(position):
        key = json.dumps(f"{me.project / '.codex/hooks.json'}:session_start:{position}:0")
        trust = f'[projects.{json.dumps(str(me.project))}]\ntrust_level = "trusted"\n'
        write(me.home, {".codex/config.toml": f'{trust}[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n'})

    write(me.home, {".copilot/config.json": json.dumps({"trustedFolders": [str(me.root)]})})
    write(me.home, {".gemini/trustedFolders.json": json.dumps({str(me.project): "TRUST_FOLDER"})})
    approve(0)
    assert findings(me) == [hook, subagent]
    approve(1)
    digest = hashlib.sha256((me.project / ".gemini/agents/kit-helper.md").read_bytes()).hexdigest()
    write(me.home, {".gemini/acknowledgments/agents.json": json.dumps({str(me.project): {"kit-helper": digest}})})
    assert findings(me, code=0) == []


def test_doctor_names_the_teams_start_hook_only_for_an_agent_that_is_here(me):
    me.write({"skillpm.toml": 'agents = ["codex"]\n'})
    me("init --team")
    me("sync")
    me.commit()
    assert findings(me, code=0) == []
    write(me.home, {".codex/config.toml": ""})
    assert findings(me) == [
        "Codex has not been told to trust this project, and so does not load skillpm's start hook",
        "Codex waits for your approval to run skillpm's start hook",
    ]


def test_a_command_that_became_a_skill_is_its_plugins(me, market):
    install(me, "-a codex")
    listing = me("list -a codex --json").json
    [row] = listing["skills"]
    assert (row["state"], row["holds"]) == ("ok", "1 skill, 1 command, 1 subagent, 1 hook, 2 MCP servers")
    assert [skill["name"] for skill in row["skills"]] == ["kit-go", "one"]
    assert listing["agents"][0]["skills"] == 2
    assert me("show kit-go --json").json["part_of"] == "kit"
    assert "no findings in 1 plugin" in me("audit").text
    me.edit(".codex/skills/kit-go/SKILL.md", "Go to", "Run to")
    assert me("list --json").json["skills"][0]["state"] == "edited"
    assert "1 skill and 1 plugin" in me("audit").text


def test_a_clash_with_a_command_is_told_as_the_change_leaves_it(me, market):
    write(me.home, {".codex/skills/kit-go/SKILL.md": "---\nname: kit-go\ndescription: Mine.\n---\n"})
    assert "kit-go differs between" in install(me, "-a codex").err
    assert "kit-go" not in me("remove kit").err


def test_copilots_way_to_a_users_plugin_is_no_second_install(me, server):
    server.repo("acme/market", kit(far={"url": "https://x.example"}))
    install(me, "-g -a github-copilot")
    listing = me("list -g --json").json
    assert ([row["name"] for row in listing["skills"]], listing["warnings"]) == (["kit"], [])
    assert findings(me, "doctor -g", 0) == []


def test_a_plugin_with_no_skill_is_seen_by_the_agents_that_get_its_parts(me, server):
    server.repo("acme/market", catalogue("kit") | servers("kit", far={"url": "https://x.example"}))
    install(me, "-a opencode")
    assert me("list -a opencode --json").json["skills"][0]["agents"] == ["opencode"]
    assert me("list -a codex --json").json["skills"] == []
