import pytest

from tests.support.builders import Exe, Link, git, read, skill, write

LINES = "".join(f"line {number}\n" for number in range(20))
FILES = {"gone.md": "x\n", "logo.png": b"\0old", "mode.txt": "m"}


@pytest.fixture
def me(me, upstream):
    upstream.commit(skill("pdf", body=LINES, files=FILES))
    me("install acme/skills -s pdf")
    me.edit(".claude/skills/pdf/SKILL.md", "line 2\n", "mine\n")
    return me


def test_edits_of_every_kind_reach_teammates(me, machine, upstream):
    write(
        me.copy("pdf"), {"gone.md": None, "logo.png": b"\0new", "a b.txt": "x\r\ny", "empty": "", "mode.txt": Exe("m")}
    )
    edited = read(me.copy("pdf"))
    me("patch pdf")
    assert read(me.copy("pdf", ".agents/skills")) == edited
    assert me("diff --local").out == ""
    me.commit()
    mate = machine()
    mate.git("config", "--global", "core.autocrlf", "true")
    mate.clone(me)("sync --locked")
    mate("verify")
    assert read(mate.copy("pdf")) == edited and mate.pins["pdf"]["executable"] == ["mode.txt"]
    assert mate("outdated").out == "everything is up to date\n"
    git(upstream.path, "apply", "--directory=skills/pdf", me.project / "skillpm-patches/pdf.patch")
    assert read(upstream.path / "skills/pdf") == edited


def test_update_merges_three_ways(me, upstream):
    me("patch pdf")
    me("cache clean")
    upstream.commit(skill("pdf", body=LINES.replace("line 4\n", "theirs\n")))
    me("update")
    assert me.body("pdf") == LINES.replace("line 2\n", "mine\n").replace("line 4\n", "theirs\n")
    me("verify")


def test_a_conflict_is_resolved_out_of_the_agents_sight(me, upstream):
    me("patch pdf")
    before = me.snapshot()
    merged_with = upstream.commit(skill("pdf", body=LINES.replace("line 2\n", "theirs\n")))
    assert "--resolved" in me("update", 1).err
    assert me.snapshot() == before
    [file] = me.project.glob(".skillpm/merge/*/SKILL.md")
    assert "still has conflict markers" in me("patch pdf --resolved", 1).err
    write(file.parent, skill("pdf", "", body="both\n"))
    upstream.commit(skill("pdf", body="later\n"))
    me("update", 1)
    me("patch pdf --resolved")
    assert (me.body("pdf"), me.pins["pdf"]["commit"]) == ("both\n", merged_with)
    me("verify")


def test_a_patch_that_upstream_took_is_dropped(me, upstream):
    me("patch pdf")
    upstream.commit(skill("pdf", body=LINES.replace("line 2\n", "mine\n")))
    assert "patch is dropped" in me("update").err
    assert "patches" not in me.manifest and "patch" not in me.pins["pdf"]
    me("verify")


def test_drop_remove_and_undo(me):
    edited = me.snapshot()
    me("patch pdf")
    me("patch pdf --drop")
    assert me.body("pdf") == LINES and "installed" not in me.pins["pdf"]
    me("undo")
    assert "a backup of the old files is in" in me("remove pdf").err
    me("undo")
    me("undo")
    assert me.snapshot() == edited
    assert "was edited" in me("sync", 1).err


def test_edits_made_before_a_teammate_moved_the_pin(me, machine, upstream):
    me.commit()
    mate = machine().clone(me)
    upstream.commit(skill("pdf", body=LINES + "more\n"))
    mate("update")
    me.write({"skillpm.lock": mate.snapshot()["skillpm.lock"]})
    me("sync", 1)
    me("patch pdf")
    assert me.body("pdf") == LINES.replace("line 2\n", "mine\n") + "more\n"


def test_what_cannot_be_recorded(me):
    write(me.copy("pdf", ".agents/skills"), {"other.md": "x"})
    assert "different edits" in me("patch pdf", 1).err
    me.write({".agents/skills/pdf": None, ".claude/skills/pdf/key": Link("/etc/hostname")})
    assert "is a link" in me("patch pdf", 2).err


def test_a_patch_that_is_missing_or_changed(me):
    me("patch pdf")
    me.edit("skillpm-patches/pdf.patch", "+mine", "+by hand")
    me("verify", 1)
    me("sync --locked", 1)
    me("sync")
    assert "by hand" in me.body("pdf")
    me.write({"skillpm-patches": None})
    assert "pdf.patch is missing" in me("sync", 2).err
    assert "by hand" in me.body("pdf")
