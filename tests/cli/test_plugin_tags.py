"""Version ranges over the tags of a plugin, which are spelt NAME--vX.Y.Z."""

import json

import pytest

from tests.support.builders import skill


def test_a_tag_with_two_hyphens_is_a_version(me, server):
    repo = server.repo("acme/tools", skill("one", body="one\n"))
    repo.git("tag", "one--v1.0.0")
    repo.commit(skill("one", body="two\n"))
    repo.git("tag", "one--v2.0.0")
    me("install acme/tools -s one --version 1")
    assert me.body("one") == "one\n"


MANIFEST = ".claude-plugin/plugin.json"


def marketplace(*plugins, **more):
    return {".claude-plugin/marketplace.json": json.dumps({"name": "acme", "plugins": plugins, **more})}


LAYOUTS = {
    "folder": ("plugins/kit/skills/one", {}),
    "manifest": ("plugins/a/skills/one", {f"plugins/a/{MANIFEST}": '{"name": "kit"}'}),
    "root manifest": ("skills/one", {MANIFEST: '\ufeff{"name": "kit"}'}),
    "marketplace": ("a/skills/one", marketplace({"name": "other", "source": "./b"}, {"name": "kit", "source": "./a/"})),
    "plugin root": ("p/a/skills/one", marketplace({"name": "kit", "source": "a"}, metadata={"pluginRoot": "./p"})),
    "shared root": (
        "skills/one",
        marketplace(
            {"name": "other", "source": "./", "skills": ["./skills/two"]},
            {"name": "kit", "source": "./", "skills": ["./skills/one"]},
        ),
    ),
    "broken files": ("kit/skills/one", {f"kit/{MANIFEST}": "{", **marketplace(1, {"name": [], "source": "./kit"})}),
}


def released(server, layout):
    at, files = LAYOUTS[layout]
    repo = server.repo("acme/tools", files)
    for tag in ("kit--v1.0.0", "other--v1.5.0", "v1.6.0", "kit--v2.0.0", "v3.0.0"):
        repo.commit(skill("one", at, body=tag))
        repo.git("tag", tag)
    return repo


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_plugins_tag_is_a_version_of_its_skill(me, server, layout):
    repo = released(server, layout)
    me("install acme/tools -s one --version 1")
    assert me.body("one") == me.pins["one"]["ref"] == "kit--v1.0.0"
    assert "kit--v2.0.0" in me("outdated", None).text

    repo.commit(skill("one", LAYOUTS[layout][0], body="mended"))
    repo.git("tag", "kit--v1.0.1")
    me("update")
    assert me.body("one") == "mended"


@pytest.mark.parametrize(
    "words", ["acme/tools -s plugins/a/skills/one", "acme/tools -s plugins/a", "acme/tools/plugins/a --all"]
)
def test_it_counts_however_the_skill_is_chosen(me, server, words):
    released(server, "manifest")
    me(f"install {words} --version 1")
    assert me.body("one") == "kit--v1.0.0"


def test_it_counts_when_the_default_branch_has_lost_the_skill(me, server):
    released(server, "manifest").commit({"plugins": None})
    me("install acme/tools -s one --version 1")
    assert me.body("one") == "kit--v1.0.0"


def test_a_range_that_only_the_repositorys_tags_meet_is_met_by_those(me, server):
    released(server, "manifest")
    me("install acme/tools -s one --version 3")
    assert me.body("one") == "v3.0.0"


def test_a_range_that_nothing_meets_lists_the_plugins_tags(me, server):
    released(server, "manifest")
    assert "there are kit--v2.0.0, kit--v1.0.0" in me("install acme/tools -s one --version 9", 2).err
