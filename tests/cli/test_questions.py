"""The questions that offer a diff."""

import io
import sys

import pytest

from skillpm.cli.render.terminal import Terminal
from tests.support.builders import skill


def confirm_change(monkeypatch, typed, *, interactive=True):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    terminal = Terminal(quiet=False, verbose=False, may_ask=False)
    terminal.interactive = interactive
    return terminal.confirm_change("pdf gains scripts. Allow that?", (), lambda: "+a new line\n")


def test_the_review_of_an_update_says_why_a_skill_is_held(me, upstream):
    me("install acme/skills -s pdf notes")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    upstream.commit(skill("pdf", body="two\n") | skill("notes", body="two\n"))
    [problem] = me("update --dry-run --json", 1).json["problems"]
    screen = me.at_terminal("update", ("Update?", "n\n"), code=1).out
    assert screen.index("! pdf") < screen.index(problem["message"]) < screen.index("Update?")


@pytest.mark.parametrize(("typed", "allowed"), [("y\n", True), ("Yes\n", True), ("n\n", False), ("\n", False)])
def test_only_a_yes_confirms_a_change(monkeypatch, typed, allowed):
    assert confirm_change(monkeypatch, typed) is allowed


def test_the_question_is_asked_again_after_the_diff(monkeypatch, capsys):
    assert confirm_change(monkeypatch, "d\ny\n")
    question = "pdf gains scripts. Allow that? [y]es, [n]o, show the [d]iff:"
    before, between, _ = capsys.readouterr().err.split(question)
    assert before == "answer d to see the diff before you decide\n"
    assert between.strip() == "+a new line"


def test_no_change_is_confirmed_without_a_terminal(monkeypatch, capsys):
    assert not confirm_change(monkeypatch, "y\n", interactive=False)
    assert capsys.readouterr().err == ""
