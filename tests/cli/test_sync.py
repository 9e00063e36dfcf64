import shutil

import pytest

from tests.support.builders import Exe, read, skill, write, zip_of
from tests.support.needs import needs


@pytest.fixture
def me(me, upstream):
    me("install acme/skills -s pdf notes")
    return me


def test_teammate_gets_the_locked_bytes_then_again_with_the_server_off(me, machine, server, upstream):
    me.commit()
    assert me.git("ls-files").split() == ["skillpm.lock", "skillpm.toml"]
    upstream.commit(skill("pdf", body="two\n"))
    mate = machine().clone(me)
    assert "Installed" in mate("sync").out
    assert mate.snapshot() == me.snapshot()
    server.up = False
    mate.git("clean", "-qffdx")
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()


def test_going_back_to_an_older_lock_leaves_no_newer_file(me, upstream):
    before = me.snapshot()
    upstream.commit(skill("pdf", body="two\n", files={"new.md": "x"}))
    me("sync -U")
    assert "new.md" in read(me.copy("pdf"))
    me.write({"skillpm.lock": before["skillpm.lock"]})
    me("sync")
    assert me.snapshot() == before


def test_a_changed_digit_is_refused_with_both_hashes(me, machine):
    right = me.pins["pdf"]["hash"]
    wrong = right[:-1] + ("0" if right[-1] != "0" else "1")
    me.edit("skillpm.lock", right, wrong)
    me.commit()
    mate = machine().clone(me)
    for one in (me, mate):
        error = one("sync", 2).err
        assert f"expected {wrong}" in error and f"actual   {right}" in error
    assert mate.installed() == ["notes"]
    me("update pdf")
    assert me.pins["pdf"]["hash"] == right


def test_every_truncation_of_the_lock_is_an_error(me):
    whole = me.snapshot()["skillpm.lock"]
    ends = [0, 10, *(index + 1 for index, byte in enumerate(whole[:-1]) if byte == 10)]
    for text in [whole[:end] for end in ends] + [whole.replace(b"version = 2", b"version = 99")]:
        me.write({"skillpm.lock": text})
        before = me.snapshot()
        assert "skillpm.lock" in me("sync", 2).err
        assert me.snapshot() == before


def test_litter_and_line_endings_are_not_edits(me, upstream):
    crlf = (me.copy("pdf") / "SKILL.md").read_bytes().replace(b"\n", b"\r\n")
    write(me.copy("pdf"), {"__pycache__/x.pyc": "x", ".DS_Store": "x", "SKILL.md": crlf})
    me("verify")
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    assert me.body("pdf") == "two\n"


def test_an_added_script_is_named_and_holds_the_skill_in_every_folder(me, upstream):
    pin = me.pins["pdf"]
    write(me.copy("pdf"), {"run.sh": Exe("x")})
    assert "run.sh added" in me("verify", 1).err
    upstream.commit(skill("pdf", body="two\n") | skill("notes", body="two\n"))
    assert "Updated 1 skill; held back 1 skill" in me("update", 1).out
    assert (me.body("pdf"), me.body("notes"), me.pins["pdf"]) == ("one\n", "two\n", pin)
    assert "a backup of the old files is in .skillpm/displaced/" in me("update --force").err
    assert me.body("pdf") == "two\n"


def test_manifest_edits_prune_add_and_move(me, upstream):
    upstream.git("switch", "-qc", "next")
    upstream.commit(skill("pdf", body="two\n"))
    me.write({"skillpm.toml": 'agents = ["codex"]\n[skills]\npdf = { source = "acme/skills", ref = "next" }\n'})
    before = me.snapshot()
    assert "notes is in the lock but not the manifest" in me("sync --locked", 1).err
    me("sync --dry-run")
    assert me.snapshot() == before
    me("sync")
    assert (me.installed(), me.installed(".agents/skills"), list(me.pins)) == ([], ["pdf"], ["pdf"])
    assert me.pins["pdf"]["commit"] == upstream.head


def test_respelling_a_source_moves_no_pin(me, upstream, server):
    upstream.commit(skill("pdf", body="two\n"))
    me.edit("skillpm.toml", 'pdf = "acme/skills"', 'pdf = { source = "github:acme/skills", path = "skills/pdf" }')
    server.reset()
    me("sync --locked")
    assert not server.seen


def test_local_edits_are_picked_up(me):
    me.write(skill("a", "a") | {"b.zip": zip_of(skill("b", ""))})
    me("install ./a b.zip")
    me.write(skill("a", "a", body="two\n") | {"b.zip": zip_of(skill("b", "", body="two\n"))})
    assert "has changed since a was locked" in me("verify", 1).err
    me("sync --locked", 1)
    me("sync")
    assert me.body("a") == me.body("b") == "two\n"
    me.write({"b.zip": None})
    assert "stays at its locked version" in me("sync").err


def test_a_local_source_checked_out_with_crlf_installs_the_pinned_bytes(me, machine):
    me.write(skill("a", "a", files={"run.bat": "one\r\ntwo\r\n", "x.md": "x\n"}))
    me("install ./a")
    me.commit()
    mate = machine()
    mate.git("config", "--global", "core.autocrlf", "true")
    mate.clone(me)("sync --locked")
    assert b"\r\n" in mate.snapshot()["a/x.md"]
    assert read(mate.copy("a")) == read(me.copy("a"))
    assert mate.git("status", "--short") == ""


def test_an_unreachable_source_could_not_be_checked_and_the_others_go_on(me, server):
    other = server.repo("a/b", skill("x"), "git.example.com")
    me(f"install {other.url}")
    other.commit(skill("x", body="two\n"))
    shutil.rmtree(server.root / "github.com")
    assert "notes, pdf: could not check" in me("update", 2).err
    assert me.body("x") == "two\n"
    assert "could not check" in me("update --offline", 2).err


def test_a_moved_skill_is_followed(me, upstream):
    upstream.commit({"skills/pdf": None} | skill("pdf", "plugins/docs-kit/pdf", body="two\n"))
    assert "moved from skills/pdf" in me("update").err
    assert me.body("pdf") == "two\n"


def test_a_moved_skill_is_followed_from_a_path_in_the_manifest(me, upstream):
    me("install acme/skills/skills/pdf")
    upstream.commit({"skills/pdf": None} | skill("pdf", "elsewhere/pdf"))
    me("update")
    me("sync --locked")
    assert me.pins["pdf"]["path"] == "elsewhere/pdf"


@pytest.mark.parametrize("change", [{"skills/pdf": None}, skill("pdf-tools", "skills/pdf")])
def test_a_deleted_or_renamed_skill_stays(me, upstream, change):
    pin = me.pins["pdf"]
    upstream.commit(change | skill("notes", body="two\n"))
    assert "skillpm remove pdf" in me("update", 1).err
    assert (me.pins["pdf"], me.body("pdf"), me.body("notes")) == (pin, "one\n", "two\n")


def test_offline(me, machine, server):
    me.commit()
    mate = machine().clone(me)
    server.reset()
    assert "is not cached" in mate("sync --offline", 2).err
    me("remove pdf")
    me("install acme/skills -s pdf --offline")
    assert not server.seen


def test_remove_twice_leaves_the_user_copy_alone(me):
    me("install -g acme/skills -s pdf")
    me("remove pdf")
    assert "pdf is not in skillpm.toml" in me("remove pdf", 2).err
    assert me.installed() == ["notes"] and (me.home / ".claude/skills/pdf/SKILL.md").exists()


def test_remove_refuses_to_lose_an_edit(me):
    write(me.copy("pdf"), {"mine.md": "x"})
    before = me.snapshot()
    me("remove pdf notes", 1)
    assert me.snapshot() == before


def test_a_moved_checkout_and_lost_receipts(me, upstream):
    me.project = me.project.rename(me.root / "moved")
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    me.write({".skillpm": None})
    upstream.commit(skill("pdf", body="three\n"))
    me("update")
    assert me.body("pdf") == "three\n"


def test_a_persons_gitignore_keeps_its_lines(me):
    me.write({".claude/skills/.gitignore": "*.tmp", ".claude/skills/mine/SKILL.md": "x"})
    me("sync")
    me.commit()
    assert me.git("ls-files", ".claude").split() == [".claude/skills/.gitignore", ".claude/skills/mine/SKILL.md"]
    me("remove pdf notes")
    assert me.snapshot()[".claude/skills/.gitignore"] == b"*.tmp\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('agent = ["codex"]', "unknown key agent; did you mean agents?"),
        ('[skills]\npdf = { sorce = "a/b" }', "did you mean source?"),
        ('agents = "codex"', "agents must be a list"),
        ('[skills]\nagents = ["codex"]', "agents belongs above"),
        ("[skills]\npdf = a/b", "line 2"),
        ("[skills]\npdf = \u201ca/b\u201d", "U+201C"),
        ('[skills]\npdf = ".\\team\\x"', "write a path with /"),
        ('[skills]\n"../x" = "a/b"', "cannot be a skill's name"),
        ("<<<<<<< HEAD\n", "merge conflict"),
        ("agents = []".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistyped_manifest(me, text, message):
    me.write({"skillpm.toml": text})
    before = me.snapshot()
    assert message in me("sync", 2).err
    assert me.snapshot() == before


def test_a_missing_manifest_prunes_nothing(me):
    me.write({"skillpm.toml": None})
    assert "is missing" in me("sync", 2).err
    assert me.installed() == ["notes", "pdf"]


@needs("file modes")
def test_verify_reports_missing_and_stale_copies(me):
    assert me("verify").out == "verified 2 skills (4 files in 4 folders)\n"
    me.write({".claude/skills/pdf": None})
    (me.copy("notes") / "SKILL.md").chmod(0o755)
    error = me("verify", 1).err
    assert ".claude/skills/pdf is missing" in error and "SKILL.md mode changed" in error


def test_a_state_folder_that_cannot_be_made_is_an_error_in_a_writable_project(me, upstream):
    me("install acme/skills -s pdf")
    shutil.rmtree(me.project / ".skillpm")
    me.write({".skillpm": "in the way"})
    assert ".skillpm" in me("sync", code=2).err
