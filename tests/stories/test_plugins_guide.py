"""docs/plugins.md."""

import pytest

from tests.stories.examples import OFFICE, claude_has_office, example
from tests.support.builders import Exe
from tests.support.guide import follow
from tests.support.plugins import catalogue, hooks, plugin

PAGE = "plugins.md"
HOOK = hooks('"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"') | {"hooks/start.sh": Exe("#!/bin/sh\necho hello\n")}


@pytest.fixture(autouse=True)
def repo(server):
    review = plugin("review", files=example("read-diff", "write-comments") | HOOK)
    office = plugin("office", files=OFFICE)
    return server.repo("acme/plugins", catalogue("review", "office", name="acme") | review | office)


def test_a_plugin_with_a_hook_is_agreed_to_installed_and_edited(me):
    follow(me, PAGE, "Agree to what runs")
    assert me.snapshot() == {}
    follow(me, PAGE, "Install a plugin")
    follow(me, PAGE, "Edit a plugin")
    me("verify")


def test_a_plugin_is_installed_by_its_marketplaces_name(me):
    follow(me, PAGE, "Install by a marketplace's name")
    assert me.manifest["plugins"] == {"office": "acme/plugins"}


def test_skills_are_left_out_of_a_plugin(me):
    follow(me, PAGE, "Take only some of its skills")
    assert me.installed() == ["letters"]


def test_a_range_takes_the_plugins_own_tag(me, repo):
    repo.git("tag", "office--v1.2.0")
    repo.commit(plugin("office", "mail"))
    repo.git("tag", "office--v2.0.0")
    follow(me, PAGE, "Choose a version")
    assert "mail" not in me.installed()


def test_claude_codes_plugins_are_imported(me, repo):
    claude_has_office(me, repo)
    follow(me, PAGE, "Move in from Claude Code")
