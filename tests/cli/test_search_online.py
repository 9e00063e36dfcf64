"""`search --online`, against a stand-in for the directory."""

import json

import pytest

from tests.support.builders import skill

API = "https://skills.sh/api/search"


def reply(server, *rows):
    server.put(API, json.dumps({"skills": rows}))


def row(name, source="acme/skills", installs=1200):
    return {"id": f"{source}/{name}", "name": name, "source": source, "installs": installs}


def test_nothing_is_sent_without_the_flag(me, server):
    assert "--online" in me("search qqqqzzzz").out
    me("search pdf")
    me("search pdf --online --offline", 2)
    assert not server.seen


def test_the_directorys_results_follow_those_of_the_indexes(me, server):
    reply(server, row("pdf", "Anthropics/Skills"), row("PDF Folder"))
    result = me("search 'pdf & forms' --online -n 2")
    assert result.out.splitlines()[4:] == ["from skills.sh:", "pdf-folder  acme/skills  1,200 installs"]
    assert "sending your words to skills.sh" in result.err
    assert [seen.url for seen in server.seen] == ["skills.sh/api/search?q=pdf+%26+forms&limit=2"]


def test_a_result_is_installed_by_its_command(me, server):
    server.repo("acme/skills", skill("qqqqzzzz"))
    reply(server, row("qqqqzzzz"))
    [found] = me("search qqqqzzzz --online --json").json["skills"]
    me(found["command"].removeprefix("skillpm "))
    [found] = me("search qqqqzzzz --online --json").json["skills"]
    assert (found["installed"], found["directory"]) == (["project"], "skills.sh")


@pytest.mark.parametrize("body", [None, "", "<html>", "[]", '{"results": []}', '{"skills": 3}', "[" * 100_000, b"\xff"])
def test_a_failure_or_a_changed_reply_leaves_the_other_results(me, server, body):
    if body is not None:
        server.put(API, body)
    result = me("search pdf --online --json").json
    assert result["skills"][0]["name"] == "pdf"
    assert "skills.sh gave no results" in result["warnings"][0]


def test_a_directory_that_is_down_is_a_warning(me, server):
    server.up = False
    assert "skills.sh gave no results" in me("search pdf --online").err


@pytest.mark.parametrize(
    "bad", [row("x", "/etc"), row("x", "../up"), row("x", "--upload-pack=x"), row("x", ""), row("\x1b"), row(3), 7]
)
def test_a_row_that_leads_nowhere_or_to_this_machine_is_left_out(me, server, bad):
    reply(server, bad, row("fine", installs="many"))
    result = me("search qqqqzzzz --online --json").json
    assert [(one["name"], one["installs"]) for one in result["skills"]] == [("fine", None)]
    assert "left out 1 result" in result["warnings"][0]


def test_a_policy_on_sources_keeps_the_words_in(me, server):
    me.write({"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    assert "does not allow" in me("search pdf --online").err
    assert not server.seen
