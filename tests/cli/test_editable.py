"""`install --editable`: agents are linked to a folder of the user's own."""

import os

import pytest

from tests.support.builders import read, skill, write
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
