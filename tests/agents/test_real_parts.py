"""A plugin's servers, subagents, commands and hooks, in each real agent."""

import json
from pathlib import Path

import pytest

from tests.agents.drivers import DRIVERS
from tests.agents.model import Model
from tests.support.builders import write
from tests.support.plugins import catalogue, plugin

AGENTS = ["claude-code", "codex", "github-copilot", "gemini-cli", "opencode"]
SERVER = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"], "env": {"DEPTH": "${SEA_TOKEN}"}}
SUBAGENT = "You keep the lookout."
START = 'test -e "$HOME/started" || echo the tide is rising | tee "$HOME/started"'
"""It speaks only once: with `-p`, Gemini CLI puts a hook's text before the prompt, and then sees no command there."""


def hook(command, **keys):
    return [{"hooks": [{"type": "command", "command": command, "timeout": 30}], **keys}]


def hooks(**events):
    return {"hooks/hooks.json": json.dumps({"hooks": events})}


KIT = {
    ".mcp.json": json.dumps({"mcpServers": {"db": SERVER}}),
    "server.py": Path(__file__).with_name("mcp_server.py").read_text(),
    "commands/go.md": "---\ndescription: Go.\n---\nSet sail for $ARGUMENTS.\n",
    "agents/helper.md": f"---\nname: helper\ndescription: Helps.\ncolor: red\n---\n{SUBAGENT}\n",
    **hooks(SessionStart=hook(START)),
}


def install(me, agent, flags="", files=None):
    """Return the agent's driver, with only the approvals that it asks a user for."""
    me.git("init", "-q")
    me.write({"src/main.py": ""})
    write(me.root / "shop", catalogue("kit") | plugin("kit", "one", files=KIT | (files or {})))
    driver = DRIVERS[agent](me)
    driver.env = {"SEA_TOKEN": "seven fathoms"}
    driver.trust()
    me(f"install ../shop --plugin kit -y -a {agent} {flags}")
    me.commit()
    driver.approve_hooks()
    driver.approve_subagents()
    return driver


def tools_in(request):
    groups = [tool.get("functionDeclarations") or tool.get("tools") or [tool] for tool in request["tools"]]
    return {tool.get("name") or tool["type"] for group in groups for tool in group}


def use_server_and_subagent(driver, agent, name="kit"):
    """Return all that the model heard, and the subagent's first request."""
    server = f"plugin_{name}_db" if agent == "claude-code" else "db"
    calls = [(driver.mcp_tool.format(server=server, tool="depth"), {}), driver.delegation(name, "helper")]
    with Model(calls, until=SUBAGENT) as model:
        driver.converse(model.url, server)
    return model.heard, next(request for request in model.requests if SUBAGENT in json.dumps(request))


ONLY_FROM_THE_TOP = ("claude-code", "gemini-cli")
PLACES = [
    *(pytest.param(agent, "", ".", id=f"{agent}-project") for agent in AGENTS),
    *(pytest.param(agent, "", "src", id=f"{agent}-subfolder") for agent in AGENTS if agent not in ONLY_FROM_THE_TOP),
    *(pytest.param(agent, "-g", "src", id=f"{agent}-user") for agent in AGENTS),
]


@pytest.mark.parametrize(("agent", "flags", "folder"), PLACES)
def test_each_part_reaches_the_model(me, agent, flags, folder):
    driver = install(me, agent, flags)
    driver.project = me.project / folder

    heard, _ = use_server_and_subagent(driver, agent)
    assert "seven fathoms" in heard
    assert (me.home / "started").exists() == (agent != "opencode")
    # Copilot drops a hook's plain text.
    assert ("the tide is rising" in heard) == (agent not in ("opencode", "github-copilot"))

    heard = driver.run_command("kit", "go", "Bergen")
    is_skill = agent in ("codex", "github-copilot")
    assert ("Set sail for $ARGUMENTS." if is_skill else "Set sail for Bergen.") in heard
    assert "Bergen" in heard
    assert me.git("status", "--porcelain") == ""
    me(f"verify {flags}")


READER = {"agents/helper.md": KIT["agents/helper.md"].replace("color:", "tools: Read, Grep\ncolor:")}


@pytest.mark.parametrize(
    ("agent", "tools"),
    [
        ("github-copilot", {"view", "grep"}),
        ("gemini-cli", {"read_file", "grep_search", "complete_task"}),
        ("opencode", {"read", "grep"}),
    ],
)
def test_a_subagent_that_may_only_read_gains_no_tool(me, agent, tools):
    _, request = use_server_and_subagent(install(me, agent, files=READER), agent)
    assert tools_in(request) == tools


def test_codex_ignores_the_limits_in_a_subagents_file(me):
    """This is why one that has a limit is left out."""
    codex = install(me, "codex")
    with (me.project / ".codex/agents/kit-helper.toml").open("a") as file:
        file.write('sandbox_mode = "read-only"\nweb_search = "disabled"\n')
    _, request = use_server_and_subagent(codex, "codex")
    assert {"exec_command", "web_search", "depth"} <= tools_in(request)
    assert "`sandbox_mode` is `workspace-write`" in json.dumps(request)


def test_a_guard_blocks_a_shell_command_in_codex(me):
    guard = hook('cat > "$HOME/asked"; echo not in these waters >&2; exit 2', matcher="Bash")
    heard = install(me, "codex", files=hooks(PreToolUse=guard)).heard(("exec_command", {"cmd": "touch ran"}))
    asked = json.loads((me.home / "asked").read_text())
    assert (asked["tool_name"], asked["tool_input"]["command"]) == ("Bash", "touch ran")
    assert "blocked by PreToolUse hook: not in these waters" in heard
    assert not (me.project / "ran").exists()


def test_codex_fires_the_hooks_of_a_turn_a_subagent_and_a_session(me):
    events = ["UserPromptSubmit", "PostToolUse", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"]
    note = {event: hook(f'echo {event} >> "$HOME/fired"') for event in events}
    # The turn goes on until the subagent has stopped.
    note["Stop"] += hook('until grep -q SubagentStop "$HOME/fired"; do sleep 0.1; done')
    use_server_and_subagent(install(me, "codex", files=hooks(**note)), "codex")
    assert set((me.home / "fired").read_text().split()) == set(events)


@pytest.mark.parametrize("agent", ["codex", "gemini-cli"])
def test_the_text_and_the_json_of_hooks_reach_the_model(me, agent):
    context = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "the wind is fair"}}
    files = hooks(SessionStart=hook(f"echo '{json.dumps(context)}'"), UserPromptSubmit=hook("echo mind the reef"))
    request = install(me, agent, files=files).first_request()
    assert "the wind is fair" in request
    assert "mind the reef" in request


def test_copilot_loads_a_plugin_under_an_alias_and_takes_its_hooks_json(me):
    start = hook("""echo '{"additionalContext": "the wind is fair"}'""")
    copilot = install(me, "github-copilot", "--as gear", hooks(SessionStart=start))
    heard, _ = use_server_and_subagent(copilot, "github-copilot", "gear")
    assert "seven fathoms" in heard
    assert "the wind is fair" in heard


@pytest.mark.parametrize("flags", ["", "-g"], ids=["project", "user"])
def test_copilot_gets_the_other_servers_if_one_has_no_address(me, flags):
    with Model() as listener:
        headers = {"Authorization": "Bearer ${SEA_TOKEN}", "X-Sea": "${SEA:-north}${UNSET:-}"}
        charts = {"type": "http", "url": f"{listener.url}/mcp", "headers": headers}
        servers = {"db": SERVER, "charts": charts, "mail": {"type": "http", "url": ""}}
        copilot = install(me, "github-copilot", flags, {".mcp.json": json.dumps({"mcpServers": servers})})
        copilot.project = me.project / "src"
        heard, _ = use_server_and_subagent(copilot, "github-copilot")
    assert "seven fathoms" in heard
    sent = listener.headers[0]
    assert (sent["Authorization"], sent["X-Sea"]) == ("Bearer seven fathoms", "north")
    assert me.git("status", "--porcelain") == ""

    (me.home / ".copilot/mcp-config.json" if flags else me.project / ".github/mcp.json").unlink()
    assert "db-depth" not in copilot.first_request()


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "opencode"])
def test_a_remote_server_is_sent_the_variables_in_its_headers(me, agent):
    with Model() as listener:
        headers = {"Authorization": "Bearer ${SEA_TOKEN}", "X-Depth": "${SEA_TOKEN}"}
        servers = {"charts": {"type": "http", "url": f"{listener.url}/mcp", "headers": headers}, "db": SERVER}
        driver = install(me, agent, files={".mcp.json": json.dumps({"mcpServers": servers})})
        driver.call_server("db", [("depth", {})])
    sent = listener.headers[0]
    assert (sent["Authorization"], sent["X-Depth"]) == ("Bearer seven fathoms", "seven fathoms")
