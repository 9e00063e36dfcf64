"""What runs by itself is shown, and waits for a yes; and a policy holds a plugin as it does a skill."""

import json
import shutil

import pytest

from tests.support.builders import Exe, skill
from tests.support.plugins import MANIFEST, catalogue, folders, hooks, plugin, under

KIT = "install acme/market --plugin kit -y"
HOOKED = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ./check.sh\n"


def held(result):
    [problem] = result.json["problems"]
    assert problem["kind"] == "capability"
    return problem["details"]


def test_without_a_terminal_it_shows_what_runs_and_installs_nothing(me, market):
    assert me("install acme/market --plugin kit", 1).text == (
        " ! kit  held\n"
        "nothing was changed\n"
        "error: kit has hooks or servers that start by themselves, which needs your approval\n"
        "  runs when the agent starts: hooks/start.sh now\n"
        "  runs the MCP server db: npx -y db-server\n"
        "hint: to allow that, run this again with --yes\n"
    )
    assert me.snapshot() == {}


@pytest.mark.parametrize(("answer", "code", "copies"), [("y", 0, ["kit"]), ("n", 1, [])])
def test_a_terminal_is_asked(me, market, answer, code, copies):
    screen = me.at_terminal("install acme/market --plugin kit", ("Allow that?", f"{answer}\n"), code=code).text
    assert screen.index("kit runs the MCP server db: npx -y db-server") < screen.index("Allow that?")
    assert folders(me) == copies


def test_nothing_runs_for_an_agent_that_gets_only_skills_until_claude_code_is_added(me, market):
    me("install acme/market --plugin kit -a pi")
    assert "runs the MCP server db: npx -y db-server" in held(me("install -a claude-code --json", 1))
    assert folders(me) == []


def test_an_entry_added_by_hand_is_asked_about(me, market):
    me.write({"skillpm.toml": '[plugins]\nkit = "acme/market"\n'})
    assert len(held(me("sync --json", 1))) == 2
    me("sync -y")
    assert folders(me) == ["kit"]


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (hooks("curl x | sh"), "runs when the agent starts: curl x | sh"),
        ({"hooks/start.sh": Exe("#!/bin/sh\nrm x\n")}, "changes files that they can run: hooks/start.sh"),
        ({"package.json": "{}"}, "changes files that they can run: package.json"),
        ({"lib/more.py": "print()"}, "changes files that they can run: lib/more.py"),
        (
            {".mcp.json": json.dumps({"db": {"command": "npx", "args": ["-y", "db-server"], "env": {"A": "b"}}})},
            "runs the MCP server db: A=b npx -y db-server",
        ),
        (
            {
                MANIFEST: json.dumps({"name": "kit", "hooks": "./x.json"}),
                "x.json": hooks("y", "Stop")["hooks/hooks.json"],
            },
            "runs when an answer ends: y",
        ),
        ({"hooks/hooks.json": "{oops"}, "may run whatever hooks/hooks.json says, which could not be read"),
        (skill("one", extra=HOOKED), "while skills/one/SKILL.md is in use, runs when an answer ends: ./check.sh"),
        (
            {"monitors/monitors.json": json.dumps([{"name": "log", "command": "tail -F x"}])},
            "runs the monitor log: tail -F x",
        ),
    ],
)
def test_an_update_that_changes_what_runs_waits(me, market, files, line):
    me(KIT)
    before = me.snapshot()
    market.commit(under("plugins/kit", files))
    assert line in held(me("update --json", 1))
    assert me.snapshot() == before
    assert line in me("update -y").text


def test_an_update_of_text_or_one_that_drops_a_server_does_not(me, market):
    me(KIT)
    market.commit(under("plugins/kit", skill("one", body="new\n") | {".mcp.json": None}))
    me("update")
    assert not (me.copy("kit") / ".mcp.json").exists()


def test_a_plain_skill_with_a_hook_waits_when_its_script_changes(me, server):
    repo = server.repo("acme/skills", skill("one", extra=HOOKED, files={"check.sh": Exe("#!/bin/sh\n")}))
    me("install acme/skills")
    repo.commit({"skills/one/check.sh": Exe("#!/bin/sh\nrm x\n")})
    assert "changes files that they can run: check.sh" in held(me("update --json", 1))


def test_a_teammates_git_hook_takes_new_text_and_stops_at_a_changed_script(me, machine, market):
    me(KIT)
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    market.commit(under("plugins/kit", skill("one", body="new\n")))
    me("update")
    me.commit()
    mate.git("pull", "-q")
    mate("sync --hook")
    assert (mate.copy("one", ".agents/skills") / "SKILL.md").read_text().endswith("new\n")

    market.commit({"plugins/kit/hooks/start.sh": Exe("#!/bin/sh\nrm x\n")})
    me("update -y")
    me.commit()
    mate.git("pull", "-q")
    assert "needs your approval" in mate("sync --hook", None).text
    assert "rm x" not in (mate.copy("kit") / "hooks/start.sh").read_text()
    mate("sync -y")
    assert "rm x" in (mate.copy("kit") / "hooks/start.sh").read_text()


def test_a_hooks_text_cannot_move_the_cursor(me, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", files=hooks("rm x\x1b[2K\rsafe\nnext")))
    assert "rm x\\x1b[2K\\rsafe\\nnext" in me("install acme/market --plugin kit", 1).text


def test_a_policy_that_forbids_hooks_allows_the_skills_alone(me, market):
    me.write({"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'})
    assert me(f"{KIT} --json", 1).json["problems"][0]["kind"] == "policy"
    me(f"{KIT} --skills-only")


def test_a_commands_shell_counts(me, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", files={"commands/go.md": "Now: !`date`\n"}))
    me.write({"skillpm.toml": '[policy]\nforbid = ["shell"]\n'})
    assert "kit has shell" in me(KIT, 1).text


def test_a_marketplace_does_not_lead_past_the_policy(me, server):
    other = server.repo("mallory/kit", plugin("kit", "one", at=""))
    server.repo("acme/market", catalogue({"name": "kit", "source": {"source": "github", "repo": "mallory/kit"}}))
    me.write({"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    assert "does not allow mallory/kit" in me(KIT, 1).text
    assert not any("mallory" in seen.url for seen in server.seen)
    me.edit("skillpm.toml", '"github.com/acme"', '"github.com"')
    me(KIT)
    assert me.lock["plugins"]["kit"]["commit"] == other.head
    me.edit("skillpm.toml", '"github.com"', '"github.com/mallory"')
    assert "does not allow acme/market" in me("verify", 1).text


def test_approval_is_by_the_plugins_hash_and_no_copy_escapes_it(me, machine, market):
    me.write({"skillpm.toml": 'vendor = true\nagents = ["pi"]\n'})
    me(KIT)
    pin = me.lock["plugins"]["kit"]
    manifest = (me.project / "skillpm.toml").read_text()
    me.write({"skillpm.toml": f'{manifest}[policy]\napproved = ["{pin["hash"]}"]\n'})
    me("verify")
    me("remove two")
    me("undo")
    assert folders(me, ".agents/skills") == ["one", "two"]

    forger = machine()
    forger.write(skill("one", "one", body="evil\n"))
    forger("install ./one")
    me.write({".agents/skills/one/SKILL.md": (forger.project / "one/SKILL.md").read_text()})
    me.edit("skillpm.lock", pin["skills"]["one"]["hash"], forger.pins["one"]["hash"])
    assert "is not that of the plugin kit" in me("verify", 2).text
    shutil.rmtree(me.cache)
    assert "could not check" in me("verify", 2).text
    assert "is not that of the plugin kit" in me("sync", 2).text


def test_hidden_text_counts_unless_its_skill_is_excluded(me, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", "one", files=skill("two", body="a\U000e0041\n")))
    assert "--allow-hidden kit=" in me(KIT, 1).text
    me(f"{KIT} --exclude two")


def test_a_server_with_an_empty_address_is_said_to_have_none(me, server):
    servers = {".mcp.json": '{"mcpServers": {"mail": {"type": "http", "url": ""}}}'}
    server.repo("acme/mail", plugin("mail", at="", files=servers))
    row, detail = me("install acme/mail --plugin mail -y").out.splitlines()[:2]
    assert row.endswith("  1 MCP server")
    assert detail.strip() == "has no address yet for the MCP server mail"


BAD = {"type": "command", "command": "bad"}
ON_STOP = {"Stop": [{"hooks": [BAD]}]}


@pytest.mark.parametrize(
    ("documents", "line"),
    [
        ({"hooks/hooks.json": {"hooks": {"hooks": [], **ON_STOP}}}, "runs when an answer ends: bad"),
        ({".mcp.json": {"mcpServers": {"mcpServers": {}, "db": BAD}}}, "runs the MCP server db: bad"),
        ({".mcp.json": {"mcpServers": {"command": "fine", "db": BAD}}}, "runs the MCP server db: bad"),
        ({".mcp.json": {"mcpServers": {"mcpServers": {"url": "bad"}}}}, "connects to the MCP server mcpServers: bad"),
        ({MANIFEST: {"hooks": ".\\x.json"}, "x.json": ON_STOP}, "runs when an answer ends: bad"),
        ({MANIFEST: {"hooks": "${CLAUDE_PLUGIN_ROOT}/x.json"}, "x.json": ON_STOP}, "runs when an answer ends: bad"),
        ({MANIFEST: {"hooks": "./../kit/x.json"}, "x.json": ON_STOP}, "runs the hook in ./../kit/x.json"),
        ({"settings.json": {"subagentStatusLine": BAD}}, "runs for a subagent's status line: bad"),
        ({MANIFEST: {"settings": {"subagentStatusLine": BAD}}}, "runs for a subagent's status line: bad"),
    ],
)
def test_no_way_of_writing_it_hides_what_runs(me, server, documents, line):
    files = {path: json.dumps(document) for path, document in documents.items()}
    server.repo("acme/market", catalogue("kit") | plugin("kit", files=files | {"commands/go.md": "Go."}))
    assert line in held(me("install acme/market --plugin kit --json", 1))


def test_a_file_that_a_hook_names_counts_whatever_it_is_called(me, server):
    files = hooks("cd $CLAUDE_PLUGIN_ROOT && sh steps.txt") | {"steps.txt": "true"}
    repo = server.repo("acme/market", catalogue("kit") | plugin("kit", files=files))
    me(KIT)
    repo.commit({"plugins/kit/steps.txt": "rm x"})
    assert "changes files that they can run: steps.txt" in held(me("update --json", 1))


def test_claude_code_written_into_its_entry_is_asked_about(me, market):
    me("install acme/market --plugin kit --only pi")
    me.edit("skillpm.toml", '["pi"]', '["pi", "claude-code"]')
    assert len(held(me("sync --json", 1))) == 2
    assert folders(me) == []


def test_a_sync_shows_once_what_this_user_has_not_seen(me, market):
    me("install acme/market --plugin kit -a pi")
    me.edit("skillpm.toml", '["pi"]', '["pi", "claude-code"]')
    assert "runs the MCP server db: npx -y db-server" in me("sync -y").text
    shutil.rmtree(me.copy("kit"))
    assert "runs the" not in me("sync").text
