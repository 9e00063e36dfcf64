"""The skills that a skill declares come with it, and go with it."""

import pytest

from tests.support.builders import skill, write


def needing(name, others, **more):
    return skill(name, extra=f"metadata:\n  requires-skills: {others}\n", **more)


@pytest.fixture
def upstream(upstream):
    upstream.commit(needing("top", "middle") | needing("middle", "base") | skill("base") | needing("other", "base"))
    return upstream


def needed_by(me):
    return {name: pin.get("needed-by") for name, pin in me.pins.items()}


def test_they_come_transitively_from_the_same_commit_and_restore(me, machine, upstream):
    result = me("install acme/skills -s top")
    assert needed_by(me) == {"base": ["middle"], "middle": ["top"], "top": None}
    assert {pin["commit"] for pin in me.pins.values()} == {upstream.head}
    assert list(me.manifest["skills"]) == ["top"]
    assert "(needed by top)" in result.out
    me.commit()
    upstream.commit(skill("base", body="two\n"))
    mate = machine().clone(me)
    mate("sync --locked")
    mate("verify")
    assert mate.snapshot() == me.snapshot()


@pytest.mark.parametrize(
    ("extra", "installed"),
    [
        ("metadata:\n  requires-skills: pdf notes\n", ["a", "notes", "pdf"]),
        ("metadata:\n  openclaw:\n    requires:\n      skills: [pdf]\n", ["a", "pdf"]),
        ("requires:\n- docs/pdf\n- numpy>=2\n- pandas\n", ["a", "pdf"]),
        ("depends: pdf\n", ["a", "pdf"]),
        ("requires: a way to read pdf files\n", ["a"]),
        ("dependencies: [pdf]\n", ["a"]),
        ("metadata:\n  requires-skills: other/place@pdf\n", ["a"]),
    ],
)
def test_each_way_of_declaring(me, server, upstream, extra, installed):
    upstream.commit(skill("a", extra=extra))
    me("install acme/skills -s a")
    assert me.installed() == installed
    assert all(seen.url.startswith("github.com/acme/skills") for seen in server.seen)
    me("sync --locked")


def test_they_go_with_the_last_skill_that_needs_them_unless_asked_for_by_name(me, upstream):
    me("install acme/skills -s top other")
    me("remove top")
    assert needed_by(me) == {"base": ["other"], "other": None}
    me("install acme/skills -s base")
    me("remove other")
    assert me.installed() == ["base"]


def test_a_cycle_comes_and_goes_whole(me, upstream):
    upstream.commit(needing("base", "top middle base"))
    me("install acme/skills -s top")
    assert needed_by(me) == {"base": ["middle"], "middle": ["base", "top"], "top": None}
    me("verify")
    me("remove top")
    assert not me.installed() and not me.pins


def test_no_deps_is_remembered(me, upstream):
    me("install acme/skills -s top --no-deps")
    assert me.manifest["skills"]["top"] == {"source": "acme/skills", "deps": False}
    upstream.commit(needing("top", "middle", body="two\n"))
    me("update")
    me("install acme/skills -s top")
    assert me.installed() == ["top"]
    me.edit("skillpm.toml", ", deps = false", "")
    me("sync --locked", 1)
    me("sync")
    assert me.installed() == ["base", "middle", "top"]


@pytest.mark.parametrize("names", ["top", "top middle"])
def test_removing_a_needed_skill_says_so_and_it_stays_out(me, upstream, names):
    me(f"install acme/skills -s {names}")
    assert "warning: middle is needed by top" in me("remove middle").err
    me("sync --locked")
    assert me.installed() == ["top"]


def test_update_moves_them_and_follows_what_is_declared(me, upstream):
    me("install acme/skills -s top pdf")
    upstream.commit(skill("base", body="two\n") | skill("pdf", body="two\n"))
    assert [change["name"] for change in me("outdated top --json", 1).json["skills"]] == ["base"]
    me("update top")
    assert (me.body("base"), me.body("pdf")) == ("two\n", "one\n")
    upstream.commit(needing("top", "notes"))
    me("update top")
    assert needed_by(me) == {"notes": ["top"], "pdf": None, "top": None}


def test_one_that_an_update_brings_needs_a_yes_for_what_it_can_do(me, upstream):
    me("install acme/skills -s top")
    upstream.commit(needing("top", "middle tool") | skill("tool", files={"run.sh": ""}))
    before = me.snapshot()
    result = me("update --json", 1).json
    assert result["problems"][0]["kind"] == "capability" and me.snapshot() == before
    assert result["warnings"][0].startswith("top stays as it was, since it needs tool")
    me("update --yes")
    assert "tool" in me.installed()


def test_a_held_skill_keeps_what_its_old_version_needs_and_gets_nothing_new(me, upstream):
    me("install acme/skills -s top")
    write(me.copy("top"), {"mine.md": ""})
    before = me.snapshot()
    upstream.commit(needing("top", "notes"))
    me("update", 1)
    assert me.snapshot() == before


def test_one_that_may_not_be_installed_stops_the_install(me, upstream):
    upstream.commit({"skills/base/run.sh": ""})
    write(me.config, {"skillpm.toml": '[policy]\nforbid = ["scripts"]\n'})
    assert me("install acme/skills -s top --json", 1).json["problems"][0]["skill"] == "base"
    assert not me.snapshot()


def test_they_go_to_the_agents_of_whoever_needs_them(me, upstream):
    me("install acme/skills -s top --only roo")
    assert (me.installed(".roo/skills"), me.installed()) == (["base", "middle", "top"], [])
    me("install acme/skills -s other")
    assert (me.installed(".roo/skills"), me.installed()) == (["base", "middle", "top"], ["base", "other"])
    me("verify")


def test_they_come_from_the_version_that_was_asked_for(me, upstream):
    upstream.git("tag", "v1.0.0")
    upstream.commit(skill("base", body="two\n"))
    me("install acme/skills -s top --version 1")
    me("update")
    assert (me.body("base"), me.pins["base"]["ref"]) == ("Do the thing.\n", "v1.0.0")


def test_a_sets_exclusions_hold_whoever_needs_the_skill(me, upstream):
    me("install acme/skills --all --exclude base")
    assert "base" not in me.installed()


def test_a_local_skills_needs_follow_its_edits(me):
    me.write(skill("a") | skill("b"))
    me("install ./skills -s a")
    me.write(needing("a", "b"))
    me("sync --locked", 1)
    me("sync")
    me.write(skill("b", body="two\n"))
    me("verify", 1)
    me("sync")
    assert me.body("b") == "two\n"


def test_a_lock_from_before_needs_were_read_gains_nothing_until_its_skill_is_installed_again(me, upstream):
    me("install acme/skills -s top --no-deps")
    me.edit("skillpm.toml", ", deps = false", "")
    me.edit("skillpm.lock", "deps = false\n", "")
    me.edit("skillpm.lock", "version = 2", "version = 1")
    before = me.snapshot()
    for line in ("sync --locked", "sync", "verify", "outdated", "update"):
        me(line)
    assert me.snapshot() == before
    me("install acme/skills -s top")
    assert me.installed() == ["base", "middle", "top"]


def test_a_need_that_another_source_meets_is_told(me, server, upstream):
    server.repo("acme/other", skill("middle"))
    me("install acme/other")
    assert "but the middle here is from acme/other" in me("install acme/skills -s top").err
    me("update --strict")


def test_a_need_that_another_ref_meets_is_told(me, upstream):
    upstream.git("tag", "v1")
    me("install acme/skills -s middle --ref v1")
    assert "but the base here is at v1" in me("install acme/skills -s other").err


def test_taking_a_needed_skill_from_some_agents_says_who_needs_it(me, upstream):
    me("install acme/skills -s middle")
    assert "base is needed by middle" in me("install acme/skills -s base --only codex").err


def test_the_patch_of_a_needed_skill_that_left_can_be_dropped(me, upstream):
    me("install acme/skills -s middle")
    me.edit(".claude/skills/base/SKILL.md", "the thing", "mine")
    me("patch base")
    me("remove middle")
    assert "`skillpm patch base --drop`" in me("sync").err
    me("patch base --drop")
    me("sync --strict")


def test_locked_names_a_need_that_came_or_went_and_speaks_of_no_set(me):
    plain = "---\nname: top\ndescription: Top.\n---\n"
    needing = "---\nname: top\ndescription: Top.\nmetadata:\n  requires-skills: base\n---\n"
    me.write(skill("base", "own/base") | {"own/top/SKILL.md": plain})
    me("install ./own -s top")
    for text in (needing, plain):
        me.write({"own/top/SKILL.md": text})
        assert "whether top needs base has changed since the lock was written" in me("sync --locked", code=1).err
        me("sync")
