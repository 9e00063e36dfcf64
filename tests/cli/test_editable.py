"""`install --editable`: agents are linked to a folder of the user's own."""

import os
import re

import pytest

from tests.support.builders import Link, read, skill, write
from tests.support.mcp_client import connect
from tests.support.plugins import MANIFEST

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links")


@pytest.fixture
def mine(me):
    me.write(skill("tides", body="one\n"))
    me.commit()
    me("install -e ./skills/tides")
    return me


def is_linked(me, name="tides"):
    return all(me.copy(name, folder).is_symlink() for folder in (".claude/skills", ".agents/skills"))


def test_the_lock_has_a_path_and_no_hash(mine):
    assert mine.manifest["skills"] == {"tides": {"source": "./skills/tides", "editable": True}}
    assert mine.pins == {"tides": {"source": "./skills/tides", "path": ".", "editable": True}}
    assert os.readlink(mine.copy("tides")) == "../../skills/tides"
    assert mine.git("ls-files", "--others", "--exclude-standard").split() == ["skillpm.lock", "skillpm.toml"]


def test_an_edit_through_an_agents_folder_is_the_edit_and_passes_ci(mine, machine):
    mine.commit()
    mine.edit(".claude/skills/tides/SKILL.md", "one", "two")
    write(mine.copy("tides"), {"scripts/run.py": "print()"})
    assert mine.body("tides") == "two\n"
    for line in ("sync --locked", "verify", "outdated", "update", "list", "show tides", "doctor", "audit", "diff"):
        assert "warning" not in mine(line).err, line
    assert mine.git("diff", "--name-only") == "skills/tides/SKILL.md"
    mine.commit()
    mate = machine().clone(mine)
    mate("sync --locked")
    mate("verify --upstream")
    assert is_linked(mate)
    assert mate.body("tides") == "two\n"


def test_removing_takes_the_links_alone_and_undo_brings_them_back(mine):
    source = read(mine.project / "skills")
    mine("remove tides")
    assert not os.path.lexists(mine.copy("tides"))
    assert read(mine.project / "skills") == source
    mine("undo")
    assert is_linked(mine)
    mine("undo")
    assert not os.path.lexists(mine.copy("tides"))
    assert read(mine.project / "skills") == source


def test_it_goes_from_a_link_to_a_copy_and_back(mine):
    mine("install ./skills/tides")
    assert is_linked(mine)
    mine("install ./skills/tides --no-editable")
    assert not mine.copy("tides").is_symlink()
    assert "hash" in mine.pins["tides"]
    mine("install -e ./skills/tides")
    assert is_linked(mine)
    mine("verify")


def test_a_link_follows_a_source_that_has_moved(mine):
    (mine.project / "skills").rename(mine.project / "ours")
    mine("sync --locked", None)
    mine.edit("skillpm.toml", "./skills/", "./ours/")
    mine("sync")
    assert mine.body("tides") == "one\n"


def test_a_link_whose_source_is_gone_is_no_all_clear(mine):
    mine.write({"skills": None})
    assert "put it back" in mine("sync", 2).err
    assert ".claude/skills/tides are missing" in mine("doctor", 1).out
    mine("disable tides")
    mine("sync")
    mine("remove tides")


def test_a_folder_in_place_of_the_link_is_left_as_it_is(mine):
    mine.copy("tides").unlink()
    mine.write(skill("tides", ".claude/skills/tides", body="two\n"))
    assert "no longer the link that skillpm made" in mine("sync", 1).err
    [kept] = mine("sync --force --json").json["kept"]
    assert read(kept)["SKILL.md"].endswith(b"two\n")
    assert is_linked(mine) and mine.body("tides") == "one\n"


def test_disable_takes_the_links_away(mine):
    mine("disable tides")
    assert not os.path.lexists(mine.copy("tides"))
    mine("enable tides")
    assert is_linked(mine)


def test_a_source_outside_the_project_needs_a_teammates_yes(me, machine):
    write(me.root, skill("tides"))
    me(f"install -e {me.root}/skills/tides")
    me("remove tides")
    me("undo")
    me.commit()
    mate = machine().clone(me)
    write(mate.root, skill("tides"))
    mate("sync", 1)
    assert not os.path.lexists(mate.copy("tides"))
    mate("sync -y")
    assert is_linked(mate)


def test_where_no_link_can_be_made_sync_refreshes_a_copy_and_keeps_its_edits(me, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(os, "symlink", refuse)
    me.write(skill("tides", body="one\n"))
    me("install -e ./skills/tides")
    me.write(skill("tides", body="two\n"))
    me("sync --locked")
    me("verify")
    assert me.body("tides") == "two\n"
    me.edit(".claude/skills/tides/SKILL.md", "two", "mine")
    me("sync", 1)
    assert "mine" in (me.copy("tides") / "SKILL.md").read_text()


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({}, "acme/skills -s pdf", "is not a folder on this machine"),
        ({}, "./skills/tides --as other", "its own name is tides"),
        ({f"skills/tides/{MANIFEST}": '{"name": "tides"}'}, "./skills/tides", "it is a plugin too"),
        (skill("tides", ""), ". -s tides", "inside the skill itself"),
        ({"skillpm.toml": '[policy]\nforbid = ["scripts"]\n'}, "./skills/tides", "judges a skill's files"),
    ],
)
def test_it_is_refused_with_the_reason(me, upstream, files, words, cause):
    me.write(files if "SKILL.md" in files else skill("tides") | files)
    result = me(f"install -e {words}", None)
    assert result.code and cause in result.err
    assert me.installed() == []


LINES = "one\n\ntwo\n\nthree\n\nfour\n"


@pytest.fixture
def copied(me):
    me.write(skill("tides", body=LINES, files={"old.md": "old", "run.sh": "true"}))
    me("install ./skills/tides")
    return me


def test_a_patch_and_edits_are_merged_into_the_source_and_undo_takes_them_back(copied):
    me, source = copied, copied.project / "skills/tides"
    me.edit(".claude/skills/tides/SKILL.md", "one", "patched")
    assert "skillpm install -e ./skills/tides" in me("sync", 1).err
    assert "skillpm install -e ./skills/tides" in me("patch tides").err
    me.edit(".claude/skills/tides/SKILL.md", "two", "edited")
    write(me.copy("tides"), {"old.md": None, "bin/new.sh": "true"})
    for script in ("run.sh", "bin/new.sh"):
        (me.copy("tides") / script).chmod(0o755)
    me.edit("skills/tides/SKILL.md", "four", "newer")
    before = me.snapshot()
    assert "--yes moves them" in me("install -e ./skills/tides", None).err
    me("install -e ./skills/tides --dry-run")
    assert me.snapshot() == before

    me("install -e ./skills/tides -y")
    assert is_linked(me)
    assert me.body("tides") == "patched\n\nedited\n\nthree\n\nnewer\n"
    assert sorted(read(source)) == ["SKILL.md", "bin/new.sh", "run.sh"]
    assert [path for path in sorted(read(source)) if os.access(source / path, os.X_OK)] == ["bin/new.sh", "run.sh"]
    assert not me.manifest.get("patches") and not list(me.project.rglob("skillpm*/tides.patch"))
    me("sync --locked")
    me("undo")
    assert me.snapshot() == before
    assert not os.access(source / "run.sh", os.X_OK)


@pytest.mark.parametrize(("other", "cause"), [("skills", "conflict with"), (".agents/skills", "different edits")])
def test_edits_that_disagree_change_nothing(copied, other, cause):
    copied.edit(".claude/skills/tides/SKILL.md", "one", "mine")
    copied.edit(f"{other}/tides/SKILL.md", "one", "theirs")
    before = copied.snapshot()
    assert cause in copied("install -e ./skills/tides -y", None).err
    assert copied.snapshot() == before
    copied.edit(f"{other}/tides/SKILL.md", "theirs", "mine")
    copied("install -e ./skills/tides -y")
    assert is_linked(copied) and copied.body("tides").startswith("mine")


def test_it_is_marked_and_has_no_hash_in_reports(mine):
    for line in ("list", "show tides", "list --lock skillpm.lock"):
        assert "editable" in mine(line).out, line
    for line in ("list", "show tides", "list --lock skillpm.lock", "sync", "outdated", "audit", "use tides"):
        assert not re.search(r'"(hash|installed)": ""', mine(f"{line} --json").out), line
    assert mine("show tides --json").json["origin"]["editable"]
    assert "nothing to record" in mine("patch tides").err


def test_diff_base_shows_its_edits(mine):
    mine.commit()
    assert mine("diff --base HEAD --json").json["skills"] == []
    mine.edit("skills/tides/SKILL.md", "one", "two")
    result = mine("diff --base HEAD")
    assert "-one\n+two" in result.out and "warning" not in result.err
    assert "two" in mine("use tides").out


@pytest.mark.parametrize("way", ["bundle", "folder", "repository"])
def test_export_and_from_take_a_hashed_snapshot(mine, machine, server, way):
    mine.edit("skills/tides/SKILL.md", "one", "two")
    mine("export all.zip")
    server.repo(
        "acme/team", {path: (mine.project / path).read_text() for path in ("skillpm.lock", "skills/tides/SKILL.md")}
    )
    mate = machine()
    source = {"bundle": mine.project / "all.zip", "folder": mine.project, "repository": "acme/team"}[way]
    mate(f"install --from {source} -y")
    mine.edit("skills/tides/SKILL.md", "two", "three")
    assert mate.pins["tides"]["hash"] and not mate.copy("tides").is_symlink()
    assert mate.body("tides") == "two\n"


def test_a_vendored_link_comes_with_a_clone(me, machine):
    me.write(skill("tides") | {"skillpm.toml": "vendor = true\n"})
    me.commit()
    me("install -e ./skills/tides")
    me.commit()
    mate = machine().clone(me)
    assert is_linked(mate)
    mate("sync --locked")
    assert mate.git("status", "--porcelain") == ""


def test_personal_choices_show_in_no_file_of_gits(mine):
    mine.write(
        skill("knots") | {".claude/skills/.gitignore": (mine.project / ".claude/skills/.gitignore").read_text() + "x\n"}
    )
    mine("sync")
    mine.commit()
    mine("install -e ./skills/knots --personal")
    mine("disable tides")
    assert is_linked(mine, "knots")
    assert mine.git("status", "--porcelain") == ""


def test_a_lock_in_conflict_is_settled_by_the_manifest(mine):
    editable = (mine.project / "skillpm.lock").read_text()
    mine("install ./skills/tides --no-editable")
    copied = (mine.project / "skillpm.lock").read_text()
    mine("undo")
    mine.write({"skillpm.lock": f"<<<<<<< ours\n{copied}=======\n{editable}>>>>>>> theirs\n"})
    mine("sync")
    assert (mine.project / "skillpm.lock").read_text() == editable


def test_the_users_own_is_linked_by_its_full_path_and_takes_edits(me):
    write(me.home, skill("tides", body="one\n"))
    me(f"install -g {me.home}/skills/tides")
    write(me.home / ".claude/skills/tides", {"more.md": "more"})
    me(f"install -g -e {me.home}/skills/tides -y")
    assert os.readlink(me.home / ".claude/skills/tides") == str(me.home / "skills/tides")
    assert (me.home / "skills/tides/more.md").read_text() == "more"
    me("verify -g")


def test_a_members_edit_passes_ci_and_shows_in_the_review(me):
    me.write({"skillpm.toml": 'members = ["api"]\n', "api/skillpm.toml": ""} | skill("tides", body="one\n"))
    me.commit()
    me("install -e ./../skills/tides -C api")
    me("sync")
    me.commit()
    me.edit("api/.claude/skills/tides/SKILL.md", "one", "two")
    me("sync --locked")
    assert "-one\n+two" in me("diff --base HEAD").out


def test_an_index_of_its_lock_has_the_files_as_they_are(mine):
    mine.edit("skills/tides/SKILL.md", "one", "high water")
    mine("index build ./skillpm.lock -o site")
    assert any(b"high water" in data for data in read(mine.project / "site").values())


def test_mcp_serves_each_edit(me):
    me.write(skill("tides", body="one\n"))
    me("install -e ./skills/tides --only mcp")
    with connect(me) as call:
        assert "one" in call("load_skill", name="tides")
        me.write(skill("tides", body="high water\n", files={"table.md": "06:42"}))
        assert "high water" in call("load_skill", name="tides")
        assert "06:42" in call("read_skill_file", name="tides", path="table.md")


def test_a_start_hook_links_it_in_a_clone_and_is_silent_after_an_edit(mine, machine):
    mine.commit()
    mate = machine().clone(mine)
    mate("sync --start claude-code")
    assert is_linked(mate)
    write(mate.copy("tides"), {"run.py": "print()"})
    assert mate("sync --start claude-code").out == ""


def test_gits_hooks_follow_a_branch_that_lacks_it(mine):
    mine.commit()
    mine("hooks install")
    mine.git("checkout", "-q", "-b", "without")
    mine("remove tides")
    mine.write({"skills": None})
    mine.commit()
    mine.git("checkout", "-q", "-")
    assert is_linked(mine)
    mine.git("checkout", "-q", "-")
    assert not os.path.lexists(mine.copy("tides"))


def test_a_watch_does_not_claim_to_hold_an_edit(mine):
    with mine.start("sync --watch") as process:
        try:
            assert "watching" in process.stderr.readline()
            mine.write({"skills/tides/run.py": ""})
            mine.edit("skillpm.toml", "[skills]", '[skills]\npdf = "acme/skills"')
            assert "pdf comes from" in next(line for line in process.stderr if "error" in line)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("files", "cause"), [({"a": Link("SKILL.md")}, "only plain files"), ({".env": "KEY=1"}, "no edit was moved")]
)
def test_a_link_or_a_secret_in_a_copy_is_not_moved(me, files, cause):
    me.write(skill("a", "src/a"))
    me("install ./src/a")
    write(me.copy("a"), files)
    assert cause in me("install -e ./src/a -y", None).err
    assert sorted(read(me.project / "src/a")) == ["SKILL.md"]


def test_verify_offers_to_keep_an_edit_of_ones_own_skill(me):
    me.write(skill("tides", body="one\n"))
    me("install ./skills/tides")
    me.edit(".claude/skills/tides/SKILL.md", "one", "two")
    assert "`skillpm install -e ./skills/tides` moves your edits to the source" in me("verify", 1).err
    me("install -e ./skills/tides -y")
    me("verify")


def test_a_machine_without_the_source_is_told_how_to_do_without_it(me, machine):
    write(me.home / "code", skill("blog", at="blog"))
    me(f"install -g -e {me.home}/code/blog")
    other = machine()
    write(other.home / ".config/skillpm", read(me.home / ".config/skillpm"))
    said = other("sync -g", 2).err
    assert "`skillpm disable -g blog` does without it on this machine" in said
    other("disable -g blog")
    other("sync -g --strict")
    other("verify -g --strict")
