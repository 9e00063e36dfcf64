"""Listing a source that has plugins, and taking a plain skill out of one."""

import pytest

from tests.support.builders import skill
from tests.support.plugins import CATALOGUE, catalogue, folders, full_plugin, plugin

FAR = {"name": "far", "description": "Far away.", "source": {"source": "github", "repo": "other/far"}}
PACKED = {"name": "packed", "source": {"source": "npm", "package": "packed"}}


@pytest.fixture
def shop(server):
    files = full_plugin("kit", "deploy", "review") | plugin("plain", "notes") | skill("loose")
    return server.repo("acme/shop", files | catalogue("kit", "plain", FAR, PACKED))


def test_a_list_has_each_skill_below_its_plugin(me, shop):
    result = me("install acme/shop --list")
    assert [line.split("  ")[0] or "  " + line.split()[0] for line in result.out.splitlines()] == [
        *("loose", "plugin far", "plugin kit", "  deploy", "  review", "plugin packed", "plugin plain", "  notes"),
        "4 skills, 4 plugins",
    ]
    assert "(in other/far) Far away." in result.out
    assert "cannot be installed: it comes from npm" in result.out
    listed = me("install acme/shop --list --json").json
    assert {offer["name"]: offer["plugins"] for offer in listed["skills"]}["deploy"] == ["kit"]


@pytest.mark.https
def test_a_list_takes_no_more_requests_for_its_plugins(me, server, shop, upstream):
    me("install acme/skills --list")
    plain = len(server.seen)
    server.reset()
    me("install acme/shop --list")
    assert len(server.seen) == plain


def test_a_marketplace_with_no_skill_of_its_own_offers_its_plugins(me, server):
    server.repo("acme/hub", catalogue(FAR))
    assert "0 skills, 1 plugin" in me("install acme/hub --list").out
    assert "--plugin far" in me("install acme/hub", 1).err


def test_the_picker_has_a_plugins_skills_together(me, shop):
    screen = me.at_terminal("install acme/shop", ("Which skills", "notes"), ("notes", " \r")).out
    assert screen.index("[kit]") < screen.index("[plain]") < screen.index("loose")
    assert folders(me) == ["notes"]


def test_the_picker_offers_the_plugins_beside_the_skills(me, shop):
    clear = "\x7f" * 8
    dialogue = [("Which skills or plugins", "plain"), ("plain", f" {clear}loose"), ("loose", " \r")]
    me.at_terminal("install acme/shop", *dialogue)
    assert (list(me.manifest["plugins"]), list(me.manifest["skills"])) == (["plain"], ["loose"])


def test_a_skill_taken_from_a_plugin_says_what_was_left_out_and_how_to_get_it(me, shop):
    [hint] = me("install acme/shop -s deploy review --json").json["hints"]
    assert hint == (
        "left out of the plugin kit: 1 command, 1 subagent, hooks and MCP servers; "
        "`skillpm install acme/shop --plugin kit` installs all of it"
    )
    me("install acme/shop --plugin kit -y")
    assert folders(me) == ["kit"]


def test_the_command_for_a_whole_plugin_names_the_agent_that_can_load_it(me, shop):
    [hint] = me("install acme/shop -s deploy -a codex --json").json["hints"]
    me(hint.split("`")[1].removeprefix("skillpm ") + " -y")
    assert (folders(me), folders(me, ".agents/skills")) == (["kit"], ["deploy"])


def test_nothing_is_said_of_a_plugin_that_has_only_skills(me, shop):
    assert me("install acme/shop -s notes loose --json").json["hints"] == []


@pytest.mark.https
def test_saying_what_was_left_out_takes_no_request(me, server, shop, upstream):
    me("install acme/skills -s pdf")
    plain = len(server.seen)
    server.reset()
    assert "left out" in me("install acme/shop -s deploy").err
    assert len(server.seen) == plain


def test_a_broken_catalogue_does_not_hold_up_a_plain_skill(me, server):
    server.repo("acme/shop", full_plugin("kit", "deploy") | {CATALOGUE: "{"})
    me("install acme/shop -s deploy")
    assert folders(me) == ["deploy"]
    assert "is not valid JSON" in me("install acme/shop --list").err


def test_a_path_into_the_plugin_is_mended_by_the_command_in_the_warning(me, server):
    files = skill("deploy", body="Run `${CLAUDE_PLUGIN_ROOT}/tools/go.txt`.\n") | {"tools/go.txt": "go\n"}
    server.repo("acme/shop", plugin("kit", files=files) | catalogue("kit"))
    [warning] = me("install acme/shop -s deploy -a claude-code codex --json").json["warnings"]
    [for_codex] = me(warning.split("`")[1].removeprefix("skillpm ") + " --json").json["warnings"]
    me(for_codex.split("`")[1].removeprefix("skillpm "))
    assert (folders(me), folders(me, ".agents/skills")) == (["kit"], [])
    me("doctor")


def test_a_skill_that_a_plugin_mirrors_is_listed_below_that_plugin(me, server):
    server.repo("acme/shop", skill("deploy") | plugin("kit", "deploy") | catalogue("kit"))
    [offer] = me("install acme/shop --list --json").json["skills"]
    assert (offer["path"], offer["plugins"]) == ("skills/deploy", ["kit"])
