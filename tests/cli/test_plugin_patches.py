"""An edit in any copy of a plugin is recorded in the plugin's one patch."""

from tests.support.builders import skill
from tests.support.plugins import under

KIT = "install acme/market --plugin kit -y"
WHOLE_ONE = ".claude/skills/kit/skills/one/SKILL.md"
PLAIN_ONE = ".agents/skills/one/SKILL.md"


def text(me, path):
    return (me.project / path).read_text()


def test_edits_in_several_copies_are_one_patch_that_reaches_them_all(me, machine, market):
    me.git("init", "-q")
    me(KIT)
    me.edit(PLAIN_ONE, "Do the thing", "Mine")
    me.write({".agents/skills/two/notes.md": "notes\n", ".claude/skills/kit/commands/go.md": None})
    assert "+++ b/kit/skills/one/SKILL.md" in me("diff --local kit").out
    me("patch one")
    assert me.manifest["patches"] == ["kit"]
    assert "Mine" in text(me, WHOLE_ONE) and text(me, ".claude/skills/kit/skills/two/notes.md") == "notes\n"
    me("verify")
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()
    assert "whose patch also changes commands/go.md" in me("patch one --drop", 1).err
    me("patch kit --drop")
    assert "Mine" not in text(me, WHOLE_ONE) + text(me, PLAIN_ONE)


def test_a_patch_of_one_skill_is_dropped_by_that_skills_name(me, market):
    me(KIT)
    me.edit(PLAIN_ONE, "Do the thing", "Mine")
    me("patch one")
    me("patch one --drop")
    assert "Mine" not in text(me, WHOLE_ONE) + text(me, PLAIN_ONE)


def test_copies_that_disagree_on_a_file_are_named(me, market):
    me(KIT)
    me.edit(PLAIN_ONE, "Do the thing", "Mine")
    me.edit(WHOLE_ONE, "Do the thing", "Other")
    assert "different edits in .agents/skills/one and .claude/skills/kit" in me("patch kit", 1).text


def test_an_excluded_skill_is_not_recorded_as_deleted(me, market):
    me(f"{KIT} --exclude two")
    me.edit(WHOLE_ONE, "Do the thing", "Mine")
    me("patch kit")
    me.edit("skillpm.toml", ', exclude = ["two"]', "")
    me("sync")
    assert (me.copy("two", ".agents/skills") / "SKILL.md").is_file()


def test_a_patch_is_carried_over_an_update_and_a_conflict_is_merged(me, market):
    me(KIT)
    me.edit(PLAIN_ONE, "Do the thing", "Mine")
    me("patch kit")
    market.commit(under("plugins/kit", skill("two", body="new\n")))
    me("update")
    assert "Mine" in text(me, PLAIN_ONE) and text(me, ".agents/skills/two/SKILL.md").endswith("new\n")

    market.commit(under("plugins/kit", skill("one", body="Theirs.\n")))
    me("update", 1)
    [merge] = (me.project / ".skillpm/merge").glob("*/")
    me.write(under(str(merge), skill("one", body="Both.\n")))
    me("patch one --resolved")
    assert text(me, PLAIN_ONE) == text(me, WHOLE_ONE) and "Both." in text(me, PLAIN_ONE)
    me("verify")


def test_a_secret_in_a_skills_copy_is_not_recorded(me, market):
    me(KIT)
    me.write({".agents/skills/two/.env": "KEY=1\n"})
    me.edit(PLAIN_ONE, "Do the thing", "Mine")
    assert "move it out of .agents/skills/two" in me("patch kit", 1).text
