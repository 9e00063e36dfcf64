import re

from tests.support.builders import skill
from tests.support.plugins import plugin

DEEP = skill("splice", "skills/deck/splice") | skill("coil", "skills/deck/coil")


def test_skills_in_category_folders_are_named_with_a_command_that_installs_one(me, market):
    market.commit(plugin("plain", files=DEEP | skill("inner", "skills/three/inner") | skill("three", "ja/three")))
    text = me("install acme/market --plugin plain").err
    assert "plain comes without skills/deck/coil, skills/deck/splice: " in text
    me(re.search("as in `skillpm (.*)`", text)[1])
    assert me.installed(".agents/skills") == ["coil", "three"]


def test_a_category_that_the_manifest_lists_is_installed(me, market):
    market.commit(plugin("plain", files=DEEP, skills=["./skills/deck"]))
    assert "comes without" not in me("install acme/market --plugin plain").text
    assert me.installed(".agents/skills") == ["coil", "splice", "three"]


def test_a_category_that_an_update_brings_is_named(me, market):
    me("install acme/market --plugin plain")
    market.commit(plugin("plain", files=DEEP))
    assert "plain comes without skills/deck/coil, skills/deck/splice: " in me("update").err


def test_a_plugin_with_only_categories_names_them(me, market):
    market.commit(plugin("plain", files=DEEP | {"skills/three/SKILL.md": None}))
    assert "skills/deck/coil, skills/deck/splice" in me("install acme/market --plugin plain", None).err
