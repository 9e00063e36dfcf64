"""Plugins as their marketplace, their lock and their neighbours change."""

import re
import shutil

import pytest

from tests.support.builders import skill
from tests.support.plugins import catalogue, folders, full_plugin, hooks, plugin, under

KIT = "install acme/market --plugin kit -y"
PLAIN = ".agents/skills"


def move_three_to_kit(market, files):
    market.commit(under("plugins/kit", skill("three", body="kit's\n")))
    market.commit(under("plugins/plain", {"skills/three": None} | skill("five") | files))


def test_a_skill_moves_from_one_plugin_to_another(me, market):
    me("install acme/market --plugin kit plain -y")
    move_three_to_kit(market, {})
    result = me("update")
    assert "hint: kit now also has three\n" in result.text
    assert "hint: plain no longer has three\n" in result.text
    assert (me.copy("three", PLAIN) / "SKILL.md").read_text().endswith("kit's\n")


@pytest.mark.parametrize(
    ("upstream", "edits", "flag"), [(hooks(), {}, "--yes"), ({}, {".claude/skills/three/mine.md": "x"}, "--force")]
)
def test_a_plugin_that_is_held_keeps_the_folder_that_another_was_to_get(me, market, upstream, edits, flag):
    me("install acme/market --plugin kit plain -y")
    me.write(edits)
    before = me.snapshot()
    move_three_to_kit(market, upstream)
    assert (
        "kit needs the folder .agents/skills/three, but plain still has it and could not be changed"
        in me("update", 1).text
    )
    assert me.snapshot() == before
    me(f"update {flag}")
    me("verify")
    assert folders(me, PLAIN) == ["five", "one", "three", "two"]


@pytest.mark.parametrize("name", ["kit", "plain"])
def test_two_branches_that_exclude_different_skills_merge_to_what_the_manifest_says(me, server, name):
    skills = ("a", "b", "c", "d", "e")
    server.repo("acme/market", catalogue("kit", "plain") | full_plugin("kit", *skills) | plugin("plain", *skills))
    me(f"install acme/market --plugin {name} -y")
    me.commit()
    me.git("checkout", "-qb", "other")
    me("remove e")
    me.commit()
    me.git("checkout", "-q", "main")
    me("remove a")
    me.commit()
    me.git("merge", "other", check=False)
    me.git("checkout", "--ours", "skillpm.toml")
    me("sync")
    assert folders(me, PLAIN) == ["b", "c", "d", "e"]
    me("verify")


def test_a_lock_cannot_bring_back_an_excluded_skill(me, market):
    me(KIT)
    me.edit("skillpm.toml", '"acme/market"', '{ source = "acme/market", exclude = ["two"] }')
    me.edit("skillpm.lock", "whole =", 'exclude = ["two"]\nwhole =')
    assert (
        "kit is locked with other `exclude` or `skills-only` settings than the manifest has"
        in me("sync --locked", 1).text
    )
    me("sync")
    assert folders(me, PLAIN) == ["one"]


def test_a_lock_cannot_bring_hooks_past_skills_only(me, machine, market):
    me(KIT)
    me.edit("skillpm.toml", '"acme/market"', '{ source = "acme/market", skills-only = true }')
    me.edit("skillpm.lock", "whole =", "skills-only = true\nwhole =")
    me.commit()
    mate = machine().clone(me)
    assert mate("sync --locked --json", 1).json["problems"][0]["kind"] == "drift"
    mate("sync")
    assert folders(mate) == ["one", "two"]


def test_an_update_finds_the_whole_copy_that_a_lock_has_lost(me, market):
    me(KIT)
    lock = me.project / "skillpm.lock"
    before = lock.read_text()
    lock.write_text(re.sub("whole = .*\n", "", before))
    me("update -y")
    assert lock.read_text() == before


@pytest.mark.parametrize("word", ["kit", "tool"])
def test_a_renamed_plugin_is_installed_again_under_the_name_that_it_has(me, market, word):
    me(KIT)
    renamed = catalogue("tool", renames={"kit": "tool"}) | full_plugin("tool", "one", "two")
    market.commit({"plugins/kit": None} | renamed)
    result = me(f"install acme/market --plugin {word} --exclude two -y")
    assert "tool is here under its earlier name, kit" in result.text
    assert me.manifest["plugins"] == {"kit": {"source": "acme/market", "exclude": ["two"]}}
    me("update --strict")


def test_a_folder_in_the_way_of_one_of_its_skills_is_met_with_exclude(me, market):
    me.write(skill("two", at=f"{PLAIN}/two", body="mine\n"))
    assert "installing kit with --exclude kit:two leaves that skill out" in me(KIT, 1).text
    me(f"{KIT} --exclude kit:two")
    assert (me.copy("two", PLAIN) / "SKILL.md").read_text().endswith("mine\n")


def test_no_alias_is_offered_for_a_skill_that_nobody_named(me, server, market):
    server.repo("acme/skills", skill("pdf", extra="requires: [one]\n") | skill("one"))
    me(KIT)
    assert me("install acme/skills -s pdf", 1).text.endswith("hint: `skillpm remove kit:one` makes room\n")


def test_a_second_skill_of_one_name_is_not_dropped_in_silence(me, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", "one", files=skill("one", at="skills/two")))
    assert "kit comes without skills/two, whose skill is called one as the one in skills/one is" in me(KIT).text


def test_removing_a_plugin_names_those_that_need_it(me, server):
    server.repo("acme/market", catalogue("a", "b") | plugin("a", "x", dependencies=["b"]) | plugin("b", "y"))
    me("install acme/market --plugin a b")
    assert me("remove b --json").json["warnings"] == ["b is needed by a, which may not work without it"]


def test_removing_one_of_its_skills_names_those_that_need_it(me, server):
    server.repo("acme/market", catalogue("kit") | plugin("kit", "two", files=skill("one", extra="requires: [two]\n")))
    me(KIT)
    assert "two is needed by one, which may not work without it" in me("remove two").text


@pytest.mark.parametrize("renames", [{}, {"kit": None}])
def test_a_plugin_that_its_marketplace_dropped_is_gone_and_stays(me, market, renames):
    me(KIT)
    market.commit(catalogue("plain", renames=renames) | {"plugins/kit": None})
    [problem] = me("update --json", 1).json["problems"]
    assert (problem["kind"], problem["hint"]) == ("gone", "it stays in the lock until you run `skillpm remove kit`")
    assert folders(me) == ["kit"]


def test_a_broken_marketplace_does_not_mean_that_its_plugin_is_gone(me, market):
    me(KIT)
    market.commit(dict.fromkeys(catalogue(), "{oops"))
    assert "is not valid JSON" in me("update", 2).text


def test_undo_does_not_call_an_approved_plugin_unapproved_when_it_cannot_check(me, market):
    me(KIT)
    approved = me.lock["plugins"]["kit"]["hash"]
    me.edit("skillpm.toml", "[plugins]", f'[policy]\napproved = ["{approved}"]\n[plugins]')
    me("remove kit")
    shutil.rmtree(me.cache)
    assert "could not check that the copies of kit are those of the approved plugin" in me("undo", 1).text


def test_a_needed_plugin_keeps_its_agents_when_one_of_its_skills_is_removed(me, server):
    server.repo("acme/market", catalogue("a", "b") | plugin("a", "x", dependencies=["b"]) | plugin("b", "y", "z"))
    me("install acme/market --plugin a --only claude-code -y")
    me("remove z")
    assert me.manifest["plugins"]["b"]["agents"] == ["claude-code"]
    assert not (me.project / PLAIN).exists()


def test_an_entry_that_is_rewritten_keeps_the_ref_beside_its_pasted_address(me, market):
    entry = 'kit = { source = "https://github.com/acme/market/tree/main/plugins/kit", ref = "main" }'
    me.write({"skillpm.toml": f"[plugins]\n{entry}\n"})
    me("sync -y")
    me("remove two")
    assert me.manifest["plugins"]["kit"]["ref"] == "main"
