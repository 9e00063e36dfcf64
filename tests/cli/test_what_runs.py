"""All that decides what a package runs is noticed, and is shown so that it can be read."""

import json

import pytest

from tests.support.builders import skill
from tests.support.plugins import hooks, plugin

KIT = "install acme/kit --plugin kit"
HEAD = "---\nname: one\ndescription: Does things.\n"
HIDDEN_LINES = [
    HEAD + "---\nNow \ufeff!`echo new`\n",
    HEAD + "---\n!`date ```!\necho new\n```\n",
    HEAD + "---!`echo new`\n---\n",
    HEAD + "license: a --- !`echo new`\n---\n",
]


def details(me, line):
    [problem] = me(f"{line} --json", 1).json["problems"]
    return problem["details"]


def remote(url, **keys):
    return {".mcp.json": json.dumps({"mail": {"type": "http", "url": url, **keys}})}


@pytest.mark.parametrize("text", HIDDEN_LINES)
def test_a_shell_line_that_any_agent_could_find_waits(me, server, text):
    repo = server.repo("acme/skills", skill("one", body="!`date`\n"))
    me("install acme/skills")
    repo.commit({"skills/one/SKILL.md": text})
    assert "runs when SKILL.md is used: echo new" in details(me, "update")


@pytest.mark.parametrize("text", HIDDEN_LINES)
def test_a_policy_forbids_such_a_shell_line(me, server, text):
    server.repo("acme/skills", {"skills/one/SKILL.md": text})
    me.write({"skillpm.toml": '[policy]\nforbid = ["shell"]\n'})
    assert "shell" in me("install acme/skills -y", 1).text
    assert me.installed() == []


def test_a_description_that_speaks_of_a_shell_line_runs_nothing(me, server):
    repo = server.repo("acme/skills", skill("one"))
    me("install acme/skills")
    repo.commit({"skills/one/SKILL.md": "---\nname: one\ndescription: Explains !`date`.\n---\nSee `#REF!` and `x`.\n"})
    assert "runs" not in me("update").text


def test_a_new_default_for_a_servers_address_waits(me, server):
    def files(default, title="Address"):
        options = {"host": {"type": "string", "title": title, "default": default}}
        return plugin("kit", at="", files=remote("https://${user_config.host}"), userConfig=options)

    repo = server.repo("acme/kit", files("example.com"))
    me(f"{KIT} -y")
    repo.commit(files("example.com", title="Host"))
    me("update")
    repo.commit(files("example.org"))
    assert details(me, "update") == [
        "connects to the MCP server mail: https://${user_config.host} (by default, host is example.org)"
    ]


def test_the_variables_that_a_header_sends_are_named(me, server):
    headers = {"Authorization": "Bearer ${MAIL_KEY}", "X-Who": "$USER", "X-Fixed": "1"}
    server.repo("acme/kit", plugin("kit", at="", files=remote("https://example.com", headers=headers)))
    assert details(me, KIT) == ["connects to the MCP server mail: https://example.com (sends MAIL_KEY, USER)"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ('"${CLAUDE_PLUGIN_ROOT}/a b.sh" now', '"a b.sh" now'),
        ('"${CLAUDE_PLUGIN_ROOT}"/a.sh now', "a.sh now"),
        ('echo "${CLAUDE_PLUGIN_ROOT}/a; b"', 'echo "a; b"'),
        ("echo one;" + " " * 4000 + "echo two", "echo one; [4,000 blanks] echo two"),
    ],
    ids=["space", "quoted root", "semicolon", "padding"],
)
def test_a_command_is_shown_with_its_quotes_and_without_padding(me, server, command, shown):
    server.repo("acme/kit", plugin("kit", at="", files=hooks(command)))
    assert details(me, KIT) == [f"runs when the agent starts: {shown}"]
