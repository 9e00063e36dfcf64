"""A yes is needed however the installed copy went missing, and what waits can be read."""

import shutil
import stat

import pytest

from tests.support.builders import skill
from tests.support.needs import WINDOWS

CHANGED = "runs when SKILL.md is used: echo new"


@pytest.fixture
def repo(me, server):
    repo = server.repo("acme/skills", skill("one", body="!`date`\n"))
    me("install acme/skills")
    me.commit()
    repo.commit(skill("one", body="!`echo new`\n"))
    return repo


@pytest.fixture
def mate(me, machine, repo):
    """A teammate who had the old shell line, and has pulled a changed one."""
    mate = machine().clone(me)
    mate("sync")
    me("update -y")
    me.commit()
    mate.git("pull", "-q")
    return mate


def test_a_changed_shell_line_waits_after_git_clean(mate):
    mate.git("clean", "-fdxq")
    assert CHANGED in mate("sync", 1).text


def test_a_changed_shell_line_waits_after_the_copies_were_deleted(mate):
    for folder in (".claude/skills", ".agents/skills"):
        shutil.rmtree(mate.copy("one", folder))
    assert CHANGED in mate("sync", 1).text


def test_a_changed_shell_line_waits_in_a_new_worktree(mate):
    tree = mate.root / "tree"
    mate.git("worktree", "add", "-q", tree)
    assert CHANGED in mate("sync", 1, cwd=tree).text


def test_diff_shows_a_pulled_change_that_waits(mate):
    mate("sync", 1)
    assert "+!`echo new`" in mate("diff one").text


def test_sync_says_that_a_pulled_skill_gains_scripts(me, machine, server):
    repo = server.repo("acme/skills", skill("one"))
    me("install acme/skills")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    repo.commit(skill("one", files={"scripts/go.py": "pass\n"}))
    assert "gains scripts" in me("update -y").text
    me.commit()
    mate.git("pull", "-q")
    assert "gains scripts" in mate("sync").text


@pytest.mark.skipif(WINDOWS, reason="needs POSIX modes")
def test_the_history_does_not_open_a_private_manifest_to_others(me, upstream):
    me("install acme/skills -s pdf")
    project = me.copy("pdf").parents[2]
    manifest = project / "skillpm.toml"
    manifest.write_text("# private note\n" + manifest.read_text())
    manifest.chmod(0o600)
    me("install acme/skills -s notes")

    def is_open(path):
        above = [folder for folder in path.parents if project in folder.parents]
        return path.stat().st_mode & stat.S_IROTH and all(folder.stat().st_mode & stat.S_IXOTH for folder in above)

    copies = [path for path in project.rglob("*") if path.is_file() and b"private note" in path.read_bytes()]
    assert [path for path in copies if is_open(path)] == []
