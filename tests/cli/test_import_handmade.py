"""`import` of hand-made skills, and of all three kinds at once."""

import os

import pytest

from tests.cli.test_import import INSTALLED, npx_lock
from tests.cli.test_import_plugins import PLAIN, claude_installs
from tests.support.builders import Link, read, skill, write
from tests.support.plugins import claude_knows

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links")

HERE = ".claude/skills/tides"
TIDES = skill("tides", HERE)


@pytest.fixture
def messy(me, upstream, market):
    claude_knows(me, market="acme/market")
    claude_installs(me, "plain@market", PLAIN, market.head, scope="project")
    me.write(TIDES | INSTALLED | {"skills-lock.json": npx_lock()})
    return me


def test_all_three_kinds_are_one_change(messy):
    before = messy.snapshot()
    messy("import --all --dry-run")
    assert messy.snapshot() == before
    messy("import --all")
    assert messy.manifest["skills"] == {"pdf": "acme/skills", "tides": {"source": "./skills/tides", "editable": True}}
    assert list(messy.manifest["plugins"]) == ["plain"]
    assert os.readlink(messy.copy("tides")) == "../../skills/tides"
    messy("sync --locked")
    assert "skipped" not in messy("import --all").err
    messy("undo")
    assert messy.snapshot() == before


def test_with_no_terminal_only_other_installers_skills_are_taken_unasked(messy):
    assert "`skillpm import --all` takes tides, plain@market too" in messy("import").err
    assert list(messy.manifest["skills"]) == ["pdf"]
    messy("import plain")
    assert not messy.copy("tides").is_symlink()
    messy("import tides")
    assert messy.copy("tides").is_symlink()


def test_a_terminal_is_offered_all_three_kinds(messy):
    shown = messy.at_terminal("import", ("plain@market", " \r")).out
    assert "hand-made" in shown and "installed by npx skills" in shown
    assert list(messy.manifest["skills"]) == ["pdf"]


def test_all_that_is_in_the_folder_moves_and_comes_back(me):
    litter = {".SKILL.md.swp": "unsaved", ".DS_Store": "x", "__pycache__/a.pyc": "x", "notes": "private"}
    me.write(TIDES)
    write(me.copy("tides"), litter)
    (me.copy("tides") / "empty").mkdir()
    (me.copy("tides") / "notes").chmod(0o600)
    files = read(me.copy("tides"))
    for line, folder in (("import tides", me.project / "skills/tides"), ("undo", me.copy("tides"))):
        me(line)
        assert read(folder) == files
        assert (folder / "empty").is_dir() and (folder / ".DS_Store").exists()
        assert (folder / "notes").stat().st_mode & 0o777 == 0o600
    assert not (me.project / "skills/tides").exists()


def test_a_skill_in_codexs_own_folder_is_not_doubled(me):
    dotfiles = me.home / "dotfiles"
    write(me.home, skill("tides", ".codex/skills/tides") | {".claude/skills/tides": Link("../../.codex/skills/tides")})
    write(me.home, skill("builtin", ".codex/skills/.system/builtin") | {"dotfiles/skillpm.toml": ""})
    write(me.config, {"skillpm.toml": Link(dotfiles / "skillpm.toml")})
    me("import -g --all")
    assert os.listdir(me.home / ".codex/skills") == [".system"]
    assert os.listdir(dotfiles / "skills") == ["tides"]
    assert '"./skills/tides"' in (dotfiles / "skillpm.toml").read_text()
    for folder in (".agents", ".claude"):
        assert os.readlink(me.home / folder / "skills/tides") == str(dotfiles / "skills/tides")
    me("verify -g")
    me("undo -g")
    assert (me.home / ".claude/skills/tides/SKILL.md").resolve() == me.home / ".codex/skills/tides/SKILL.md"
    assert (me.home / ".codex/skills/tides/SKILL.md").is_file()


@pytest.mark.parametrize(
    ("files", "reason", "code_if_named"),
    [
        (TIDES, "git tracks", 0),
        (TIDES | {".gitignore": "tides/\n"}, "git ignores", 0),
        (TIDES | {f"{HERE}/.env": "A=1"}, "named like a secret", 0),
        (skill("tides", "away") | {HERE: Link("../../away")}, "is a link", 1),
        (TIDES | {f"{HERE}/.git/HEAD": ""}, "holds a .git", 1),
        (TIDES | {f"{HERE}/up": Link("..")}, "has a link", 1),
        (TIDES | skill("tides", ".agents/skills/tides", body="other\n"), "differs between", 1),
        (TIDES | {"skills/tides/notes": ""}, "exists already", 1),
        (skill("waves", HERE), "is called 'waves'", 1),
    ],
)
def test_all_names_and_skips_a_doubtful_folder(me, files, reason, code_if_named):
    me.write(files)
    if reason.startswith("git "):
        me.commit()
    me.write(skill("fine", ".claude/skills/fine"))
    [warning] = [text for text in me("import --all --json").json["warnings"] if text.startswith("skipped tides: ")]
    assert reason in warning
    assert list(me.manifest["skills"]) == ["fine"]
    assert reason in me("import tides", code_if_named).err
    assert ("tides" in me.manifest["skills"]) == (code_if_named == 0)


def test_what_skillpm_made_of_a_plugin_is_not_hand_made(me, market):
    me("install acme/market --plugin kit -a codex -y")
    assert os.listdir(me.project / ".codex/skills")
    assert "nothing to import" in me("import --all", 2).err


def test_a_worktree_has_the_plugins_of_its_main_checkout(messy):
    messy.commit()
    side = messy.home / "side"
    messy.git("worktree", "add", "-q", str(side))
    messy("import plain", cwd=side)
    assert (side / ".claude/skills/three/SKILL.md").is_file()


def test_doctor_checks_a_hand_made_skill(me):
    head = "---\nname: tides\ndescription: Tides.\nmetadata:\n  requires-commands: no-such-tidectl\n---\n"
    me.write({f"{HERE}/SKILL.md": head + "See [that](../waves/SKILL.md).\n"})
    text = me("doctor", 1).text
    assert "tides needs no-such-tidectl" in text and "refers to ../waves" in text


def test_installing_from_codexs_own_folder_points_to_import(me):
    write(me.home, skill("tides", ".codex/skills/tides"))
    warning = me(f"install -g {me.home}/.codex/skills/tides -a codex").err
    assert "twice; run `skillpm remove -g tides` and `skillpm import -g tides`" in warning
    me("remove -g tides")
    me("import -g tides")
    assert os.listdir(me.home / ".codex/skills") == []


def test_another_machine_takes_an_imported_skill_from_the_lock(me, machine, server):
    write(me.home, TIDES)
    me("import -g tides")
    server.repo("acme/dotfiles", read(me.config))
    new = machine()
    new("install -g --from acme/dotfiles")
    new("sync -g --locked")
    assert read(new.home / HERE) == read(me.config / "skills/tides")


def test_undo_loses_no_edit_that_was_made_since(me):
    me.write(TIDES)
    me("import tides")
    write(me.copy("tides"), {"later.md": "mine"})
    assert "skills/tides" in me("undo", 1).err
    assert (me.project / "skills/tides/later.md").read_text() == "mine"
    assert me.copy("tides").is_symlink()


def test_an_interrupted_undo_keeps_the_source_if_the_folder_cannot_come_back(me):
    me.write(TIDES | {"skillpm.toml": ""})
    me("import tides")
    files = read(me.project / "skills/tides")
    [record] = me.project.glob(".skillpm/history/*/record.json")
    record.rename(me.project / ".skillpm/journal-undo.json")
    write(me.config, {"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    assert ".claude/skills/tides was left as it is" in me("sync", None).text
    assert read(me.project / "skills/tides") == files
