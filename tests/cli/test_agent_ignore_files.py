"""Ignored by git, visible to the agent: the files through which Gemini CLI and Pi see a project's skills."""

import os

import pytest

from tests.cli.test_costs import SPY
from tests.cli.test_git_files import unnamed_block
from tests.support.builders import Link, git, read, skill, write

TIDES = skill("tides", files={"references/table.md": "x"})
GEMINI = unnamed_block("!/.agents/", "!/.agents/skills/", "!/.agents/skills/*/")
PI = ".agents/skills/.ignore"


@pytest.fixture
def repo(me):
    me.write(TIDES | {"skillpm.toml": ""})
    me.commit()
    return me


def status(folder):
    return git(folder, "status", "--short", "-uall", "--", ":!*skillpm.toml", ":!*skillpm.lock")


def exclude(me):
    return (me.project / ".git/info/exclude").read_text()


def test_the_files_are_written_and_stay_out_of_git_status(repo):
    assert repo("install ./skills/tides").err == ""
    assert (repo.project / ".geminiignore").read_text() == GEMINI
    assert (repo.project / PI).read_text() == unnamed_block("!/*/")
    assert not repo.copy(".ignore").exists()
    assert status(repo.project) == ""


@pytest.mark.parametrize("command", ["remove tides", "undo"])
def test_nothing_is_left_once_the_last_skill_goes(me, command):
    me.write(TIDES)
    me.commit()
    before = exclude(me)
    me("install ./skills/tides")
    me(command)
    assert me.snapshot().keys() - {"skillpm.toml", "skillpm.lock"} == TIDES.keys()
    assert exclude(me) == before


@pytest.mark.parametrize("manifest", ["vendor = true\n", 'agents = ["claude-code"]\n'])
def test_they_are_not_written_where_nothing_is_hidden(repo, manifest):
    repo.write({"skillpm.toml": manifest})
    repo("install ./skills/tides")
    assert not [name for name in repo.snapshot() if name.endswith((".geminiignore", "/.ignore"))]


def test_a_project_from_before_moves_over_on_sync_and_is_then_idle(repo):
    before = exclude(repo)
    repo("install ./skills/tides")
    settled = repo.snapshot()
    old_block = unnamed_block("/.gitignore", "/tides/")
    repo.write({".geminiignore": None, PI: None, ".agents/skills/.gitignore": old_block, ".git/info/exclude": before})
    repo("sync --locked")
    assert repo.snapshot() == settled and status(repo.project) == ""

    files = [repo.project / name for name in (".geminiignore", PI, ".git/info/exclude")]
    inodes = [file.stat().st_ino for file in files]
    assert not {"PROCESS", "filelock", "yaml"} & set(repo.spawn("sync", prelude=SPY).err.split())
    assert [file.stat().st_ino for file in files] == inodes


def test_a_repository_that_is_made_later_takes_neither_file(me):
    me.write(TIDES)
    me("install ./skills/tides")
    me.commit()
    me("sync")
    assert set(me.git("ls-files").split()) == {*TIDES, "skillpm.toml", "skillpm.lock"}
    assert (me.project / ".geminiignore").read_text() == GEMINI and status(me.project) == ""


def test_a_tracked_file_gets_a_block_above_its_lines_and_is_to_be_committed(repo):
    repo.write({".geminiignore": "secrets/"})
    repo.commit()
    assert "git tracks .geminiignore, so commit the change" in repo("install ./skills/tides").err
    assert (repo.project / ".geminiignore").read_text() == GEMINI + "secrets/"
    assert "skillpm" not in exclude(repo)
    assert repo("sync").err == ""
    repo("remove tides")
    assert status(repo.project) == ""


def test_a_byte_order_mark_stays_at_the_start(repo):
    repo.write({".geminiignore": "\ufeffsecrets/\n"})
    repo("install ./skills/tides")
    repo("sync")
    assert (repo.project / ".geminiignore").read_bytes() == f"\ufeff{GEMINI}secrets/\n".encode()


def test_a_hook_leaves_a_tracked_file_as_it_is(repo):
    repo("install ./skills/tides")
    repo.write({".geminiignore": "secrets/\n"})
    repo.git("add", "-f", ".geminiignore")
    repo.commit()
    assert "git tracks .geminiignore, so it was left out of date" in repo("sync --hook").err
    assert status(repo.project) == ""


def test_a_file_that_a_person_adds_to_is_theirs_to_commit(repo):
    repo("install ./skills/tides")
    repo.write({".geminiignore": GEMINI + "secrets/\n"})
    repo("sync")
    assert status(repo.project) == "?? .geminiignore"


def test_a_committed_gitignore_keeps_the_block_that_version_0_1_writes(repo):
    repo.write({".agents/skills/.gitignore": "*.tmp\n" + unnamed_block("/tides/")})
    repo.commit()
    repo("install ./skills/tides")
    assert (repo.project / PI).exists() and status(repo.project) == ""


def test_each_worktree_keeps_its_own_exclusion(repo):
    second = repo.root / "second"
    repo.git("worktree", "add", "-q", second)
    for folder in (repo.project, second):
        repo("install ./skills/tides", cwd=folder)
    repo("remove tides")
    assert (second / ".geminiignore").exists() and status(second) == ""
    repo.git("worktree", "remove", "--force", second)
    repo("sync")
    assert "skillpm" not in exclude(repo)


def test_projects_below_the_root_keep_their_own_exclusions(repo):
    folders = [repo.project / name for name in ("a [1] *", "b@c")]
    for folder in folders:
        write(folder, {"skillpm.toml": ""})
        repo("install ../skills/tides", cwd=folder)
    assert status(repo.project) == ""
    repo("remove tides", cwd=folders[1])
    assert (folders[0] / ".geminiignore").read_text() == GEMINI and status(repo.project) == ""


def test_a_submodule_uses_its_own_exclude_file(repo, machine):
    outer = machine()
    outer.git("init", "-q")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo.project, "inner")
    outer("install ./skills/tides", cwd=outer.project / "inner")
    assert (outer.project / "inner/.geminiignore").exists() and status(outer.project / "inner") == ""


@pytest.mark.parametrize("name", [".geminiignore", PI, ".git/info/exclude", ".git/info"])
def test_nothing_is_written_through_a_link(repo, name):
    outside = write(repo.root / "outside", {"exclude": "mine\n"})
    if os.path.lexists(repo.project / name):
        repo.write({name: None})
    repo.write({name: Link(str(outside if name == ".git/info" else outside / "exclude"))})
    repo("install ./skills/tides")
    assert read(outside) == {"exclude": b"mine\n"} and (repo.project / name).is_symlink()


def test_a_dot_git_that_names_another_repository_leads_no_write_there(repo, machine):
    repo.git("worktree", "add", "-q", repo.root / "second")
    before = exclude(repo)
    for folder in (".git", ".git/worktrees/second"):
        other = machine()
        other.write(TIDES | {".git": f"gitdir: {repo.project / folder}\n"})
        other("install ./skills/tides")
    assert exclude(repo) == before


@pytest.mark.parametrize("own_file", [{}, {".geminiignore": "secrets/\n"}])
def test_a_skill_that_holds_its_own_project_keeps_its_hash(me, own_file):
    me.write(skill("tides", "", files={"table.md": "x"} | own_file))
    me.commit()
    me("install .")
    me("sync --locked")
    assert read(me.copy("tides")).keys() == {"SKILL.md", "table.md", *own_file}
