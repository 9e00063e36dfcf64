"""What is the user's, or git's, or another home's, is neither lost nor given away."""

import json
import os
import random
import shutil
import time
import zipfile

import pytest

from tests.support.builders import git, read, skill, write
from tests.support.needs import needs

AS_PRE_COMMIT = {"PRE_COMMIT": "1"}


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


def test_your_own_clone_is_neither_adopted_nor_replaced_without_force(me, server):
    repo = server.repo("acme/mine", skill("mine", ""))
    git(me.project, "clone", "-q", repo.path, me.copy("mine"))
    assert kinds(me("install acme/mine --json", 1)) == ["collision"]
    [kept] = me("install acme/mine --force --json").json["kept"]
    assert git(kept, "rev-parse", "HEAD") == repo.head


@pytest.mark.parametrize("line", ["update", "remove pdf", "undo"])
@pytest.mark.parametrize("place", [".git/HEAD", "deep/er/.git/HEAD"])
def test_a_git_folder_made_in_a_copy_holds_it(me, upstream, line, place):
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {place: "mine"})
    me("verify")
    upstream.commit(skill("pdf", body="two\n"))
    assert kinds(me(f"{line} --json", 1)) == ["edited"]
    assert (me.copy("pdf") / place).read_text() == "mine"


def test_a_git_folder_that_is_in_the_history_outlives_it(me):
    me.write(skill("a", "a"))
    me("install ./a -a claude-code")
    me.write(skill("a", "a", body="two"))
    me("sync")
    [old] = me.project.glob(".skillpm/history/*/old/*/SKILL.md")
    write(old.parent, {".git/HEAD": "mine"})
    for number in range(21):
        me.write(skill("a", "a", body=str(number)))
        me("sync")
    assert not old.exists() and b"mine" in read(me.project / ".skillpm/displaced", ()).values()


def test_what_force_displaced_survives_git_clean(me, upstream):
    me.git("init", "-q")
    write(me.copy("pdf"), {"SKILL.md": "mine"})
    [kept] = me("install acme/skills -s pdf --force --json").json["kept"]
    me.git("clean", "-qxffd")
    assert read(kept) == {"SKILL.md": b"mine"}


@pytest.fixture
def once_committed(me, upstream):
    """The branch `old` has the skill committed by hand, and `main` has it from skillpm."""
    write(me.copy("pdf"), skill("pdf", "", body="one\n"))
    me.commit()
    me.git("branch", "old")
    me.git("rm", "-rq", ".claude")
    me("install acme/skills -s pdf -a claude-code")
    me.commit()
    return me


def test_a_hook_leaves_a_branch_clean_that_tracks_the_skill(once_committed):
    me = once_committed
    me("hooks install")
    for branch in ("old", "main"):
        me.git("checkout", "-q", branch)
        assert me.git("status", "--short") == "" and me.installed() == ["pdf"]
    me("verify")


def test_a_hook_replaces_no_tracked_copy_and_a_sync_by_hand_says_that_git_tracks_it(me, machine, upstream):
    me("install acme/skills -s pdf -a claude-code")
    me.commit()
    me.git("add", "-f", ".claude/skills/pdf")
    mate = machine().clone(me)
    upstream.commit(skill("pdf", body="two\n"))
    mate("update")
    me.write({"skillpm.lock": mate.snapshot()["skillpm.lock"]})
    assert "git tracks .claude/skills/pdf, so it was left as it is" in me("sync --hook -q").err
    assert read(me.copy("pdf")) != read(mate.copy("pdf"))
    assert "`git rm -rq --cached .claude/skills/pdf`" in me("sync").err
    assert read(me.copy("pdf")) == read(mate.copy("pdf"))


def test_import_keeps_committed_copies_committed(me, machine, upstream):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}
    me.write(skill("pdf", ".agents/skills/pdf", body="one\n"))
    me.write({"skills-lock.json": json.dumps({"version": 1, "skills": {"pdf": entry}})})
    me.commit()
    assert "to stop committing them, delete that line" in me("import").err
    assert me.manifest["vendor"] is True
    upstream.commit({"skills/pdf/new.md": "new"})
    me("update")
    me.commit()
    mate = machine().clone(me)
    mate("verify")
    mate("sync --locked")
    assert mate.git("status", "--short") == ""


def test_vendoring_says_what_git_will_not_take(me, machine, upstream):
    upstream.commit({"skills/pdf/.gitignore": "built.js\n", "skills/pdf/built.js": ""})
    me.git("init", "-q")
    me.write({"skillpm.toml": "vendor = true\n"})
    assert "`git add -f .claude/skills/pdf`" in me("install acme/skills -s pdf -a claude-code").err
    me.git("add", "-f", ".claude/skills/pdf")
    me.commit()
    machine().clone(me)("verify")


@pytest.fixture
def unstaged(me, upstream):
    """The patch of an install that has been taken out of the manifest and the lock again."""
    me("install acme/skills -s pdf")
    me.commit()
    me("install acme/skills -s notes")
    patch = me.git("diff")
    me.git("checkout", "--", ".")
    return patch


def test_an_install_that_pre_commit_has_set_aside_stays_and_passes(me, unstaged):
    write(me.home, {f".cache/pre-commit/patch{int(time.time())}-{os.getpid()}": unstaged})
    me("sync --hook", env=AS_PRE_COMMIT)
    assert "notes was not checked" in me("verify", env=AS_PRE_COMMIT).err
    assert me.installed() == ["notes", "pdf"]
    write(me.copy("pdf"), {"mine.md": ""})
    assert kinds(me("verify --json", 1, env=AS_PRE_COMMIT)) == ["edited"]


def test_an_install_that_was_discarded_is_not_taken_for_one_that_is_set_aside(me, unstaged):
    with me.start("--version") as ended:
        ended.communicate()
    write(me.home, {f".cache/pre-commit/patch{int(time.time())}-{ended.pid}": unstaged})
    me("verify", 1, env=AS_PRE_COMMIT)
    me("sync --hook", env=AS_PRE_COMMIT)
    assert me.installed() == ["pdf"]


def test_a_secret_in_a_copy_goes_into_no_patch_and_no_bundle(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {".env": "TOKEN=x\n"})
    assert kinds(me("patch pdf --json", 1)) == ["finding"]
    write(me.copy("pdf"), {".env": None, "plain": "TOKEN=x\n"})
    me("patch pdf")
    me.edit("skillpm-patches/pdf.patch", "plain", ".env")
    me("sync")
    assert kinds(me("export ../b.zip --json", 1)) == ["finding"]
    me.commit()
    me("export ../b.zip")


def test_a_vendored_copy_that_a_pull_updated_is_no_edit(me, machine, upstream):
    me.write({"skillpm.toml": "vendor = true\n"})
    me("install acme/skills -s pdf")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    for body in ("two\n", "three\n"):
        me("update")
        upstream.commit(skill("pdf", body=body))
    me.commit()
    mate.git("pull", "-q")
    mate("update")
    assert mate.body("pdf") == "three\n"


@needs("links")
def test_remove_leaves_no_dead_link_to_another_agents_copy(me, upstream):
    me("install acme/skills -s pdf")
    me.write({".claude/skills/pdf": None})
    me.copy("pdf").symlink_to("../../.agents/skills/pdf")
    me("remove pdf")
    assert not me.copy("pdf").is_symlink()


@pytest.mark.parametrize("line", ["sync -g", "remove -g pdf", "undo -g"])
def test_a_copied_home_leaves_the_first_alone(me, upstream, line):
    me(f"install -g acme/skills -s pdf -a claude-code --dir {me.home}/bots")
    before = read(me.home, ())
    other = shutil.copytree(me.home, me.root / "other", symlinks=True)
    me(line, None, env={"HOME": str(other)})
    assert read(me.home, ()) == before and (me.home / "bots/pdf").exists()


def test_each_profile_of_an_agent_is_synced_on_its_own(me, upstream):
    work = {"CLAUDE_CONFIG_DIR": str(me.home / ".claude-work")}
    me("install -g acme/skills -s pdf notes -a claude-code")
    me("remove -g pdf", env=work)
    assert sorted(os.listdir(me.home / ".claude/skills")) == ["notes", "pdf"]
    me("verify -g", env=work)
    me("sync -g")
    assert os.listdir(me.home / ".claude/skills") == os.listdir(me.home / ".claude-work/skills") == ["notes"]


def test_a_dir_that_is_taken_out_of_your_manifest_is_emptied(me, upstream):
    me(f"install -g acme/skills -s pdf --dir {me.root}/bots")
    text = (me.config / "skillpm.toml").read_text()
    write(me.config, {"skillpm.toml": text.replace("dirs =", "# dirs =")})
    me("sync -g")
    assert not read(me.root / "bots")
    me("undo -g")
    assert list(read(me.root / "bots")) == ["pdf/SKILL.md"]


@pytest.mark.parametrize(
    "line",
    [
        "pack skills/a -o ../a.zip",
        "export ../a.zip",
        "index build ./skills -o ../site",
        "index build ./skillpm.lock -o ../site",
    ],
)
def test_a_file_named_like_a_secret_is_published_only_if_git_tracks_it(me, line):
    me.git("init", "-q")
    me.write(skill("a", files={".env": "TOKEN=x"}))
    me("install ./skills/a")
    assert kinds(me(f"{line} --json", 1)) == ["finding"]
    assert not list(me.root.glob("a.zip")) and not (me.root / "site").exists()
    me.git("add", "skills")
    me(line)
    [archive] = [*me.root.glob("a.zip"), *me.root.glob("site/**/*.zip")]
    assert any(name.endswith(".env") for name in zipfile.ZipFile(archive).namelist())


def test_a_local_sources_old_versions_leave_the_cache_and_history_keeps_to_its_bytes(me):
    me.env["SKILLPM_MAX_HISTORY_MB"] = "1"
    me.write(skill("a", "a", files={"model.bin": random.Random(1).randbytes(400_000)}))
    me("install ./a -a claude-code")
    for number in range(6):
        me.write(skill("a", "a", body=str(number)))
        me("outdated", 1)
        me("sync")
    assert os.listdir(me.cache / "skills") == [me.pins["a"]["hash"].removeprefix("sha256:")]
    assert len(os.listdir(me.project / ".skillpm/history")) == 3
    me("undo")
    assert read(me.copy("a"))["SKILL.md"].endswith(b"4")


@needs("links")
def test_patch_replaces_only_the_copies_that_it_recorded(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf", ".agents/skills"), {"mine.md": "x"})
    mine = write(me.root / "mine", skill("pdf", "", body="my own"))
    me.write({".claude/skills/pdf": None})
    me.copy("pdf").symlink_to(mine)
    assert kinds(me("patch pdf --json", 1)) == ["collision"]
    assert me.copy("pdf").is_symlink()


def test_force_on_a_set_does_not_reach_what_it_excludes(me, server, upstream):
    server.repo("other/skills", skill("pdf"))
    me("install other/skills")
    write(me.copy("pdf"), {"mine.md": "x"})
    assert "was edited" in me("install acme/skills --all --exclude pdf --force").err
    assert me.installed() == ["notes", "pdf"] and (me.copy("pdf") / "mine.md").exists()


def test_a_policy_on_sources_does_not_keep_your_own_folder_from_you(me, upstream):
    write(me.copy("pdf"), skill("pdf", "", body="mine"))
    before = me.snapshot()
    me("install acme/skills -s pdf --force")
    write(me.config, {"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    me("undo")
    assert me.snapshot() == before
