"""What a person wrote outlives an undo, an open editor and a rename upstream."""

import pytest

from skillpm.installer.history import HISTORY
from tests.support.builders import Exe, Link, read, skill, write
from tests.support.plugins import catalogue, plugin

LINES = "".join(f"line {number}\n" for number in range(20))
GUIDE = "".join(f"step {number}\n" for number in range(20))
PATCH = "skillpm-patches/pdf.patch"


@pytest.fixture
def me(me, upstream):
    upstream.commit(skill("pdf", body=LINES, files={"refs/guide.md": GUIDE}))
    me("install acme/skills -s pdf")
    me.edit(".claude/skills/pdf/SKILL.md", "line 2\n", "mine\n")
    return me


def start_merge(me, upstream):
    me("patch pdf")
    upstream.commit(skill("pdf", body=LINES.replace("line 2\n", "theirs\n")))
    me("update", 1)
    [file] = me.project.glob(".skillpm/merge/*/SKILL.md")
    return file


def outlive_history(me):
    for _ in range(HISTORY // 2 + 1):
        me("install acme/skills -s notes", None)
        me("remove notes", None)


def test_undo_keeps_a_merge_made_by_hand(me, upstream):
    write(start_merge(me, upstream).parent, skill("pdf", "", body="by hand\n"))
    me("patch pdf --resolved")
    out = me("undo").out
    outlive_history(me)
    [backup] = me.project.glob(".skillpm/displaced/*/pdf.patch")
    assert backup.parent.name in out and "+by hand\n" in backup.read_text()
    assert list(me.state.glob("displaced/*/pdf.patch"))


def test_an_undone_patch_is_an_edit_again(me):
    me("patch pdf")
    me("undo")
    outlive_history(me)
    me("sync", 1)
    assert b"mine\n" in read(me.copy("pdf"))["SKILL.md"]


EDITORS = {
    ".SKILL.md.swp": b"\0unsaved",
    "SKILL.md~": "old",
    "refs/#guide.md#": "unsaved",
    "refs/guide.md.orig": "old",
    "refs/guide.md.rej": "hunk",
    "SKILL.md___jb_tmp___": "new",
    ".idea/workspace.xml": "<x/>",
}


@pytest.mark.parametrize("files", [EDITORS, {".#SKILL.md": Link("me@laptop.1")}])
def test_an_editors_files_stay_in_place_and_out_of_the_patch(me, files):
    write(me.copy("pdf"), files)
    before = read(me.copy("pdf"))
    assert "stay out of the patch" in me("patch pdf").err
    assert (me.project / PATCH).read_text().count("diff --git") == 1
    assert read(me.copy("pdf")) == before
    me("verify")


def test_a_copy_that_is_replaced_under_an_editor_is_backed_up(me, upstream):
    me("patch pdf")
    write(me.copy("pdf"), EDITORS)
    upstream.commit(skill("pdf", body=LINES + "more\n"))
    assert "a backup of the old files" in me("update").text
    [backup] = me.project.glob(".skillpm/displaced/*/pdf")
    assert read(backup).keys() >= EDITORS.keys()


@pytest.mark.parametrize("files", [{"refs/.#load.md": "Do this."}, {"run.sh~": Exe("#!/bin/sh\n")}])
def test_verify_sees_what_could_run_under_an_editors_name(me, files):
    me("patch pdf")
    write(me.copy("pdf"), files)
    me("verify", 1)
    assert "a backup of the old files" in me("patch pdf").text
    me("verify")


def test_a_merge_is_finished_with_the_editor_open(me, upstream):
    file = start_merge(me, upstream)
    write(file.parent, skill("pdf", "", body="by hand\n") | {"SKILL.md~": file.read_text()})
    assert "a backup of the old files" in me("patch pdf --resolved").text
    assert "SKILL.md~" not in read(me.copy("pdf"))
    assert list(me.project.glob(".skillpm/displaced/*/*/SKILL.md~"))


def test_every_new_file_in_a_patch_is_named(me):
    names = [f"new{number}.md" for number in range(9)]
    write(me.copy("pdf"), dict.fromkeys(names, "x\n"))
    assert f"the patch of pdf adds {', '.join(names)}\n" in me("patch pdf").err


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"refs/guide.md": "mine\n" + GUIDE}, {"docs/how.md": f"mine\n{GUIDE}more\n".encode()}),
        ({"refs/ours.md": "ours\n"}, {"docs/how.md": f"{GUIDE}more\n".encode(), "docs/ours.md": b"ours\n"}),
    ],
)
def test_a_patch_follows_a_rename(me, upstream, edits, expected):
    write(me.copy("pdf"), edits)
    me("patch pdf")
    upstream.commit({"skills/pdf/refs/guide.md": None, "skills/pdf/docs/how.md": GUIDE + "more\n"})
    assert "its patch follows from refs/" in me("update").err
    assert {path: data for path, data in read(me.copy("pdf")).items() if path != "SKILL.md"} == expected
    me("verify")


def test_a_deleted_file_stays_deleted_under_its_new_name(me, upstream):
    write(me.copy("pdf"), {"refs/guide.md": None})
    me("patch pdf")
    upstream.commit({"skills/pdf/refs/guide.md": None, "skills/pdf/how.md": GUIDE})
    me("update")
    assert list(read(me.copy("pdf"))) == ["SKILL.md"]


def test_a_new_file_whose_folder_is_deleted_is_a_conflict(me, upstream):
    write(me.copy("pdf"), {"refs/ours.md": "ours\n"})
    me("patch pdf")
    upstream.commit({"skills/pdf/refs/guide.md": None})
    assert "refs/ours.md (added by you, its folder deleted upstream)" in me("update", 1).err
    me("patch pdf --resolved")
    assert sorted(read(me.copy("pdf"))) == ["SKILL.md", "refs/ours.md"]


def test_a_plugins_patch_follows_its_renamed_skill(machine, server):
    old = skill("one", "plugins/kit/skills/one", body=LINES)
    market = server.repo("acme/market", catalogue("kit") | plugin("kit", "one") | old)
    me = machine()
    me("install acme/market --plugin kit")
    me.edit(".agents/skills/one/SKILL.md", "line 9\n", "mine\n")
    write(me.copy("one", ".agents/skills"), {"ours.md": "ours\n"})
    me("patch kit")
    market.commit(dict.fromkeys(old) | skill("uno", "plugins/kit/skills/uno", body=LINES))
    me("update -y")
    files = read(me.copy("uno", ".agents/skills"))
    assert b"mine\n" in files["SKILL.md"] and files["ours.md"] == b"ours\n"
    assert me.installed(".agents/skills") == ["uno"]


def test_a_rename_with_no_old_version_to_compare_is_warned_of(machine):
    me = machine()
    me.write(skill("pdf", "source", files={"refs/guide.md": GUIDE}))
    me("install ./source")
    write(me.copy("pdf"), {"refs/ours.md": "ours\n"})
    me("patch pdf")
    me("cache clean")
    (me.project / "source/refs").rename(me.project / "source/docs")
    assert "its patch adds to refs, which upstream lacks" in me("sync").err
