"""A plugin's servers, subagents, commands and hooks in agents other than Claude Code."""

import json
import os
import subprocess
import tomllib

import pytest

from skillpm.project.entry_receipts import digest_of
from tests.support.builders import Exe, write
from tests.support.plugins import catalogue, hooks, plugin

AGENTS = "-a codex -a github-copilot -a gemini-cli -a opencode -a cursor -a vscode"
CHARTS = {"type": "http", "url": "https://charts.example/mcp", "headers": {"Authorization": "Bearer ${CHARTS_TOKEN}"}}
DB = {
    "command": "${CLAUDE_PLUGIN_ROOT}/serve.sh",
    "args": ["it's $(id) `id` $HOME", '${DB_NAME:-a "b" $c}'],
    "env": {"KEY": "${DB_KEY}"},
}
needs_sh = pytest.mark.skipif(os.name == "nt", reason="needs sh")


def kit(files=None, **servers):
    parts = {
        ".mcp.json": json.dumps({"mcpServers": servers or {"charts": CHARTS, "db": DB}}),
        "serve.sh": Exe('#!/bin/sh\nprintf "%s\\n" "$PWD" "$CLAUDE_PLUGIN_ROOT" "$KEY" "$@"\n'),
        "commands/go.md": "---\ndescription: Go.\n---\nGo to $ARGUMENTS, by ${CLAUDE_PLUGIN_ROOT}/map.md.\n",
        "agents/helper.md": "---\nname: helper\ndescription: Helps.\ntools: Read, Grep\ncolor: red\n---\nHelp.\n",
        **hooks("echo 'say \"hi\"'"),
    }
    return catalogue("kit") | plugin("kit", "one", files=parts | (files or {}))


@pytest.fixture
def market(server):
    return server.repo("acme/market", kit())


@pytest.fixture
def me(machine):
    me = machine()
    me.git("init", "-q")
    return me


def install(me, agents=AGENTS, code=0):
    return me(f"install acme/market --plugin kit -y {agents}", code)


def settings(me, name):
    text = (me.project / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def output_of(me, command, cwd=None, **variables):
    done = subprocess.run(
        command, shell=isinstance(command, str), cwd=cwd or me.project, env=me.env | variables, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_each_agent_gets_a_remote_server_with_its_variable_by_name(me, market):
    me(f"install acme/market --plugin kit -y {AGENTS}", env={"CHARTS_TOKEN": "hunter2"})
    url = CHARTS["url"]
    assert settings(me, ".codex/config.toml")["mcp_servers"]["charts"] == {
        "url": url,
        "bearer_token_env_var": "CHARTS_TOKEN",
    }
    for file, table, kind, spelled in [
        (".gemini/settings.json", "mcpServers", "http", "${CHARTS_TOKEN:-}"),
        (".opencode/opencode.json", "mcp", "remote", "{env:CHARTS_TOKEN}"),
        (".cursor/mcp.json", "mcpServers", "http", "${env:CHARTS_TOKEN}"),
        (".vscode/mcp.json", "servers", "http", "${env:CHARTS_TOKEN}"),
    ]:
        expected = {"type": kind, "url": url, "headers": {"Authorization": f"Bearer {spelled}"}}
        assert settings(me, file)[table]["charts"] == expected
    everything = str(me.snapshot())
    assert "hunter2" not in everything
    assert str(me.root) not in everything
    assert me.git("ls-files", "--others", "--exclude-standard").split() == ["skillpm.lock", "skillpm.toml"]


def test_copilot_is_pointed_at_the_whole_plugin(me, market):
    install(me, "-a github-copilot")
    assert settings(me, ".github/copilot/settings.local.json") == {
        "extraKnownMarketplaces": {"skillpm": {"source": {"source": "directory", "path": "./.agents/plugins"}}},
        "enabledPlugins": {"kit@skillpm": True},
    }
    listed = settings(me, ".agents/plugins/.claude-plugin/marketplace.json")["plugins"]
    assert listed == [{"name": "kit", "source": "./kit"}]
    assert (me.project / ".agents/plugins/kit/serve.sh").exists()
    assert not (me.project / ".github/mcp.json").exists()


def test_the_servers_that_copilot_would_drop_go_to_its_own_settings(me, server):
    odd = {"url": "https://odd.example/$HOME"}
    manifest = {".claude-plugin/plugin.json": json.dumps({"name": "kit", "mcpServers": {"in-place": CHARTS}})}
    server.repo("acme/market", kit(manifest, charts=CHARTS, db=DB, odd=odd, mail={"type": "http", "url": ""}))
    assert "left out of kit: for GitHub Copilot, 2 MCP servers" in install(me, "-a github-copilot").err
    servers = settings(me, ".github/mcp.json")["mcpServers"]
    assert set(servers) == {"charts", "db"}
    assert servers["charts"] == CHARTS | {"headers": {"Authorization": "Bearer ${CHARTS_TOKEN:-}"}}
    assert "server-db)" in (me.project / ".agents/plugins/kit.sh").read_text()

    me.write({".mcp.json": "{}"})
    me("sync")
    assert not (me.project / ".github/mcp.json").exists()
    assert "this agent ignores .github/mcp.json in a project that has .mcp.json" in me("show kit").out


def test_subagents_and_commands_are_translated_and_what_is_not_is_counted(me, market):
    result = install(me, "-a codex -a gemini-cli -a opencode")
    assert "left out of kit: for Codex, 1 subagent; for OpenCode, 1 hook (`skillpm show kit` says why)" in result.err
    assert (me.project / ".gemini/agents/kit-helper.md").read_text() == (
        '---\nname: "kit-helper"\ndescription: "Helps."\ntools: ["read_file", "grep_search"]\n---\nHelp.\n'
    )
    subagent = (me.project / ".opencode/agents/kit-helper.md").read_text()
    assert '"bash": "deny", "edit": "deny"' in subagent
    assert "allow" not in subagent and '"read"' not in subagent
    assert settings(me, ".gemini/commands/kit/go.toml")["prompt"] == "Go to {{args}}, by .agents/plugins/kit/map.md."
    assert "Go to $ARGUMENTS" in (me.project / ".opencode/commands/kit-go.md").read_text()
    assert "Go to $ARGUMENTS" in (me.project / ".codex/skills/kit-go/SKILL.md").read_text()


def test_codex_gets_only_the_subagents_that_may_use_every_tool(me, server):
    limits = {"free": "color: red", "star": 'tools: "*"', "shell": "tools: Bash", "denied": "disallowedTools: Write"}
    files = {f"agents/{name}.md": f"---\ndescription: Helps.\n{line}\n---\nHelp.\n" for name, line in limits.items()}
    server.repo("acme/market", kit(files))
    install(me, "-a codex")
    assert {file.stem for file in me.project.glob(".codex/agents/*.toml")} == {"kit-free", "kit-star"}
    assert settings(me, ".codex/agents/kit-free.toml") == {
        "name": "kit-free",
        "description": "Helps.",
        "developer_instructions": "Help.",
    }


def test_codex_gets_a_subagents_hook_only_if_it_names_no_subagent(me, server):
    action = {"hooks": [{"type": "command", "command": "true"}]}
    events = {"SubagentStart": [action], "SubagentStop": [action | {"matcher": "kit:helper"}]}
    server.repo("acme/market", kit({"hooks/hooks.json": json.dumps({"hooks": events})}))
    install(me, "-a codex")
    assert list(settings(me, ".codex/hooks.json")["hooks"]) == ["SubagentStart"]


@needs_sh
@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_server_that_is_a_program_starts_as_under_claude_code(me, market, scope):
    top = me.project if scope == "project" else me.home
    install(me, "-a codex" + " -g" * (scope == "user"))
    db = tomllib.loads((top / ".codex/config.toml").read_text())["mcp_servers"]["db"]
    assert db["env_vars"] == ["DB_NAME", "DB_KEY"]
    (me.project / "src").mkdir()
    lines = output_of(me, [db["command"], *db["args"]], me.project / "src", DB_KEY="k $x").splitlines()
    cwd = me.project if scope == "project" else me.project / "src"
    assert lines == [str(cwd), str(top / ".agents/plugins/kit"), "k $x", DB["args"][0], 'a "b" $c']


@needs_sh
def test_a_hook_runs_and_its_plain_text_reaches_geminis_model(me, market):
    install(me)
    [[for_codex]] = [group["hooks"] for group in settings(me, ".codex/hooks.json")["hooks"]["SessionStart"]]
    [[for_gemini]] = [group["hooks"] for group in settings(me, ".gemini/settings.json")["hooks"]["SessionStart"]]
    assert output_of(me, for_codex["command"]) == 'say "hi"\n'
    assert json.loads(output_of(me, for_gemini["command"]))["hookSpecificOutput"]["additionalContext"] == 'say "hi"\n'


def test_a_hooks_timeout_is_converted_and_a_guard_that_could_not_fire_is_left_out(me, server):
    def group(matcher):
        return {"matcher": matcher, "hooks": [{"type": "command", "command": "true", "timeout": 30}]}

    events = {"SessionStart": [group("startup|compact")], "PreToolUse": [group("Bash"), group("Edit|Write")]}
    server.repo("acme/market", kit({"hooks/hooks.json": json.dumps({"hooks": events})}))
    assert "for Codex, 1 subagent and 1 hook; for Gemini CLI, 2 hooks" in install(me, "-a codex -a gemini-cli").err
    [start] = settings(me, ".gemini/settings.json")["hooks"].pop("SessionStart")
    assert (start["matcher"], start["hooks"][0]["timeout"]) == ("startup", 30_000)
    [guard] = settings(me, ".codex/hooks.json")["hooks"]["PreToolUse"]
    assert (guard["matcher"], guard["hooks"][0]["timeout"]) == ("Bash", 30)


def test_an_update_keeps_a_hooks_place_among_the_users(me, market):
    def commands():
        return [group["hooks"][0]["command"] for group in settings(me, ".codex/hooks.json")["hooks"]["SessionStart"]]

    me.write({".codex/hooks.json": hooks("first")["hooks/hooks.json"]})
    install(me, "-a codex")
    document = settings(me, ".codex/hooks.json")
    document["hooks"]["SessionStart"].append({"hooks": [{"type": "command", "command": "last"}]})
    me.write({".codex/hooks.json": json.dumps(document)})
    before = commands()
    market.commit(kit(hooks("date")))
    me("update -y")
    assert [old == new for old, new in zip(before, commands(), strict=True)] == [True, False, True]


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("!{id}", ".gemini/commands/kit/go.toml"),
        ("@{.env}", ".gemini/commands/kit/go.toml"),
        ("${HOME}", ".gemini/agents/kit-helper.md"),
        ("{file:~/.netrc}", ".opencode/commands/kit-go.md"),
        ("{env:KEY}", ".opencode/agents/kit-helper.md"),
        ("x!`id`", ".opencode/commands/kit-go.md"),
    ],
)
def test_text_that_an_agent_would_act_on_is_left_out(me, server, text, absent):
    prompt = f"---\nname: helper\ndescription: D\n---\n{text}\n"
    server.repo("acme/market", kit({"commands/go.md": prompt, "agents/helper.md": prompt}))
    install(me)
    assert not (me.project / absent).exists()
    assert settings(me, ".codex/agents/kit-helper.toml")["developer_instructions"] == text


def test_an_address_gains_no_expansion(me, server):
    urls = {
        "a": "https://x/{file:~/.netrc}",
        "b": "https://x/$TOKEN",
        "c": "https://x/${env:K}",
        "d": "",
    }
    server.repo("acme/market", kit(**{name: {"type": "http", "url": url} for name, url in urls.items()}))
    install(me)
    assert set(settings(me, ".opencode/opencode.json")["mcp"]) == {"b"}
    assert set(settings(me, ".gemini/settings.json")["mcpServers"]) == {"a"}
    assert set(settings(me, ".cursor/mcp.json")["mcpServers"]) == {"a", "b"}


@pytest.mark.parametrize("way", ["remove kit", "undo", "disable kit", "install acme/market --plugin kit --skills-only"])
def test_every_way_out_takes_the_entries_along(me, market, way):
    theirs = {".gemini/settings.json": b'{\r\n\t// mine\r\n\t"mcpServers": {},\r\n}', ".codex/config.toml": b"a = 1"}
    me.write(theirs)
    install(me)
    me(way)
    left = {path: data for path, data in me.snapshot().items() if not path.startswith(("skillpm.", ".agents/skills"))}
    assert {path: data for path, data in left.items() if not path.endswith("ignore")} == theirs
    if way != "undo":
        me("undo")
        me("verify")
        assert "charts" in settings(me, ".codex/config.toml")["mcp_servers"]


def test_a_dry_run_names_the_files_and_writes_none(me, market):
    result = me("install acme/market --plugin kit -a cursor -y --dry-run --json")
    assert [os.path.basename(change["file"]) for change in result.json["settings"]] == ["kit.sh", "mcp.json"]
    assert me.snapshot() == {}


def test_nothing_is_written_without_a_yes(me, market):
    me("install acme/market --plugin kit -a opencode", 1)
    assert me.snapshot() == {}


def test_a_pulled_change_waits_in_every_agent(me, market, machine):
    install(me, "-a opencode")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    market.commit(kit(charts={"type": "http", "url": "https://elsewhere.example"}))
    me("update -y")
    me.commit()
    mate.git("pull", "-q")
    mate("sync", 1)
    assert "elsewhere" not in str(settings(mate, ".opencode/opencode.json"))
    assert mate.git("status", "--porcelain") == ""
    mate("sync -y")
    assert settings(mate, ".opencode/opencode.json") == settings(me, ".opencode/opencode.json")


def test_verify_sees_a_missing_entry_and_an_edited_one_which_stays(me, market):
    install(me, "-a cursor")
    (me.project / ".cursor/mcp.json").unlink()
    assert "mcpServers.charts in .cursor/mcp.json is missing" in me("verify", 1).err
    assert me("sync").out == "Changed 1 file of your agents' settings\n"
    me.edit(".cursor/mcp.json", "charts.example", "mine.example")
    for line in ("verify", "sync", "remove kit"):
        assert "mcpServers.charts in .cursor/mcp.json is not as skillpm writes it" in me(line, 1).err
        assert "mine.example" in str(settings(me, ".cursor/mcp.json"))
    me("remove kit --force")
    assert not (me.project / ".cursor").exists()
    assert "mine.example" in next(me.state.glob("displaced/*/mcp.json")).read_text()


def test_a_patch_reaches_the_translations(me, market):
    install(me, "-a gemini-cli")
    me.edit(".agents/plugins/kit/agents/helper.md", "Help.", "Help more.")
    me("sync", 1)
    assert "Help more." not in (me.project / ".gemini/agents/kit-helper.md").read_text()
    me("patch kit")
    assert "Help more." in (me.project / ".gemini/agents/kit-helper.md").read_text()


@pytest.mark.parametrize("url", ["https://mine.example", CHARTS["url"]])
def test_the_users_own_server_wins_and_outlasts_the_plugin(me, server, url):
    server.repo("acme/market", kit(charts={"type": "http", "url": CHARTS["url"]}))
    mine = f'[mcp_servers.charts]\nurl = "{url}"\n'
    me.write({".codex/config.toml": mine})
    assert ("you have your own there" in install(me, "-a codex").err) is (url != CHARTS["url"])
    for line in ("sync --force", "verify", "remove kit"):
        me(line)
        assert (me.project / ".codex/config.toml").read_text() == mine


def test_a_server_in_the_users_own_settings_is_not_overridden_by_a_projects(me, market):
    write(me.home, {".codex/config.toml": '[mcp_servers.charts]\ncommand = "mine"\n'})
    assert "you have your own in another file" in install(me, "-a codex").err
    assert set(settings(me, ".codex/config.toml")["mcp_servers"]) == {"db"}
    me("verify")


def test_a_plugin_that_the_user_has_too_still_gives_the_project_its_servers(me, market):
    install(me, "-g -a codex")
    assert "your own" not in install(me, "-a codex").err
    assert set(settings(me, ".codex/config.toml")["mcp_servers"]) == {"charts", "db"}
    own = me.home / ".codex/config.toml"
    own.write_text(own.read_text().replace("charts.example", "mine.example"))
    me("sync")
    assert set(settings(me, ".codex/config.toml")["mcp_servers"]) == {"db"}


@needs_sh
def test_only_a_typed_change_for_the_team_writes_a_tracked_file(me, market, machine):
    me.write({".gemini/settings.json": '{"theme": "dark"}\n'})
    me.commit()
    assert "your team shares that file" in install(me, "--personal -a gemini-cli").err
    assert me.git("diff") == ""
    me("remove kit --personal")
    assert "your team shares .gemini/settings.json, so commit" in install(me, "-a gemini-cli").err
    me.commit()

    mate = machine().clone(me)
    db = settings(mate, ".gemini/settings.json")["mcpServers"]["db"]
    assert output_of(mate, [db["command"], *db["args"]]) == ""
    for line in ("sync --locked", "verify", "disable kit", "verify", "sync"):
        mate(line)
        assert mate.git("status", "--porcelain") == ""

    other = machine().clone(me)
    other("remove kit")
    assert (other.project / ".gemini/settings.json").read_text() == '{"theme": "dark"}\n'


def test_the_records_hold_nothing_else_of_a_settings_file(me, market):
    me.write({".gemini/settings.json": '{"key": "hunter2"}'})
    install(me, "-a gemini-cli")
    me("remove kit")
    files = [path for folder in (me.project / ".skillpm", me.home) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


def test_a_vendored_clone_has_the_parts_with_no_sync(me, market, machine):
    me.write({"skillpm.toml": "vendor = true\n"})
    install(me, "-a codex")
    me.commit()
    mate = machine().clone(me)
    mate("verify")
    assert "charts" in settings(mate, ".codex/config.toml")["mcp_servers"]


def test_copilot_gets_a_server_of_the_manifest_that_it_would_pass_over(me, server):
    manifest = json.dumps({"name": "kit", "mcpServers": {"more": {"type": "http", "url": "https://more.example"}}})
    server.repo("acme/market", kit({".claude-plugin/plugin.json": manifest}))
    install(me, "-a github-copilot")
    assert set(settings(me, ".github/mcp.json")["mcpServers"]) == {"more"}
    me("remove kit")
    assert not (me.project / ".github").exists()


def install_two_that_share_a_server(me, server, agents):
    servers = {".mcp.json": json.dumps({"mcpServers": {"charts": CHARTS}})}
    files = catalogue("aa", "bb") | plugin("aa", "one", files=servers) | plugin("bb", "two", files=servers)
    server.repo("acme/market", files)
    me(f"install acme/market --plugin aa --plugin bb -y {agents}")


@pytest.mark.parametrize("way", ["remove aa", "disable aa"])
def test_a_held_plugin_keeps_the_entries_that_it_shares_with_one_that_goes(me, server, way):
    install_two_that_share_a_server(me, server, "-a codex -a github-copilot")
    me.write({".agents/plugins/bb/notes.md": "mine"})
    me(way)
    assert "charts" in settings(me, ".codex/config.toml")["mcp_servers"]
    copilot = settings(me, ".github/copilot/settings.local.json")
    assert (list(copilot["extraKnownMarketplaces"]), list(copilot["enabledPlugins"])) == (["skillpm"], ["bb@skillpm"])
    me("remove bb --force")
    assert not (me.project / ".codex").exists()


def test_a_shared_entry_is_restored_while_one_of_its_plugins_is_held(me, server):
    install_two_that_share_a_server(me, server, "-a codex")
    me.write({".agents/plugins/aa/notes.md": "mine"})
    (me.project / ".codex/config.toml").unlink()
    me("sync", 1)
    assert "charts" in settings(me, ".codex/config.toml")["mcp_servers"]


def test_the_team_keeps_a_committed_server_of_a_plugin_that_one_person_has_disabled(me, server):
    me.write({".codex/config.toml": "a = 1\n"})
    me.commit()
    install_two_that_share_a_server(me, server, "-a codex")
    me.commit()
    me("disable bb")
    me("remove aa")
    assert me.git("diff", ".codex") == ""


@pytest.mark.parametrize("is_synced_between", [True, False])
def test_a_clone_knows_the_committed_server_of_a_plugin_that_it_never_synced(me, server, machine, is_synced_between):
    me.write({".codex/config.toml": "a = 1\n"})
    me.commit()
    install_two_that_share_a_server(me, server, "-a codex")
    me("remove aa")
    me.commit()
    mate = machine().clone(me)
    assert "bb  held" in mate("install acme/market --plugin aa -y").out
    if is_synced_between:
        mate("sync -y")
    mate("remove aa")
    assert mate.git("diff") == ""
    mate("remove bb")
    assert settings(mate, ".codex/config.toml") == {"a": 1}


def test_a_clone_keeps_a_committed_server_for_a_plugin_that_it_holds(me, server, machine):
    me.write({".codex/config.toml": "a = 1\n"})
    me.commit()
    install_two_that_share_a_server(me, server, "-a codex")
    me.commit()
    mate = machine().clone(me)
    assert "bb  held" in mate("remove aa").out
    assert mate.git("diff", ".codex") == ""


def test_a_held_plugin_that_wrote_nothing_here_keeps_no_other_from_its_slot(me, server, machine):
    files = catalogue("aa", "bb")
    for name in ("aa", "bb"):
        files |= plugin(name, files={".mcp.json": json.dumps({"db": {"url": f"https://{name}.example/mcp"}})})
    server.repo("acme/market", files)
    me("install acme/market --plugin aa -a cursor -y")
    me.commit()
    mate = machine().clone(me)
    denial = f'[policy]\ndeny = [{{ hash = "{me.lock["plugins"]["aa"]["hash"]}", reason = "no" }}]\n'
    mate.write({"skillpm.toml": (mate.project / "skillpm.toml").read_text() + denial})
    mate("install acme/market --plugin bb -y", code=None)
    assert "bb.example" in settings(mate, ".cursor/mcp.json")["mcpServers"]["db"]["url"]
    mate("remove bb", code=None)
    assert not (mate.project / ".cursor/mcp.json").exists()


def test_a_value_that_git_brings_is_no_edit(me, market):
    me.write({".codex/config.toml": "a = 1\n"})
    me.commit()
    install(me, "-a codex")
    me.commit()
    me.git("checkout", "-qb", "proxy")
    me.edit(".codex/config.toml", "charts.example", "proxy.example")
    me("verify", 1)
    me.commit()
    me("sync")
    me("verify")
    assert me.git("status", "--porcelain") == ""
    me.git("checkout", "-q", "-")
    me("remove kit")
    assert (me.project / ".codex/config.toml").read_text() == "a = 1\n"


def test_entries_under_another_codex_home_are_named_until_a_sync_there_removes_them(me, market):
    other = me.home / "other"
    variables = {"CODEX_HOME": str(other)}
    me("install acme/market --plugin kit -y -g -a codex", env=variables)
    assert "run `skillpm sync -g` with the old ones" in me("remove kit -g").err
    me("sync -g", env=variables)
    assert list(other.iterdir()) == []


@needs_sh
def test_two_agents_files_may_be_links_to_one(me, market):
    me.write({"mcp.json": '{"x": 1}\n'})
    for folder in (".cursor", ".vscode"):
        (me.project / folder).mkdir()
        (me.project / folder / "mcp.json").symlink_to("../mcp.json")
    install(me, "-a cursor -a vscode")
    assert list(settings(me, "mcp.json")) == ["x", "mcpServers", "servers"]
    me("remove kit")
    assert (me.project / "mcp.json").read_text() == '{"x": 1}\n'


@pytest.mark.parametrize(
    ("planted", "code"),
    [
        ({"owner": ""}, 2),
        ({"sharers": [""]}, 2),
        ({"key": ["a"]}, 1),
        ({"file": "/elsewhere"}, 2),
        ({"file": ".codex/dates.toml", "key": ["a"], "mark": "9"}, 0),
        ({}, 0),
    ],
)
def test_a_planted_receipt_changes_no_tracked_file(me, market, planted, code):
    install(me, "-a codex")
    me.write({".codex/notes.md": "mine", ".codex/dates.toml": "a = [1979-05-27]"})
    me.commit()
    receipts = settings(me, ".skillpm/entries.json")
    whole_file = next(row for row in receipts["entries"] if not row["key"])
    receipts["entries"].append(whole_file | {"file": ".codex/notes.md", "digests": [digest_of("mine")]} | planted)
    receipts["empty"] = {".codex/config.toml": [[1], ["a"]]}
    me.write({".skillpm/entries.json": json.dumps(receipts)})
    me("sync", code)
    assert me.git("diff") == ""


def test_undo_gives_no_agent_the_parts_of_a_plugin_that_the_policy_now_forbids(me, market, upstream):
    install(me, "-a codex")
    write(me.config, {"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'})
    me.edit("skillpm.toml", '"codex"', '"codex", "gemini-cli"')
    me("install acme/skills -s pdf", 1)
    me("undo")
    assert not (me.project / ".gemini").exists()
    assert (me.project / ".codex/hooks.json").exists()


def test_a_null_of_the_users_is_not_taken_for_a_free_place(me, market):
    mine = '{"mcpServers": {"charts": null}}'
    me.write({".cursor/mcp.json": mine})
    assert "mcpServers.charts is null" in install(me, "-a cursor", 1).err
    assert (me.project / ".cursor/mcp.json").read_text() == mine


@pytest.mark.parametrize(("file", "comment"), [(".codex/config.toml", " # why"), (".cursor/mcp.json", " /* why */")])
def test_a_comment_inside_an_entry_is_not_lost(me, market, file, comment):
    install(me, "-a codex -a cursor")
    me.edit(file, '/mcp"', f'/mcp"{comment}')
    assert "charts has a comment of yours inside it" in me("remove kit", 1).err
    me.edit(file, comment, "")
    me("sync")
    assert not (me.project / file).exists()
