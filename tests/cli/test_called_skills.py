"""Skills that another calls by name, or declares in another repository."""

import pytest

from tests.support.builders import skill


@pytest.mark.parametrize(
    "text",
    ["Start a `/tide-table` session.", "/tide-table", "Use the `tide-table` skill.", "See the tide-table skill."],
)
def test_a_sibling_that_is_called_by_name_is_offered(me, upstream, text):
    upstream.commit(skill("ask", body=text) | skill("tide-table"))
    assert "`skillpm install acme/skills -s tide-table` adds" in me("install acme/skills -s ask").err
    me("install acme/skills -s ask --with-linked")
    assert me.installed() == ["ask", "tide-table"]
    me("doctor")


def test_paths_prose_and_unknown_names_are_not_calls(me, upstream):
    text = "Run /ask or /clear on docs/pdf, /pdf/x, /pdf.md, </notes> and `notes`.\n```\nGET /notes\n```\n"
    upstream.commit(skill("ask", body=text))
    assert me("install acme/skills -s ask --as mine").err == ""


@pytest.fixture
def autumn(server, upstream):
    server.repo("yard/tools", skill("rake"))
    upstream.commit(skill("autumn", body="Run /notes.", extra="metadata:\n  requires-skills: yard/tools@rake\n"))


QUESTION = "of its source: notes. This needs rake from yard/tools. Install them too?"


def test_a_skill_of_another_repository_joins_the_question_and_becomes_an_entry(me, autumn):
    me.at_terminal("install acme/skills -s autumn", (QUESTION, "y\n"))
    assert me.manifest["skills"] == {"autumn": "acme/skills", "notes": "acme/skills", "rake": "yard/tools"}
    assert me.installed() == ["autumn", "notes", "rake"]
    assert "rake is needed by autumn" in me("remove rake").err


def test_another_repository_is_not_contacted_without_a_yes(me, server, autumn):
    me.at_terminal("install acme/skills -s autumn", (QUESTION, "n\n"))
    assert me.installed() == ["autumn"]
    me("remove autumn")
    assert "`skillpm install yard/tools -s rake` adds" in me("install acme/skills -s autumn --with-linked -y").err
    assert "acme/skills" in str(server.seen) and "yard" not in str(server.seen)
